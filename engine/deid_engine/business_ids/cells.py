"""Ids in the cells of an id column."""

import re
from collections.abc import Iterator

from deid_engine.business_classes import Scope
from deid_engine.business_ids.cores import DASHES, PREFIX, Cue, Reading
from deid_engine.business_ids.headers import Column

_ITEM = re.compile(r"[^,;|\s](?:[^,;|\n]*[^,;|\s])?")
_ID = re.compile(
    rf"#? ?(?:[A-Z]{{1,4}} )?(?=[^ ]*\d)[A-Za-z0-9]++(?:[_#/.{DASHES}]++[A-Za-z0-9]++|(?!))*+", re.A
)
_CODE = re.compile(r"[A-Z]++(?:[-_][A-Z]++|(?!))++")  # A product's need have no digit.
_NO_ID = re.compile(r"0++(?:\.0)?|\d{1,3}(?:,\d{3}|(?!))++|\d++\.(?!0\Z)\d{1,2}|[\d.]++[eE][-+]?\d++")
_LONGEST_CELL = 2000
_LONG_NUMBER = re.compile(r"\d{4,}+(?:\.0)?")
_NUMBER = re.compile(r"-?\d[\d.,]*+")
_MARKED = re.compile(r"#|0\d{3}|[A-Za-z]\D*+\d{3}")
PREFIXED = re.compile(rf"#?({PREFIX})[ _#/{DASHES}]?\d[\d/{DASHES}]*+")


def in_cell(text: str, column: Column, *, takes_numbers: bool) -> list[Reading]:
    """Nothing unless the cell is all ids. `takes_numbers` is for a column whose header leaves doubt."""
    if len(text) > _LONGEST_CELL or _NO_ID.fullmatch(text.strip()):
        return []
    readings = list(_items(text, column))
    fits = (_fits(each.value, column, takes_numbers) for each in readings)
    return readings if all(fits) else []


def is_a_quantity(text: str) -> bool:
    """One such cell shows that the numbers under `Order` or `Invoice` are no ids."""
    text = text.strip()
    return bool(_NUMBER.fullmatch(text)) and not _LONG_NUMBER.fullmatch(text)


def _items(text: str, column: Column) -> Iterator[Reading]:
    for item in _ITEM.finditer(text):
        yield Reading(item.start(), item.end(), column.id_class, item[0], Cue.COLUMN, item.start())


def _fits(value: str, column: Column, takes_numbers: bool) -> bool:
    id_class = column.id_class
    if not (_ID.fullmatch(value) or (id_class.scope == Scope.PRODUCT and _CODE.fullmatch(value))):
        return False
    if column.is_sure:
        return True
    if _LONG_NUMBER.fullmatch(value) and takes_numbers and id_class.words:
        return True
    return " " not in value and _MARKED.match(value) is not None
