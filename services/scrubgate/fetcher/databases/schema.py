"""A group of tables in SQLite's terms."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator

from scrubgate.fetcher.databases.tables import Group, Name, Place, Table
from scrubgate.table_links import connected


class Schema:
    def __init__(self, group: Group) -> None:
        self._tables = {table.name: table for table in group.tables}
        uses = Counter(own.lower() for _, own in self._tables)
        wanted = [own if uses[own.lower()] == 1 else f"{schema}.{own}" for schema, own in self._tables]
        keys = {key for _, key in group.links}
        self._joins = [
            sorted(places, key=lambda place: (place not in keys, place)) for places in connected(group.links)
        ]
        names = _identifiers([*wanted, *(f"_keys.{join[0][0][1]}" for join in self._joins)])
        self._names = dict(zip(self._tables, names, strict=False))
        self._mirrors = names[len(wanted) :]
        self._columns = {
            (table.name, column): name
            for table in group.tables
            for column, name in zip(table.columns, _identifiers(table.columns), strict=True)
        }
        self._referred = {(each.parent, each.keys) for table in group.tables for each in table.references}

    def creations(self) -> Iterator[str]:
        """The mirrors come first, since a key takes the first stand-in that it is given."""
        for mirror, join in zip(self._mirrors, self._joins, strict=True):
            table, key = join[0]
            target = f"{self._tables[table].columns[key].type} REFERENCES {self._at(table, [key])}"
            labels = self._labels(join)
            columns = ", ".join(f"{label} {target}" for label in labels)
            yield f"CREATE TABLE {mirror} ({columns}, PRIMARY KEY ({labels[0]}))"
        for each in self._tables.values():
            lines = ",\n  ".join(self._lines(each))
            yield f"CREATE TABLE {self._names[each.name]} (\n  {lines}\n)"

    def insertion(self, table: Table) -> str:
        return f"INSERT INTO {self._names[table.name]} VALUES ({', '.join('?' * len(table.columns))})"

    def mirrors_filled(self) -> Iterator[str]:
        """A scrub decides on a key from the names of the columns that hold it in the same file.

        So each part of a split group lists its keys under all the names that they have in any part.
        """
        for mirror, join in zip(self._mirrors, self._joins, strict=True):
            for place in join:
                column = self._columns[place]
                values = ", ".join([column] * len(self._labels(join)))
                source = f"{self._names[place[0]]} WHERE {column} NOTNULL"
                if self._type_of(place) == "INTEGER" or self._type_of(join[0]) != "INTEGER":
                    yield f"INSERT OR IGNORE INTO {mirror} SELECT {values} FROM {source}"

    def mirrors_dropped(self) -> Iterator[str]:
        return (f"DROP TABLE {mirror}" for mirror in self._mirrors)

    def _type_of(self, place: Place) -> str:
        return self._tables[place[0]].columns[place[1]].type

    def _labels(self, join: list[Place]) -> list[str]:
        return list(dict.fromkeys(self._columns[place].lower() for place in join))

    def _lines(self, table: Table) -> Iterator[str]:
        for column in table.columns.values():
            yield f"{self._columns[table.name, column.name]} {column.type}{' NOT NULL' * column.is_required}"
        if table.primary_key:
            yield f"PRIMARY KEY {self._list(table.name, table.primary_key)}"
        for key in sorted(set(table.unique_keys) - {table.primary_key}):
            if (table.name, key) in self._referred:
                yield f"UNIQUE {self._list(table.name, key)}"
        for columns, parent, keys in table.references:
            yield f"FOREIGN KEY {self._list(table.name, columns)} REFERENCES {self._at(parent, keys)}"

    def _at(self, table: Name, columns: Iterable[str]) -> str:
        return f"{self._names[table]} {self._list(table, columns)}"

    def _list(self, table: Name, columns: Iterable[str]) -> str:
        return f"({', '.join(self._columns[table, column] for column in columns)})"


def _identifiers(names: Iterable[str]) -> list[str]:
    """Quoted. SQLite ignores letter case, and keeps `sqlite_` for itself."""
    chosen: dict[str, str] = {}
    for name in names:
        first = f"_{name}" if name.lower().startswith("sqlite_") else name
        spellings = itertools.chain([first], (f"{first}_{number}" for number in itertools.count(2)))
        free = next(each for each in spellings if each.lower() not in chosen)
        chosen[free.lower()] = '"{}"'.format(free.replace('"', '""'))
    return list(chosen.values())
