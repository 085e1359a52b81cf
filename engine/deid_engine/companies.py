"""The forms that one company's name takes, and the names that belong to no company."""

from functools import lru_cache

import re2

from deid_engine import data
from deid_engine.lexicon import PARTICLES, WORD, fold, fused, is_ordinary, is_region

_TABLES = data.load("companies")
_SUFFIXES = frozenset(suffix.replace(" ", "") for suffix in _TABLES["legal_suffixes"])
_SUFFIXES_THAT_ARE_WORDS = frozenset(_TABLES["suffixes_that_are_words"])
_LONGEST_SUFFIX = max(len(suffix.split()) for suffix in _TABLES["legal_suffixes"])
_SHARED_DOMAINS = frozenset(_TABLES["shared_domains"])
_SHARED_UNDER_ANY_COUNTRY = frozenset(_TABLES["shared_under_any_country"])
_GENERIC = frozenset(_TABLES["generic_words"]) | frozenset(_TABLES["generic_acronyms"]) | _SUFFIXES
SMALL_WORDS = PARTICLES | {"and", "of", "the", "for", "und", "et"}

_EDGE = " \t\r\n.,;:!?\"'“”‘’«»()[]-–—&"
_SHORTEST_FORM = 3
_DEFINITION_REACH = 400
_WORD = re2.compile(r"[\pL\pM\pN]+(?:[&/][\pL\pN]\b)?")
_BRACKETS = re2.compile(r"\(([^()]*)\)")
_QUOTED = re2.compile(r"""(?:^|[\s,])(?:["“„«]\s*([^"“”«»]{2,60}?)\s*["”“»]|['‘]([^'‘’]{2,60})['’])""")
# What may stand between a party's name and the bracket that defines its short name.
_DESCRIPTION = re2.compile(
    r"(?is)[\s,.]*(?:(?:an?|with|having|whose|of|located|organi[sz]ed|incorporated|registered|eine?|une?|una)\s.*)?"
)
_UNQUOTED = re2.compile(r"\s*here(?:in)?(?:after)?[a-z\s,]+([A-Z][^,;]+)")
_UNBRACKETED = re2.compile(
    r"""(?i)[\s,.]*(?:hereinafter|hereafter|d/?b/?a|doing\s+business\s+as|trading\s+as|(?:also\s+)?known\s+as)"""
    r"""[a-z\s]{0,30}["“]([^"“”]{2,60})["”]"""
)


def core(name: str) -> str:
    """The name without a leading "The", legal suffixes or outer punctuation, in its own letter case."""
    words = name.replace(",", ", ").strip(_EDGE).removesuffix("'s").removesuffix("’s").split()
    if len(words) > 1 and words[0].lower() == "the":
        del words[0]
    while length := _suffix_length(words):
        del words[-length:]
        if len(words) > 1 and words[-1].lower() in ("&", "and", "und", "et", "y", ","):
            words.pop()
    return " ".join(words).strip(_EDGE)


def defined_aliases(text: str, company_end: int, name: str) -> list[str]:
    """The short names that the text defines for the company whose name ends at `company_end`."""
    after = text[company_end : company_end + _DEFINITION_REACH]
    aliases = (" ".join(alias.split()).strip(_EDGE) for alias in _definitions(_without_suffix(after)))
    return [alias for alias in dict.fromkeys(aliases) if not is_generic(alias) and _derives(alias, name)]


def has_a_definition(text: str, company_end: int) -> bool:
    """Whether the text goes on to give the company any short name, be it only "Seller"."""
    return bool(_definitions(_without_suffix(text[company_end : company_end + _DEFINITION_REACH])))


def leading_words(name: str) -> list[str]:
    """`Thunder Coal`, for Thunder Coal Farms Inc.: each opening of two words or more that could be a name."""
    words = WORD.findall(core(name))
    openings = (
        " ".join(words[:end]) for end in range(2, len(words)) if fold(words[end - 1]) not in SMALL_WORDS
    )
    return [opening for opening in openings if not (is_generic(opening) or is_region(opening))]


def legal_suffix(name: str) -> str:
    """Folded and fused. Empty if it has none."""
    return fused(name).rpartition(fused(core(name)) or " ")[2]


def likely_domains(short_name: str) -> list[str]:
    domains = (f"{fused(short_name)}.{top_level}" for top_level in _TABLES["likely_top_levels"])
    return [domain for domain in domains if not is_shared_domain(domain)]


