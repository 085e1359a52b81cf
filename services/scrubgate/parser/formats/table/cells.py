"""The walk over a table's cells."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO

from scrubgate.parser.edits import shifted
from scrubgate.parser.encoding import open_text
from scrubgate.parser.escaped import rewrite_escaped
from scrubgate.parser.formats.table.layout import HEAD_CHARS, Layout, laid_out, layout_of
from scrubgate.parser.formats.table.rows import Row, rows_of, unquoted, value_of
from scrubgate.parser.walk import Edit, Source, Visitor, edited
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_KEY, ROLE_PROSE
from scrubgate.wire import Hint

_DOUBLED_QUOTE = re.compile('""')
_FORMULA_STARTS = ("=", "+", "-", "@")
# How exports keep a spreadsheet from taking a text for a number, and the quotes of some databases.
_MARKED_AS_TEXT = re.compile(r"""="([^"]++)"|'(\S.*?)'?""", re.DOTALL)
_SIGNED_NUMBER = re.compile(r"[+-][\d.,]+")


def walk_table(source: Source, visitor: Visitor) -> Iterator[bytes]:
    text = open_text(source)
    layout = layout_of(text.reader.read(HEAD_CHARS))
    text.reader.seek(0)
    return text.encode(_rewritten(text.reader, layout, visitor))


def read_rows(source: Source) -> None:
    """Raises whatever a walk would, in a fraction of its time."""
    reader = open_text(source).reader
    delimiter = layout_of(reader.read(HEAD_CHARS)).delimiter
    reader.seek(0)
    deque(rows_of(reader, delimiter), maxlen=0)


def _rewritten(reader: IO[str], layout: Layout, visitor: Visitor) -> Iterator[str]:
    is_harmless = _harmless_in(layout.delimiter)

    def clean(row: Row, hints: list[Hint]) -> str:
        cells = row.cells.copy()
        joined = "".join(cells)
        values = list(map(value_of if '"' in joined else str.strip, cells))
        offsets = _unmark(values) if "'" in joined or '="' in joined else {}
        for place, edits in visitor.cells(values, hints).items():
            if place in offsets:
                edits = shifted(edits, offsets[place])
            start, end, replacement = edits[0]
            # Most cells that change go whole, for something that needs no quotes.
            is_simple = end - start == len(cells[place]) and len(edits) == 1 and is_harmless(replacement)
            cells[place] = replacement if is_simple else _cell(cells[place], edits, layout.delimiter)
        return row.written(cells, layout.delimiter)

    header: list[str] = []
    columns: list[Hint] = []
    for index, (row, part) in enumerate(laid_out(reader, layout)):
        if part == "gap":
            yield row.written(row.cells, layout.delimiter)
        elif part == "header":
            header = row.cells
            names = map(value_of, header)
            columns = [Hint(ROLE_FIELD, name, name or f"#{number}") for number, name in enumerate(names, 1)]
            yield clean(row, [Hint(ROLE_KEY)] * len(header))
        else:
            width = len(row.cells)
            while len(columns) < width:
                columns.append(Hint(ROLE_FIELD, path=f"#{len(columns) + 1}"))
            is_labelled = index < layout.first_row or (layout.is_form and not header)
            with visitor.record() as kept:
                text = clean(row, list(islice(_side_labels(row), width)) if is_labelled else columns[:width])
            if kept:
                yield text


def _unmark(values: list[str]) -> dict[int, int]:
    """Leaves `53703` of `="53703"` and `'53703`. Gives where each such value began, by its place."""
    offsets = {}
    for place, found in enumerate(map(_MARKED_AS_TEXT.fullmatch, values)):
        if found:
            group = 1 if found[1] else 2
            values[place], offsets[place] = found[group], found.start(group)
    return offsets


def _harmless_in(delimiter: str) -> Callable[[str], object]:
    """Tests that a text can be a bare cell, and starts no formula."""
    return re.compile(rf'(?![-=+@\s])[^"\r\n{re.escape(delimiter)}]++').fullmatch


def _side_labels(row: Row) -> Iterator[Hint]:
    """In `Prepared by,Jane Doe` each cell is the label of the next."""
    yield Hint(ROLE_PROSE)
    for label in map(value_of, row.cells):
        yield Hint(ROLE_FIELD, label, label) if label else Hint(ROLE_PROSE)


def _cell(cell: str, of_its_value: list[Edit], delimiter: str) -> str:
    opening, inside, closing = unquoted(cell)
    if opening:
        clean = rewrite_escaped(
            inside, _DOUBLED_QUOTE, lambda _: '"', _escape, lambda text: _edits(text, of_its_value)
        )
        return opening + clean + closing
    edits = _edits(cell, of_its_value)
    clean = edited(cell, edits)
    added = "".join(edit.replacement for edit in edits)
    # A cell with stray quotes may have relied on them to hold a delimiter.
    if (
        ('"' in added and '"' not in cell)
        or clean.lstrip().startswith('"')
        or any(mark in clean for mark in (delimiter, "\r", "\n"))
    ):
        return f'"{_escape(clean)}"'
    return clean


def _edits(padded: str, edits: list[Edit]) -> list[Edit]:
    value = padded.strip()
    if _becomes_a_formula(value, edited(value, edits).lstrip()):
        edits = [Edit(0, len(value), "'" + edited(value, edits))]
    return shifted(edits, len(padded) - len(padded.lstrip()))


def _becomes_a_formula(old: str, new: str) -> bool:
    if not new.startswith(_FORMULA_STARTS) or _SIGNED_NUMBER.fullmatch(new):
        return False
    # A phone number starts with a plus too, but was never a formula.
    was_one = old[0] == new[0] and (old[0] == "=" or any(map(str.isalpha, old)))
    return not was_one


def _escape(text: str) -> str:
    return text.replace('"', '""')
