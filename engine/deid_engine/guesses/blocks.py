"""Cuts a text into the blocks that a model reads. The same words give the same block, wherever they stand."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from deid_engine.passage import Role

# A shorter paragraph, such as a greeting or a signature, needs its neighbours to be understood.
_LONG_PARAGRAPH, _LONG_LINE = 200, 40
_LINE = re.compile(r"((?:[ \t]{0,3}>|(?!))*+[ \t]*+)([^\n]*+\n?)")


class Block(NamedTuple):
    text: str  # Without indents and the marks of a quoted reply.
    offsets: list[int]  # Where each line starts in the block,
    sources: list[int]  # and in the passage.

    def source_of(self, start: int, end: int) -> tuple[int, int]:
        first, last = bisect_right(self.offsets, start) - 1, bisect_right(self.offsets, end - 1) - 1
        return self.sources[first] + start - self.offsets[first], self.sources[last] + end - self.offsets[
            last
        ]

    def __repr__(self) -> str:
        return f"Block({len(self.text)} characters)"


class _Line(NamedTuple):
    start: int
    text: str


def blocks_of(text: str, role: Role) -> list[Block]:
    if "\n" not in text:
        return [Block(text, [0], [0])]
    lines = [_Line(line.start(2), line[2]) for line in _LINE.finditer(text) if line[2]]
    groups = ([line] for line in lines) if role is Role.LOG else _groups(lines)
    return [block for block in map(_joined, groups) if block.text]


def _groups(lines: list[_Line]) -> Iterator[list[_Line]]:
    """Each long paragraph and each repeated line alone, and what lies between those together."""
    repeated = {
        text
        for text, count in Counter(line.text for line in lines).items()
        if count > 2 and len(text) >= _LONG_LINE
    }
    short: list[_Line] = []
    paragraph: list[_Line] = []
    for line in [*lines, _Line(0, "")]:
        if line.text.strip() and line.text not in repeated:
            paragraph.append(line)
            continue
        if sum(len(each.text) for each in paragraph) >= _LONG_PARAGRAPH:
            yield from (short, paragraph)
            short = []
        else:
            short += paragraph
        paragraph = []
        if line.text in repeated:
            yield from (short, [line])
            short = []
        elif short and short[-1].text.strip():
            short.append(line)
    yield short


def _joined(lines: list[_Line]) -> Block:
    offsets, length = [], 0
    for line in lines:
        offsets.append(length)
        length += len(line.text)
    return Block("".join(line.text for line in lines).rstrip(), offsets, [line.start for line in lines])
