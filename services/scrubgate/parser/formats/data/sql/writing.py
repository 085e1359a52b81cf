"""Writes a dump once all its rows are cleaned, with the schema widened to take them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from scrubgate.parser.formats.data.sql.catalog import Catalog
from scrubgate.parser.formats.data.sql.rows import spelled
from scrubgate.parser.formats.data.sql.tables import Table, patched
from scrubgate.parser.formats.data.sql.target import Piece, Target
from scrubgate.parser.formats.data.sql.tokens import Dialect, Token
from scrubgate.parser.formats.data.sql.widening import family_of
from scrubgate.parser.formats.data.staging import staged


class Opening(NamedTuple):
    """An INSERT as far as its rows. It is left out, with its ending, if they all are."""

    text: str


class Ending(NamedTuple):
    text: str


class Row(NamedTuple):
    target: int
    comma: str
    pieces: list[Piece]


class Declaration(NamedTuple):
    table: Table
    old: list[Token]
    clean: list[Token]


Item = str | Opening | Ending | Row | Declaration


def written(
    items: Iterable[Item], targets: Sequence[Target], catalog: Catalog, dialect: Dialect
) -> Iterator[str]:
    with staged(items) as cleaned:
        for join in set(catalog.joins.values()):
            join.settle()
        if any(catalog.lost.values()):
            _lose_orphans(cleaned, targets)
        with staged(_settled(cleaned(), targets, dialect)) as settled:
            for item in settled():
                yield item if isinstance(item, str) else patched(item.clean, _patches(item, catalog, dialect))


def _lose_orphans(items: Callable[[], Iterator[Item]], targets: Sequence[Target]) -> None:
    while sum(
        targets[row.target].lose(row.pieces)
        for row in items()
        if isinstance(row, Row) and targets[row.target].is_an_orphan(row.pieces)
    ):
        pass


def _settled(
    items: Iterable[Item], targets: Sequence[Target], dialect: Dialect
) -> Iterator[str | Declaration]:
    opening = ""
    for item in items:
        if isinstance(item, Opening):
            opening = item.text
        elif isinstance(item, Ending):
            yield "" if opening else item.text
            opening = ""
        elif not isinstance(item, Row):
            yield item
        elif not targets[item.target].is_an_orphan(item.pieces):
            pieces = targets[item.target].settled(item.pieces)
            yield (opening or item.comma) + "".join(spelled(piece, dialect) for piece in pieces)
            opening = ""


def _patches(declaration: Declaration, catalog: Catalog, dialect: Dialect) -> Iterator[tuple[range, str]]:
    table, tokens, _ = declaration
    for column in table.columns:
        if wider := catalog.room(table.name, column.name).widened(column.type, dialect):
            yield column.place, wider.upper() if tokens[column.place.start].text.isupper() else wider
    for at, counted in catalog.counters.places(tokens, table):
        if (room := catalog.room(*counted)).is_changed:
            yield range(at, at + 1), str(room.highest_kept)
    # A dump cannot be asked whether a CHECK still holds. Dates move alike, so theirs do.
    changed = {
        column.name.lower()
        for column in table.columns or catalog.table(table.name).columns
        if catalog.room(table.name, column.name).is_changed and family_of(column.type) != "date"
    }
    for place in table.checks:
        if any(tokens[index].name.lower() in changed for index in place):
            yield place, "1 = 1"
