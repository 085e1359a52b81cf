"""Hands a page's text to the visitor, and turns the edits into glyphs to remove and stand-ins to draw.

The page is read as running text, and then parts of it again: a cell under its label, or two lines joined.
Whatever any reading finds is removed. A reading may put white space anywhere among its words' letters.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from scrubgate.parser.formats.pdf import layout
from scrubgate.parser.formats.pdf.directions import right_to_left
from scrubgate.parser.formats.pdf.geometry import Bands, Box
from scrubgate.parser.formats.pdf.labels import Tables, nearest_label
from scrubgate.parser.formats.pdf.layout import Cell, Word
from scrubgate.parser.formats.pdf.lettering import STAND_IN
from scrubgate.parser.formats.pdf.seams import combs, crowded, over_the_page, seams
from scrubgate.parser.formats.pdf.sheet import Sheet, Show, StandIn
from scrubgate.parser.walk import Edit, Visitor, edited
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_PROSE
from scrubgate.wire import Hint

_WIDEST_STAND_IN = 28  # In ems.


@dataclass(repr=False)
class Answer:
    """What a field or a typed note says. It is cleaned with its appearance, so that the two agree."""

    owner: int
    box: Box
    label: str
    text: str
    is_covered: bool = False
    words: list[Word] | None = None  # Set if its appearance spells it.


class _Piece(NamedTuple):
    word: Word
    first: int
    stop: int


class _Find(NamedTuple):
    pieces: list[_Piece]
    replacement: str

    @property
    def precedence(self) -> tuple[int, bool, int]:
        """The longest wins. On a tie, a stand-in or a year of birth says less than a shifted date."""
        length = sum(stop - first for _, first, stop in self.pieces)
        return -length, not STAND_IN.search(self.replacement), len(self.replacement)


@dataclass(repr=False)
class Reading:
    """What was found on a sheet. The next page may add to it."""

    sheet: Sheet
    cells: list[Cell]
    finds: list[_Find]
    answers: list[Answer]

    def apply(self) -> None:
        _remove(self.finds, self.sheet, self.cells)
        for answer in self.answers:
            if answer.words is not None:
                answer.text = _as_drawn(answer.text, answer.words)


class Reader:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self._tables = Tables()

    def read(self, sheet: Sheet, answers: list[Answer]) -> Reading:
        layout.drop_doubles(sheet.shows)
        words = [word for show in sheet.shows for word in layout.words_of(show)]
        drawn = layout.drawn_together(words)
        rows = layout.rows_of(drawn)
        cells = sorted((cell for row in rows for cell in row), key=lambda cell: cell.order)
        finds = self._read(_running_text(cells), [word for cell in cells for word in cell.words])
        for text, joined in (*seams(cells), *crowded(drawn, cells)):
            finds += self._read(text, joined)
        for text, glyphs in right_to_left(cells):
            finds += (_as_laid_out(find) for find in self._read(text, glyphs))
        for text, joined in combs(rows):
            finds += self._read(text, joined, nearest_label(joined[0].show.box, rows))
        for cell, label in self._tables.labelled(rows):
            finds += self._read(cell.text, cell.words, label)
        for cell in cells if answers else ():
            typed = [word.show for word in cell.words if word.show.owner]
            if len({show.owner for show in typed}) > 1 and (label := nearest_label(typed[0].box, rows)):
                finds += self._read(cell.text, cell.words, label)
        finds += self._read_answers(answers, words, rows)
        return Reading(sheet, cells, finds, answers)

    def join(self, before: Reading, after: Reading) -> None:
        """A value that runs over the page has its stand-in where it starts."""
        earlier = set(before.sheet.shows)
        for text, joined in over_the_page(before.cells, after.cells):
            for pieces, replacement in self._read(text, joined):
                count = sum(piece.word.show in earlier for piece in pieces)
                if 0 < count < len(pieces):
                    _remove([_Find(pieces[:count], replacement)], before.sheet, before.cells)
                    _remove([_Find(pieces[count:], "")], after.sheet, after.cells)

    def _read_answers(self, answers: list[Answer], words: list[Word], rows: list[list[Cell]]) -> list[_Find]:
        finds: list[_Find] = []
        owned = {owner: list(group) for owner, group in groupby(words, lambda word: word.show.owner)}
        for answer in answers:
            own = owned.get(answer.owner, [])
            labels = list(filter(None, dict.fromkeys((answer.label, nearest_label(answer.box, rows)))))
            is_drawn = "".join(answer.text.split()) == "".join(word.text for word in own)
            for label in labels if own else ():
                finds += self._read(answer.text if is_drawn else layout.text_of(own), own, label)
            if is_drawn:
                answer.words = own
            else:
                answer.text = "" if answer.is_covered else self._alone(answer.text, labels)
        return finds

    def _read(self, text: str, words: list[Word], label: str = "") -> list[_Find]:
        edits = self._visitor.edits(text, _hint(label)) if text else []
        if not edits:
            return []
        offsets = list(accumulate((len(word.text) for word in words), initial=0))
        finds = []
        position = letters = 0
        for start, end, replacement in edits:
            first = letters + _letter_count(text[position:start])
            position, letters = end, first + _letter_count(text[start:end])
            if replacement != text[start:end] and first < letters:
                pieces = list(_pieces(words, offsets, first, letters))
                finds.append(_Find(pieces, " ".join(replacement.split())))
        return finds

    def _alone(self, text: str, labels: list[str]) -> str:
        edits = [edit for label in labels or [""] for edit in self._visitor.edits(text, _hint(label))]
        kept: list[Edit] = []
        for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end, len(edit.replacement))):
            if kept and edit.start < kept[-1].end:
                kept[-1] = kept[-1]._replace(end=max(edit.end, kept[-1].end))
            else:
                kept.append(edit)
        return edited(text, kept)


def _hint(label: str) -> Hint:
    label = label.rstrip(": ")
    return Hint(ROLE_FIELD, label, label) if label else Hint(ROLE_PROSE)


def _running_text(cells: list[Cell]) -> str:
    """In the order drawn, which is the order written: it keeps a column, or a cell's lines, together."""
    pieces = [cell.text for cell in cells[:1]]
    for before, cell in pairwise(cells):
        pieces += ("\t" if layout.are_on_one_line(before.head, cell.head) else "\n", cell.text)
    return "".join(pieces)


