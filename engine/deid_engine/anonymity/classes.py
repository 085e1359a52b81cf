"""The sizes of the classes that a table's rows fall into."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

K = 5
MOST_CLASSES = 1_000_000


class Quasi(StrEnum):
    ZIP = "zip"
    AGE = "age"
    DOB = "dob"
    GENDER = "gender"
    TITLE = "title"
    DEPARTMENT = "department"
    CITY = "city"
    REGION = "region"
    COUNTRY = "country"
    ETHNICITY = "ethnicity"
    MARITAL = "marital"
    LANGUAGE = "language"
    OTHER = "other"  # The policy says so.


class Column(NamedTuple):
    path: str
    quasi: Quasi


Cell = tuple[Column, str, bool]  # With its value as it ships, and whether it must remain a number.
Row = tuple[Cell, ...]  # Sorted, and without the empty ones.


class Spread(NamedTuple):
    rows: int
    smallest: int
    rows_under_k: int


def spread_of(sizes: Collection[int], k: int = K) -> Spread | None:
    return Spread(sum(sizes), min(sizes), sum(size for size in sizes if size < k)) if sizes else None


@dataclass(repr=False)
class Table:
    classes: Counter[int] = field(default_factory=Counter)  # By the row's hash.
    uncounted: int = 0  # Past the limit, each new kind of row is taken to be alone.
    quasi: set[Quasi] = field(default_factory=set)

    def add(self, row: Row) -> None:
        key = hash(tuple([cell[:2] for cell in row]))
        if key not in self.classes:
            self.quasi.update([column.quasi for column, _, _ in row])
            if len(self.classes) >= MOST_CLASSES:
                self.uncounted += 1
                return
        self.classes[key] += 1

    def spread(self, k: int) -> Spread | None:
        """None if it has nothing by which to tell people apart."""
        return spread_of([*self.classes.values(), *[1] * self.uncounted], k) if self.quasi else None
