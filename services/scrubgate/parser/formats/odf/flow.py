"""Neighbouring paragraphs read as one text, so that a value split over spans or lines is seen whole."""

import re
from typing import NamedTuple

from scrubgate.parser.edits import take_share
from scrubgate.parser.formats.odf.tree import Element, count_of, name_of
from scrubgate.parser.walk import Edit, edited

PARAGRAPHS = frozenset({"text:p", "text:h", "math:mi", "math:mn", "math:mo", "math:ms", "math:mtext"})

_SPACES = {"text:s": " ", "text:tab": "\t", "text:line-break": "\n"}
_MOST_SPACES = 8
# These are anchored in a sentence, but are no part of it.
_ASIDES = ("draw:", "dr3d:", "office:", "text:note", "text:ruby-text", "text:number", "table:", "text:script")
_SOURCE_BREAK = re.compile(r" *[\t\r\n][ \t\r\n]*")
_WORD = re.compile(r"\w+")
_LINE_BREAKS = re.compile(r"[\r\n][> \t]*")


class _Slot(NamedTuple):
    start: int
    text: str
    element: Element
    is_tail: bool


class Flow:
    def __init__(self) -> None:
        self._slots: list[_Slot] = []
        self._pieces: list[str] = []
        self._length = 0
        self.paragraphs: list[Element] = []
        self.inline: list[Element] = []
        self.asides: list[Element] = []

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def add(self, paragraph: Element) -> None:
        if self.paragraphs:
            self._add_text("\n")
        self.paragraphs.append(paragraph)
        self._add_content(paragraph)

    def _add_content(self, element: Element) -> None:
        self._add_slot(element.text, element, is_tail=False)
        for child in element:
            name = name_of(child)
            if name.startswith(_ASIDES) and name != "text:note-ref":
                self.asides.append(child)
            else:
                if name in _SPACES:
                    self._add_text(_SPACES[name] * min(count_of(child, "text:c"), _MOST_SPACES))
                self.inline.append(child)
                self._add_content(child)
            self._add_slot(child.tail, child, is_tail=True)

    def _add_slot(self, text: str | None, element: Element, *, is_tail: bool) -> None:
        if text:
            text = _SOURCE_BREAK.sub(" ", text) if not text.isprintable() else text
            self._slots.append(_Slot(self._length, text, element, is_tail))
            self._add_text(text)

    def _add_text(self, text: str) -> None:
        self._pieces.append(text)
        self._length += len(text)

    def apply(self, edits: list[Edit]) -> None:
        """A replacement goes where its value began; the rest of the value leaves the later spans."""
        text = self.text
        # The line breaks inside a value are markup here, and stay where they are.
        pending = [
            Edit(start, end, _LINE_BREAKS.sub("", replacement))
            for edit in edits
            for start, end, replacement in _word_by_word(edit, text)
        ][::-1]
        for slot in self._slots:
            if share := take_share(pending, slot.start, slot.start + len(slot.text)):
                setattr(slot.element, "tail" if slot.is_tail else "text", edited(slot.text, share))

    def replace(self, text: str) -> None:
        self.apply([Edit(0, self._length, text)])


def _word_by_word(edit: Edit, text: str) -> list[Edit]:
    """A moved date has the shape that it had, so each of its parts can stay in its own span or field."""
    start, end, replacement = edit
    if _WORD.split(replacement) != _WORD.split(text[start:end]):
        return [edit]
    pairs = zip(_WORD.finditer(text, start, end), _WORD.findall(replacement), strict=True)
    return [Edit(*old.span(), new) for old, new in pairs]


def flow_of(cell: Element) -> Flow:
    flow = Flow()
    for child in cell:
        if name_of(child) in PARAGRAPHS:
            flow.add(child)
    return flow
