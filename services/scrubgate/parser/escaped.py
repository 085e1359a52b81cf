"""Edits to text that a format stores escaped."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from typing import NamedTuple

from scrubgate.parser.walk import Edit, edited


class _Escape(NamedTuple):
    start: int
    end: int
    raw_start: int
    raw_end: int


def rewrite_escaped(
    raw: str,
    escapes: re.Pattern[str],
    unescape: Callable[[str], str],
    escape: Callable[[str], str],
    edits_of: Callable[[str], list[Edit]],
) -> str:
    """Show `edits_of` the decoded text, and splice its escaped replacements into `raw`.

    `unescape` is given each match of `escapes`, and may return any number of characters.
    """
    text = escapes.sub(lambda found: unescape(found[0]), raw)
    edits = edits_of(text)
    if not edits:
        return raw
    located = _located(raw, escapes, unescape)
    raw_edits: list[Edit] = []
    for start, end, replacement in _widened(text, edits, located):
        # An escape that stands for nothing stays when it only borders an edit.
        raw_start = _raw_offset(start, located, bisect_right(located, start, key=lambda each: each.end))
        raw_end = _raw_offset(end, located, bisect_left(located, end, key=lambda each: each.start))
        raw_edits.append(Edit(raw_start, max(raw_start, raw_end), escape(replacement)))
    return edited(raw, raw_edits)


def _located(raw: str, escapes: re.Pattern[str], unescape: Callable[[str], str]) -> list[_Escape]:
    located: list[_Escape] = []
    shrunk = 0
    for found in escapes.finditer(raw):
        start = found.start() - shrunk
        end = start + len(unescape(found[0]))
        located.append(_Escape(start, end, *found.span()))
        shrunk = found.end() - end
    return located


def _raw_offset(offset: int, located: list[_Escape], escapes_before: int) -> int:
    if not escapes_before:
        return offset
    last = located[escapes_before - 1]
    return last.raw_end + offset - last.end


def _widened(text: str, edits: list[Edit], located: list[_Escape]) -> list[Edit]:
    """The same edits, each grown to take in the whole of any escape that it cuts."""

    def whole(offset: int) -> tuple[int, int]:
        index = bisect_right(located, offset, key=lambda each: each.end)
        cuts = index < len(located) and located[index].start < offset
        return (located[index].start, located[index].end) if cuts else (offset, offset)

    groups: list[list[Edit]] = []
    for edit in edits:
        if groups and whole(edit.start)[0] < whole(groups[-1][-1].end)[1]:
            groups[-1].append(edit)
        else:
            groups.append([edit])
    widened = []
    for group in groups:
        low, high = whole(group[0].start)[0], whole(group[-1].end)[1]
        inside = (Edit(start - low, end - low, replacement) for start, end, replacement in group)
        widened.append(Edit(low, high, edited(text[low:high], inside)))
    return widened