def acronyms(name: str) -> list[str]:
    """Folded: with and without its small words and its legal suffix."""
    words = WORD.findall(core(name))
    large = [word for word in words if fold(word) not in SMALL_WORDS]
    if len(large) < 2:
        return []
    initials = "".join(word[0] for word in large)
    # A word that is an abbreviation already may go in whole, as in `KRXS` for Keen RX Systems.
    in_whole = "".join(word if word.isupper() and len(word) <= 3 else word[0] for word in large)
    spelled = ("".join(word[0] for word in words), initials, initials + legal_suffix(name)[:1], in_whole)
    return list(dict.fromkeys(map(fold, spelled)))


def is_shared_domain(domain: str) -> bool:
    """Whether a domain, or one above it, is a mail provider's, a standard's or a public platform's."""
    labels = domain.lower().strip(". ").rsplit(".", 3)
    if any(".".join(labels[start:]) in _SHARED_DOMAINS for start in range(len(labels))):
        return True
    if len(labels) > 2 and labels[-2] in ("co", "com") and len(labels[-1]) == 2:
        del labels[-2]
    return (
        len(labels) > 1
        and labels[-2] in _SHARED_UNDER_ANY_COUNTRY
        and (len(labels[-1]) == 2 or labels[-1] in ("com", "net"))
    )


@lru_cache(1 << 14)
def is_generic(name: str) -> bool:
    """Whether a name is only roles, departments and common acronyms, and so names no one company."""
    plain = name.lower().replace(".", "").replace("'s", "").replace("’s", "")
    words = _WORD.findall(plain)
    if len(words) > 1 and words[-1] in _TABLES["telling_suffixes"] and words[0] not in ("the", "a"):
        return _SUFFIXES.issuperset(words)
    if words[-1:] == ["department"] and all(_is_generic_word(word) or is_ordinary(word) for word in words):
        return True
    return len(plain.strip()) < 2 or all(word.isdigit() or _is_generic_word(word) for word in words)


def _is_generic_word(word: str) -> bool:
    return word in _GENERIC or word.removesuffix("s") in _GENERIC


def _suffix_length(words: list[str]) -> int:
    """How many of the last words are a legal suffix. One word always remains."""
    for length in range(min(_LONGEST_SUFFIX, len(words) - 1), 0, -1):
        written = "".join(words[-length:]).strip(_EDGE)
        suffix = "".join(filter(str.isalnum, written)).lower()
        # `Rossi SpA` has a suffix and `Harbour Spa` has none.
        is_word = suffix in _SUFFIXES_THAT_ARE_WORDS and written in (suffix, suffix.title())
        if suffix in _SUFFIXES and not is_word:
            return length
    return 0


def _without_suffix(after: str) -> str:
    """A model often ends a name before its `, Inc.`."""
    first, _, rest = after.lstrip(" ,").partition(" ")
    return rest if first.replace(".", "").strip(",").lower() in _SUFFIXES else after


def _definitions(after: str) -> list[str]:
    if unbracketed := _UNBRACKETED.match(after):
        return [unbracketed[1]]
    for brackets in _BRACKETS.finditer(after):
        between = after[: brackets.start()]
        if not _DESCRIPTION.fullmatch(between):
            break
        if quoted := _QUOTED.findall(brackets[1]):
            return [double or single for double, single in quoted]
        if brackets[1].strip().isupper() and brackets[1].strip().isalpha():
            return [brackets[1]]
        if unquoted := _UNQUOTED.fullmatch(brackets[1]):
            return [unquoted[1]]
    return []


def _derives(alias: str, name: str) -> bool:
    """Whether an alias is made from the name, which a role or another party's alias is not."""
    name_words = _WORD.findall(name.lower())
    alias_words = _WORD.findall(alias.lower().replace(".", ""))
    if not name_words or not alias_words:
        return False
    if alias_words[-1].removesuffix("s") in _TABLES["generic_words"] and alias_words[-1] not in name_words:
        return False  # `Acme Supply Agreement` is a document.
    fused = "".join(name_words)
    if any(
        len(word) >= _SHORTEST_FORM and not _is_generic_word(word) and word in fused for word in alias_words
    ):
        return True
    # An acronym or a contraction takes its letters from the name, in order, and perhaps from a suffix.
    letters = iter(fused + "incltd")
    short = "".join(alias_words)
    initials = {word[0] for word in name_words}
    return len(alias_words) == 1 and short[0] in initials and all(char in letters for char in short)
