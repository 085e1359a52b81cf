"""The spellings in which a found value may turn up again, and how far each may spread."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from deid_engine import companies
from deid_engine.kinds import SPREADING_KINDS, Kind
from deid_engine.lexicon import (
    CALENDAR,
    LETTER_FRAME,
    LONGEST_KEY,
    PARTICLES,
    is_ordinary,
    is_ordinary_abroad,
    is_proper,
    is_region,
    words_of,
)
from deid_engine.normal import name_words, registered_domain

_ARTICLES = frozenset({"das", "dem", "der", "des", "die", "las", "les", "los"})  # Each is someone's name too.
_LOGIN_LETTERS = 5
_REMEMBERED = 1 << 14  # Tables repeat their names and domains.
# A rule cannot tell a number's last group from the count after it, as in "account 55012345 30 days".
_RUN_ON = re.compile(r"([A-Za-z-]{0,5}\d{6,})(?: \d{2,4})+")
_NAME_IN_ADDRESS = re.compile(r"[^\W\d_]{2,}(?:[._-]+[^\W\d_]+){1,2}")


class Reach(IntEnum):
    CUED = 0  # A dictionary word or a short number: only where the context agrees.
    JOINED = 1  # An initial and a surname: only as a login, or as `T. Jones`.
    CAPITALISED = 2
    ANYWHERE = 3
    # A review found it. Whatever its kind, anything may stand between its words.
    MARKED_IN_TITLE_CASE = 4  # `Will`, but neither `will` nor `WILL`.
    MARKED_WITH_CAPITALS = 5
    MARKED = 6


class Form(NamedTuple):
    key: str  # Folded, with nothing between its words.
    cuts: int  # Bit n is set if a gap may follow the key's first n characters.
    kind: Kind
    value: str  # What the stand-in is keyed on. Empty: the text that matched.
    reach: Reach
    derived: bool = False

    def __repr__(self) -> str:
        return f"Form({self.kind}, {self.reach.name})"


class Person(NamedTuple):
    """Stands for `forms_of_a_person`, which are many and so are made only once for a name."""

    name: str
    sure: bool
    derived: bool

    def __repr__(self) -> str:
        return "Person()"


def form(words: list[str], kind: Kind, value: str, reach: Reach, *, derived: bool = False) -> Form:
    key, cuts = words[0] if words else "", 0
    for word in words[1:]:
        cuts |= 1 << len(key)
        key += word
    return Form(key, -1 if key.isdecimal() else cuts, kind, value, reach, derived)


def _derived(forms: Iterable[Form]) -> list[Form]:
    return [Form(key, cuts, kind, value, reach, True) for key, cuts, kind, value, reach, _ in forms]


def forms_of(kind: Kind, value: str, *, sure: bool) -> Iterator[Form | Person]:
    """`sure` means that a rule or the file's structure found it, not only a model."""
    words = words_of(value) if kind in SPREADING_KINDS else []
    if not 1 < len("".join(words)) <= LONGEST_KEY:
        return
    match kind:
        case Kind.NAME if "@" not in value:
            yield Person(" ".join(name_words(value)), sure, False)
        case Kind.NAME | Kind.EMAIL:
            yield from _email(words, value)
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
            if kind is not Kind.PHONE and (run_on := _RUN_ON.fullmatch(value)):
                yield from _derived(_opaque(words_of(run_on[1]), kind, run_on[1]))


def form_of_a_miss(term: str, known: Form | None) -> Form:
    """It keeps the stand-in that the job has for it, and goes wherever it went before."""
    words = words_of(term)
    marked = form(words, Kind.ID, term, Reach.MARKED)
    is_a_word = is_ordinary(marked.key) or _are_all_words_abroad([marked.key])
    if is_a_word and (len(words) > 1 or term != term.lower()):
        is_title = len(words) > 1 or not term.isupper()
        marked = marked._replace(reach=Reach.MARKED_IN_TITLE_CASE if is_title else Reach.MARKED_WITH_CAPITALS)
    if known is None:
        return marked
    reach, cuts = marked.reach, marked.cuts
    if known.key == marked.key:
        as_marked = {Reach.CAPITALISED: Reach.MARKED_WITH_CAPITALS, Reach.ANYWHERE: Reach.MARKED}
        reach = max(reach, known.reach if known.cuts > 0 else as_marked.get(known.reach, known.reach))
        cuts |= known.cuts
    return Form(marked.key, cuts, known.kind, known.value, reach)


def forms_of_a_party(name: str) -> list[Form]:
    """A contract shortens its parties' names in ways that it never defines."""
    words = words_of(companies.core(name))
    openings = list(map(words_of, companies.leading_words(name)))
    acronyms = [[each] for each in companies.acronyms(name) if len(each) > 2 and not _is_a_word(each)]
    surnames = [[each] for each in words[1:] if len(each) > 4 and is_proper(each) and not is_ordinary(each)]
    short = [
        each for each in (words[:1], *openings, *acronyms, *surnames) if not _names_no_company(" ".join(each))
    ]
    forms = [
        form(
            each, Kind.ORG, name, Reach.CUED if len(each) == 1 and is_ordinary(each[0]) else Reach.CAPITALISED
        )
        for each in short
    ]
    if suffix := companies.legal_suffix(name):
        forms += [form([*each, suffix], Kind.ORG, name, Reach.CAPITALISED) for each in short]
    return _derived([*forms, *(domain for each in (words, *short) for domain in domains_of("".join(each)))])


