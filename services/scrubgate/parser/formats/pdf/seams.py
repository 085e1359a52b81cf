"""A value that wraps, or is spelled out in boxes, is also read in one piece, as it was typed."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median

from scrubgate.parser.formats.pdf.layout import Cell, Word

_FARTHEST_LINE, _WIDEST_BOX = 2.6, 2.5  # In ems.
_FEWEST_BOXES = 5
_WHOLE_ADDRESS = re.compile(r"@[\w.-]+\.(?:com|org|net|edu|gov|example|[a-z]{2})\W?$", re.IGNORECASE)


def seams(cells: list[Cell]) -> Iterator[tuple[str, list[Word]]]:
    for upper, lower in pairwise(cells):
        last, first = upper.words[-1], lower.head
        is_below = last.angle == first.angle and 0 < last.baseline - first.baseline < _FARTHEST_LINE * last.em
        # It wrapped only if the next word had no room.
        is_full = upper.end + (first.end - first.start) + last.em > lower.end
        if not (is_below and is_full and lower.start < upper.end and upper.start < lower.end):
            continue
        end, start = upper.text.rpartition(" ")[2], lower.text.partition(" ")[0]
        if _is_one_address(end, start):
            yield upper.text + lower.text, upper.words + lower.words
        elif re.search(r"[^\W\d_]-$", end) and start[0].islower():
            words = upper.words[:-1]
            if len(last.text) > 1:
                words.append(replace(last, stop=last.stop - 1, text=last.text[:-1]))
            yield upper.text[:-1] + lower.text, words + lower.words
        elif re.search(r"\w[-/]$", end):
            yield upper.text + lower.text, upper.words + lower.words
        elif " " in upper.text and _has_digit(end) and _has_digit(start):
            yield f"{upper.text} {lower.text}", upper.words + lower.words


def combs(rows: list[list[Cell]]) -> Iterator[tuple[str, list[Word]]]:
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
