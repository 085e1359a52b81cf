"""Which label each cell stands under: its column's header, or the words beside it on a form."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from scrubgate.form_labels import LABEL, named
from scrubgate.parser.formats.pdf.geometry import Box
from scrubgate.parser.formats.pdf.layout import Cell

_CHOICES = re.compile(r"\s*[•\u2500-\u27bf].*")  # Tick boxes after a label.
_LONGEST_LABEL, _LONGEST_VALUE = 60, 120
# In ems.
_ROW_GAP, _LINE_GAP, _FARTHEST_LABEL = 4.0, 2.0, 2.5


class Labelled(NamedTuple):
    cell: Cell
    label: str


def is_label(cell: Cell) -> bool:
    return len(cell.text) <= _LONGEST_LABEL and LABEL.fullmatch(cell.text) is not None


class Tables:
    """Remembers the last header, since a table may go on over the page."""

    def __init__(self) -> None:
        self._header: list[Cell] = []
        self._last_full_row: list[Cell] = []

    def labelled(self, rows: list[list[Cell]]) -> Iterator[Labelled]:
        printed = [kept for row in rows if (kept := [cell for cell in row if not cell.head.show.owner])]
        is_open = False
        for index, row in enumerate(printed):
            above, below = printed[index - 1] if index else [], printed[index + 1 : index + 2] or [[]]
            if _is_header(row, below[0]):
                answers = _answers_above(row, above, below[0])
                self._header, self._last_full_row, is_open = row, [], not answers
                yield from answers
                continue
            pairs = list(_pairs(row, below[0]))
            is_open = self._goes_on(row, above) if is_open else self._resumes(row)
            is_open = is_open and not (
                pairs and pairs[0].label.endswith(":") and len(row) < len(self._header)
            )
            if is_open:
                self._last_full_row = row if len(row) == len(self._header) else self._last_full_row
                yield from self._under_the_header(row)
            else:
                yield from pairs

    def _goes_on(self, row: list[Cell], above: list[Cell]) -> bool:
        spans_columns = any(sum(_overlap(cell, each) > 0 for each in self._header) > 1 for cell in row)
        is_near = 0 < _drop(above, row) < (_ROW_GAP if len(row) > 1 else _LINE_GAP)
        return (is_near and not (spans_columns and len(row) == 1)) or self._resumes(row)

    def _resumes(self, row: list[Cell]) -> bool:
        return len(row) == len(self._last_full_row) > 1 and all(
            min(abs(cell.start - other.start), abs(cell.end - other.end)) < 1
            or abs(cell.start + cell.end - other.start - other.end) < 2
            for cell, other in zip(row, self._last_full_row, strict=True)
        )

    def _under_the_header(self, row: list[Cell]) -> Iterator[Labelled]:
        for index, cell in enumerate(row):
            header = max(self._header, key=lambda each: _overlap(cell, each))
            if len(row) == len(self._header) and _overlap(cell, header) <= 0:
                header = self._header[index]
            # Of two cells under one header, only the nearer is in its column.
            elif max(row, key=lambda each: _overlap(each, header)) is not cell:
                continue
            if is_label(header) and _may_be_a_value(cell):
                yield Labelled(cell, named(header.text))


def nearest_label(box: Box, rows: list[list[Cell]]) -> str:
    """For an answer typed over a printed form: the words before it, or else just under or over it."""
    nearest, label = _FARTHEST_LABEL, ""
    for cell in (cell for row in rows for cell in row if not cell.head.angle and not cell.head.show.owner):
        word = cell.head
        middle = word.baseline + 0.3 * word.em
        if box.bottom <= middle <= box.top:
            distance = (
                (box.left - cell.end) / word.em / 4 if cell.end < box.left + word.em else _FARTHEST_LABEL
            )
        else:
            across = max(0, cell.start - box.right, box.left - cell.end)
            distance = (min(abs(box.bottom - middle), abs(middle - box.top)) + across / 2) / word.em
        if distance < nearest and LABEL.fullmatch(text := _CHOICES.sub("", cell.text)[-_LONGEST_LABEL:]):
            nearest, label = distance, text
    return named(label)


def _is_header(row: list[Cell], below: list[Cell]) -> bool:
    labels = [is_label(cell) for cell in row] if len(row) > 1 else []
    if not any(labels) or any(sum(map(str.isdigit, cell.text)) > 4 or "@" in cell.text for cell in row):
        return False
    if all(labels):
        return True
    # `Name | Ilse Varnhagen` is a label and its value, where the next row is too or the two differ in type.
    is_paired = all(labels[::2]) and not any(labels[1::2]) and len(row) % 2 == 0
    if is_paired and (len(row) == 2 or row[0].style != row[1].style or (below and is_label(below[0]))):
        return len(row) == 2 and _is_set_off(row, below) and not is_label(below[0])
    has_colon = any(cell.text.endswith(":") for cell in row)
    return not has_colon and (sum(labels) >= len(row) / 3 or _is_set_off(row, below))


def _is_set_off(row: list[Cell], below: list[Cell]) -> bool:
    return len({cell.style for cell in row}) == 1 and len(below) > 1 and below[0].style != row[0].style


def _answers_above(header: list[Cell], above: list[Cell], below: list[Cell]) -> list[Labelled]:
    """Many forms print each label in small type under its line."""
    if not above or not 0 < _drop(above, header) < min(
        _LINE_GAP, _drop(header, below) if below else _LINE_GAP
    ):
        return []
    answers = [
        Labelled(cell, named(label.text))
        for label in filter(is_label, header)
        for cell in above
        if _overlap(cell, label) > 0 and cell.head.em > label.head.em and _may_be_a_value(cell)
    ]
    return answers if len({each.cell for each in answers}) > 1 else []


def _pairs(row: list[Cell], below: list[Cell]) -> Iterator[Labelled]:
    for cell, after in zip(row, [*row[1:], None], strict=True):
        if not is_label(cell):
            continue
        if after and _may_be_a_value(after):
            yield Labelled(after, named(cell.text))
        elif below and 0 < _drop(row, below) < _LINE_GAP:
            for under in below:
                is_set_off = cell.text.endswith(":") or under.head.em > cell.head.em
                if is_set_off and abs(under.start - cell.start) < cell.head.em and _may_be_a_value(under):
                    yield Labelled(under, named(cell.text))


def _may_be_a_value(cell: Cell) -> bool:
    return len(cell.text) <= _LONGEST_VALUE and not re.search(r": |\?$", cell.text) and not is_label(cell)


def _overlap(one: Cell, other: Cell) -> float:
    return min(one.end, other.end) - max(one.start, other.start)


def _drop(upper: list[Cell], lower: list[Cell]) -> float:
    one, other = upper[0].head, lower[0].head
    return (one.baseline - other.baseline) / max(one.em, other.em) if one.angle == other.angle else -1
