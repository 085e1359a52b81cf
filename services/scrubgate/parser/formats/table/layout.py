"""Whether a text is a table, what divides its cells, and which row names its columns."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from statistics import median_high
from typing import IO, Literal, NamedTuple

from scrubgate.parser.formats.table.rows import Row, rows_of, unwrapped, value_of
from scrubgate.wire import FileFailure

HEAD_CHARS = 1 << 16
# On a tie the earlier wins: commas turn up inside the cells of the others.
_DELIMITERS = "\t;|,"
_RARE_DELIMITERS = "^~\x1f"  # These count only under usual column names.
_SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 100
_DECLARED = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*[\r\n]', re.IGNORECASE)
_BARE_HEADER = re.compile(r'\s*+"?\w[\w ./#-]*+"?(?:[,;\t]"?\w[\w ./#()-]*+"?|(?!))++[\r\n]')
_COLON_HEADER = re.compile(r"[^\W\d][\w .-]*+(?::[^\W\d][\w .-]*+){2,}+[\r\n]")
_HEADER_WORD = re.compile(
    r"(?i)name|mail|phone|address|date|(?<![a-z])(?:id|no|nr|tel|fax|dob|ssn|zip|age|sex|ip|url|iban|mrn"
    r"|nom|first|last|city|state|country|number|amount|total|type|status|title|notes?|user|login|password"
    r"|account|customer|client|patient|employee|company|contact|description|comments?|time|value)(?![a-z])"
)
_SHAPES = {
    "email": re.compile(r"[^@\s]+@[^@\s]+\.\w+"),
    "year": re.compile(r"(?:19|20)\d\d"),
    "date": re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(?:[T ,].*)?|\d{4}-\d\d"),
    "number": re.compile(r"[-+(.$€£ ]*\d[-\d.,:/()%$€£ ]*"),
    "code": re.compile(r"(?=(?:\D*\d){4})\S+"),
}
_FULL_NAME = re.compile(r"[A-Z][^\W\d_]+,?(?: [A-Z][\w.'-]*){1,3}")
_SENTENCE_END = re.compile(r"[^\W\d_]{2}[.!?]$")

_Rows = list[list[str]]


class Layout(NamedTuple):
    delimiter: str
    # Rows before this one are a title. It is the header, or else the first row of data.
    first_row: int
    has_header: bool
    # Each row is a label and its value, as on a form.
    is_form: bool = False


class _Reading(NamedTuple):
    layout: Layout
    # Raw cells, from the first row on, without the empty rows.
    rows: _Rows
    width: int
    score: float

    @property
    def has_named_columns(self) -> bool:
        return self.layout.has_header and _names_columns([value_of(cell) for cell in self.rows[0]])

    @property
    def even_share(self) -> float:
        return sum(len(row) == self.width for row in self.rows) / len(self.rows)

    @property
    def is_spaced(self) -> bool:
        """As the commas of sentences are."""
        later_cells = [cell for row in self.rows for cell in row[1:]]
        spaced = sum(cell.startswith(" ") for cell in later_cells)
        return self.layout.delimiter in ",;" and spaced > len(later_cells) / 2


def layout_of(head: str) -> Layout:
    return _best_reading(head).layout


def laid_out(reader: IO[str], layout: Layout) -> Iterator[tuple[Row, Literal["gap", "header", "other"]]]:
    """Each row, without the quotes that a spreadsheet may have put around the whole of it."""
    header: list[str] = []
    last_empty = None
    for index, row in enumerate(rows_of(reader, layout.delimiter)):
        if len(row.cells) == 1 and layout.has_header:
            inner = unwrapped(row, layout.delimiter)
            is_header = index == layout.first_row and starts_another_table(list(map(value_of, inner.cells)))
            row = inner if is_header or len(inner.cells) == len(header) else row
        if not "".join(row.cells).strip():
            last_empty = index
            yield row, "gap"
        elif (
            (index == layout.first_row and layout.has_header)
            or row.cells == header
            or (last_empty == index - 1 and starts_another_table(list(map(value_of, row.cells))))
        ):
            header = row.cells
            yield row, "header"
        else:
            yield row, "other"


def looks_like_table(head: str, *, named_so: bool) -> bool:
    if _DECLARED.match(head):
        return True
    reading = _best_reading(head)
    (_, first_row, _, _), rows, width, _ = reading
    if not rows:
        return False
    even_share, spaced, named_columns = reading.even_share, reading.is_spaced, reading.has_named_columns
    if named_so:
        sentences = sum(bool(_SENTENCE_END.search(row[-1])) for row in rows) > len(rows) / 2
        return named_columns or not (spaced and (sentences or even_share < 0.8))
    if width < 2 or len(rows) < 2 or (first_row > len(rows) and not named_columns):
        return False
    # Indented code, statements and drawn tables have their marks at the edges of the line.
    if sum(bool(row[0].strip()) + bool(row[-1].strip()) for row in rows) <= len(rows) and not named_columns:
        return False
    if named_columns:
        return sum(len(row) > 1 for row in rows) >= 0.8 * len(rows) and (even_share >= 0.9 or not spaced)
    return even_share >= 0.9 and width >= 3 and not spaced


def is_plainly_a_table(head: str) -> bool:
    """Enough to overrule a name that says code, settings or a document."""
    if _DECLARED.match(head):
        return True
    if not _BARE_HEADER.match(head):
        return False
    reading = _best_reading(head)
    is_even = len(reading.rows) > 1 and reading.even_share >= 0.9 and not reading.is_spaced
    return is_even and reading.has_named_columns


def starts_another_table(row: list[str]) -> bool:
    """Asked of a row that follows an empty one. A wrong yes mislabels all below, so it asks for more."""
    names = [cell for cell in row if cell]
    return (
        len(names) >= 2 and sum(map(is_column_name, names)) > len(names) / 2 and not any(map(_shape, names))
    )


def _best_reading(head: str) -> _Reading:
    if declared := _DECLARED.match(head):
        return _reading(head, declared[1], skipped_rows=1)
    readings = [_reading(head, delimiter) for delimiter in _DELIMITERS if delimiter in head]
    rare = (_reading(head, delimiter) for delimiter in _RARE_DELIMITERS if head.count(delimiter) > 1)
    readings += (reading for reading in rare if reading.has_named_columns and reading.even_share >= 0.9)
    # Times and settings have colons too, so they divide only what nothing else makes a table of.
    if _COLON_HEADER.match(head) and not any(reading.has_named_columns for reading in readings):
        reading = _reading(head, ":")
        if len(reading.rows) > 1 and reading.has_named_columns and reading.even_share >= 0.9:
            return reading
    wide = [reading for reading in readings if reading.width > 1]
    return max(wide, key=lambda reading: reading.score) if wide else _reading(head, ",")


def _reading(head: str, delimiter: str, skipped_rows: int = 0) -> _Reading:
    raw: dict[int, list[str]] = {}
    above: list[str] = []
    # The head may end inside a quoted cell.
    with suppress(FileFailure):
        numbered = islice(enumerate(rows_of(io.StringIO(head, newline=""), delimiter)), skipped_rows, None)
        for index, row in islice(
            (each for each in numbered if any(map(value_of, each[1].cells))), _SAMPLE_ROWS
        ):
            inner = unwrapped(row, delimiter).cells
            fits = (
                inner is row.cells
                or len(inner) == len(above)
                or starts_another_table(list(map(value_of, inner)))
            )
            raw[index] = above = inner if fits else row.cells
    if not raw:
        return _Reading(Layout(delimiter, skipped_rows, False), [], 0, 0)
    rows = list(raw.values())
    values = [[value_of(cell) for cell in row] for row in rows]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    # A mark in a few rows is part of their text, unless the rest are a title.
    is_divided = widths.total() > len(rows) / 2 or any(map(_names_columns, values[:_MOST_TITLE_ROWS]))
    width, even_rows = max(widths.items(), key=lambda item: item[::-1]) if widths and is_divided else (1, 0)
    first, has_header = _first_row(values, width)
    if has_header and len(rows) - first < first and _names_columns(values[first]):
        width = len(rows[first])  # The title is longer than the table.
    broken_quotes = sum(any(cell.count('"') % 2 for cell in row) for row in rows)
    score = (widths.total() + even_rows / 4 - broken_quotes) / len(rows)
    score += (has_header and _names_columns(values[first])) / 2
    is_form = width == 2 and _names_rows(values[first:])
    layout = Layout(delimiter, list(raw)[first], has_header and not is_form, is_form)
    return _Reading(layout, rows[first:], width, score)


def _first_row(rows: _Rows, width: int) -> tuple[int, bool]:
    filled = [sum(map(bool, row)) for row in rows]
    usual = median_high([count for count in filled if count > 1] or [1]) if width > 1 else 1
    wide = [index for index, count in enumerate(filled) if count >= min(2, usual) and count > usual / 2]
    first = wide[0]
    has_header = _is_header(rows[first], rows[first + 1 :])
    if has_header and filled[first] >= usual:
        return first, True
    # A title may take more than one cell: `Exported,2024-03-01`.
    headers = [
        index
        for index in wide[:_MOST_TITLE_ROWS]
        if _names_columns(rows[index]) and _is_header(rows[index], rows[index + 1 :])
    ]
    if not headers:
        # Unquoted commas in the last column can make every row far wider than its header.
        is_data = not has_header or any(cell.count(" ") > 4 for cell in rows[first])
        return (
            (first - 1, True)
            if first and is_data and _names_columns(rows[first - 1])
            else (first, has_header)
        )
    # Of a header in two rows, the upper one only groups the columns.
    return headers[0] + (headers[0] + 1 in headers and filled[headers[0] + 1] > filled[headers[0]]), True


def _names_rows(rows: _Rows) -> bool:
    labels = {row[0] for row in rows if is_column_name(row[0]) and not _shape(row[0])}
    return len(labels) >= max(2, 0.6 * len(rows)) and not any(map(is_column_name, rows[0][1:]))


def _names_columns(row: list[str]) -> bool:
    names = [cell for cell in row if cell]
    usual = [name for name in names if is_column_name(name)]
    return len(names) >= 2 and len(usual) >= max(len(names) / 3, min(2, len(names) - 1))


def is_column_name(cell: str) -> bool:
    is_short = len(cell) <= 40 and cell.count(" ") < 4 and not re.search(r"[@:=,;|\t]", cell.rstrip(":"))
    return is_short and bool(_HEADER_WORD.search(cell))


def _is_header(row: list[str], below: _Rows) -> bool:
    """A header differs in shape from what is under it, where a row of data is like its column."""
    unlike = alike = resembling = 0
    for index, cell in enumerate(row):
        if not cell:
            continue
        column = [other[index] for other in below[:50] if index < len(other) and other[index]]
        shape = _shape(cell)
        shapes = Counter(map(_shape, column))
        if shape and (shape in shapes or shape == "email" or not column):
            alike += 1
        elif column and shapes[shape] < len(column) / 2:
            unlike += 1
        elif cell in column or (_FULL_NAME.fullmatch(cell) and any(map(_FULL_NAME.fullmatch, column))):
            resembling += 1
    if alike or unlike:
        return unlike > alike or (unlike == alike and _names_columns(row))
    return any(map(is_column_name, row)) or (len(row) > 1 and bool(below) and not resembling)


def _shape(cell: str) -> str:
    if len(cell) > 100:
        return ""
    return next((name for name, pattern in _SHAPES.items() if pattern.fullmatch(cell)), "")
