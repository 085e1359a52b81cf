"""Finds excluded people in text. It reads the text itself, so it does not depend on what a detector found."""

import re
from collections.abc import Sequence
from itertools import accumulate, compress, count, pairwise
from typing import NamedTuple

from deid_engine.deletion import names
from deid_engine.deletion.exclusions import OPENING, Exclusions, address_of
from deid_engine.deletion.identifiers import EMAIL, KINDS_WITH_STAND_INS
from deid_engine.ensemble import Span
from deid_engine.kinds import Kind
from deid_engine.lexicon import PARTICLES, TITLES, fold, fused, is_ordinary, is_proper, words_of

_WORD = re.compile(r"%20|((?:[^\W_]|[\u0300-\u036f])+)")  # An accent may be a character of its own.
_ADDRESS = re.compile(EMAIL.pattern.replace("@", "(?:@|%40)"))
_INSIDE_A_VALUE = re.compile(r"(?:[ \xa0()./_\u2010-\u2015-]|%20){1,3}|\r?\n")
_INSIDE_A_NAME = re.compile(r"(?:[ \xa0\"'\u2019()]|%20){1,4}|[._+-]| ?\r?\n[> ]*")
_AFTER_AN_INITIAL = re.compile(r"\. ?")
_AFTER_A_SURNAME = re.compile(r",[ \xa0]?|[;^]")
_INTERNATIONAL = re.compile(r"(?:\+|\b00)([1-9]\d{9,14})\b")
_MOST_MIDDLE_WORDS, _MOST_WORDS_IN_A_VALUE, _MOST_WORDS_IN_A_CELL, _MOST_CELLS_APART = 3, 10, 4, 12


class _Word(NamedTuple):
    folded: str
    start: int
    end: int
    is_capitalised: bool


class _Cell(NamedTuple):
    number: int
    words: list[str]
    label: str
    is_a_name: bool


class Mentions:
    """Give it one file's texts in order."""

    def __init__(self, exclusions: Exclusions) -> None:
        self._list, self._has = exclusions, exclusions.has
        self._record, self._count = 0, 0
        self._cells: list[_Cell] = []  # Of this record, that hold a part of an excluded name.

    def places(self, text: str, spans: Sequence[Span], label: str, record: int) -> list[int]:
        """Where someone who is excluded is named. `spans` are what the detectors found."""
        if record != self._record:
            self._record, self._cells = record, []
        self._count += 1
        words = _folded_words(text)
        has_names = any(map(self._list.is_in_a_name, words))
        places = [span.start for span in spans if self._is_theirs(text, span)]
        places += self._in(text, words, spans, has_names=has_names)
        is_their_field = self._list.is_a_label(label) and self._has("field", fused(label), "".join(words))
        if is_their_field or (has_names and self._ends_a_name(words, spans, label)):
            places.append(0)
        return places

    def _is_theirs(self, text: str, span: Span) -> bool:
        if span.kind not in KINDS_WITH_STAND_INS:
            return False
        key = span.value.lower() if span.kind is Kind.IP else fused(span.value)
        if self._has("found", key):
            return True
        # It was encoded or disguised, and the detector has read it.
        if span.value == (written := text[span.start : span.end]) or key == fused(written):
            return False
        whole = [span._replace(start=0, end=len(span.value))]
        return bool(self._in(span.value, _folded_words(span.value), whole, has_names=True))

    def _in(self, text: str, folded: list[str], spans: Sequence[Span], *, has_names: bool) -> list[int]:
        places: list[int] = []
        if "@" in text or "%40" in text:
            addresses = _ADDRESS.finditer(text)
            places += (
                each.start()
                for each in addresses
                if self._has("email", address_of(each[0].replace("%40", "@")))
            )
        if "+" in text or "00" in text:  # A number's owner may have left out its country.
            for found in _INTERNATIONAL.finditer(text):
                if any(self._has("national", found[1][code:].removeprefix("0")) for code in (1, 2, 3)):
                    places.append(found.start())
        if self._may_have_a_value(folded) or (has_names and self._may_have_a_name(folded)):
            words = [
                _Word(fold(each[1]), *each.span(), not each[1].islower())
                for each in _WORD.finditer(text)
                if each[1]
            ]
            places += (
                word.start
                for at, word in enumerate(words)
                if self._starts_a_value(text, words, at) or self._starts_a_name(text, spans, words, at)
            )
        return places

    def _may_have_a_value(self, words: list[str]) -> bool:
        """Whatever stands between its words: few texts get past this, and only those are read with care."""
        for at in compress(count(), map(self._list.opens_a_value, words)):
            for key in accumulate(words[at : at + _MOST_WORDS_IN_A_VALUE]):
                if not self._list.opens_a_value(key):
                    break
                if len(key) > OPENING and (self._has("value", key) or self._has("login", key)):
                    return True
        return False

    def _may_have_a_name(self, words: list[str]) -> bool:
        places = list(compress(count(), map(self._list.is_in_a_name, words)))
        return any(second - first <= _MOST_MIDDLE_WORDS + 1 for first, second in pairwise(places))

    def _starts_a_value(self, text: str, words: list[_Word], at: int) -> bool:
        key = ""
        for number, word in enumerate(words[at : at + _MOST_WORDS_IN_A_VALUE], at):
            if key and not _INSIDE_A_VALUE.fullmatch(text, words[number - 1].end, word.start):
                break
            key += word.folded
            if not self._list.opens_a_value(key):
                break
            if self._has("value", key):
                return True
            is_one_word = not any(map(str.isspace, text[words[at].start : word.end]))
            if is_one_word and self._has("login", key) and text[word.end : word.end + 1] != "@":
                return True
        return False

    def _starts_a_name(self, text: str, spans: Sequence[Span], words: list[_Word], at: int) -> bool:
        first = words[at]
        if not self._list.is_in_a_name(first.folded):
            return False
        for end in range(at + 1, min(at + 2 + _MOST_MIDDLE_WORDS, len(words))):
            last, middle = words[end], words[at + 1 : end]
            is_joined = _is_joined(text, words[end - 1], last)
            if is_joined and self._is_named(first.folded, [each.folded for each in middle], last.folded):
                return _reads_as_a_name(spans, first, last)
            if not middle and self._has("name", last.folded, first.folded) and _is_turned(text, words, at):
                after = [
                    each.folded for each in words[end + 1 : end + 2] if text[last.end : each.start] == " "
                ]
                initials = [each for each in after if len(each) == 1 and words[end + 1].is_capitalised]
                return self._is_named(last.folded, initials, first.folded) and _reads_as_a_name(
                    spans, first, last
                )
            if not (is_joined and _may_be_a_middle_name(last, first)):
                break
        return False

    def _is_named(self, given: str, middle: list[str], family: str) -> bool:
        """Only a middle name that differs shows a namesake to be someone else."""
        initials = [word[0] for word in middle if word not in PARTICLES]
        return self._has("name", given, family) and (
            not initials or any(self._has("middle", given, family, each) for each in ("", *initials))
        )

    def _ends_a_name(self, folded: list[str], spans: Sequence[Span], label: str) -> bool:
        """Whether this field and an earlier one hold the two parts of a name."""
        words = [word for word in folded if word not in TITLES] or folded
        if len(words) > _MOST_WORDS_IN_A_CELL:
            return False
        cell = _Cell(self._count, words, label, any(span.kind is Kind.NAME for span in spans))
        if len(words) > 1 and names.whose(label) is None:
            return False  # Someone's whole name, or a phrase.
        earlier = self._cells[-_MOST_CELLS_APART:]
        self._cells = [*earlier, cell]
        return any(
            self._belong_together(each, cell) and self._has("name", given.words[0], family.words[-1])
            for each in earlier
            for given, family in ((each, cell), (cell, each))
            if names.part_of_a_name(given.label) != "family" and names.part_of_a_name(family.label) != "given"
        )

    def _belong_together(self, first: _Cell, second: _Cell) -> bool:
        apart, owners = second.number - first.number, (names.whose(first.label), names.whose(second.label))
        if None not in owners:
            return owners[0] == owners[1] and (bool(self._record) or apart <= _MOST_CELLS_APART)
        is_plain = all(is_ordinary(word) for word in (*first.words, *second.words))
        are_names = first.is_a_name and second.is_a_name
        return apart <= _MOST_MIDDLE_WORDS + 1 if are_names else apart == 1 and not is_plain


