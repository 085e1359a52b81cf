"""Pivot tables, their caches and their slicers.

A cache's copy of the rows is dropped, since it outlives deleted rows. Opening the file fills it again.
"""

import re
from collections.abc import Callable, Iterable
from functools import partial

from scrubgate.parser.formats.office.elements import (
    Element,
    children,
    local,
    named,
    remove,
    serialised,
    value_of,
)
from scrubgate.parser.formats.office.package import Part
from scrubgate.parser.formats.office.workbook.cells import Book, Pivot
from scrubgate.parser.formats.office.workbook.places import area_of
from scrubgate.parser.formats.office.workbook.trees import (
    clean_all,
    drop,
    keep_only,
    prose,
    remove_counted,
    words,
)
from scrubgate.parser.formats.office.workbook.values import (
    Hints,
    Value,
    escaped,
    hints_under,
    iso_value,
    number_value,
    text_value,
    unescaped,
)

_READERS: dict[str, Callable[[str], Value]] = {"s": text_value, "n": number_value, "d": iso_value}
_TYPE_FLAGS = (
    "containsSemiMixedTypes containsNonDate containsDate containsString containsMixedTypes "
    "containsNumber containsInteger"
)
_TABLE_PARTS = words(
    "location pivotFields rowFields rowItems colFields colItems pageFields dataFields formats "
    "conditionalFormats chartFormats pivotTableStyleInfo filters extLst"
)
_CAPTIONS = "dataCaption grandTotalCaption rowHeaderCaption colHeaderCaption errorCaption missingCaption"
_BY_AMOUNT = re.compile(r"count|percent|sum|value\w+")
_FIELD_IN_FORMULA = re.compile(r"""'((?:[^']|'')+)'|([^\W\d][\w.]*+)(?!\()|"(?:[^"]|"")*"|\w+""")
_LONG_TEXT_CHARS = 255


def can_refresh(cache: Element, lost_sheets: Iterable[str]) -> bool:
    """Whether its rows come from this workbook, and its definition holds no formula over them."""
    sources = named(cache, "worksheetSource")
    if not sources or named(cache, "calculatedItems", "cacheHierarchies"):
        return False
    return not value_of(sources[0], "id") and sources[0].get("sheet", "").lower() not in lost_sheets


def pivot_of(table: Element, cache: Element | None) -> Pivot:
    """It shows values of its source down its left, across its top, and in the filters above it."""
    copies, captions, wholes = [], [], []
    for location in named(table, "location"):
        whole = area_of(location.get("ref", ""))
        head = whole._replace(bottom=whole.top + int(location.get("firstDataRow", 1)) - 1)
        top = whole.top - int(location.get("rowPageCount", 0)) - 1
        right = max(whole.right, whole.left + 3 * int(location.get("colPageCount", 0)))
        copies.append(whole._replace(right=whole.left + int(location.get("firstDataCol", 1)) - 1))
        copies.append(head._replace(top=top, right=right))
        wholes += [whole]
        captions += [head, whole._replace(top=whole.bottom)]
    if cache is None:
        return Pivot(copies, [], frozenset(), [])
    items = frozenset(unescaped(item.get("v", "")).strip() for item in named(cache, "s"))
    return Pivot(copies, captions, items, wholes if _groups_dates(table, cache) else [])


def _groups_dates(table: Element, cache: Element) -> bool:
    return any(
        field.get("axis") and any(group.get("startDate") for group in named(source, "rangePr"))
        for field, source in zip(named(table, "pivotField"), named(cache, "cacheField"), strict=False)
    )


def fields_in_use(table: Element) -> set[int]:
    return {index for index, field in enumerate(named(table, "pivotField")) if named(field, "item")}


def clean_cache(part: Part, book: Book, in_use: set[int]) -> list[bytes]:
    root, names = part.xml(), book.names
    keep_only(root, {"cacheSource", "cacheFields", "extLst"}, {"pivotCacheDefinition"})
    for key in list(root.attrib):
        if not str(key).endswith("Version"):
            del root.attrib[key]
    root.attrib.update({"saveData": "0", "refreshOnLoad": "1"})
    clean_all(part, root, "worksheetSource", "sheet", names.sheet)
    clean_all(part, root, "worksheetSource", "name", partial(_source_name, book))
    drop(root, "sharedItems", "minValue maxValue minDate maxDate")
    in_use = in_use | {
        int(group.get("base", -1)) for group in named(root, "fieldGroup") if named(group, "discretePr")
    }
    changed = []
    for index, field in enumerate(named(root, "cacheField")):
        name = unescaped(field.get("name", ""))
        if index not in in_use or named(field, "rangePr"):
            for items in children(field, "sharedItems"):
                items[:] = []
                items.attrib.pop("count", "")
        for items in named(field, "sharedItems", "groupItems"):
            changed.append((items, _clean_items(part, items, book, hints_under(name, name))))
        for grouping in named(field, "rangePr"):
            _clean_bounds(part, grouping, book, hints_under(name, name))
    clean_all(part, root, "cacheField", "name caption", names.column)
    clean_all(
        part, root, "cacheField", "formula", lambda text: _FIELD_IN_FORMULA.sub(partial(_field, book), text)
    )
    part.sweep(root)
    for items, values in changed:
        _write_items(items, values)
    return [serialised(root)]


