"""All of a sheet but its cells, and the tables that lie on it."""

import re
from functools import partial

from scrubgate.parser.formats.markup.runs import Run, Syntax
from scrubgate.parser.formats.office.elements import Element, named, remove, split_name, value_of
from scrubgate.parser.formats.office.package import Part
from scrubgate.parser.formats.office.references import remove_with_wrappers
from scrubgate.parser.formats.office.values import PROSE, labelled
from scrubgate.parser.formats.office.workbook.cells import Book
from scrubgate.parser.formats.office.workbook.formulas import BROKEN, Formulas
from scrubgate.parser.formats.office.workbook.labels import Table
from scrubgate.parser.formats.office.workbook.places import area_of
from scrubgate.parser.formats.office.workbook.trees import clean_all, drop, keep_only, prose, words
from scrubgate.parser.formats.office.workbook.values import shortened, text_value, unescaped
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT

_KEPT = words(
    "sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetCalcPr sheetProtection protectedRanges "
    "autoFilter sortState mergeCells phoneticPr conditionalFormatting dataValidations hyperlinks "
    "printOptions pageMargins pageSetup headerFooter rowBreaks colBreaks ignoredErrors drawing "
    "legacyDrawing legacyDrawingHF picture oleObjects controls AlternateContent tableParts extLst"
)
_KEPT_EXTENSIONS = {"conditionalFormattings", "dataValidations", "sparklineGroups", "slicerList"}
_MARGINS = "oddHeader oddFooter evenHeader evenFooter firstHeader firstFooter"
# A typeface, a size or a colour lies inside a text. Any other code, such as the page's number, divides it.
_MARGIN_CODE = re.compile(
    r'(?P<text>(?:[^&]|&&)+)|&"(?P<face>[^"]*)"|&\d{1,3}|&K[\dA-Fa-f+-]{6}|&[BIUESXYOH]|(?P<gap>&.?)'
)
_AMPERSANDS = Syntax(re.compile("&&"), lambda _: "&", lambda text: text.replace("&", "&&"))
_MAX_MARGIN_CHARS = 255


def clean_frame(part: Part, root: Element, book: Book, formulas: Formulas, sheet: str) -> None:
    keep_only(root, _KEPT, _KEPT_EXTENSIONS)
    drop(root, "sheetPr", "codeName")
    drop(root, "sheetProtection protectedRange", "password algorithmName spinCount securityDescriptor")
    drop(root, "controlPr objectPr", "macro")
    remove(*named(root, "securityDescriptor"))
    for linked in named(root, "oleObject"):
        if linked.get("link"):
            remove_with_wrappers(linked)
    clean_all(part, root, "protectedRange", "name", book.names.range)
    clean_all(part, root, _MARGINS, "", partial(_margin, part))
    clean_all(part, root, "controlPr", "linkedCell listFillRange", formulas.rewritten)
    for group in named(root, "sparklineGroups"):
        clean_all(part, group, "f", "", formulas.rewritten)
    for link in named(root, "hyperlink"):
        _hyperlink(part, link, formulas, sheet)


def remove_active_controls(part: Part, root: Element) -> set[str]:
    """ActiveX controls are programs. Gives the ids of the shapes that showed them."""
    active = {identifier for identifier, each in part.relationships.items() if each.kind == "control"}
    controls = [each for each in named(root, "control") if value_of(each, "id") in active]
    if controls:
        part.visitor.left_out(FAILURE_UNSUPPORTED_FORMAT)
    for control in reversed(controls):  # A fallback goes before the choice that it stands in for.
        remove_with_wrappers(control)
    return {f"_x0000_s{control.get('shapeId')}" for control in controls}


def _hyperlink(part: Part, link: Element, formulas: Formulas, sheet: str) -> None:
    def location(text: str) -> str:
        if any(split_name(str(key))[0].endswith("/relationships") for key in link.attrib):
            return part.visitor.text(text, labelled("link"))
        return formulas.place(text) or formulas.rewritten(text.removeprefix("#"), sheet)

    def display(text: str) -> str:
        return formulas.place(text) or formulas.constant(text_value(text)).stored

    clean_all(part, link, "hyperlink", "location", location)
    clean_all(part, link, "hyperlink", "display", display)
    clean_all(part, link, "hyperlink", "tooltip", prose(part.visitor))


def _margin(part: Part, source: str) -> str:
    run = Run()
    for found in _MARGIN_CODE.finditer(source):
        if found["text"]:
            run.add_text(found["text"], _AMPERSANDS)
        elif found["face"]:
            run.add_markup(f'&"{part.package.sweeper.word(found["face"])}"')
        else:
            run.add_markup(found[0], "\n" if found["gap"] else "")
    clean = run.rewritten(lambda text: part.visitor.edits(text, PROSE))
    if len(clean) <= max(_MAX_MARGIN_CHARS, len(source)):
        return clean
    return re.sub(r'&"[^"]*\Z|&+\Z', "", shortened(clean, _MAX_MARGIN_CHARS))


def table_of(root: Element) -> Table:
    columns = [unescaped(column.get("name", "")) for column in named(root, "tableColumn")]
    has_header, has_totals = root.get("headerRowCount") != "0", root.get("totalsRowCount", "0") != "0"
    return Table(area_of(root.get("ref", "")), has_header, has_totals, columns)


def clean_table(part: Part, root: Element, book: Book, formulas: Formulas, sheet: str) -> list[Element]:
    """A table that a query filled becomes a plain one. Gives what must go after the sweep."""
    names = book.names
    keep_only(root, {"autoFilter", "sortState", "tableColumns", "tableStyleInfo", "extLst"}, {"table"})
    remove(*named(root, "xmlColumnPr"))
    drop(root, "table", "tableType connectionId")
    drop(
        root,
        "table tableColumn",
        "uniqueName queryTableFieldId headerRowCellStyle dataCellStyle totalsRowCellStyle",
    )
    root.set("name", root.get("displayName") or root.get("name", ""))
    clean_all(part, root, "table", "name displayName", names.range)
    clean_all(part, root, "table", "comment", prose(part.visitor))
    clean_all(part, root, "tableStyleInfo", "name", names.caption)
    clean_all(part, root, "tableColumn", "name", names.column)
    clean_all(
        part, root, "tableColumn", "totalsRowLabel", lambda text: formulas.constant(text_value(text)).stored
    )
    calculated = "calculatedColumnFormula totalsRowFormula"
    clean_all(part, root, calculated, "", lambda text: formulas.rewritten(text, sheet))
    return [each for each in named(root, "calculatedColumnFormula") if each.text == BROKEN]
