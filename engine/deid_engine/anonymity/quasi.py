"""Which columns are quasi-identifiers, by their labels."""

from collections.abc import Collection
from functools import lru_cache

from deid_engine import columns, data
from deid_engine.anonymity.classes import Quasi
from deid_engine.identity.pairing import role_in
from deid_engine.kinds import Kind

_TABLES = data.load("quasi_identifiers")
_TERMS = {term: Quasi(quasi) for quasi, terms in _TABLES["terms"].items() for term in terms.split()}
_AROUND = frozenset(_TABLES["around"].split())
_DOUBTFUL = frozenset(_TABLES["doubtful"].split())
_ONLY_OF_PEOPLE = frozenset(_TABLES["only_of_people"].split())
_BY_KIND = {Kind.POSTCODE: Quasi.ZIP, Kind.AGE: Quasi.AGE, Kind.DOB: Quasi.DOB, Kind.LOCATION: Quasi.CITY}
_PERSONAL = (Quasi.AGE, Quasi.DOB, Quasi.GENDER, Quasi.ETHNICITY, Quasi.MARITAL)
_PERSONAL_KINDS = frozenset(Kind) - {Kind.ORG, Kind.SECRET, Kind.GEO, Kind.ADDRESS, *_BY_KIND}


@lru_cache(4096)
def quasi_of(label: str, path: str) -> Quasi | None:
    words = columns.words_in_label(label)
    for start in range(len(words)):
        for end in range(len(words), start, -1):
            if (quasi := _TERMS.get("".join(words[start:end]))) and all(
                word in _AROUND or columns.suggests_person(word) for word in (*words[:start], *words[end:])
            ):
                return quasi
    kind = columns.kind_of_label(label, path)
    return _BY_KIND.get(kind) if kind else None


def is_doubtful(label: str) -> bool:
    """A ticket has a `title` and a `state` too."""
    return "".join(columns.words_in_label(label)) in _DOUBTFUL


def describe_a_person(labels: Collection[str]) -> bool:
    """Whether these neighbouring fields are someone's own, so that a doubtful one among them is too."""
    kinds = {columns.kind_of_label(label) for label in labels if not role_in(label)}
    has_a_name = any(columns.words_in_label(label) == ("name",) for label in labels)
    return (
        Kind.NAME in kinds
        or (has_a_name and not kinds.isdisjoint((Kind.EMAIL, Kind.PHONE)))
        or any(quasi_of(label, "") not in (None, Quasi.COUNTRY) for label in labels if not is_doubtful(label))
    )


@lru_cache(4096)
def is_about_people(label: str, path: str) -> bool:
    """A table of songs has titles too, and one of shops has towns."""
    words = columns.words_in_label(label)
    return (
        quasi_of(label, path) in _PERSONAL
        or "".join(words) in _ONLY_OF_PEOPLE
        or columns.kind_of_label(label, path) in _PERSONAL_KINDS
        or (words[-1:] in (("id",), ("number",)) and columns.suggests_person(" ".join(words[:-1])))
    )