def _source_name(book: Book, name: str) -> str:
    table, bracket, rest = name.partition("[")
    return book.names.range(table) + (bracket + rest if rest.startswith("#") else "")


def _field(book: Book, found: re.Match[str]) -> str:
    if found[0].startswith('"'):
        return '""'
    name = found[2] or (found[1] or "").replace("''", "'")
    new = name and book.names.column(name)
    return found[0] if new == name else "'{}'".format(new.replace("'", "''"))


def _clean_items(part: Part, items: Element, book: Book, hints: Hints) -> dict[Element, Value]:
    values = {}
    for item in items:
        stored = item.get("v", "")
        item.clear()
        if read := _READERS.get(local(item)):
            values[item] = book.values.copy(read(unescaped(stored)), hints)
        elif stored:
            item.set("v", stored)
    return values


def _write_items(items: Element, values: dict[Element, Value]) -> None:
    """Tables point at items by position, and Excel repairs a cache that lists one twice."""
    is_distinct = len({(local(item), value.stored.lower()) for item, value in values.items()}) == len(values)
    if not is_distinct or any(
        _READERS[local(item)](new.stored).kind != new.kind or not new.stored
        for item, new in values.items()
        if local(item) != "s"
    ):
        drop(items, "sharedItems", _TYPE_FLAGS)
        for item in values:
            item.tag = str(item.tag)[:-1] + "s"
    seen: set[tuple[str, str]] = set()
    for number, (item, value) in enumerate(values.items(), 1):
        text = f"{value.stored} ({number})" if (local(item), value.stored.lower()) in seen else value.stored
        seen.add((local(item), text.lower()))
        item.set("v", escaped(text))
        if len(text) > _LONG_TEXT_CHARS and local(items) == "sharedItems":
            items.set("longText", "1")


def _clean_bounds(part: Part, grouping: Element, book: Book, hints: Hints) -> None:
    def clean(stored: str) -> str:
        old = iso_value(stored)
        new = book.values.cleaned(old, hints)
        return new.stored if new.kind == old.kind else "1970-01-01T00:00:00"

    clean_all(part, grouping, "rangePr", "startDate endDate", clean)


def clean_pivot_table(part: Part, book: Book) -> list[bytes]:
    root, names = part.xml(), book.names
    keep_only(root, _TABLE_PARTS, {"pivotTableDefinition", "pivotTableDefinition16"})
    for each in named(root, "filter"):
        if (
            local(each.getparent()) == "filters"
            and each.get("fld")
            and not _BY_AMOUNT.fullmatch(each.get("type", ""))
        ):
            remove_counted(each)
    if any(_groups_dates(root, cache.xml()) for cache in part.related("pivotCacheDefinition")):
        remove(*children(root, "rowItems", "colItems"))  # They list the months that had rows.
    remove(*named(root, "pivotEdits", "pivotChanges"))
    drop(root, "pivotTableDefinition filter", "tag description")
    clean_all(part, root, "pivotTableDefinition pivotTableStyleInfo", "name", names.caption)
    clean_all(
        part, root, "pivotTableDefinition pivotField", f"{_CAPTIONS} subtotalCaption", prose(part.visitor)
    )
    clean_all(part, root, "pivotField dataField pageField filter", "name cap", names.column)
    clean_all(part, root, "item", "n", names.caption)
    return part.finished(root)


def clean_slicer(part: Part, book: Book) -> list[bytes]:
    """For the slicers of a sheet, or the cache of one. Its items are only positions."""
    root, names = part.xml(), book.names
    clean_all(part, root, "slicer", "name style", names.caption)
    clean_all(part, root, "slicer", "caption", prose(part.visitor))
    clean_all(part, root, "slicer", "cache", names.range)
    clean_all(part, root, "slicerCacheDefinition", "name", names.range)
    clean_all(part, root, "slicerCacheDefinition", "sourceName", names.column)
    clean_all(part, root, "pivotTable", "name", names.caption)
    return part.finished(root)
