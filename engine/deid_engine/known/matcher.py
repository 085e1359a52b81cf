"""Finds known values in a text, whatever their case and whatever stands between their words."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import compress, count, pairwise

from deid_engine import view
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from deid_engine.known.context import agrees
from deid_engine.known.forms import Form, Reach
from deid_engine.lexicon import PARTICLES, WORD, fold, fused, is_ordinary, is_proper
from deid_engine.passage import Passage

_UNSPACED = "\u3040-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W\d_{_UNSPACED}]"
# Digits, letters and the humps of camelCase are tokens of their own.
_TOKEN = re.compile(rf"\d+|[{_UNSPACED}]|{_LETTER}(?:(?!(?<=[a-z])[A-Z]){_LETTER})*+")
_ASCII_TOKEN = re.compile(r"[0-9]+|[A-Z]+[a-z]*|[a-z]+")  # The same, and quicker.
_JOINS_A_WORD = re.compile(rf"\d|{_LETTER}")
# A little punctuation, or the end of a line and the next one's quote marks.
_GAP = re.compile(r"[^\r\n]{1,3}|[ ,]{0,2}\r?\n[> \t]{0,12}")
_GAP_IN_A_NUMBER = re.compile(r"[ ./()-]{1,3}")
_GAP_IN_A_NAME = re.compile(r"[\s>]+|[._'’+/-]|\.?,? ?|\.?\s?[&-]\s?|,\s+")
_SUBDOMAINS = re.compile(r"(?<![\w.-])(?:www\.)?((?:[a-z0-9-]+\.)*)$", re.IGNORECASE)
_LOWER_CASE_WORDS = PARTICLES | {"of", "and", "the", "for", "s"}
_PREFIX = 4
_WORDS_REMEMBERED = 1 << 16
_INSIDE_A_WORD = 5  # Shorter values turn up by chance inside hashes and other words.


class KnownValues:
    def __init__(self, forms: Mapping[str, Form]) -> None:
        self._forms = forms
        self._longest = {key[:_PREFIX]: len(key) for key in sorted(forms, key=len)}
        self._openings = {prefix[:length] for prefix in self._longest for length in range(_PREFIX + 1)}
        self._may_start_with = lru_cache(_WORDS_REMEMBERED)(self._opens_a_value)

    def __len__(self) -> int:
        return len(self._forms)

    def verdict_on(self, value: str) -> Form | None:
        """What the job as a whole takes this value for."""
        return self._forms.get(fused(value))

    def find(self, passage: Passage, *, unambiguous_only: bool = False) -> list[Hit]:
        hits = list(self._scan(passage.text, passage, unambiguous_only))
        if view.may_be_encoded(passage.text) and (decoded := view.decode(passage.text)).changed:
            plain = {(hit.start, hit.end) for hit in hits}
            for hit in self._scan(decoded.text, passage, unambiguous_only):
                start, end = decoded.original(hit.start, hit.end)
                if (start, end) not in plain:
                    hits.append(Hit(start, end, hit.kind, hit.value, Detector.KNOWN))
        return hits

    def _scan(self, text: str, passage: Passage, unambiguous_only: bool) -> Iterator[Hit]:
        words = (_ASCII_TOKEN if text.isascii() else _TOKEN).findall(text)
        folded = list(map(str.lower if text.isascii() else fold, words))
        starts = compress(count(), map(self._may_start_with, folded))
        tokens: list[re.Match[str]] = []
        last = -1
        for first in starts:
            if first <= last:
                continue
            candidates = self._candidates(folded, first)
            is_fused = self._is_two_names_fused(folded[first])
            if not tokens and (candidates or is_fused):
                tokens = list(_TOKEN.finditer(text))
            for closing, known in reversed(candidates):
                start, end = tokens[first].start(), tokens[closing].end()
                if _is_spelled_as(known, text, start, end) and (
                    known.reach is not Reach.CUED
                    or (not unambiguous_only and agrees(known.kind, text, start, end, passage))
                ):
                    start, end = _extent(known, text, start, end)
                    yield Hit(start, end, known.kind, known.value or text[start:end], Detector.KNOWN)
                    last = closing
                    break
            else:
                if is_fused:
                    yield Hit(*tokens[first].span(), Kind.NAME, tokens[first][0], Detector.KNOWN)

    def _opens_a_value(self, word: str) -> bool:
        return word[:_PREFIX] in self._openings or self._is_two_names_fused(word)

    def _is_two_names_fused(self, word: str) -> bool:
        """`orlavantreese` or `ovantreese`, where a table gave the two names in two cells."""
        if not 7 <= len(word) <= 32 or word in self._forms or is_ordinary(word) or is_proper(word):
            return False
        for cut in range(1, len(word) - 3):
            family = self._forms.get(word[cut:])
            if family and family.kind is Kind.NAME and family.reach is Reach.ANYWHERE:
                given = self._forms.get(word[:cut])
                if (given and given.kind is Kind.NAME and cut > 2) or (cut == 1 and len(word) > 7):
                    return True
        return False

    def _candidates(self, folded: list[str], first: int) -> list[tuple[int, Form]]:
        key, found = "", []
        for last in range(first, len(folded)):
            key += folded[last]
            if known := self._forms.get(key):
                found.append((last, known))
            if len(key) >= _PREFIX and len(key) >= self._longest.get(key[:_PREFIX], 0):
                break
        return found


def _is_spelled_as(known: Form, text: str, start: int, end: int) -> bool:
    words = list(WORD.finditer(text, start, end))
    gaps = [text[left.end() : right.start()] for left, right in pairwise(words)]
    position = 0
    for word, gap in zip(words, gaps, strict=False):
        position += len(fold(word[0]))
        if not (known.cuts >> position & 1 and _GAP.fullmatch(gap) and _may_part(known, gap)):
            return False
    if not _stands_apart(known, text, start, end):
        return False
    if not gaps and known.cuts > 0 and is_ordinary(known.key):
        return False  # `T. Rain` is not in "train".
    spaced = any(character.isspace() for gap in gaps for character in gap)
    capitalised = not any(word[0].islower() and fold(word[0]) not in _LOWER_CASE_WORDS for word in words)
    if known.reach is Reach.JOINED and not gaps and len(known.key) < _INSIDE_A_WORD:
        return False
    if known.reach is Reach.JOINED and spaced:
        return capitalised and len(words[0][0]) == 1 and gaps == [". "]
    if known.reach is Reach.CAPITALISED:
        if known.kind is Kind.NAME and end - start < _INSIDE_A_WORD and text[start:end].isupper():
            return False  # An acronym.
        return capitalised or (known.cuts > 0 and not spaced and known.kind is Kind.NAME)
    return True


def _may_part(known: Form, gap: str) -> bool:
    if known.key.isdecimal():
        return bool(_GAP_IN_A_NUMBER.fullmatch(gap))
    if known.kind in (Kind.USERNAME, Kind.EMAIL):
        return " " not in gap
    if known.kind is Kind.DOMAIN:
        return gap in (".", "-")
    return known.kind not in (Kind.NAME, Kind.ORG, Kind.LOCATION) or bool(_GAP_IN_A_NAME.fullmatch(gap))


def _stands_apart(known: Form, text: str, start: int, end: int) -> bool:
    if known.key.isdecimal():  # Not one side of a decimal point.
        before, after = text[max(0, start - 2) : start], text[end : end + 2]
        return not (re.fullmatch(r"\d\.", before) and text[start:end].isdecimal()) and not (
            re.fullmatch(r"\.\d", after) and known.reach is Reach.CUED
        )
    inside = (start > 0 and _JOINS_A_WORD.match(text, start - 1)) or _JOINS_A_WORD.match(text, end)
    return not inside or (len(known.key) >= _INSIDE_A_WORD and known.reach is not Reach.CUED)


def _extent(known: Form, text: str, start: int, end: int) -> tuple[int, int]:
    if known.kind is Kind.DOMAIN and (host := _SUBDOMAINS.search(text, max(0, start - 100), start)):
        return host.start(1), end
    if known.kind in (Kind.SECRET, Kind.PHONE) and (words := list(WORD.finditer(known.value))):
        lead, tail = known.value[: words[0].start()], known.value[words[-1].end() :]
        start -= len(lead) if text.endswith(lead, 0, start) else 0
        end += len(tail) if text.startswith(tail, end) else 0
    return start, end
