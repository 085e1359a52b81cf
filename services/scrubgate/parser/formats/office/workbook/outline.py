"""The workbook's own part, and its styles."""

import re
from collections.abc import Container
from functools import partial

from scrubgate.parser.formats.office.elements import Element, children, local, named, remove, value_of
from scrubgate.parser.formats.office.package import Part
from scrubgate.parser.formats.office.values import PROSE
from scrubgate.parser.formats.office.workbook.cells import Book
from scrubgate.parser.formats.office.workbook.formulas import Formulas, quoted
from scrubgate.parser.formats.office.workbook.names import Names
from scrubgate.parser.formats.office.workbook.number_formats import (
    NumberFormat,
    Shows,
    cleaned_code,
    number_format,
)
from scrubgate.parser.formats.office.workbook.trees import clean_all, drop, keep_only, prose, remove_counted
from scrubgate.parser.formats.office.workbook.values import NUMBER, hints_under, number_value, text_value

# In the order that the schema gives them.
_BEFORE_CALCULATION = (
    "fileVersion",
    "workbookPr",
    "workbookProtection",
    "bookViews",
    "sheets",
    "definedNames",
)
_KEPT = {*_BEFORE_CALCULATION, "calcPr", "pivotCaches", "extLst"}
# Of personal views, of the data model, and of a formula's own variables.
_BOOKKEEPING = re.compile(r"Z_[\dA-F_]{36}_\.wvu\..*|_xl(?:cn|pm|op)\..*")
_CONSTANT = re.compile(r'"((?:[^"]|"")*+)"|\d+')
_MAX_CHAIN_OF_NAMES = 16


def prune(root: Element, kept_sheets: Container[str]) -> None:
    """`kept_sheets` are ids of relationships. Names and views count the sheets, so they are renumbered."""
    keep_only(root, _KEPT, {"slicerCaches", "workbookPr", "calcFeatures"})
    drop(root, "fileVersion workbookPr", "codeName")
    for protection in children(root, "workbookProtection"):
        for key in [key for key in map(str, protection.attrib) if not key.startswith("lock")]:
            del protection.attrib[key]
    sheets = named(root, "sheet")
    kept = [index for index, sheet in enumerate(sheets) if value_of(sheet, "id") in kept_sheets]
    positions = {str(old): str(new) for new, old in enumerate(kept)}
    for name in named(root, "definedName"):
        scope = name.get("localSheetId")
        if _BOOKKEEPING.fullmatch(name.get("name", "")) or (scope and scope not in positions):
            remove_counted(name)
        elif scope:
            name.set("localSheetId", positions[scope])
    if len(kept) < len(sheets):
        drop(root, "workbookView", "activeTab firstSheet")
        remove(*(sheet for index, sheet in enumerate(sheets) if index not in kept))


def sever_names(root: Element, names: Names, formulas: Formulas) -> None:
    defined = [(each.get("name", "").lower(), each.text or "") for each in named(root, "definedName")]
    for _ in range(_MAX_CHAIN_OF_NAMES):
        outside = {name for name, source in defined if formulas.leads_outside(source)}
        # A name that is also defined inside the workbook, for another sheet, goes on working there.
        outside -= {
            name for name, source in defined if name in outside and not formulas.leads_outside(source)
        }
        if outside <= names.severed:
            return
        names.severed |= outside


def clean_outline(part: Part, root: Element, book: Book, formulas: Formulas) -> None:
    clean_all(part, root, "sheet", "name", book.names.sheet)
    drop(
        root, "definedName", "function vbProcedure xlm functionGroupId shortcutKey customMenu help statusBar"
    )
    for each in named(root, "definedName"):
        clean_all(part, each, "definedName", "", partial(_definition, book, formulas, each.get("name", "")))
    clean_all(part, root, "definedName", "name", book.names.range)
    clean_all(part, root, "definedName", "comment description", prose(part.visitor))
    if not named(root, "calcPr"):
        [*children(root, *_BEFORE_CALCULATION)][-1].addnext(
            root.makeelement(str(root.tag).replace("}workbook", "}calcPr"))
        )
    named(root, "calcPr")[0].set("fullCalcOnLoad", "1")


def _definition(book: Book, formulas: Formulas, name: str, source: str) -> str:
    if not (found := _CONSTANT.fullmatch(source)):
        return formulas.rewritten(source)
    value = number_value(source) if found[1] is None else text_value(found[1].replace('""', '"'))
    new = (book.values.cleaned if value.kind == NUMBER else book.values.copy)(value, hints_under(name, name))
    return new.stored if new.kind == NUMBER else quoted(new.stored)


def formats_by_style(styles: Element) -> dict[int, NumberFormat]:
    """Leaves out those that show a plain number."""
    codes = {
        int(each.get("numFmtId", 0)): each.get("formatCode", "")
        for group in children(styles, "numFmts")
        for each in children(group, "numFmt")
    }
    ids = [int(each.get("numFmtId", 0)) for group in children(styles, "cellXfs") for each in group]
    formats = {each: number_format(each, codes.get(each)) for each in set(ids)}
    return {style: formats[each] for style, each in enumerate(ids) if formats[each].shows is not Shows.NUMBER}


def clean_styles(part: Part, names: Names) -> list[bytes]:
    root = part.xml()
    clean = partial(cleaned_code, clean=lambda text: part.visitor.text(text, PROSE))
    clean_all(part, root, "numFmt", "formatCode", clean)
    for style in named(root, "cellStyle", "tableStyle", "slicerStyle", "timelineStyle"):
        if style.get("builtinId") is None:
            clean_all(part, style, local(style), "name", names.caption)
    defaults = "defaultTableStyle defaultPivotStyle defaultSlicerStyle defaultTimelineStyle"
    clean_all(part, root, "tableStyles slicerStyles timelineStyles", defaults, names.caption)
    return part.finished(root)
