"""The words of medicine. They look like names, and a health record is worthless without them."""

import re
from functools import cache, lru_cache

import re2

from deid_engine import data

_TABLES = data.load("clinical")
_LISTS = {name: words.split() for name, words in _TABLES.items() if name != "phrases"}
_TERMS = frozenset(
    term for name in ("terms", "organisms", "drugs", "tests", "formats") for term in _LISTS[name]
)
# Three letters before the stem keep April and Caine out.
_DRUG = re.compile(f"[a-z]{{3,}}(?:{'|'.join(_LISTS['drug_stems'])})")
_DOSE = re.compile(
    r"(?: (?:CD|CR|DS|ER|LA|SR|X[LR]))? \d[\d./-]* ?(?:mg|mcg|mEq|(?i:q\d+h|[bqt]id|qhs|prn))\b"
)
_REACH = 48
_BEYOND_RE2 = re.compile(r"\\b|\(\?![^)]*\)")  # Look-aheads, and word edges beyond ASCII.

NOT_A_PLACE = frozenset(_LISTS["not_a_place"])  # What every hospital has: `Cardiology Clinic` names none.
VOCABULARY_HOSTS = tuple(f".{host}" for host in _LISTS["vocabulary_hosts"])
CODE_SYSTEMS = frozenset(_LISTS["code_systems"])


def is_term(folded_word: str) -> bool:
    """A drug, a condition, a test, a germ, a kind of record, or the label of a number in a chart."""
    return folded_word in _TERMS or _DRUG.fullmatch(folded_word) is not None


def is_dosed(text: str, end: int) -> bool:
    """Whether a dose follows, so that what ends here is no company. It may be the patient who got it."""
    return _DOSE.match(text, end) is not None


def is_in_a_phrase(text: str, start: int, end: int) -> bool:
    """Whether it is all part of a phrase such as `Foley catheter`, `BNP 1240` or `CPT 27236`."""
    if not _may_have_a_phrase(text):
        return False
    found = _phrases().finditer(text, max(0, start - _REACH), end + _REACH)
    return any(each.start() <= start and end <= each.end() for each in found)


@lru_cache(16)
def _may_have_a_phrase(text: str) -> bool:
    """One quick look at a text spares the slow one at each of its names."""
    return _any_phrase().search(text.encode(errors="replace")) is not None


@cache
def _any_phrase() -> "re2._Regexp":
    return re2.compile(f"(?i){_BEYOND_RE2.sub('', _phrases().pattern)}".encode())


@cache
def _phrases() -> re.Pattern[str]:
    eponyms, heads = ("|".join(_LISTS[name]) for name in ("eponyms", "named_after_someone"))
    phrases = "|".join([f"(?:{eponyms})<OWN> (?:risk )?(?:{heads})", *_TABLES["phrases"]])
    spelled = re.sub(r"(?<=[a-z])-(?=[a-z])", "[ -]", phrases).replace("<OWN>", "(?: ?['’]s?)?")
    return re.compile(rf"\b(?:{spelled})\b", re.IGNORECASE)
