"""Delimiters, and the cutting of a file into segments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from scrubgate.parser.formats.x12.elements import SEGMENTS
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import FileFailure

_BREAK = r"[\r\n]*+"
# Counted by its separators: many files have lost the spaces that give it a fixed width.
_ISA = re.compile(
    rf"I{_BREAK}S{_BREAK}A{_BREAK}([^\w \r\n])((?:(?:(?!\1).|(?!)){{0,40}}+\1){{15}}){_BREAK}(.) *+"
    r"(?:[\r\n]++(?=[^\w\r\n \t]))?(\W)",
    re.DOTALL,
)
_FRAGMENT = re.compile(r"(?:GS|ST)(.)[^~\r\n]*+([~\r\n])")
_GAP = re.compile(r"[ \t\r\n\0\x1a\ufeff]*+")
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]{1,2}")
_NO_MARK = "\ud800"


class Marks(NamedTuple):
    element: str
    component: str
    repeat: str
    terminator: str


@dataclass(repr=False)
class Segment:
    """`elements[3]` is the third element. Text that is no segment has no name."""

    name: str
    marks: Marks
    elements: list[str]
    tail: str  # The terminator, and any space after it.

    def __getitem__(self, number: int) -> str:
        return self.elements[number] if number < len(self.elements) else ""

    def written(self) -> str:
        return self.marks.element.join(self.elements) + self.tail


def segments_of(text: str) -> Iterator[Segment]:
    """Line breaks inside a segment are dropped, so a file that was wrapped at some column is unwrapped."""
    position = _past_gap(text, 0)
    if not (first := _ISA.match(text, position) or _FRAGMENT.match(text, position)):
        raise FileFailure(FAILURE_MALFORMED)
    widths = {len(line) for line in text[position : position + 4096].splitlines()[:3]}
    is_wrapped = len(widths) == 1 or (first.re is _ISA and re.search("[\r\n]", first[2]) is not None)
    marks = Marks(first[1], ":", _NO_MARK, first[0][-1])
    ending, is_outside = _ending(marks, is_wrapped), False
    while position < len(text):
        if header := _ISA.match(text, position):
            elements = ["ISA", *_unwrapped(header[2]).split(header[1])[:-1], header[3]]
            repeat = elements[11] if re.fullmatch(r"[^\w ]", elements[11]) else _NO_MARK
            marks = Marks(header[1], header[3], repeat, header[4])
            ending, is_outside, end = _ending(marks, is_wrapped), False, header.start(4)
        elif is_outside:
            following = _ISA.search(text, position)
            end = following.start() if following else len(text)
            yield Segment("", marks, [text[position:end]], "")
            position = end
            continue
        else:
            elements, end = _elements(text, position, marks, ending)
        position = _past_gap(text, end + text.startswith(marks.terminator, end))
        name = elements[0].strip().upper() if _NAME.fullmatch(elements[0].strip()) else ""
        if not name or (len(elements) == 1 and name not in SEGMENTS):
            name, elements = "", [marks.element.join(elements)]
        yield Segment(name, marks, elements, text[end:position])
        is_outside = name == "IEA" and not _FRAGMENT.match(text, position)


def _elements(text: str, start: int, marks: Marks, ending: re.Pattern[str]) -> tuple[list[str], int]:
    found = ending.search(text, start)
    end = found.start() if found else len(text)
    elements = _unwrapped(text[start:end]).split(marks.element)
    if (count := {"BIN": 2, "BDS": 3}.get(elements[0], 0)) and len(elements) > count:
        # Binary data may hold any delimiter. Its length says where it ends, if that length is right.
        *_, raw = text[start:end].split(marks.element, count)
        first, length = end - len(raw), elements[count - 1]
        if re.fullmatch("[0-9]{1,15}", length) and ending.match(text, min(first + int(length), len(text))):
            end = first + int(length)
        return [*elements[:count], text[first:end]], end
    return elements, end


def _ending(marks: Marks, is_wrapped: bool) -> re.Pattern[str]:
    if marks.terminator in "\r\n":
        return re.compile(r"[\r\n]")
    # A line that starts a segment ends the one before, even if its terminator was forgotten.
    forgotten = rf"|[\r\n]++(?=[ \t]*+(?:{'|'.join(SEGMENTS)}){re.escape(marks.element)}|\Z)"
    return re.compile(re.escape(marks.terminator) + forgotten * (not is_wrapped))


def _unwrapped(text: str) -> str:
    return text.replace("\r", "").replace("\n", "")


def _past_gap(text: str, position: int) -> int:
    return found.end() if (found := _GAP.match(text, position)) else position
