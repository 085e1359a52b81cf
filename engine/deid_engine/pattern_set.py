"""Says which of many RE2 patterns occur in a text, without running each."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import re2

_LONGEST_CELL = 96
_CELLS_BEFORE_ONE_AUTOMATON = 10_000


class PatternSet:
    """RE2 builds an automaton as it reads, and its states multiply with the patterns in it.

    One automaton for all the rules takes seconds to get through its first pages of prose, so
    patterns go in groups. A call for each group is too much for cells, which need few states:
    once there have been many, they get the one automaton.
    """

    def __init__(self, patterns: Sequence[bytes], options: Any, group_size: int) -> None:
        self._patterns = patterns
        self._options = options
        self._group_size = group_size
        self._cells = 0

    def matching(self, text: bytes) -> list[int]:
        """The numbers of those that occur, in order, and of any on which RE2 gave up."""
        self._cells += (is_cell := len(text) <= _LONGEST_CELL)
        numbers: list[int] = []
        for members, automaton in (
            self._whole if is_cell and self._cells > _CELLS_BEFORE_ONE_AUTOMATON else self._groups
        ):
            if (found := automaton.Match(text)) is None:
                numbers += members
            elif len(found) > 1:
                numbers += [members[place] for place in sorted(found)[:-1]]
        return numbers

    def any_in_each(self, cells: Sequence[bytes], wanted: frozenset[int]) -> list[bool]:
        """For each cell, whether `matching` would name a wanted pattern."""
        is_table = self._cells > _CELLS_BEFORE_ONE_AUTOMATON
        if not is_table or max(map(len, cells), default=0) > _LONGEST_CELL:
            return [not wanted.isdisjoint(self.matching(cell)) for cell in cells]
        [(_, automaton)] = self._whole
        return [found is None or not wanted.isdisjoint(found) for found in map(automaton.Match, cells)]

    @cached_property
    def _groups(self) -> list[tuple[range, Any]]:
        numbers, size = range(len(self._patterns)), self._group_size
        return [self._compiled(numbers[first : first + size]) for first in numbers[::size]]

    @cached_property
    def _whole(self) -> list[tuple[range, Any]]:
        return [self._compiled(range(len(self._patterns)))]

    def _compiled(self, members: range) -> tuple[range, Any]:
        automaton = re2.Set.SearchSet(self._options)
        for number in members:
            automaton.Add(self._patterns[number])
        # The binding reports a failed search as "no match". This pattern always matches, to tell them apart.
        automaton.Add(b"^")
        automaton.Compile()
        return members, automaton
