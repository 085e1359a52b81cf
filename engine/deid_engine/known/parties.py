"""The parties to a contract, and the short names that it gives them. No model is needed to see either."""

import re
from collections.abc import Iterator, Mapping

from deid_engine import companies, data
from deid_engine.lexicon import fused, is_ordinary, is_proper, is_region, words_of

_TABLES = data.load("companies")
_INSTITUTIONS = frozenset(_TABLES["institutions"])
_NOT_IN_A_NAME = frozenset(_TABLES["before_a_party"])
_SURE_ENDINGS = frozenset({*_TABLES["telling_suffixes"], "limited"}) | _INSTITUTIONS
_ENDS_A_NAME = _SURE_ENDINGS - {"bank", "clinic", "gmbh", "hospital"}
_LOOSE_ENDINGS = frozenset(_TABLES["loose_endings"])

_DEFINES = re.compile(r"""\((?:[^()"“]{0,60}["“]|['‘]|[A-Z]{2,8}\))|["”] (?:shall )?mean|here(?:in)?after""")
_NAME_WORD = r"(?:[\da-z]?[A-ZÀ-Þ][\w'’&-]*+(?:\.(?:com|[A-Z]\b)|(?!))*+|[a-z]\w*+\.com)"
_NAME = re.compile(
    rf"(?<![\w.]){_NAME_WORD}(?:(?:[ \xa0]{{1,3}}|\r?\n)(?:(?:of|for|de|&) )?{_NAME_WORD}){{0,12}}"
    r"(?:, (?i:inc|llc|llp|ltd|l\.l\.c|l\.p|lp|plc|n\.a|s\.a)\b)?"
)
_MEANS = re.compile(
    r"""["“]([^"“”]{2,40})["”],?\s+(?:shall\s+)?(?:means?|refers?\s+to),?\s+(?=(.{2,120}))""", re.DOTALL
)
_AN_ARTICLE = re.compile(r"(?i)\ban?\s+\Z")
_LONGEST_NAME = 8  # In words.


def may_define_a_name(text: str) -> bool:
    return ("(" in text or "mean" in text or "after" in text) and _DEFINES.search(text) is not None


def parties_in(text: str) -> Iterator[tuple[str, int]]:
    """Each company that a definition follows, and where its name ends."""
    for found in _NAME.finditer(text):
        written = found[0].split()
        first = max((at + 1 for at in range(len(written)) if _comes_before_a_name(written, at)), default=0)
        name = " ".join(written[first:])
        # `a Nevada Corporation` describes a party.
        is_described = _AN_ARTICLE.search(text, max(0, found.start() - 8), found.start())
        if _is_a_company(name) and not is_described and companies.has_a_definition(text, found.end()):
            yield name, found.end()


def meanings_in(text: str) -> Iterator[tuple[str, str]]:
    """Each `"Term" means …`, with the start of what it means."""
    return ((" ".join(found[1].split()), found[2]) for found in _MEANS.finditer(text))


def company_meant(term: str, meaning: str, company_by_key: Mapping[str, str]) -> str | None:
    """The company for which a defined term is a name, and not a role or a thing."""
    words = words_of(meaning.removeprefix("the ").removeprefix("The "))[:_LONGEST_NAME]
    keys = ("".join(words[:length]) for length in range(len(words), 0, -1))
    company = next(filter(None, map(company_by_key.get, keys)), None)
    if company is None or companies.is_generic(term) or len(words_of(term)) > 3:
        return None
    is_made_up = " " not in term and term[0].isupper() and not _is_a_word(fused(term))
    is_shortened = set(words_of(term)) <= set(words_of(company))
    return company if is_made_up or is_shortened else None


def _comes_before_a_name(words: list[str], at: int) -> bool:
    """`Tarn University & Tidewell, Inc` are two parties, and `Tarn Bank & Trust, Inc` is one."""
    if words[at] == "&" and at > 1 and len(words) > at + 2:
        return words[at - 1].lower() in _ENDS_A_NAME
    return words[at].lower() in _NOT_IN_A_NAME


def _is_a_word(word: str) -> bool:
    return is_ordinary(word) or is_ordinary(word.removesuffix("s")) or is_region(word)


def _is_a_company(name: str) -> bool:
    words, core = words_of(name), companies.core(name)
    if not 1 < len(words) <= _LONGEST_NAME or companies.is_generic(core) or is_region(core):
        return False
    if words[-1] in _SURE_ENDINGS or (words[0] in _INSTITUTIONS and words[1] in ("of", "for", "de")):
        return True
    is_ended = words[-1] in _LOOSE_ENDINGS or words_of(core) != words
    return is_ended and any(is_proper(word) or not is_ordinary(word) for word in words_of(core))
