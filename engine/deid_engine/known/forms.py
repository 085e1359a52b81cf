"""The spellings in which a found value may turn up again, and how far each may spread."""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

from deid_engine import companies
from deid_engine.kinds import Kind
from deid_engine.lexicon import CALENDAR, LETTER_FRAME, PARTICLES, is_ordinary, is_proper, is_region, words_of
from deid_engine.normal import name_words, registered_domain

_LONGEST_KEY = 128
_LOGIN_LETTERS = 5
_NAME_IN_ADDRESS = re.compile(r"[^\W\d_]{2,}(?:[._-]+[^\W\d_]+){1,2}")
# Rules find these wherever they stand, or they are too coarse to mean one person.
_NEVER_SPREAD = frozenset({Kind.DATE, Kind.DOB, Kind.AGE, Kind.IP, Kind.POSTCODE})


class Reach(IntEnum):
    CUED = 0  # A dictionary word or a short number: only where the context agrees.
    JOINED = 1  # An initial and a surname: only as a login, or as `T. Jones`.
    CAPITALISED = 2
    ANYWHERE = 3


class Form(NamedTuple):
    key: str  # Folded, with nothing between its words.
    cuts: int  # Bit n is set if a gap may follow the key's first n characters.
    kind: Kind
    value: str  # What the stand-in is keyed on. Empty: the text that matched.
    reach: Reach
    derived: bool = False

    def __repr__(self) -> str:
        return f"Form({self.kind}, {self.reach.name})"


def form(words: list[str], kind: Kind, value: str, reach: Reach, *, derived: bool = False) -> Form:
    key = "".join(words)
    cuts = -1 if key.isdecimal() else sum(1 << cut for cut in accumulate(map(len, words[:-1])))
    return Form(key, cuts, kind, value, reach, derived)


def forms_of(kind: Kind, value: str, *, sure: bool) -> Iterator[Form]:
    """`sure` means that a rule or the file's structure found it, not only a model."""
    words = words_of(value)
    if kind in _NEVER_SPREAD or not 1 < sum(map(len, words)) <= _LONGEST_KEY:
        return
    match kind:
        case Kind.NAME if "@" not in value:
            yield from _person(name_words(value), sure=sure)
        case Kind.NAME | Kind.EMAIL:
            yield from _email(value)
        case Kind.ORG:
            yield from _company(value, sure=sure)
        case Kind.DOMAIN:
            yield from _domain(value)
        case Kind.LOCATION:
            yield from _proper_noun(words, kind, value, sure=False)
        case Kind.ADDRESS if len(words) < 2 or "".join(words).isalpha():
            yield from _proper_noun(words, Kind.LOCATION, value, sure=False)
        case Kind.USERNAME:
            yield from _login(value)
        case _:
            yield from _opaque(words, kind, value)


def _proper_noun(words: list[str], kind: Kind, value: str, *, sure: bool) -> Iterator[Form]:
    key = "".join(words)
    if key in CALENDAR or key in LETTER_FRAME or len(key) < 2 or key.isdecimal():
        return
    if len(words) == 1 and (is_ordinary(key) or is_region(key) or len(key) < 3):
        if sure or kind is Kind.NAME:
            yield form(words, kind, value, Reach.CUED)
    elif all(is_ordinary(word) or len(word) < 3 for word in words) or (len(words) == 1 and not sure):
        yield form(words, kind, value, Reach.CAPITALISED)
    else:
        yield form(
            words, kind, value, Reach.ANYWHERE if len(key) > 3 or is_proper(key) else Reach.CAPITALISED
        )