def _folded_words(text: str) -> list[str]:
    return words_of(text.replace("%20", " "))


def _is_joined(text: str, left: _Word, right: _Word) -> bool:
    gap = text[left.end : right.start]
    return bool(_INSIDE_A_NAME.fullmatch(gap) or (len(left.folded) == 1 and _AFTER_AN_INITIAL.fullmatch(gap)))


def _may_be_a_middle_name(word: _Word, given: _Word) -> bool:
    is_a_word = len(word.folded) > 1 and is_ordinary(word.folded) and not is_proper(word.folded)
    return word.folded in PARTICLES or (word.is_capitalised == given.is_capitalised and not is_a_word)


def _is_turned(text: str, words: list[_Word], at: int) -> bool:
    """Whether this word and the next are `Voss, Ada`, and not the joint of `Ben Voss, Ada Lind`."""
    family, given = words[at : at + 2]
    if not (_AFTER_A_SURNAME.fullmatch(text, family.end, given.start) or _is_joined(text, family, given)):
        return False
    before = [each for each in words[max(at - 1, 0) : at] if text[each.end : family.start] == " "]
    after = [each for each in words[at + 2 : at + 3] if text[given.end : each.start] == " "]
    others = [each for each in (*before, *after) if each.is_capitalised and len(each.folded) > 1]
    return len([each for each in others if is_proper(each.folded) or not is_ordinary(each.folded)]) < 2


def _reads_as_a_name(spans: Sequence[Span], first: _Word, last: _Word) -> bool:
    """`We will price it` is not about Will Price."""
    if not (is_ordinary(first.folded) and is_ordinary(last.folded)) or (
        first.is_capitalised and last.is_capitalised
    ):
        return True
    return any(
        span.kind in (Kind.NAME, Kind.EMAIL, Kind.USERNAME)
        and span.start <= first.start
        and last.end <= span.end
        for span in spans
    )
