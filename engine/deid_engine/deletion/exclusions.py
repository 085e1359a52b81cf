"""What is kept of an excluded person: keyed digests, which tell whether a text is about them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from deid_engine.deletion import names
from deid_engine.deletion.identifiers import EMAIL, Identifier
from deid_engine.deletion.spellings import phone_numbers
from deid_engine.identity.digests import digester
from deid_engine.identity.identifiers import canonical
from deid_engine.kinds import SPREADING_KINDS, Kind
from deid_engine.lexicon import fused, is_ordinary, is_proper, words_of

OPENING = 4  # So many first characters of a value are kept as a digest too, for a quick no.
# A number of fewer digits, or a shorter word, turns up by chance.
_FEWEST_DIGITS, _FEWEST_LETTERS = 9, 5
_REMEMBERED = 1 << 16
_OF_ONE_PERSON = SPREADING_KINDS - {Kind.ORG, Kind.LOCATION, Kind.DOMAIN} | {Kind.IP}
_WITHOUT_SPACES = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{2,}")


class Entry(NamedTuple):
    digests: list[bytes]
    unused_lines: list[int]  # They do not single anyone out.
    has_a_name: bool


class Exclusions:
    """Each mark is a sort and some folded words."""

    def __init__(self, key: bytes, digests: Iterable[bytes] = ()) -> None:
        self._digest = digester(key, "exclusions")
        self._digests = frozenset(digests)
        self.has = lru_cache(_REMEMBERED)(self._has)
        # These three are asked of every word or field.
        self.is_in_a_name = lru_cache(_REMEMBERED)(lambda word: word.isalpha() and self._has("word", word))
        self.opens_a_value = lru_cache(_REMEMBERED)(lambda word: self.has("opening", word[:OPENING]))
        self.is_a_label = lru_cache(_REMEMBERED)(lambda label: self._has("label", fused(label)))

    def entry_for(self, identifiers: Sequence[Identifier]) -> Entry:
        marks = [(each, list(_marks(each))) for each in identifiers]
        return Entry(
            sorted({self._digest(":".join(mark)) for _, own in marks for mark in own}),
            sorted({each.line for each, own in marks if not own}),
            any(own and each.kind is Kind.NAME for each, own in marks),
        )

    def _has(self, *mark: str) -> bool:
        return self._digest(":".join(mark)) in self._digests


def address_of(written: str) -> str:
    return canonical(Kind.EMAIL, written, ()) or written.casefold()


def _marks(identifier: Identifier) -> Iterator[tuple[str, ...]]:
    _, kind, value, is_stated, label = identifier
    if kind is Kind.EMAIL and EMAIL.fullmatch(value):
        yield "email", address_of(value)
    elif kind is Kind.NAME:
        for words in names.readings(value):
            yield from _name(words)
        if not is_stated and " " not in value and not is_proper(fused(value)) and not value.istitle():
            yield from _login(value)
    elif kind in _OF_ONE_PERSON:
        if label:
            yield "label", fused(label)
            yield "field", fused(label), fused(value)
        if kind is Kind.IP:
            yield "found", value.lower()
        elif kind is Kind.USERNAME:
            yield from _login(value)
        else:
            yield from _value(value.partition(",")[0] if kind is Kind.ADDRESS else value)
        if kind is Kind.PHONE:
            yield from _phone(value)


def _phone(value: str) -> Iterator[tuple[str, ...]]:
    for country, national in phone_numbers(value):
        for spelling in (national, f"0{national}", f"{country or ''}{national}"):
            yield from _value(spelling)
        if not country:  # So it may be any country's.
            yield "national", national
            yield from _value(f"1{national}")
        else:
            yield from _value(f"00{country}{national}")


def _name(words: list[str]) -> Iterator[tuple[str, ...]]:
    if _WITHOUT_SPACES.fullmatch(whole := "".join(words)):
        yield "found", whole
    if not (name := names.name_of(words)) or (
        min(map(len, (name.given, name.family))) < 2 and whole.isascii()
    ):
        return
    yield "word", name.family
    for given in names.variants_of(name.given):
        yield "word", given
        yield "name", given, name.family
        yield from (("middle", given, name.family, each[0]) for each in name.middle)
        if not name.middle:
            yield "middle", given, name.family, ""
    if not is_ordinary(login := name.given + name.family) and not is_proper(login):
        yield from _anywhere(login, "login")


def _login(value: str) -> Iterator[tuple[str, ...]]:
    """`jvoss` is also in `jvoss@other.example`, who is someone else."""
    yield "found", (key := fused(value))
    if _is_telling(value) and not is_proper(key):
        yield from _anywhere(key, "login")


def _value(value: str) -> Iterator[tuple[str, ...]]:
    yield "found", (key := fused(value))
    if _is_telling(value):
        yield from _anywhere(key, "value")


def _is_telling(value: str) -> bool:
    if (key := fused(value)).isdecimal():
        return len(key) >= _FEWEST_DIGITS and len(set(key)) > 2
    return len(key) >= _FEWEST_LETTERS and not all(map(is_ordinary, words_of(value)))


def _anywhere(key: str, sort: str) -> Iterator[tuple[str, ...]]:
    yield sort, key
    yield from (("opening", key[:length]) for length in range(1, OPENING + 1))
