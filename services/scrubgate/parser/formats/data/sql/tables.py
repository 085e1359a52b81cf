"""What statements say of a table: its columns, their types, and its constraints."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from scrubgate.parser.formats.data.sql.tokens import Token, items_in, joined
from scrubgate.v1.common_pb2 import ROLE_FIELD
from scrubgate.wire import Hint

_CONSTRAINTS = {
    "CONSTRAINT",
    "PRIMARY",
    "UNIQUE",
    "FOREIGN",
    "CHECK",
    "FULLTEXT",
    "SPATIAL",
    "EXCLUDE",
    "LIKE",
}
_AFTER_A_TYPE = {
    *_CONSTRAINTS,
    *("NOT", "NULL", "DEFAULT", "REFERENCES", "COLLATE", "GENERATED", "AS", "IDENTITY", "COMMENT"),
    *("AUTO_INCREMENT", "ON", "UNSIGNED", "CHARSET"),
}
_BEFORE_A_NAME = {"IF", "NOT", "EXISTS", "ONLY", "INTO"}


class Declared(NamedTuple):
    name: str
    type: str  # In lower case.
    place: range  # Of the type, among the statement's tokens.
    is_required: bool
    is_generated: bool


@dataclass(repr=False)
class Table:
    """Other names than the table's and its columns' own are in lower case."""

    name: str
    columns: list[Declared] = field(default_factory=list)
    primary_key: list[str] = field(default_factory=list)
    uniques: list[list[str]] = field(default_factory=list)
    references: list[tuple[list[str], str, list[str]]] = field(default_factory=list)
    checks: list[range] = field(default_factory=list)  # Of each condition, inside its brackets.
    partition: str = ""  # A table that is attached to this one.


def name_at(tokens: Sequence[Token], index: int) -> tuple[str, int]:
    """The last part of a dotted name, and the index after it."""
    while index < len(tokens) and tokens[index].word in _BEFORE_A_NAME:
        index += 1
    while index + 2 < len(tokens) and tokens[index + 1].text == ".":
        index += 2
    return (tokens[index].name if index < len(tokens) else ""), index + 1


def names_in(tokens: Sequence[Token], opening: int) -> list[str]:
    if opening >= len(tokens) or tokens[opening].text != "(":
        return []
    return [tokens[item[0]].name for item in items_in(tokens, opening) if item]


def table_of(tokens: Sequence[Token]) -> Table | None:
    """For CREATE TABLE, ALTER TABLE and CREATE UNIQUE INDEX."""
    words = [token.word for token in tokens]
    if words[:3] == ["CREATE", "UNIQUE", "INDEX"] and "ON" in words:
        name, after = name_at(tokens, words.index("ON") + 1)
        # Any name in the brackets may be a column, as in `lower(email)`.
        return Table(name, uniques=[[each.name.lower() for each in tokens[after:] if each.kind != "mark"]])
    if words[:1] not in (["CREATE"], ["ALTER"]) or "TABLE" not in words[:4]:
        return None
    name, after = name_at(tokens, words.index("TABLE") + 1)
    table = Table(name)
    if words[after : after + 2] == ["ATTACH", "PARTITION"]:
        table.partition = name_at(tokens, after + 2)[0].lower()
    elif words[0] == "ALTER":
        _read_constraints(table, tokens, range(after, len(tokens)), [])
    elif words[after : after + 1] == ["("]:
        for item in filter(None, items_in(tokens, after)):
            own = [] if _is_constraint(tokens, item) else [tokens[item[0]].name.lower()]
            if own:
                table.columns.append(_declared(tokens, item))
            _read_constraints(table, tokens, item[len(own) :], own)
    return table


def _is_constraint(tokens: Sequence[Token], item: range) -> bool:
    if tokens[item[0]].word not in ("KEY", "INDEX"):
        return tokens[item[0]].word in _CONSTRAINTS
    # MySQL's index, and not a column `key varchar(40)`.
    return any(tokens[at].text == "(" and tokens[at + 1].kind != "number" for at in item[1:-1][:2])


def _declared(tokens: Sequence[Token], item: range) -> Declared:
    def ends_the_type(index: int) -> bool:
        is_a_charset = [each.word for each in tokens[index : index + 2]] == ["CHARACTER", "SET"]
        return is_a_charset or tokens[index].word in _AFTER_A_TYPE

    place = range(item.start + 1, next(filter(ends_the_type, item[1:]), item.stop))
    spelled = joined([each._replace(gap=" " * bool(each.gap)) for each in tokens[place.start : place.stop]])
    # A CHECK may hold the same words.
    rest = " ".join(each.word for each in tokens[place.stop : item.stop])
    rest = re.sub(r"\(.*\)", "()", rest)
    return Declared(tokens[item[0]].name, spelled.strip().lower(), place, "NOT NULL" in rest, "AS ()" in rest)


def _read_constraints(table: Table, tokens: Sequence[Token], place: range, own: list[str]) -> None:
    columns = own
    for index in place:
        word = tokens[index].word
        if word in ("PRIMARY", "UNIQUE", "FOREIGN") and not own:
            opening = next((at for at in range(index, place.stop) if tokens[at].text == "("), len(tokens))
            columns = _lower(names_in(tokens, opening))
        if word == "PRIMARY":
            table.primary_key = columns
        if word in ("PRIMARY", "UNIQUE"):
            table.uniques.append(columns)
        elif word == "REFERENCES":
            parent, after = name_at(tokens, index + 1)
            table.references.append((columns, parent.lower(), _lower(names_in(tokens, after))))
        elif word == "CHECK" and index + 1 in place and tokens[index + 1].text == "(":
            table.checks.append(range(index + 2, max(item.stop for item in items_in(tokens, index + 1))))


def _lower(names: list[str]) -> list[str]:
    return [name.lower() for name in names]


def column_places(table: Table | None) -> list[tuple[int, Hint]]:
    """Where each column's declaration starts."""
    if table is None:
        return []
    return [
        (each.place.start, Hint(ROLE_FIELD, each.name, f"{table.name}.{each.name}")) for each in table.columns
    ]


def patched(tokens: Sequence[Token], patches: Iterable[tuple[range, str]]) -> str:
    written = list(tokens)
    for place, text in patches:
        if place:
            written[place.start : place.stop] = [Token("", "", "")] * len(place)
            written[place.start] = Token(tokens[place.start].gap, "", text)
    return joined(written)
