"""The words of medicine. They look like names, and a health record is worthless without them."""

import re

from deid_engine import data

_LISTS = {name: words.split() for name, words in data.load("clinical").items()}
_TERMS = frozenset(
    term for name in ("terms", "organisms", "drugs", "tests", "formats") for term in _LISTS[name]
)
# Three letters before the stem keep April and Caine out.
_DRUG = re.compile(f"[a-z]{{3,}}(?:{'|'.join(_LISTS['drug_stems'])})")

NOT_A_PLACE = frozenset(_LISTS["not_a_place"])  # What every hospital has: `Cardiology Clinic` names none.
VOCABULARY_HOSTS = tuple(f".{host}" for host in _LISTS["vocabulary_hosts"])
CODE_SYSTEMS = frozenset(_LISTS["code_systems"])


def is_term(folded_word: str) -> bool:
    """A drug, a condition, a test, a germ, a kind of record, or the label of a number in a chart."""
    return folded_word in _TERMS or _DRUG.fullmatch(folded_word) is not None
