"""A server's tables, and which of them must share a file."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from scrubgate.table_links import connected, implied_links

Name = tuple[str, str]  # A schema's and a table's.
Place = tuple[Name, str]  # A table and one of its columns.

EXACT_TEXT = "DECIMAL TEXT"  # Under any other name SQLite would round it.
_EXACT_DIGITS = 15


class Column(NamedTuple):
    name: str
    type: str  # As SQLite is told. Never the server's own words.
    expression: str  # What is selected for it.
    is_required: bool


class Reference(NamedTuple):
    columns: tuple[str, ...]
    parent: Name
    keys: tuple[str, ...]


@dataclass
class Table:
    name: Name
    size: int  # On the server.
    columns: dict[str, Column] = field(default_factory=dict)  # Those that the account may read.
    primary_key: tuple[str, ...] = ()
    unique_keys: list[tuple[str, ...]] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)

    def has(self, columns: Iterable[str]) -> bool:
        return all(column in self.columns for column in columns)


class Group(NamedTuple):
    """Tables that are joined. The one that most columns refer to is the first."""

    tables: list[Table]
    links: list[tuple[Place, Place]]  # From the column that refers, to its key.


def decimal_type(digits: int, scale: int) -> str:
    return f"NUMERIC({digits}, {scale})" if 0 <= scale <= digits <= _EXACT_DIGITS else EXACT_TEXT


def readable(tables: Iterable[Table]) -> dict[Name, Table]:
    """Without the keys that name something other than a column that is pulled, such as an expression."""
    kept = {table.name: table for table in tables if table.columns}
    for table in kept.values():
        table.primary_key = table.primary_key if table.has(table.primary_key) else ()
        table.unique_keys = list(filter(table.has, table.unique_keys))
        table.references = sorted(
            {
                each
                for each in table.references
                if table.has(each.columns) and each.parent in kept and kept[each.parent].has(each.keys)
            }
        )
    return kept


def groups_of(tables: dict[Name, Table]) -> list[Group]:
    declared = [
        ((table.name, column), (reference.parent, key))
        for table in tables.values()
        for reference in table.references
        for column, key in zip(reference.columns, reference.keys, strict=True)
    ]
    links = sorted({*declared, *_implied(tables.values(), {column for column, _ in declared})})
    referred = Counter(key[0] for _, key in links)
    pairs = [*((name, name) for name in sorted(tables)), *((column[0], key[0]) for column, key in links)]
    return [
        Group(
            [tables[name] for name in sorted(names, key=lambda name: (-referred[name], name))],
            [link for link in links if link[0][0] in names],
        )
        for names in connected(pairs)
    ]


def _implied(tables: Iterable[Table], declared: set[Place]) -> Iterator[tuple[Place, Place]]:
    """Those that the parser will see too."""
    schemas: dict[str, list[Table]] = defaultdict(list)
    for table in tables:
        schemas[table.name[0]].append(table)
    for own in schemas.values():
        places = {(t.name[1].lower(), column.lower()): (t.name, column) for t in own for column in t.columns}
        keys = {table.name[1].lower(): [key.lower() for key in table.primary_key] for table in own}
        for column, key in implied_links(places, keys):
            if places[column] not in declared:
                yield places[column], places[key]
