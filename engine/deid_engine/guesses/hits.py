"""Cuts a model's hit on a passage to the value itself, or drops it."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import dropwhile

from deid_engine import clinical
from deid_engine.ensemble import is_accepted
from deid_engine.guesses import abroad, growth, letters
from deid_engine.guesses.languages import language
from deid_engine.guesses.plausibility import NAME_KINDS, Guess, is_plausible
from deid_engine.hits import Hit
from deid_engine.kinds import Kind
from deid_engine.lexicon import LETTER_FRAME, TITLES, WORD, fold, is_a_given_name, is_ordinary, is_proper
from deid_engine.passage import MACHINE_ROLES, RUNNING_TEXT_ROLES, Passage, Role

# No name or number runs over a line break, a tab, a wide gap or the end of an item in a list.
_STRETCH = re.compile(r"(?:[^\r\n\t; ]| (?!  )|;(?! ))+")
_NOT_PART_OF_A_NAME = re.compile(
    r"(?:['’]s| +Nº.*|\.(?:docx?|xlsx?|pptx?|pdf|txt|csv|html?|jpe?g|png|gif|zip|rtf))$", re.IGNORECASE
)
_LEADS_UP_TO_A_NAME = frozenset({"s", "of", "and", "the"})  # The `s` is that of a `/s/` signature.
_RECIPIENT = re.compile(
    r"""(?:; |\b(?:From|To|Cc|Bcc):[ \t]+|"(?=[^"]+" ?<))([A-Z][\w'-]+, [A-Z][\w-]+(?: [A-Z]\w*+)?)"""
    r"""(?=\.? *(?:[;"(<\r\n]|$))"""
)
_LINE_OF_AN_ADDRESS = re.compile(r"[^\W_](?:[^\r\n\t]*[^\W_])?")
_LABEL_OF_A_NUMBER = re.compile(
    r"(?:(?:[A-Za-z]{2,}+\.? ?[:#]|[A-Z]?[a-z]{2,}+\.?(?= )|(?:MRN|SSN|ID)(?= ))[ #]*+|(?!))++"
)
_AROUND_AN_ADDRESS = frozenset(
    [
        "address",
        "after",
        "and",
        "at",
        "before",
        "corner",
        "from",
        "in",
        "is",
        "near",
        "of",
        "on",
        "side",
        "the",
        "to",
    ]
)
_HOUSE = re.compile(r"\d|s/n")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_MARKDOWN_CODE = re.compile(r"^```[^`]*+^```|`[^`\n]{1,200}+`", re.MULTILINE)


class Judge:
    def __init__(self, passage: Passage) -> None:
        self._passage = passage

    def believed(self, hit: Hit, language_code: str) -> Iterator[Hit]:
        text, tongue = self._passage.text, language(language_code)
        if _is_a_person_mistaken(hit, text[hit.start : hit.end]):
            hit = hit._replace(kind=Kind.NAME)
        stretches = list(_STRETCH.finditer(text, hit.start, hit.end))
        for stretch in stretches:
            start, end = _trimmed(text, stretch.start(), stretch.end(), hit.kind)
            piece = hit._replace(start=start, end=end, value=text[start:end])
            at = bisect(self._uuid_edges, start)
            if start == end or (at % 2 and end <= self._uuid_edges[at]):
                continue  # The rules find the UUIDs that are keys or devices, by their labels.
            role = Role.CODE if bisect(self._code_edges, start) % 2 else self._passage.role
            is_a_name = hit.kind in NAME_KINDS or (
                hit.kind is Kind.ADDRESS and not _HOUSE.search(piece.value)
            )
            if is_a_name and tongue.has_a_short_list and role not in MACHINE_ROLES:
                extents = list(abroad.names_within(text, piece, tongue))
            else:
                is_believed = is_plausible(Guess(piece, self._passage, role, tongue, len(stretches) > 1))
                extents = [(start, end)] * is_believed
            for start, end in extents:
                if hit.kind is Kind.NAME and role in RUNNING_TEXT_ROLES:
                    start, end = _with_the_family_name(text, *growth.whole_name(text, start, end, tongue))
                yield hit._replace(start=start, end=end, value=text[start:end])

    def titled_names(self, start: int, end: int, language_code: str) -> Iterator[Hit]:
        return abroad.names_after_titles(self._passage.text, start, end, language(language_code))

    def implied_by_layout(self, hits: Iterable[Hit]) -> Iterator[Hit]:
        """The other lines of each address, and whoever is greeted or signs."""
        text = self._passage.text
        if self._passage.role not in RUNNING_TEXT_ROLES:
            return
        for hit in hits:
            if hit.kind is Kind.ADDRESS and is_accepted(hit):
                extent = growth.whole_address(text, hit.start, hit.end)
                for line in _LINE_OF_AN_ADDRESS.finditer(text, *extent) if extent != hit[:2] else ():
                    yield hit._replace(start=line.start(), end=line.end(), value=line[0])
        yield from letters.names_in_the_frame(text)

    @cached_property
    def _code_edges(self) -> list[int]:
        return [edge for code in _MARKDOWN_CODE.finditer(self._passage.text) for edge in code.span()]

    @cached_property
    def _uuid_edges(self) -> list[int]:
        return [edge for uuid in _UUID.finditer(self._passage.text) for edge in uuid.span()]


def _is_a_person_mistaken(hit: Hit, value: str) -> bool:
    """A model takes `goes to Ilse Varnhagen` for a town, which a profile may keep, or half for a company."""
    if hit.kind is not Kind.LOCATION and (hit.kind is not Kind.ORG or is_accepted(hit)):
        return False
    given, _, family = fold(value).partition(" ")
    is_unlisted = family.isalpha() and not (is_ordinary(family) or is_proper(family))
    return value.istitle() and is_a_given_name(given) and is_unlisted


def _with_the_family_name(text: str, start: int, end: int) -> tuple[int, int]:
    """In a quoted `To: Gate, Ines; Garden, Orla`, the models often miss the half that is a word."""
    for item in _RECIPIENT.finditer(text, max(0, start - 40), end + 40):
        if item.start(1) <= start and end <= item.end(1):
            return item.span(1)
    return start, end


def _trimmed(text: str, start: int, end: int, kind: Kind) -> tuple[int, int]:
    if kind is Kind.SECRET:  # Its punctuation is part of it, but not the quotes around it.
        value = text[start:end]
        return end - len(value.lstrip(" \"'`=:")), start + len(value.rstrip(" \"'`,;"))
    if kind in NAME_KINDS and (ending := _NOT_PART_OF_A_NAME.search(text, start, end)):
        end = ending.start()
    if kind in (Kind.ACCOUNT, Kind.PHONE) and (label := _LABEL_OF_A_NUMBER.match(text, start, end)):
        start = label.end()
    stop = text.rfind(". ", start, end) if kind in (Kind.ACCOUNT, Kind.PHONE) else -1
    if stop > start and clinical.is_in_a_phrase(text, stop + 2, end):
        end = stop  # The number ran on into the next sentence's `CPT 99213`.
    words = list(WORD.finditer(text, start, end))
    while kind in NAME_KINDS and words and words[-1][0] in _LEADS_UP_TO_A_NAME - {"s"}:
        del words[-1]
    if kind is Kind.ADDRESS and not text[start:end].islower():
        words = list(
            dropwhile(_is_beside_an_address, reversed(list(dropwhile(_is_beside_an_address, words))))
        )[::-1]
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


def _is_beside_an_address(word: re.Match[str]) -> bool:
    return word[0].lower() in _AROUND_AN_ADDRESS