def _person(words: list[str], *, sure: bool) -> Iterator[Form]:
    whole = " ".join(words)
    if _is_a_robot(words):
        return
    yield from _proper_noun(words, Kind.NAME, whole, sure=sure)
    parts = [word for word in words if len(word) > 1 and word.isalpha() and word not in PARTICLES]
    # Longer ones are mailing lists and departments, whose words are nobody's name.
    if not 1 < len(words) <= 5:
        return
    derived: list[Form] = []
    for part in parts:
        if not is_ordinary(part) or (is_proper(part) and len(parts) <= 3):
            derived += _proper_noun([part], Kind.NAME, part, sure=True)
    if len(parts) > 1:
        given, family = parts[0], parts[-1]
        for order in ([given, family], [family, given]):
            derived += _proper_noun(order, Kind.NAME, whole, sure=sure)
        for login in ([given[0], family], [family, given[0]], [given, family[0]]):
            if sum(map(len, login)) > 3:
                derived.append(form(login, Kind.NAME, "", Reach.JOINED))
    yield from (each._replace(derived=True) for each in derived)


def _is_a_robot(words: list[str]) -> bool:
    """Mail comes from `Order Confirmation` and `Google` too."""
    if len(words) > 1 and all(is_ordinary(word) and not is_proper(word) for word in words):
        return True
    return bool(words) and len(words[0]) > 4 and companies.is_shared_domain(f"{words[0]}.com")


def _email(address: str) -> Iterator[Form]:
    local, _, domain = address.rpartition("@")
    yield from _opaque(words_of(address), Kind.EMAIL, address)
    yield from (each._replace(derived=True) for each in (*_login(local), *_domain(domain)))


def _login(login: str) -> Iterator[Form]:
    words = words_of(login)
    if all(is_ordinary(word) or len(word) < 3 for word in words) and not any(map(str.isdecimal, words)):
        return
    if _NAME_IN_ADDRESS.fullmatch(login):
        yield from _person(words, sure=True)
    elif "".join(words).isalpha() and len(words) == 1:
        # A short one, as in `xml@` or `@elem`, is more often jargon than a person.
        if len(words[0]) >= _LOGIN_LETTERS or is_proper(words[0]):
            yield from _proper_noun(words, Kind.USERNAME, login, sure=True)
    else:
        yield from _opaque(words, Kind.USERNAME, login)


def _domain(host: str) -> Iterator[Form]:
    domain = registered_domain(host)
    if "." not in domain:
        yield from (each._replace(kind=Kind.DOMAIN) for each in _login(host) if each.reach is Reach.ANYWHERE)
    elif not companies.is_shared_domain(domain):
        yield form(words_of(domain), Kind.DOMAIN, "", Reach.ANYWHERE)
        label = domain.partition(".")[0]
        for each in _proper_noun(words_of(label), Kind.ORG, label, sure=True):
            if each.reach is not Reach.CUED and not companies.is_generic(label):
                yield each._replace(derived=True)


def _company(name: str, *, sure: bool) -> Iterator[Form]:
    words = words_of(companies.core(name))
    yield from _proper_noun(words, Kind.ORG, name, sure=sure)
    if words_of(name) != words:
        yield from _proper_noun(words_of(name), Kind.ORG, name, sure=sure)
    # `Brightwater Logistics Ltd` is soon just `Brightwater`.
    if sure and len(words) > 1 and len(words[0]) > 3 and not is_ordinary(words[0]):
        for each in _proper_noun(words[:1], Kind.ORG, words[0], sure=False):
            yield each._replace(derived=True)


def _opaque(words: list[str], kind: Kind, value: str) -> Iterator[Form]:
    key = "".join(words)
    if not key.isdecimal():
        if len(key) >= 5 and not all(is_ordinary(word) or len(word) < 3 for word in words):
            yield form(words, kind, value, Reach.ANYWHERE)
        elif kind is Kind.ID and len(words) == 2 and len(words[1]) == 1 and len(key) > 3:
            yield form(words, kind, value, Reach.JOINED)  # A mailbox such as `Price-W`.
    elif len(key) >= 5 and len(set(key)) > 2:
        yield form(words, kind, value, Reach.ANYWHERE if len(key) >= 9 else Reach.CUED)
        if kind is Kind.PHONE and len(key) > 10:  # Without its country code.
            yield form([key[-10:]], kind, value, Reach.ANYWHERE, derived=True)
