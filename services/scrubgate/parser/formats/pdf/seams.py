"""A value that wraps, or is spelled out in boxes, is also read in one piece, as it was typed."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median

from scrubgate.parser.formats.pdf.layout import Cell, Word, text_of

Joined = tuple[str, list[Word]]

_FARTHEST_LINE, _FARTHEST_BROKEN_LINE, _WIDEST_BOX, _SHORTEST_COLUMN = 2.6, 1.45, 2.5, 8  # In ems.
_FEWEST_BOXES, _MOST_HEADERS, _MOST_BROKEN_LINES = 5, 3, 8
_FULL_STOP = re.compile(r"[a-z]{5}[.!?]$")
_DIGIT = re.compile(r"\d")
_PIECE = re.compile(r"\S{5,}")
_BROKEN_VALUE = re.compile(
    r"(?:(?:[A-Z]?[a-z\d]*[._]){0,2}(?:(?<=[._])[A-Z])?[a-z\d._+-]+@[a-z\d.-]+"
    r"|[A-Z]{0,2}\+?\d[A-Z\d-]+)[,;.]?(?: |$)"
)
_GROUPS = re.compile(r"(?=.*\d)[A-Z\d()+ -]{1,14}")
_WHOLE_ADDRESS = re.compile(r"@[\w.-]+\.(?:com|org|net|edu|gov|example|[a-z]{2})\W?$", re.IGNORECASE)


def seams(cells: list[Cell]) -> Iterator[Joined]:
    for upper, lower in pairwise(cells):
        if (_wraps(upper, lower) or _turns_the_column(upper, lower)) and (joined := _joined(upper, lower)):
            yield joined
    yield from _broken_words(cells)
    yield from _stacked_groups(cells)


def crowded(drawn: list[Cell], cells: list[Cell]) -> Iterator[Joined]:
    """Table cells of several lines, so near their neighbours that they were taken for one line with them."""
    if len(drawn) == len(cells):
        return
    printed = {cell.head: sum(not word.show.owner for word in cell.words) for cell in cells}
    stacks: list[list[Cell]] = []
    for cell in (cell for cell in drawn if not cell.head.show.owner):
        if not (stacks and _is_below(stacks[-1][-1], cell)):
            stacks.append([])
        stacks[-1].append(replace(cell, text=text_of(cell.words)))
    for stack in stacks:
        if len(stack) > 1 and any(printed.get(cell.head) != len(cell.words) for cell in stack):
            yield "\n".join(cell.text for cell in stack), [word for cell in stack for word in cell.words]
            yield from seams(stack)


def over_the_page(before: list[Cell], after: list[Cell]) -> Iterator[Joined]:
    """The last line of one page's body with the first of the next's."""
    for upper in _outermost(_body(before, after)[::-1]):
        for lower in _outermost(_body(after, before)):
            if " " in upper.text and not (_FULL_STOP.search(upper.text) and lower.text[0].isupper()):
                yield _joined(upper, lower) or (f"{upper.text} {lower.text}", upper.words + lower.words)


def _body(cells: list[Cell], other_page: list[Cell]) -> list[Cell]:
    """Without footnotes, which are smaller, or the header and footer, which the other page has too."""
    sizes: Counter[int] = Counter()
    for cell in cells:
        sizes[round(cell.head.em)] += len(cell.text)
    usual = max(sizes, key=sizes.__getitem__, default=0)
    repeated = set(map(_place, other_page))
    return [
        cell
        for cell in cells
        if round(cell.head.em) >= usual and not cell.head.show.owner and _place(cell) not in repeated
    ]


def _place(cell: Cell) -> tuple[int, str]:
    return round(cell.head.baseline), _DIGIT.sub("", cell.text)


def _outermost(cells: list[Cell]) -> Iterator[Cell]:
    """A line that stands apart may be a header that only one page has, so the next is given too."""
    for cell, inner in zip(cells[:_MOST_HEADERS], [*cells[1:], None], strict=False):
        yield cell
        if not inner or _is_below(cell, inner) or _is_below(inner, cell):
            return


def _is_below(upper: Cell, lower: Cell) -> bool:
    last, first = upper.words[-1], lower.head
    is_next = last.angle == first.angle and 0 < last.baseline - first.baseline < _FARTHEST_LINE * last.em
    return is_next and lower.start < upper.end and upper.start < lower.end


def _wraps(upper: Cell, lower: Cell) -> bool:
    """It wrapped only if the next word had no room."""
    first = lower.head
    return _is_below(upper, lower) and upper.end + first.end - first.start + upper.words[-1].em > lower.end


def _turns_the_column(upper: Cell, lower: Cell) -> bool:
    is_above = lower.head.baseline - upper.head.baseline > _SHORTEST_COLUMN * upper.head.em
    return is_above and lower.start > upper.end and upper.text.count(" ") > 2


def _joined(upper: Cell, lower: Cell) -> Joined | None:
    last = upper.words[-1]
    end, start = upper.text.rpartition(" ")[2], lower.text.partition(" ")[0]
    if _is_one_address(end, start):
        return upper.text + lower.text, upper.words + lower.words
    if re.search(r"[^\W\d_]-$", end) and start[0].islower():
        words = upper.words[:-1]
        if len(last.text) > 1:
            words.append(replace(last, stop=last.stop - 1, text=last.text[:-1]))
        return upper.text[:-1] + lower.text, words + lower.words
    if re.search(r"\w[-/]$", end):
        return upper.text + lower.text, upper.words + lower.words
    if " " in upper.text and _has_digit(end) and _has_digit(start):
        return f"{upper.text} {lower.text}", upper.words + lower.words
    return None


def _broken_words(cells: list[Cell]) -> Iterator[Joined]:
    """A narrow cell breaks a long address or number wherever its line is full, and may do so many times."""

    def goes_on(stack: list[Cell], lower: Cell) -> bool:
        upper, em = stack[-1], lower.head.em
        is_full = lower.end < upper.end + em and stack[0].end < upper.end + 1.5 * em
        return is_full and bool(_PIECE.fullmatch(upper.text))

    for stack in _stacks(cells, goes_on):
        if _BROKEN_VALUE.match(text := "".join(cell.text for cell in stack)):
            yield text, [word for cell in stack for word in cell.words]


def _stacked_groups(cells: list[Cell]) -> Iterator[Joined]:
    """It breaks a number that has spaces or hyphens at those."""

    def goes_on(stack: list[Cell], lower: Cell) -> bool:
        return bool(_GROUPS.fullmatch(stack[-1].text) and _GROUPS.fullmatch(lower.text))

    for stack in _stacks(cells, goes_on):
        if not (text := " ".join(cell.text for cell in stack)).replace(" ", "").isdigit():
            yield text.replace("- ", "-"), [word for cell in stack for word in cell.words]


def _stacks(cells: list[Cell], goes_on: Callable[[list[Cell], Cell], bool]) -> Iterator[list[Cell]]:
    """A few close lines, drawn one after the other. If all have one shape, they are a column of values."""
    stacks = [cells[:1]]
    for upper, lower in pairwise(cells):
        is_close = upper.head.baseline - lower.head.baseline < _FARTHEST_BROKEN_LINE * upper.head.em
        if not (is_close and goes_on(stacks[-1], lower) and _is_below(upper, lower)):
            stacks.append([])
        stacks[-1].append(lower)
    for stack in stacks:
        if 1 < len(stack) <= _MOST_BROKEN_LINES and len({_DIGIT.sub("0", cell.text) for cell in stack}) > 1:
            yield stack


def combs(rows: list[list[Cell]]) -> Iterator[Joined]:
    """Letters that stand one to a box. An empty box is a space."""
    for row in rows:
        words = (word for cell in row for word in cell.words)
        for is_single, group in groupby(words, lambda word: len(word.text) == 1):
            if is_single and len(letters := list(group)) >= _FEWEST_BOXES:
                steps = [(b.start + b.end - a.start - a.end) / 2 for a, b in pairwise(letters)]
                if (box := median(steps)) < _WIDEST_BOX * letters[0].em:
                    spaced = zip([0, *steps], letters, strict=True)
                    yield "".join(" " * (step > 1.5 * box) + word.text for step, word in spaced), letters


def _is_one_address(end: str, start: str) -> bool:
    if "@" in end:
        return not _WHOLE_ADDRESS.search(end) and "@" not in start and (end[-1] in "@.-" or "." in start)
    if "@" in start:
        return start[0] in "@." or end[-1] in "_-" or bool(re.fullmatch(r"[a-z\d]+[._][a-z\d._]+", end))
    return "://" in end and bool(re.search(r"[/?&=]", start))


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))
