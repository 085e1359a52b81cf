"""Says which of many RE2 patterns occur in a text, or in a column's cells, without running each."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

import re2

_BYTES_BEFORE_LARGE_GROUPS = 4 << 20
_BYTES_FOR_A_CALL = 200  # A call costs as much as reading so many.
_SMALL_GROUPS_IN_A_LARGE_ONE = 4
LONGEST_SHORT_TEXT = 128
_ESCAPE = re.compile(rb"\\.")
_ENDS_OF_A_LINE = {rb"\A": b"^", rb"\z": b"$"}
_OPENING = re.compile(rb"(?:\(\?:|\((?!\?)|\\b|(?!))*+(?:(\(\?i:?\[)|(\(\?i)|(\\d|\[[\d-]++\]|\d))?")


class PatternSet:
    """RE2 builds an automaton as it reads, and its states multiply with the patterns in it.

    One automaton for all the rules takes seconds to get through its first pages of prose, so the
    patterns go in small groups. Larger ones take over once enough has been read to pay for them.
    Varied prose never does, so unless the set `grows` they serve only for short texts.
    """

    def __init__(self, patterns: Sequence[bytes], options: Any, group_size: int, grows: bool = True) -> None:
        self._grows = grows
        self._patterns = patterns
        self._options = options
        self._group_size = group_size
        self._groups = cache(self._in_groups)
        self._read = 0

    def matching(self, text: bytes) -> list[int]:
        """The numbers of those that occur, in order, and of any on which RE2 gave up."""
        self._read += len(text) + _BYTES_FOR_A_CALL
        numbers: list[int] = []
        for members, automaton in self._groups_for(len(text)):
            if (found := automaton.Match(text)) is None or len(found) > 1:
                numbers += _numbers(members, found)
        numbers.sort()
        return numbers

    def matching_each(self, texts: Sequence[bytes]) -> list[list[int]]:
        """Up to three times as quick as a text at a time, since one automaton fits the processor's cache."""
        self._read += sum(map(len, texts))
        numbers: list[list[int]] = [[] for _ in texts]
        for members, automaton in self._groups_for(max(map(len, texts), default=0)):
            for own, found in zip(numbers, map(automaton.Match, texts), strict=True):
                if found is None or len(found) > 1:
                    own += _numbers(members, found)
        return list(map(sorted, numbers))

    def _groups_for(self, length: int) -> list[tuple[Sequence[int], Any]]:
        if self._grows:
            return self._groups(self._read > _BYTES_BEFORE_LARGE_GROUPS)
        return self._groups(length <= LONGEST_SHORT_TEXT)

    def _in_groups(self, are_large: bool) -> list[tuple[Sequence[int], Any]]:
        numbers = sorted(range(len(self._patterns)), key=lambda number: _opening(self._patterns[number]))
        size = self._group_size * (_SMALL_GROUPS_IN_A_LARGE_ONE if are_large else 1)
        return [self._compiled(numbers[first : first + size]) for first in range(0, len(numbers), size)]

    def _compiled(self, members: Sequence[int]) -> tuple[Sequence[int], Any]:
        automaton = re2.Set.SearchSet(self._options)
        for number in members:
            automaton.Add(self._patterns[number])
        # The binding reports a failed search as "no match". This pattern always matches, to tell them apart.
        automaton.Add(b"^")
        automaton.Compile()
        return members, automaton


def _opening(pattern: bytes) -> int:
    """A word, a keyword, a digit or else. The states of like patterns add up, where others multiply."""
    opening = _OPENING.match(pattern)
    return (opening and opening.lastindex) or 0


def _numbers(members: Sequence[int], found: list[int] | None) -> Iterable[int]:
    return members if found is None else [members[place] for place in sorted(found)[:-1]]


class ColumnSearch:
    """Searches a column as one text, with a cell on each line. No match leaves its line."""

    def __init__(self, patterns: Sequence[bytes], options: Any, group_size: int) -> None:
        """`options` become its own."""
        options.never_nl = options.never_capture = True
        by_line = list(map(_by_line, patterns))
        self._set = PatternSet(by_line, options, group_size)
        self._pattern = cache(lambda number: re2.compile(by_line[number], options))

    def suspects(self, cells: Sequence[bytes], choose: Callable[[list[int]], Iterable[int]]) -> list[bool]:
        """Whether a chosen pattern may occur in each cell. `choose` is shown those that occur in any."""
        joined = b"\n".join(cells)
        suspects = [b"\n" in cell for cell in cells]
        ends = list(accumulate(len(cell) + 1 for cell in cells))
        for number in choose(self._set.matching(joined)):
            if all(suspects):
                break
            for match in self._pattern(number).finditer(joined):
                suspects[bisect_right(ends, match.start())] = True
        return suspects


def _by_line(pattern: bytes) -> bytes:
    return b"(?m)" + _ESCAPE.sub(lambda escape: _ENDS_OF_A_LINE.get(escape[0], escape[0]), pattern)
