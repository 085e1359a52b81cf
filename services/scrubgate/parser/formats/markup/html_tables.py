"""Finds the header that says what each cell of an HTML table holds."""

from bisect import bisect_right
from dataclasses import dataclass, field

from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_KEY, ROLE_PROSE
from scrubgate.wire import Hint

_MAX_LABEL_CHARS = 60
_MAX_COLUMNS = 200
# A longer cell is a page's layout, unless the table has real header cells.
_MAX_GUESSED_FIELD_CHARS = 200


@dataclass(repr=False)
class Cell:
    is_header: bool
    column: int
    is_bold: bool = False
    texts: list[str] = field(default_factory=list)
    hint: Hint = field(default=Hint(ROLE_PROSE))

    @property
    def text(self) -> str:
        return " ".join("".join(self.texts).split())


class Table:
    def __init__(self) -> None:
        self._rows: list[list[Cell]] = [[]]
        self._next_column = 0
        self._taken_until_row: dict[int, int] = {}
        self.cell: Cell | None = None
        self.in_head = False

    def start_row(self) -> None:
        self._rows.append([])
        self._next_column = 0
        self.cell = None

    def start_cell(self, *, is_header: bool, columns: int, rows: int) -> None:
        while self._taken_until_row.get(self._next_column, 0) > len(self._rows):
            self._next_column += 1
        self.cell = Cell(is_header or self.in_head, self._next_column)
        self._rows[-1].append(self.cell)
        end = self._next_column + columns
        if rows > 1:
            for column in range(self._next_column, min(end, _MAX_COLUMNS)):
                self._taken_until_row[column] = len(self._rows) + rows
        self._next_column = end

    def label_cells(self) -> None:
        columns: list[int] = []
        labels: list[str] = []
        is_guess = True
        for row in self._rows:
            texts = [cell.text for cell in row]
            is_marked = any(texts) and all(cell.is_header or not cell.text for cell in row)
            if is_marked or (len(columns) < 2 and _looks_like_header(row, texts)):
                columns, labels, is_guess = [cell.column for cell in row], texts, not is_marked
                for cell in row if is_marked and len(row) > 1 else ():
                    cell.hint = Hint(ROLE_KEY)
                continue
            is_aligned = len(row) == len(columns) or (len(columns) > 1 and not is_guess)
            for index, cell in enumerate(row):
                label = _row_label(row, texts, index, has_columns=len(columns) > 1)
                if not label and columns and is_aligned:
                    label = labels[max(bisect_right(columns, cell.column) - 1, 0)]
                is_layout = is_guess and len(texts[index]) > _MAX_GUESSED_FIELD_CHARS
                if 0 < len(label) <= _MAX_LABEL_CHARS and not is_layout:
                    cell.hint = Hint(ROLE_FIELD, label, label)


def _looks_like_header(row: list[Cell], texts: list[str]) -> bool:
    """Spreadsheets and mail programs write their headers as plain cells."""
    wordy = all(
        len(text) <= _MAX_LABEL_CHARS and text[:1].isalpha() and not text.endswith(":") and "@" not in text
        for text in texts
        if text
    )
    filled = sum(map(bool, texts))
    return wordy and (filled > 2 or (filled == 2 and all(cell.is_bold for cell in row)))


def _row_label(row: list[Cell], texts: list[str], index: int, *, has_columns: bool) -> str:
    """The cell to the left, where the table is a form."""
    if not index:
        return ""
    is_form = not has_columns and (row[index - 1].is_header or len(row) == 2)
    return texts[index - 1].rstrip(": ") if is_form or texts[index - 1].endswith(":") else ""
