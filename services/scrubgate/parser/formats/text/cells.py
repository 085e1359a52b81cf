"""A text as a run of parts: cells, the marks between them, and everything else."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from scrubgate.parser.formats.table.layout import is_column_name
from scrubgate.parser.walk import Edit, Visitor, edited
from scrubgate.v1.common_pb2 import ROLE_FIELD
from scrubgate.wire import Hint

EditsOf = Callable[[str], list[Edit]]

_VALUE_COLUMNS = {"value", "answer", "response", "meta_value", "option_value"}
_VAGUE_COLUMNS = {"number", "no", "id", "note", "notes", "comment", "comments", "contact", "description"}
_MAX_LABEL_CHARS = 40
# The gates read a table as running text, where one of these labels whatever follows it.
_TELLING_LABEL = re.compile(
    r"(?<![a-z])(?:pass(?:word|wd|code|phrase|port)|pwd|secret|token|api.?key|pin|ssn|dob|birth|zip"
    r"|phone|tel|fax|mobile|cell|account|acct|routing|iban|mrn|username)"
    r"(?:[ _](?:number|no|id|code))?[ .:#]*+\Z",
    re.IGNORECASE,
)


def _as_it_is(raw: str, edits_of: EditsOf) -> str:
    return edited(raw, edits_of(raw))


class Cell(NamedTuple):
    raw: str
    hint: Hint | None = None  # None for the marks between cells, which are not read.
    write: Callable[[str, EditsOf], str] = _as_it_is

    def __repr__(self) -> str:
        return "Cell()"

    def rewritten(self, edits_of: Callable[[str, Hint], list[Edit]]) -> str:
        hint = self.hint
        return self.write(self.raw, lambda text: edits_of(text, hint)) if hint else self.raw


Part = str | Cell


def rewritten_parts(parts: Iterable[Part], hint: Hint, visitor: Visitor) -> Iterator[str]:
    for is_text, run in groupby(parts, key=lambda part: isinstance(part, str)):
        if is_text:
            yield from visitor.stream(map(str, run), hint)
        else:
            yield from (cell.rewritten(visitor.edits) for cell in run if isinstance(cell, Cell))


def stretches(parts: Iterable[Part], hint: Hint) -> Iterator[tuple[str, Hint | None]]:
    """For a text that is in memory, and whose cells have no escapes."""
    for is_text, run in groupby(parts, key=lambda part: isinstance(part, str)):
        if is_text:
            yield "".join(map(str, run)), hint
        else:
            yield from ((cell.raw, cell.hint) for cell in run if isinstance(cell, Cell))


def label_of(header: Sequence[str], index: int, left: str) -> str:
    """A cell's column, unless the cell on its left names it, as on a form."""
    name = header[index] if index < len(header) else ""
    if name.lower() in _VALUE_COLUMNS and any(map(str.isalpha, left)):
        return left
    if len(left) > _MAX_LABEL_CHARS or (is_column_name(name) and name.lower() not in _VAGUE_COLUMNS):
        return name
    return left if _TELLING_LABEL.search(left) or (len(header) == 2 and is_column_name(left)) else name


class ColumnHints:
    """For the cells of a database's table."""

    def __init__(self, table: str, columns: Sequence[str]) -> None:
        self._table = table
        self._columns = columns
        self._hints = [Hint(ROLE_FIELD, name, f"{table}.{name}") for name in columns]
        # In a table of settings the cell on the left says what a value is.
        self._may_be_named = [not is_column_name(name) or name.lower() in _VALUE_COLUMNS for name in columns]

    def of(self, index: int, left: str) -> Hint:
        if index >= len(self._hints):
            return Hint(ROLE_FIELD, path=f"{self._table}.#{index + 1}")
        hint = self._hints[index]
        if not (left and self._may_be_named[index] and len(left) <= _MAX_LABEL_CHARS):
            return hint
        label = label_of(self._columns, index, left)
        return hint if label == hint.label else Hint(ROLE_FIELD, label, f"{hint.path}.{label}")
