"""Runs the rules for credentials and structured identifiers over a text and its decoded view."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from deid_engine.kinds import Kind
from deid_engine.pattern_set import LONGEST_SHORT_TEXT
from deid_engine.rows import amazon
from deid_engine.rules.rule import Rule
from deid_engine.rules.ruleset import Catalogue, compiled, rules_in
from deid_engine.rules.shape import BLANK, shape_of
from deid_engine.view import decode

SECRET = Kind.SECRET.name
# Rules alone find too few of these to promise them, and their patterns are by far the slowest.
UNSTRUCTURED = frozenset({Kind.NAME, Kind.ORG, Kind.LOCATION, Kind.AGE, Kind.DATE})

_LABELS = {kind: kind.name for kind in Kind}

# In a job, the reader of dates finds these.
_BIRTH_DATE = {
    "id": "birth_date",
    "kind": "dob",
    "pattern": r"(?:<BIRTH_WORD><IS>|\b(?i:born)(?: on)? )(\d{1,4}[-/.]\d\d?[-/.]\d{2,4}"
    r"|\d\d?(?:st|nd|rd|th)? [A-Za-z]{3,9},? \d{4}|[A-Za-z]{3,9}\.? \d\d?(?:st|nd|rd|th)?,? \d{4})",
}
# Decoding costs more than all the rules, so it waits for a sign of something to decode.
_ASCII_IN_BASE64 = r"(?:[CDI-Za-f][A-HQ-Xg-nw-z0-3][ABEFIJMNQRUVYZcdghklopstwx014589][\w+/-])"
_ENCODED = {
    "id": "encoded",
    "kind": "id",
    "pattern": r"%[0-9A-Fa-f]{2}|&#|&\w+;|\\[nrtuUx\"/]| (?:dot|DOT) |[\[({<] ?(?i:at|dot|[@.]) ?[\])}>]"
    r"|=(?:[A-F][0-9A-F]|\d[A-F]|(?:09|2\d)(?:\D|$)|[3-9]\d[A-Za-z_=]|(?m:\r?$))"
    rf"|\b{_ASCII_IN_BASE64}{{3}}|{_ASCII_IN_BASE64}{{4}}",
}
# All but accented Latin letters, common punctuation, Chinese, Japanese, Korean and emoji.
_MAY_DISGUISE = re.compile(
    "[^\x00-\x7f£«»À-ɏ–—‘’“”•€、。\u3041-\u30ff\u4e00-\u9fff\uac00-\ud7a3\U0001f300-\U0001faff]"
)
_SURROGATE = re.compile("[\ud800-\udfff]")


class Span(NamedTuple):
    start: int
    end: int
    label: str
    value: str  # Decoded, so not always the slice.


@cache
def _catalogue() -> Catalogue:
    structured = [
        rule for rule in rules_in() if rule.kinds - UNSTRUCTURED and not rule.id.startswith("lotus_notes")
    ]
    return Catalogue([*structured, *compiled([*amazon.RULES, _BIRTH_DATE, _ENCODED])], for_a_corpus=True)


def matches(pattern: Any, text: str) -> Iterator[tuple[int, int]]:
    """Of a user's RE2 pattern, which cannot read a lone surrogate."""
    readable = text if text.isascii() else _SURROGATE.sub("\ufffd", text)
    return (match.span() for match in pattern.finditer(readable) if match[0])


class Scanner:
    def __init__(self, extra: Sequence[tuple[str, Any]]) -> None:
        """`extra` has labels with their RE2 patterns."""
        self._extra = extra
        self._catalogue = _catalogue()
        self._all = frozenset(range(len(self._catalogue.rules)))
        self._expected: dict[str, tuple[bytes, list[Rule]]] = {}

    def expect(self, texts: Sequence[str]) -> None:
        """Does at once the first step of scanning each of these. It changes no result."""
        self._expected = {}
        for are_short in (True, False):
            alike = [text for text in texts if (len(text) <= LONGEST_SHORT_TEXT) is are_short]
            shapes = list(map(shape_of, alike))
            rules = self._catalogue.candidates_of_each(shapes, self._all) if alike else []
            self._expected.update(zip(alike, zip(shapes, rules, strict=True), strict=True))

    def scan(self, text: str, start: int) -> list[Span]:
        """Spans may overlap. What comes before `start` is the key over the text."""
        text = text.replace(BLANK, " ")  # Rules take it for a stand-in, and pass over what touches it.
        spans, is_encoded = self._scan(text, start)
        if not (is_encoded or (not text.isascii() and _MAY_DISGUISE.search(text))):
            return spans
        view = decode(text[start:])
        if not view.changed:
            return spans
        decoded = []
        for span in self._scan(text[:start] + view.text, start)[0]:
            first, last = view.original(span.start - start, span.end - start)
            decoded.append(Span(start + first, start + last, span.label, span.value))
        return decoded + spans

    def _scan(self, text: str, start: int) -> tuple[list[Span], bool]:
        if expected := self._expected.pop(text, None):
            shape, rules = expected
        else:
            shape = shape_of(text)
            rules = self._catalogue.candidates(shape, self._all)
        if is_encoded := bool(rules) and rules[-1].id == "encoded":
            rules.pop()
        labels: dict[tuple[int, int, Kind], str] = {}
        for rule in rules:
            for found in rule.spans(text, shape, settled=labels):
                labels[found] = amazon.SELLER_ID if rule.id.startswith("seller") else _LABELS[found[2]]
        spans = [Span(a, b, label, text[a:b]) for (a, b, _), label in labels.items() if a >= start]
        for label, pattern in self._extra:
            for first, last in matches(pattern, text[start:]):
                spans.append(Span(start + first, start + last, label, text[start + first : start + last]))
        return spans, is_encoded
