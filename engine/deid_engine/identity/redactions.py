"""Remembers what a deal has removed, as keyed digests, and finds it again in later runs."""

import re
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, compress, count
from typing import NamedTuple

from deid_engine import companies
from deid_engine.business_ids.tokens import CLASS_OF_A_TOKEN
from deid_engine.ensemble import Span
from deid_engine.identity.digests import DigestTable, digester
from deid_engine.kinds import SPREADING_KINDS, Kind
from deid_engine.lexicon import LONGEST_KEY, PARTICLES, WORD, fold, fused, is_ordinary, is_proper, words_of
from deid_engine.normal import name_words

VALUE_BYTES, ANCHOR_BYTES, PLACE_BYTES = 4, 1, 0

_UNSPACED = "\u3040-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(rf"(\d+|[{_UNSPACED}]|[^\W\d_](?:(?!(?<=[a-z])[A-Z])[^\W\d_{_UNSPACED}]|(?!))*+)")
_ASCII_TOKEN = re.compile("([0-9]+|[A-Z]+[a-z]*|[a-z]+)")  # The same, and quicker.
_ANCHOR_CHARS = 5
_NEIGHBOURHOOD = 40
_TELLING_CHARS = 9  # A cell this long is found again wherever it stands.
_NATIONAL_DIGITS = 10
_REMEMBERED = 1 << 16
# Stored, so it depends on a kind's name and not on its place among the kinds.
_CODES = {kind: zlib.crc32(kind.encode()).to_bytes(4)[:2] for kind in Kind}
_OPENINGS = {(kind, sure): code + bytes([sure]) for kind, code in _CODES.items() for sure in (False, True)}
_KINDS = {code: kind for kind, code in _CODES.items()}


class Recalled(NamedTuple):
    start: int
    end: int
    kind: Kind
    value: str
    sure: bool
    was_here: bool  # It was removed between these very neighbours.

    def __repr__(self) -> str:
        return f"Recalled({self.start}, {self.end}, {self.kind})"


class Redactions:
    def __init__(self, salt: bytes, values: DigestTable, anchors: DigestTable, places: DigestTable) -> None:
        """`anchors` gives the lengths of the values that open with the same few characters."""
        self._digest = digester(salt, "redactions")
        self._values, self._anchors, self._places = values, anchors, places
        self._lengths_from = lru_cache(_REMEMBERED)(self._lengths)
        self._anchor = lru_cache(_REMEMBERED)(self._add_anchor)
        self._note_part = lru_cache(_REMEMBERED)(self._add_part_of_a_name)

    def __bool__(self) -> bool:
        return bool(self._values)

    def has(self, value: str) -> bool:
        return bool(self._values.get(self._digest(fused(value))))

    def note(self, removals: Iterable[tuple[str, str, Span]]) -> None:
        """Each is a text, its label, and a span that goes from it."""
        values: set[tuple[Kind, str, bool]] = set()
        for text, label, span in removals:
            start, end, kind, value, sources, _ = span
            # A business id has its token only while the deal asks for one, and its core is any number.
            if kind not in SPREADING_KINDS or not value or sources in CLASS_OF_A_TOKEN:
                continue
            written, sure = text[start:end], not span.is_guess
            values.add((kind, value, sure))
            if written != value or not sure:
                values.add((kind, written, sure or written.islower()))
            if kind is not Kind.EMAIL and (end - start < len(text) or len(text) < _TELLING_CHARS):
                self._places.add(self._place(text, label, start, end), b"")
        for kind, value, sure in values:
            words = words_of(value)
            if not self._add(kind, words, sure):
                continue
            if kind is Kind.NAME and 1 < len(words) <= 5:
                self._add_other_spellings(value, words, sure)
            elif kind is Kind.ORG:
                self._add(kind, words_of(companies.core(value)), sure)
            elif kind is Kind.PHONE and len(digits := "".join(words)) > _NATIONAL_DIGITS:
                self._add(kind, [digits[-_NATIONAL_DIGITS:]], sure)

    def find(self, text: str, label: str) -> Iterator[Recalled]:
        """Only what earlier runs noted is sure to be found."""
        # Tokens alternate with what lies between them.
        pieces = (_ASCII_TOKEN if text.isascii() else _TOKEN).split(text)
        tokens = pieces[1::2] if text.isascii() else list(map(fold, pieces[1::2]))
        stream, edges = "".join(tokens).lower(), list(accumulate(map(len, tokens), initial=0))
        lengths = list(map(self._lengths_from, [stream[edge : edge + _ANCHOR_CHARS] for edge in edges]))
        if not any(lengths):
            return
        numbers, offsets = dict(zip(edges, count())), list(accumulate(map(len, pieces)))
        for first in compress(count(), lengths):
            for end in filter(numbers.__contains__, map(edges[first].__add__, lengths[first])):
                if records := self._values.get(self._digest(stream[edges[first] : end])):
                    yield from self._recalled(
                        text, label, offsets[2 * first], offsets[2 * numbers[end] - 1], records
                    )

    def _recalled(
        self, text: str, label: str, start: int, end: int, records: list[bytes]
    ) -> Iterator[Recalled]:
        value = text[start:end]
        words = words_of(value)
        # "in gram" is not Ingram.
        if len(words) > 1 and not "".join(words).isdecimal():
            records = [record for record in records if record[3:] == _shape(words)]
        if records:
            record = max(records, key=lambda record: record[2])
            kind = _KINDS.get(record[:2], Kind.ID)
            was_here = kind is not Kind.EMAIL and bool(self._places.get(self._place(text, label, start, end)))
            yield Recalled(start, end, kind, value, bool(record[2]), was_here)

    def _add(self, kind: Kind, words: list[str], sure: bool) -> bool:
        if not 1 < len(key := "".join(words)) <= LONGEST_KEY:
            return False
        self._anchor(key[:_ANCHOR_CHARS], len(key))
        return self._values.add(self._digest(key), _OPENINGS[kind, sure] + _shape(words))

    def _add_anchor(self, opening: str, length: int) -> None:
        self._anchors.add(self._digest(opening), bytes([length]))

    def _add_other_spellings(self, name: str, words: list[str], sure: bool) -> None:
        """A later run spells out the rest from whichever of these it meets."""
        if "," in name:
            self._add(Kind.NAME, name_words(name), sure)
        for word in words:
            self._note_part(word)

    def _add_part_of_a_name(self, word: str) -> None:
        if word.isalpha() and word not in PARTICLES and (is_proper(word) or not is_ordinary(word)):
            self._add(Kind.NAME, [word], True)

    def _lengths(self, opening: str) -> bytes:
        """Of the values that may start with these characters. A shorter one is its own anchor."""
        shorter = self._lengths_from(opening[:-1]) if len(opening) > 2 else b""
        return shorter + b"".join(self._anchors.get(self._digest(opening)))

    def _place(self, text: str, label: str, start: int, end: int) -> bytes:
        before = WORD.findall(text, max(0, start - _NEIGHBOURHOOD), start)[-1:]
        after = WORD.findall(text, end, end + _NEIGHBOURHOOD)[:1]
        neighbours = (*before, "|", *after) if before or after else (label,)
        return self._digest(" ".join((fused(text[start:end]), *neighbours)))


def _shape(words: list[str]) -> bytes:
    return (zlib.crc32(bytes(map(len, words))) & 0xFF).to_bytes()
