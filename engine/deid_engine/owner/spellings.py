"""What each of the owner's terms may be shortened to, and where each spelling can only mean the owner."""

import contextlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from deid_engine import companies, data
from deid_engine.kinds import Kind
from deid_engine.lexicon import PARTICLES, fold, is_ordinary, is_proper, is_region, words_of
from deid_engine.normal import name_words, registered_domain

TABLES = {name: frozenset(listed) for name, listed in data.load("owner").items() if name != "version"}
_ADDRESS = re.compile(
    r"(?i)(?:[a-z]+://)?(?:([\w.+-]*)@|\*?\.)?(?:www\.)?((?:[\w-]+\.)+[a-z]{2,24})\.?(?::\d+)?(/\S*)?"
)
_ANNOTATED = re.compile(r"(.*\w.*?)\s*[(<]([^()<>]+)[)>]")
_UMLAUTS = str.maketrans(
    {"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"}
)
_SHORTEST_TELLING = 4


class Where(IntEnum):
    """Where a spelling counts. Each takes in more places than the one before."""

    SIGNED = 0  # Two initials: with dots, or where someone signs or is named.
    NAMED = 1  # A dictionary word from a longer name: where the sentence uses it as a name.
    JOINED = 2  # An initial and a name: as a login, or with capitals.
    UPPER = 3  # An acronym.
    CAPITALISED = 4  # Dictionary words: with capitals, or in a machine's name for something.
    ANYWHERE = 5


class Spelling(NamedTuple):
    words: tuple[str, ...]  # Folded.
    kind: Kind
    value: str  # What the stand-in is keyed on. Empty: the text that matched.
    where: Where
    is_given: bool = False  # It is a term itself, so nothing in a policy can keep it.

    def __repr__(self) -> str:
        return f"Spelling({self.kind}, {self.where.name})"


def spellings_of(term: str) -> Iterator[Spelling]:
    term = unicodedata.normalize("NFKC", term).strip()
    # `Name <address>` and `Name (acronym)` are two terms, and `Name (Europe)` is one.
    if (annotated := _ANNOTATED.fullmatch(term)) and not is_only_common_words(annotated[2]):
        yield from (each for part in annotated.groups() for each in spellings_of(part))
    elif (address := _ADDRESS.fullmatch(term)) and (address[1] or not _is_a_login(address[2])):
        yield from _address(address[1], address[2].lower(), address[3])
    else:
        for written in dict.fromkeys((term, term.translate(_UMLAUTS), term.replace("&", " and "))):
            yield from _person(written, term) if _is_a_person(term) else _company(written, term)


def alias_of(alias: str, company: str) -> Spelling:
    return Spelling(tuple(words_of(alias)), Kind.ORG, company, _where_whole(alias))


def sought(terms: Iterable[str]) -> tuple[list[str], list[str]]:
    """For a second check: each term without its legal suffix, and the words in them that prove nothing."""
    spellings = [each for term in terms for each in spellings_of(term)]
    names = {each.words for each in spellings if each.is_given and each.where >= Where.CAPITALISED}
    telling = {each.words[0] for each in spellings if len(each.words) == 1 and each.where is Where.ANYWHERE}
    return sorted(map(" ".join, names)), sorted({word for name in names for word in name} - telling)


def is_only_common_words(text: str) -> bool:
    return all(is_common(word) or is_proper(word) or len(word) < 3 for word in words_of(text))


def is_common(word: str) -> bool:
    return is_ordinary(word) or word in TABLES["trade_words"] or companies.is_generic(word) or is_region(word)


def _is_a_login(host: str) -> bool:
    """`maren.oakhurst` is no domain."""
    first, _, last = host.partition(".")
    return "." not in last and len(last) > 3 and not is_ordinary(last) and is_proper(first.lower())


def _address(local: str | None, host: str, path: str | None) -> Iterator[Spelling]:
    domain = registered_domain(host)
    is_public = companies.is_shared_domain(domain) or domain in TABLES["hosting_domains"]
    if local:
        yield Spelling(
            tuple(words_of(f"{local} {host}")), Kind.EMAIL, f"{local}@{host}", Where.ANYWHERE, True
        )
        if not all(map(is_common, words_of(local))):
            yield from spellings_of(" ".join(words_of(local)).title())
        if is_public:
            return
    elif is_public and path and (account := path.strip("/").rpartition("/")[2]):  # A page on a platform.
        yield from _company(account, account)
        return
    own = fold(host) if is_public else domain
    label = own.removesuffix(f".{domain}").rpartition(".")[2] if own != domain else domain.partition(".")[0]
    yield Spelling(tuple(words_of(own)), Kind.DOMAIN, "", Where.ANYWHERE, True)
    with contextlib.suppress(UnicodeError):
        yield Spelling(tuple(words_of(host.encode("idna").decode())), Kind.DOMAIN, "", Where.ANYWHERE)
    if not companies.is_generic(label):
        words = tuple(words_of(label))
        where = _where_whole(label)
        yield Spelling(words, Kind.ORG, label, Where.NAMED if where is Where.CAPITALISED else where)