def _letter_count(text: str) -> int:
    return sum(map(len, text.split()))


def _pieces(words: list[Word], offsets: list[int], start: int, end: int) -> Iterator[_Piece]:
    """The glyphs under a stretch of letters. A ligature goes whole."""
    for number in range(bisect_right(offsets, start) - 1, bisect_right(offsets, end - 1)):
        word = words[number]
        lengths = (len(glyph.text) for glyph in word.show.glyphs[word.first : word.stop])
        bounds = list(accumulate(lengths, initial=offsets[number]))
        first, stop = max(0, bisect_right(bounds, start) - 1), bisect_right(bounds, end - 1)
        yield _Piece(word, word.first + first, min(word.stop, word.first + stop))


def _as_laid_out(find: _Find) -> _Find:
    def place(piece: _Piece) -> tuple[int, float]:
        return -round(piece.word.baseline), piece.word.start

    return find._replace(pieces=sorted(find.pieces, key=place))


def _remove(finds: list[_Find], sheet: Sheet, cells: list[Cell]) -> None:
    if not finds:
        return
    edges = Bands((edge, edge) for edge in sheet.edges)
    last_words = {cell.words[-1]: cell for cell in cells}
    for pieces, replacement in sorted(finds, key=lambda find: find.precedence):
        is_new = all(word.show.replaced.isdisjoint(range(first, stop)) for word, first, stop in pieces)
        lines = _lines(pieces)
        for line in lines:
            for before, piece in zip([None, *line], line, strict=False):
                # The spaces inside a value go too, or they would give the length of each word.
                is_inside = before and before.word.show is piece.word.show and before.stop + 1 == piece.first
                piece.word.show.replaced.update(range(piece.first - bool(is_inside), piece.stop))
        if is_new and replacement:
            line, room = max(
                ((line, _room(line, last_words, edges)) for line in lines), key=lambda each: each[1]
            )
            line[0].word.show.stand_ins[line[0].first] = StandIn(replacement, room)


def _lines(pieces: list[_Piece]) -> list[list[_Piece]]:
    lines = [pieces[:1]]
    for before, piece in pairwise(pieces):
        one, other = before.word, piece.word
        is_beside = layout.are_on_one_line(one, other) and one.start <= other.start < one.end + 2 * one.em
        if not is_beside or one.show.owner != other.show.owner:
            lines.append([])
        lines[-1].append(piece)
    return lines


def _room(line: list[_Piece], last_words: dict[Word, Cell], edges: Bands[Box]) -> float:
    """The value's own width, and at the end of a cell the blank up to the next text, rule or clip."""
    (head, first, _), (word, _, stop) = line[0], line[-1]
    show = word.show
    start = head.start + (head.show.starts[first] - head.show.starts[head.first]) * head.show.stretch
    end = word.end - (show.ends[word.stop - 1] - show.ends[stop - 1]) * show.stretch
    if first in head.show.clipped:
        return 0
    free = (
        _WIDEST_STAND_IN * word.em if stop == word.stop and word in last_words and not word.angle % 90 else 0
    )
    if free and (after := last_words[word].after):
        free = min(free, after.start - end - 0.8 * word.em)
    free = min(free, _clear_run(show, stop - 1, word, edges) - 0.2 * word.em) if free > 0 else 0
    return max(0, free) + end - start


def _clear_run(show: Show, index: int, word: Word, edges: Bands[Box]) -> float:
    x, y = show.point(index, 1, 0.35)
    cos, sin = round(math.cos(math.radians(word.angle))), round(math.sin(math.radians(word.angle)))
    reach = _WIDEST_STAND_IN * word.em
    ray = Box.around([(x, y), (x + cos * reach, y + sin * reach)])
    boxes = [*edges.meeting(ray), *(clip.box for clip in show.clips)]
    sides = ((box[side] - x) * cos + (box[side + 1] - y) * sin for box in boxes for side in (0, 2))
    return min((side for side in sides if side > -0.5 * word.em), default=reach)


def _as_drawn(text: str, words: list[Word]) -> str:
    owners = [
        (word.show, index, place == 0)
        for word in words
        for index in range(word.first, word.stop)
        for place in range(len(word.show.glyphs[index].text))
    ]
    letters = iter(owners)
    clean: list[str] = []
    space, follows_removal = "", False
    for letter in text:
        if letter.isspace():
            space += letter
            continue
        show, index, is_first = next(letters)
        is_removed = index in show.replaced
        stand_in = show.stand_ins.get(index) if is_first else None
        if stand_in or not (is_removed and follows_removal):
            clean += (space, stand_in.text if stand_in else "" if is_removed else letter)
        space, follows_removal = "", is_removed
    return "".join(clean)
