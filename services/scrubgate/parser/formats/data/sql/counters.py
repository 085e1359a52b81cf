"""The counters that give out ids. Each holds the last id of its column, or one close to it."""

from collections.abc import Iterator, Sequence

from scrubgate.parser.formats.data.sql.tables import Table, name_at
from scrubgate.parser.formats.data.sql.tokens import Token
from scrubgate.table_links import Column

_BEFORE_A_COUNT = ("START", "RESTART", "MINVALUE", "AUTO_INCREMENT", "IDENTITY")
_DECLARING = {"NEXTVAL", "SEQUENCE", "AUTO_INCREMENT", "AUTOINCREMENT", "IDENTITY", "SERIAL", "BIGSERIAL"}
_COUNTING = {*_BEFORE_A_COUNT, "SETVAL", "SQLITE_SEQUENCE"}


def sets_a_counter(tokens: Sequence[Token]) -> bool:
    return any(token.name.upper() in _COUNTING for token in tokens if token.kind != "string")


class Counters:
    def __init__(self) -> None:
        self._owners: dict[str, Column] = {}  # By the sequence's name.
        self._counted: dict[str, str] = {}  # Each table's column that has a counter.

    def note(self, tokens: Sequence[Token], table: Table | None) -> None:
        words = [token.word for token in tokens]
        if words[1:2] == ["SEQUENCE"] and "OWNED" in words:
            column, after = name_at(tokens, words.index("OWNED") + 2)
            self._owners[_sequence_at(tokens, 2)] = (tokens[after - 3].name.lower(), column.lower())
        for at, word in enumerate(words):
            if not (table and word in _DECLARING and (column := _column_at(tokens, at, table))):
                continue
            if word == "NEXTVAL" or (word == "SEQUENCE" and words[at + 1 : at + 2] == ["NAME"]):
                self._owners[_sequence_at(tokens, at + 2)] = (table.name.lower(), column)
            elif word != "SEQUENCE":
                self._counted.setdefault(table.name.lower(), column)
                self._owners.setdefault(f"{table.name.lower()}_{column}_seq", (table.name.lower(), column))

    def places(self, tokens: Sequence[Token], table: Table) -> Iterator[tuple[int, Column]]:
        """Of each count in a statement, with the column that it counts."""
        words = [token.word for token in tokens]
        for at in (at for at, token in enumerate(tokens) if token.kind == "number" and at > 2):
            before = words[at - 2] if words[at - 1] in ("WITH", "=", "(") else words[at - 1]
            owner = None
            if before in _BEFORE_A_COUNT:
                is_a_sequence = words[1] == "SEQUENCE"
                owner = self._owners.get(_sequence_at(tokens, 2)) if is_a_sequence else self._of(table.name)
            elif before == "," and "SETVAL" in words[:at]:
                owner = self._set_by(tokens, at + 1 - words[at - 1 :: -1].index("SETVAL"))
            elif before == "," and name_at(tokens, 1)[0].lower() == "sqlite_sequence":
                owner = self._of(tokens[at - 2].name)
            if owner:
                yield at, owner

    def _of(self, table: str) -> Column | None:
        return (table.lower(), column) if (column := self._counted.get(table.lower())) else None

    def _set_by(self, tokens: Sequence[Token], at: int) -> Column | None:
        if name_at(tokens, at)[0].lower() == "pg_get_serial_sequence":
            table, column = (name_at(tokens, at)[1] + step for step in (1, 3))
            return _sequence_at(tokens, table), _sequence_at(tokens, column)
        return self._owners.get(_sequence_at(tokens, at))


def _sequence_at(tokens: Sequence[Token], at: int) -> str:
    """Without its schema. A function is given the name as a string."""
    return name_at(tokens, at)[0].rpartition(".")[2].strip('"').lower()


def _column_at(tokens: Sequence[Token], at: int, table: Table) -> str:
    if table.columns:
        return next((each.name.lower() for each in reversed(table.columns) if each.place.start <= at), "")
    for index in range(at - 1, 1, -1):
        if tokens[index].word in ("COLUMN", "MODIFY"):
            return tokens[index + 1].name.lower()
    return ""
