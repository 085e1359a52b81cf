"""Gathers glyphs into words, and words into the cells and rows that a reader sees."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from scrubgate.parser.formats.pdf.sheet import Show

# In ems.
_WORD_GAP = 0.15
_CELL_GAP = 1.0
_WIDEST_SPACE = 2.0
_OVERLAP = 0.6
_SAME_LINE = 0.45
_WIDEST_TRACKING = 0.5

_ENDING = re.compile(r"(?i)st|nd|rd|th|[eè]?[rm]?e?|[ºªo]|c")  # Of an ordinal, or of `Mc`.
_BLANK = re.compile(r"_{3,}|[.…·]{5,}")


@dataclass(eq=False, repr=False, slots=True)
class Word:
    """Glyphs of one show that touch. Its place is measured along its line, and up from it."""

    show: Show
    first: int
    stop: int
    text: str
    start: float
    end: float
    baseline: float
    em: float
    angle: int
    follows_space: bool


@dataclass(eq=False, repr=False, slots=True)
class Cell:
    """Words of one line with no wide gap among them."""

    words: list[Word]
    order: int
    text: str = ""
    after: "Cell | None" = None

    @property
    def head(self) -> Word:
        return self.words[0]

    @property
    def start(self) -> float:
        return self.words[0].start

    @property
    def end(self) -> float:
        return self.words[-1].end

    @property
    def style(self) -> tuple[str, int]:
        return self.head.show.font.likeness, round(self.head.em)


def words_of(show: Show) -> Iterator[Word]:
    a, b, c, d, x, y = show.placed
    stretch = show.stretch
    cos, sin = a / stretch, b / stretch
    origin, baseline = x * cos + y * sin, y * cos - x * sin
    em = show.em * abs(d * cos - c * sin)
    angle = round(math.degrees(math.atan2(b, a)) / 3) * 3 % 360
    texts = [glyph.text for glyph in show.glyphs]
    for index in show.dropped:
        texts[index] = " "
    starts, ends = show.starts, show.ends
    for first, stop in _stretches(show, texts):
        start, end = origin + starts[first] * stretch, origin + ends[stop - 1] * stretch
        follows_space = texts[max(0, first - 2) : first].count(" ") == 1 and texts[first - 1] == " "
        yield Word(
            show, first, stop, "".join(texts[first:stop]), start, end, baseline, em, angle, follows_space
        )


def _stretches(show: Show, texts: list[str]) -> Iterator[tuple[int, int]]:
    starts, ends, em = show.starts, show.ends, show.em
    tracking = show.spacing[0] if len(texts) > 2 and 0 < show.spacing[0] < _WIDEST_TRACKING * em else 0
    widest, narrowest = tracking + _WORD_GAP * em, -_OVERLAP * em
    # One letter for each glyph, so that a match's offsets are glyphs' too.
    letters = _BLANK.sub(lambda blank: " " * len(blank[0]), "".join([text[0] for text in texts]))
    may_part = range(1, len(texts)) if show.spacing[0] else sorted(show.kerning)
    gaps = [i for i in may_part if 0 < i < len(texts) and not narrowest < starts[i] - ends[i - 1] < widest]
    for word in re.finditer(r"[^ ]+", letters):
        first, stop = word.span()
        yield from pairwise([first, *(gap for gap in gaps if first < gap < stop), stop])


def rows_of(drawn: list[Cell]) -> list[list[Cell]]:
    """From the top down, for each direction that text runs in."""
    rows: list[list[Cell]] = []
    for cell in sorted(drawn, key=lambda cell: (cell.head.angle, -cell.head.baseline)):
        if rows and are_on_one_line(rows[-1][0].head, cell.head):
            rows[-1].append(cell)
        else:
            rows.append([cell])
    return [_joined(row) for row in rows]


def are_on_one_line(one: Word, other: Word) -> bool:
    return one.angle == other.angle and abs(one.baseline - other.baseline) < _SAME_LINE * max(
        one.em, other.em
    )


def _continues(before: Word, word: Word) -> bool:
    gap = (word.start - before.end) / max(before.em, word.em)
    widest = _WIDEST_SPACE if word.follows_space and word.show.spacing[1] else _CELL_GAP
    return -_OVERLAP < gap < widest and word.end >= before.start and are_on_one_line(before, word)


def drawn_together(words: list[Word]) -> list[Cell]:
    cells: list[Cell] = []
    for word in words:
        before = cells[-1].words[-1] if cells else None
        if before and before.show.owner == word.show.owner and _continues(before, word):
            cells[-1].words.append(word)
        else:
            cells.append(Cell([word], len(cells)))
    return cells


def _joined(row: list[Cell]) -> list[Cell]:
    """Joins what was drawn apart, such as a bold word, or an answer typed into a gap."""
    cells: list[Cell] = []
    for cell in sorted(row, key=lambda cell: cell.start):
        if before := next((each for each in cells[-3:] if _continues(each.words[-1], cell.head)), None):
            before.words += cell.words
            before.order = min(before.order, cell.order)
        else:
            cells.append(Cell([*cell.words], cell.order))
    for cell, after in zip(cells, [*cells[1:], None], strict=True):
        cell.text, cell.after = text_of(cell.words), after
    return cells


def text_of(words: list[Word]) -> str:
    pieces = [word.text for word in words[:1]]
    for before, word in pairwise(words):
        if not are_on_one_line(before, word):
            pieces.append("\n")
        elif before.show.owner != word.show.owner:
            # A number may be typed into a printed `(   )    -`.
            pieces.append("" if before.text in "(-/" or word.text in ")-/" else " ")
        elif word.follows_space or _are_apart(before, word):
            pieces.append(" ")
        pieces.append(word.text)
    return "".join(pieces)


def _are_apart(before: Word, word: Word) -> bool:
    if word.start - before.end > _WORD_GAP * min(before.em, word.em):
        return True
    return _is_note_mark(word, before) or _is_note_mark(before, word)


def _is_note_mark(word: Word, beside: Word) -> bool:
    """A footnote's number is not part of the name or the number before it, as the `th` of a date is."""
    is_raised = word.em < 0.85 * beside.em and word.baseline - beside.baseline > 0.15 * beside.em
    return is_raised and not _ENDING.fullmatch(word.text)


def drop_doubles(shows: list[Show]) -> None:
    """Text drawn twice, for weight or for a shadow, would be read as `JJoo`. The upper copy stays."""
    for lower, upper in pairwise(shows):
        if lower.glyphs == upper.glyphs and lower.owner == upper.owner and not upper.dropped:
            distance = math.dist(lower.point(0, 0, 0), upper.point(0, 0, 0)) / upper.stretch
            if distance < min(0.1 * upper.em, (upper.ends[-1] - upper.starts[0]) / 2) and not (
                upper.is_invisible or upper.clipped
            ):
                lower.dropped.update(range(len(lower.glyphs)))
