"""Cuts a model's hit on a passage to the value itself, or drops it."""

import re
from bisect import bisect
from collections.abc import Iterator
from functools import cached_property

from deid_engine.guesses.plausibility import NAME_KINDS, Guess, is_plausible
from deid_engine.hits import Hit
from deid_engine.kinds import Kind
from deid_engine.lexicon import LETTER_FRAME, TITLES, WORD, fold
from deid_engine.passage import Passage, Role

# No name or number runs over a line break, a tab, a wide gap or the end of an item in a list.
_STRETCH = re.compile(r"(?:[^\r\n\t; ]| (?!  )|;(?! ))+")
_NOT_PART_OF_A_NAME = re.compile(
    r"(?:['’]s|\.(?:docx?|xlsx?|pptx?|pdf|txt|csv|html?|jpe?g|png|gif|zip|rtf))$", re.IGNORECASE
)
_LEADS_UP_TO_A_NAME = frozenset({"s", "of", "and", "the"})  # The `s` is that of a `/s/` signature.
# In a quoted `To: Gate, Ines; Garden, Orla`, the models often miss a surname that is a word.
_FAMILY_NAME_FIRST = re.compile(r"(?:; |\b(?:From|To|Cc|Bcc):[ \t]+)([A-Z][a-z]+), $")
_ENDS_A_RECIPIENT = re.compile(r"\.? *(?:[;\r\n]|$)")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_MARKDOWN_CODE = re.compile(r"^```[^`]*+^```|`[^`\n]{1,200}+`", re.MULTILINE)


class Judge:
    def __init__(self, passage: Passage) -> None:
        self._passage = passage

    def believed(self, hit: Hit, language: str) -> Iterator[Hit]:
        passage, text = self._passage, self._passage.text
        stretches = list(_STRETCH.finditer(text, hit.start, hit.end))
        for stretch in stretches:
            start, end = _trimmed(text, stretch.start(), stretch.end(), hit.kind)
            if hit.kind is Kind.NAME and _ENDS_A_RECIPIENT.match(text, end):
                family = _FAMILY_NAME_FIRST.search(text, max(0, start - 40), start)
                start = family.start(1) if family else start
            piece = hit._replace(start=start, end=end, value=text[start:end])
            role = Role.CODE if bisect(self._code_edges, start) % 2 else passage.role
            at = bisect(self._uuid_edges, start)
            if at % 2 and end <= self._uuid_edges[at]:
                continue  # The rules find the UUIDs that are keys or devices, by their labels.
            if start < end and is_plausible(Guess(piece, passage, role, language, len(stretches) > 1)):
                yield piece

    @cached_property
    def _code_edges(self) -> list[int]:
        return [edge for code in _MARKDOWN_CODE.finditer(self._passage.text) for edge in code.span()]

    @cached_property
    def _uuid_edges(self) -> list[int]:
        return [edge for uuid in _UUID.finditer(self._passage.text) for edge in uuid.span()]


def _trimmed(text: str, start: int, end: int, kind: Kind) -> tuple[int, int]:
    if kind is Kind.SECRET:  # Its punctuation is part of it, but not the quotes around it.
        value = text[start:end]
        return end - len(value.lstrip(" \"'`=:")), start + len(value.rstrip(" \"'`,;"))
    if kind in NAME_KINDS and (ending := _NOT_PART_OF_A_NAME.search(text, start, end)):
        end = ending.start()
    words = list(WORD.finditer(text, start, end))
    while kind in NAME_KINDS and words and _comes_before_the_name(words[0][0], kind):
        del words[0]
    if not words:
        return start, start
    first, last = words[0].start(), words[-1].end()
    if kind is Kind.PHONE:
        first = start + len(text[start:first].rstrip("(+"))
    return first, last


def _comes_before_the_name(word: str, kind: Kind) -> bool:
    is_courtesy = kind is Kind.NAME and (fold(word) in TITLES or fold(word) in LETTER_FRAME)
    return is_courtesy or word in _LEADS_UP_TO_A_NAME
