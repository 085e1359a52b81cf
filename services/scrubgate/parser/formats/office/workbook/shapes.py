"""Shapes and form controls, which can be tied to cells and to macros."""

from collections.abc import Container
from urllib.parse import unquote

from scrubgate.parser.formats.office.elements import key_of, named, parsed_vml, remove, serialised, value_of
from scrubgate.parser.formats.office.package import Part
from scrubgate.parser.formats.office.text import clean_drawing_text
from scrubgate.parser.formats.office.values import PROSE
from scrubgate.parser.formats.office.workbook.formulas import BROKEN, Formulas
from scrubgate.parser.formats.office.workbook.names import Names
from scrubgate.parser.formats.office.workbook.trees import clean_all, drop
from scrubgate.parser.formats.office.workbook.values import text_value


def clean_drawing(
    part: Part, names: Names, formulas: Formulas, lost_shapes: Container[str], *, keeps_slicers: bool
) -> list[bytes]:
    root = part.xml()
    for anchor in list(root):
        is_lost = any(each.get("spid") in lost_shapes for each in named(anchor, "compatExt"))
        if is_lost or named(anchor, "timeslicer") or (named(anchor, "slicer") and not keeps_slicers):
            remove(anchor)
    drop(root, "sp grpSp pic cxnSp graphicFrame", "macro")
    clean_all(part, root, "sp", "textlink", lambda text: formulas.rewritten(text).replace(BROKEN, ""))
    clean_all(part, root, "cameraTool", "cellRange", formulas.rewritten)
    clean_all(part, root, "slicer", "name", names.caption)
    clean_drawing_text(part, root)
    jumps = []
    for click in named(root, "hlinkClick"):
        link = part.relationships.get(value_of(click, "id"))
        if link and link.target.startswith("#") and (place := formulas.place(unquote(link.target))):
            jumps.append((click, key_of(click, "id"), link._replace(target=place)))
            click.set(key_of(click, "id"), "")
    part.sweep(root)
    for click, key, link in jumps:
        click.set(key, part.link(link))
    return [serialised(root)]


def clean_legacy_drawing(part: Part, formulas: Formulas, lost_shapes: Container[str]) -> list[bytes]:
    root = parsed_vml(part.chunks())
    for shape in named(root, "shape"):
        if shape.get("id") in lost_shapes or value_of(shape, "spid") in lost_shapes:
            remove(shape)
    remove(*named(root, "FmlaMacro", "ScriptText", "ScriptLocation", "ScriptExtended"))
    for box in named(root, "div"):
        box[:], box.text = [], "".join(map(str, box.itertext()))
        part.clean(box, "", PROSE)
    clean_all(part, root, "FmlaLink FmlaRange FmlaPict FmlaTxbx FmlaGroup", "", formulas.rewritten)
    clean_all(part, root, "ListItem", "", lambda text: formulas.constant(text_value(text)).stored)
    return part.finished(root)


def clean_control(part: Part, formulas: Formulas) -> list[bytes]:
    root = part.xml()
    clean_all(part, root, "formControlPr", "fmlaLink fmlaRange fmlaTxbx fmlaGroup", formulas.rewritten)
    clean_all(part, root, "item", "val", lambda text: formulas.constant(text_value(text)).stored)
    return part.finished(root)
