"""The rows that a script spells inside a query: after SELECT, or as a list of VALUES."""

from collections.abc import Iterator, Sequence

from scrubgate.parser.formats.data.sql.tables import names_in
from scrubgate.parser.formats.data.sql.tokens import LITERALS, Token, items_in
from scrubgate.parser.formats.text.cells import ColumnHints
from scrubgate.wire import Hint


def literal_hints(tokens: Sequence[Token], inserted: ColumnHints | None) -> dict[int, Hint]:
    """By each literal's place. `inserted` are the columns that the statement fills."""
    hints = {at: inserted.of(column, "") for at, column in _selected(tokens)} if inserted else {}
    for start in (at for at, token in enumerate(tokens) if token.word == "VALUES"):
        literals, end = _listed(tokens, start + 1)
        names = _names_after(tokens, end) or _names_before(tokens, start)
        if columns := ColumnHints("values", names) if names else inserted:
            hints.update((at, columns.of(column, "")) for at, column in literals)
    return hints


def _selected(tokens: Sequence[Token]) -> Iterator[tuple[int, int]]:
    """The place and the column of each literal that an `INSERT … SELECT` lists outside brackets."""
    depth, column = 0, None
    for at, token in enumerate(tokens):
        depth += (token.text in ("(", "[")) - (token.text in (")", "]"))
        if not depth and token.word in ("SELECT", "FROM", "WHERE", "ON"):
            column = 0 if token.word == "SELECT" else None
        elif not depth and column is not None:
            column += token.text == ","
            # Not what a CASE compares with.
            if token.kind in LITERALS and tokens[at - 1].word in ("SELECT", ",", "THEN", "ELSE", "DATE"):
                yield at, column


def _listed(tokens: Sequence[Token], at: int) -> tuple[list[tuple[int, int]], int]:
    """The place and the column of each literal in these rows, and where the rows end."""
    literals = []
    while _words(tokens, at, 1) == ["("]:
        for column, item in enumerate(items_in(tokens, at)):
            literals += [(place, column) for place in item if tokens[place].kind in LITERALS][:1]
            at = item.stop + 1
        at += _words(tokens, at, 2) == [",", "("]
    return literals, at


def _names_after(tokens: Sequence[Token], end: int) -> list[str]:
    """As in `(VALUES …) AS source (a, b)`."""
    if _words(tokens, end, 1) != [")"]:
        return []
    return names_in(tokens, end + 2 + (_words(tokens, end + 1, 1) == ["AS"]))


def _names_before(tokens: Sequence[Token], start: int) -> list[str]:
    """As in `INTO t (a, b) VALUES` and `WITH source (a, b) AS (VALUES`."""
    closing = start - (3 if _words(tokens, start - 2, 2) == ["AS", "("] else 1)
    if _words(tokens, closing, 1) != [")"]:
        return []
    return names_in(tokens, next((at for at in range(closing, 0, -1) if tokens[at].text == "("), 0))


def _words(tokens: Sequence[Token], start: int, count: int) -> list[str]:
    return [token.word for token in tokens[start : start + count]]
