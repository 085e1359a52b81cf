"""Charts. Each keeps a copy of the cells that it draws, and formulas that name their sheets."""

import re
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from scrubgate.parser.formats.office.elements import Element, children, local, named, remove, serialised
from scrubgate.parser.formats.office.package import Handler, Part
from scrubgate.parser.formats.office.references import remove_with_wrappers
from scrubgate.parser.formats.office.text import clean_drawing_text
from scrubgate.parser.formats.office.values import PROSE
from scrubgate.parser.formats.office.workbook.formulas import Formula, Formulas
from scrubgate.parser.formats.office.workbook.names import Names
from scrubgate.parser.formats.office.workbook.number_formats import (
    NumberFormat,
    Shows,
    cleaned_code,
    number_format,
)
from scrubgate.parser.formats.office.workbook.places import Marks
from scrubgate.parser.formats.office.workbook.trees import clean_all, is_on
from scrubgate.parser.formats.office.workbook.values import (
    DATE,
    NUMBER,
    UNLABELLED,
    Values,
    escaped,
    text_value,
    unescaped,
)

_NUMBERS = ("numCache", "numLit", "numDim")
_TEXTS = ("strCache", "strLit", "multiLvlStrCache", "strDim", "dlblRangeCache", "dlblFieldTableCache")
_WORKBOOK = re.compile(r"(?<![^'(,])\[[^\]]*\]")
_SERIAL = re.compile(r"[2-7]\d{4}(?:\.\d+)?")
_DATES = NumberFormat(Shows.DATE)


class Cells(NamedTuple):
    """What is known of the workbook that a chart draws on."""

    names: Names
    values: Values
    formulas: Formulas
    changed: Marks
    uncalculated: Marks
    keeps_pivots: bool
    date_columns: Mapping[str, set[int]]  # By sheet.


def clean_chart(part: Part, cells: Cells | None = None) -> list[bytes]:
    """In a document or a presentation, the workbook is a file of its own and goes through the queue."""
    root = part.xml()
    if cells is None:
        names, values = Names(part.visitor), Values(part.visitor, from_1904=_counts_from_1904(root))
        cells = Cells(
            names, values, Formulas(names, values, Marks(), has_macros=False), Marks(), Marks(), False, {}
        )
        for formula in named(root, "f", "nf", "sqref"):
            formula.text = _WORKBOOK.sub("", formula.text or "")
    remove(*named(root, "headerFooter", "geoCache"))
    has_dates = bool(named(root, "dateAx"))
    unfit = [
        point
        for cache in named(root, *_NUMBERS, *_TEXTS)
        for point in _clean_cache(part, cache, cells, has_dates)
    ]
    for name in named(root, "tx", "txData"):
        for text in children(name, "v"):
            clean_all(part, text, "v", "", lambda text: cells.formulas.constant(text_value(text)).stored)
    unfit += _clean_axes(part, root, cells.values)
    clean_all(part, root, "f nf sqref", "", cells.formulas.rewritten)
    clean_code = partial(cleaned_code, clean=lambda text: part.visitor.text(text, PROSE))
    clean_all(part, root, "formatCode", "", clean_code)
    clean_all(part, root, "numFmt pt lvl", "formatCode", clean_code)
    clean_all(part, root, "lvl", "name", cells.names.column)
    _clean_pivot_source(part, root, cells)
    clean_drawing_text(part, root)
    part.sweep(root)
    remove(*unfit)
    return [serialised(root)]


CHART_HANDLERS: dict[str, Handler] = dict.fromkeys(("chart", "chartEx"), clean_chart)


def _counts_from_1904(root: Element) -> bool:
    return any(each.get("val") is None or is_on(each, "val") for each in children(root, "date1904"))


def _clean_cache(part: Part, cache: Element, cells: Cells, has_dates: bool) -> list[Element]:
    """Gives the points that must go."""
    owner = cache if local(cache).endswith("Dim") else cache.getparent()
    source = "" if owner is None else owner.findtext("{*}f") or ""
    formula = cells.formulas.read(source, None)
    clean = cells.values.copy if formula.reads(cells.changed) else cells.values.cleaned
    is_stale = formula.reads(cells.uncalculated)
    has_numbers = local(cache) in _NUMBERS
    reads_dates = _reads_dates(formula, cells)
    is_dated = reads_dates or (has_dates and any(local(each) == "cat" for each in cache.iterancestors()))
    # A birth date that is spelled as its cell shows it would only be moved.
    is_stale = is_stale or (reads_dates and not has_numbers and formula.reads(cells.changed))
    unfit = []
    for point in named(cache, "pt"):
        holder = next(children(point, "v"), point)
        stored = unescaped(holder.text or "")
        if has_numbers:
            old = cells.values.formatted(stored, _DATES if is_dated else _format_of(point))
        else:
            old = text_value(stored)
        new = clean(old, UNLABELLED)
        holder.text = escaped(new.stored)
        part.settle(holder)
        if is_stale or (has_numbers and new is not old and new.kind not in (NUMBER, DATE)):
            unfit.append(point)
    return unfit


def _reads_dates(formula: Formula, cells: Cells) -> bool:
    """Only down one column: a row may hold anything, and one cell may be the header."""
    areas = ((each.sheet or "", each.area()) for each in formula.references)
    return any(
        area.left == area.right and area.top < area.bottom and area.left in cells.date_columns.get(sheet, ())
        for sheet, area in areas
    )


def _format_of(point: Element) -> NumberFormat:
    level = next(point.iterancestors())
    return number_format(
        0, point.get("formatCode") or level.get("formatCode") or level.findtext("{*}formatCode")
    )


def _clean_axes(part: Part, root: Element, values: Values) -> list[Element]:
    """The ends of a time axis move with the dates. Gives those that no longer are dates."""
    bounds = []
    for axis in named(root, "dateAx", "valAx"):
        codes = (each.get("formatCode") for each in children(axis, "numFmt"))
        if local(axis) == "dateAx" or any(number_format(0, code).shows is Shows.DATE for code in codes):
            bounds += named(axis, "min", "max")
            crossed = {each.get("val") for each in children(axis, "axId")}
            others = (each for each in named(root, "crossAx") if each.get("val") in crossed)
            bounds += [at for each in others for at in each.itersiblings("{*}crossesAt")]
    unfit = []
    for bound in bounds:
        if _SERIAL.fullmatch(stored := bound.get("val", "")):
            new = values.cleaned(values.formatted(stored, _DATES), UNLABELLED)
            bound.set("val", new.stored)
            part.settle(bound, "val")
            unfit += [bound] * (new.kind != DATE)
    return unfit


def _clean_pivot_source(part: Part, root: Element, cells: Cells) -> None:
    """It is spelled `[file]sheet!table`. Excel pays no heed to the file."""

    def renamed(source: str) -> str:
        sheet, _, table = source.rpartition("]")[2].partition("!")
        return f"[Book.xlsx]{cells.names.sheet(sheet)}!{cells.names.caption(table)}"

    for source in named(root, "pivotSource"):
        if cells.keeps_pivots:
            clean_all(part, source, "name", "", renamed)
        else:
            remove_with_wrappers(source)