def domains_of(short_name: str) -> list[Form]:
    return [
        form(words_of(each), Kind.DOMAIN, "", Reach.ANYWHERE) for each in companies.likely_domains(short_name)
    ]


def _is_a_word(word: str) -> bool:
    return is_ordinary(word) or is_proper(word)


def _names_no_company(word: str) -> bool:
    return companies.is_generic(word) or is_region(word) or word in CALENDAR or word in companies.SMALL_WORDS


def _are_all_plain(words: list[str]) -> bool:
    for word in words:  # noqa: SIM110 - A generator costs more than the test.
        if len(word) > 2 and not is_ordinary(word):
            return False
    return True


def _are_all_words_abroad(words: list[str]) -> bool:
    return all(is_ordinary_abroad(word) and not is_proper(word) for word in words)


def _proper_noun(words: list[str], kind: Kind, value: str, *, sure: bool) -> Iterator[Form]:
    key = "".join(words)
    if key in CALENDAR or key in LETTER_FRAME or len(key) < 2 or key.isdecimal():
        return
    is_a_word_abroad = key in _ARTICLES or (not sure and _are_all_words_abroad(words))
    if len(words) == 1 and (is_ordinary(key) or is_region(key) or len(key) < 3 or is_a_word_abroad):
        if sure or kind is Kind.NAME:
            yield form(words, kind, value, Reach.CUED)
    elif (
        _are_all_plain(words)
        or ((len(words) == 1 or kind is Kind.ORG) and not sure)
        or _are_all_words_abroad(words)
    ):
        yield form(words, kind, value, Reach.CAPITALISED)
    else:
        yield form(
            words, kind, value, Reach.ANYWHERE if len(key) > 3 or is_proper(key) else Reach.CAPITALISED
        )


def forms_of_a_person(whole: str, sure: bool) -> list[Form]:
    words = whole.split()
    if _is_a_robot(words):
        return []
    forms = list(_proper_noun(words, Kind.NAME, whole, sure=sure))
    parts = [word for word in words if len(word) > 1 and word.isalpha() and word not in PARTICLES]
    # Longer ones are mailing lists and departments, whose words are nobody's name.
    if not 1 < len(words) <= 5:
        return forms
    for part in parts:
        if not is_ordinary(part) or (is_proper(part) and len(parts) <= 3):
            forms += _part_of_a_name(part)
    if len(parts) > 1:
        given, family = parts[0], parts[-1]
        for order in ([given, family], [family, given]):
            forms += _derived(_proper_noun(order, Kind.NAME, whole, sure=sure))
        for left, right in ((given[0], family), (family, given[0]), (given, family[0])):
            if len(left + right) > 3:
                forms.append(Form(left + right, 1 << len(left), Kind.NAME, "", Reach.JOINED, True))
    return forms


@lru_cache(_REMEMBERED)
def _part_of_a_name(word: str) -> list[Form]:
    return _derived(_proper_noun([word], Kind.NAME, word, sure=True))


def _is_a_robot(words: list[str]) -> bool:
    """Mail comes from `Order Confirmation` and `Google` too."""
    if len(words) > 1 and all(is_ordinary(word) and not is_proper(word) for word in words):
        return True
    return bool(words) and _is_a_platform(words[0])


@lru_cache(_REMEMBERED)
def _is_a_platform(word: str) -> bool:
    return len(word) > 4 and companies.is_shared_domain(f"{word}.com")


def _email(words: list[str], address: str) -> Iterator[Form | Person]:
    local, _, domain = address.rpartition("@")
    yield from _opaque(words, Kind.EMAIL, address)
    if name := _name_in(local):
        yield Person(name, True, True)
    else:
        yield from _derived(_login(local))
    yield from _mail_domain(domain)


@lru_cache(_REMEMBERED)
def _mail_domain(host: str) -> list[Form]:
    return _derived(_domain(host))


def _name_in(login: str) -> str:
    words = words_of(login) if _NAME_IN_ADDRESS.fullmatch(login) else []
    return "" if _are_all_plain(words) else " ".join(words)


def _login(login: str) -> Iterator[Form]:
    words = words_of(login)
    if _are_all_plain(words) and not any(map(str.isdecimal, words)):
        return
    if name := _name_in(login):
        yield from forms_of_a_person(name, True)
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
        if len(key) >= 5 and not _are_all_plain(words):
            yield form(words, kind, value, Reach.ANYWHERE)
        elif kind is Kind.ID and len(words) == 2 and len(words[1]) == 1 and len(key) > 3:
            yield form(words, kind, value, Reach.JOINED)  # A mailbox such as `Price-W`.
    elif len(key) >= 5 and len(set(key)) > 2:
        yield form(words, kind, value, Reach.ANYWHERE if len(key) >= 9 else Reach.CUED)
        if kind is Kind.PHONE and len(key) > 10:  # Without its country code.
            yield form([key[-10:]], kind, value, Reach.ANYWHERE, derived=True)