def _is_a_person(term: str) -> bool:
    if "&" in term or "and" in words_of(term):
        return False
    words = [word for word in name_words(term) if len(word) > 1 and word not in PARTICLES]
    if (
        not 1 < len(words) <= 4
        or not "".join(words).isalpha()
        or words_of(companies.core(term)) != words_of(term)
    ):
        return False
    return all(is_proper(word) or not is_common(word) for word in words) and not is_region(words[-1])


def _person(written: str, term: str) -> Iterator[Spelling]:
    words = tuple(name_words(written))
    given, family = words[0], words[-1]
    yield Spelling(words, Kind.NAME, term, Where.ANYWHERE, True)
    either = Where.CAPITALISED if is_ordinary(given) and is_ordinary(family) else Where.ANYWHERE
    for order in (
        (given, family),
        (family, given),
        (*words[1:], given),
        (given, *_initials(words[1:-1]), family),
    ):
        yield Spelling(order, Kind.NAME, term, either)
    yield from _logins(words, Kind.NAME)
    for word in words:
        if len(word) > 2 and word not in PARTICLES:
            yield Spelling((word,), Kind.NAME, word, Where.NAMED if is_common(word) else Where.ANYWHERE)
    yield from _acronyms([_initials(words), given[0] + family[0]], Kind.NAME, term)
    for surname in _compound_surnames(written):
        where = Where.CAPITALISED if all(map(is_ordinary, surname)) else Where.ANYWHERE
        yield Spelling(surname, Kind.NAME, " ".join(surname), where)
        yield from _logins((given, "".join(surname)), Kind.NAME)
        if len(surname[0]) > 2:
            yield from _logins((given, surname[0]), Kind.NAME)


def _compound_surnames(name: str) -> Iterator[tuple[str, ...]]:
    """`O'Farrow-Kent` and `O'Farrow`, which logins and addresses write as one word."""
    written = name.partition(",")[0] if "," in name else name.split()[-1]
    for surname in dict.fromkeys((written, *written.split("-"))):
        if len(words := words_of(surname)) > 1:
            yield tuple(words)


def _logins(words: tuple[str, ...], kind: Kind) -> Iterator[Spelling]:
    given, family = words[0], words[-1]
    for login in (
        (given[0], family),
        (family, given[0]),
        (given, family[0]),
        (*_initials(words[:-1]), family),
    ):
        if sum(map(len, login)) >= _SHORTEST_TELLING:
            yield Spelling(login, kind, "", Where.JOINED)


def _company(written: str, term: str) -> Iterator[Spelling]:
    core = companies.core(written) or written
    words, whole = tuple(words_of(core)), tuple(words_of(written))
    if not words:
        return
    if whole != words:
        yield Spelling(whole, Kind.ORG, term, Where.ANYWHERE, True)
    if not (companies.is_generic(core) and len(whole) > len(words) == 1):
        yield Spelling(words, Kind.ORG, term, _where_whole(core), True)
    if _ADDRESS.fullmatch(core):  # `Larkfield.com, Inc.`
        yield from _address(None, core.lower(), None)
    elif len(words) > 1 and not "".join(words).isdecimal():
        yield from _shortened(words, written, term)
        yield from _acronyms(companies.acronyms(written), Kind.ORG, term)
        if len(words) > 2 and (suffix := companies.legal_suffix(written)):
            yield Spelling((_initials(words), suffix), Kind.ORG, term, Where.CAPITALISED)


def _shortened(words: tuple[str, ...], written: str, term: str) -> Iterator[Spelling]:
    for start in map(words_of, companies.leading_words(written)):
        where = Where.CAPITALISED if all(map(is_ordinary, start)) else Where.ANYWHERE
        yield Spelling(tuple(start), Kind.ORG, term, where if len("".join(start)) > 2 else Where.UPPER)
    for place, word in enumerate(words):
        if sum(map(str.isalpha, word)) >= _SHORTEST_TELLING and not is_common(word):
            yield Spelling((word,), Kind.ORG, term, Where.ANYWHERE)
        elif place == 0 and not (
            companies.is_generic(word) or is_region(word) or word in companies.SMALL_WORDS
        ):
            yield Spelling((word,), Kind.ORG, term, Where.NAMED)
            for suffix in dict.fromkeys(
                (companies.legal_suffix(written) or "inc", "inc", "corp", "llc", "ltd")
            ):
                yield Spelling((word, suffix), Kind.ORG, term, Where.CAPITALISED)


def _acronyms(candidates: Iterable[str], kind: Kind, term: str) -> Iterator[Spelling]:
    for letters in dict.fromkeys(candidates):
        if len(letters) == 2 and letters not in TABLES["dotted_abbreviations"]:
            yield Spelling(tuple(letters), kind, term, Where.SIGNED)
        elif len(letters) > 2 and not (companies.is_generic(letters) or is_region(letters)):
            yield Spelling(tuple(letters), kind, term, Where.UPPER)


def _initials(words: Iterable[str]) -> str:
    return "".join(word[0] for word in words)


def _where_whole(name: str) -> Where:
    words = words_of(name)
    if len(words) == 1 and (is_common(words[0]) or len(words[0]) < 3) and not words[0].isdecimal():
        return Where.UPPER if name.isupper() and len(name) <= 3 else Where.CAPITALISED
    return Where.ANYWHERE
