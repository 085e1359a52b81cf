"""Finds the identifiers that a row, a mail header, a profile or a commit gives to one person."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from deid_engine import columns, data
from deid_engine.ensemble import Span
from deid_engine.identity.identifiers import STRONG_KINDS
from deid_engine.identity.names import has_a_prefix, parts_of
from deid_engine.kinds import Kind

_TABLES = {name: frozenset(words.split()) for name, words in data.load("people")["label_words"].items()}
_NEUTRAL = _TABLES["neutral"] | _TABLES["given"] | _TABLES["family"] | _TABLES["informal"]
_PAIRED = frozenset({Kind.NAME, *STRONG_KINDS})
_BEFORE_AN_ADDRESS = re.compile(r"""["']? ?[<(\[](?:mailto:)?""")
_PEOPLE = _TABLES["subjects"] | {"user"}
_NUMBERED_USER = re.compile(r"(?i)user(?:[ _-]?(?:id|name))?[ _-]?\d")
_NUMBER = re.compile(r"\d+")
_MOST_IDENTIFIERS = 16
_MOST_GROUPS = 1000

_Role = tuple[str, ...]


class Sighting(NamedTuple):
    record: int
    name: list[str]  # As `parts_of` gives it.
    identifiers: list[tuple[Kind, str]]
    is_subject: bool = False  # The record is about this person, and does not only mention them.

    def __repr__(self) -> str:
        return f"Sighting(record={self.record})"


class _Field(NamedTuple):
    owner: _Role  # Said by the steps above it, as `manager` in `manager.email`.
    role: _Role  # Said by its own label, as `manager` in `Manager email`.
    part: str  # Of a name: given, family or informal.


@dataclass(repr=False)
class _Group:
    paths: list[str] = field(default_factory=list)
    names: dict[str, list[str]] = field(default_factory=dict)  # By part.
    identifiers: list[tuple[Kind, str]] = field(default_factory=list)
    is_muddled: bool = False

    def add(self, span: Span, part: str) -> None:
        if part == "informal":  # Two people may choose one display name.
            return
        if span.kind is Kind.NAME:
            self.names.setdefault(part, []).append(span.value)
        else:
            self.identifiers.append((span.kind, span.value))

    def sighting(self, record: int, *, is_subject: bool, is_marked: bool = False) -> Iterator[Sighting]:
        unlabelled = list(map(parts_of, self.names.get("", ())))
        whole = [each for each in unlabelled if len(each) > 1]
        pieces = [*self.names.get("given", [])[:1], *(each[0] for each in unlabelled if len(each) == 1)]
        pieces += self.names.get("family", [])[:1]
        parts = self.names.keys() - {""} if len(whole) == 1 else ()
        if parts == {"family"}:
            pieces, whole = [whole[0][0], pieces[-1]], []  # `Nombre` holds two given names.
        elif parts == {"given"} and set(parts_of(pieces[0])).isdisjoint(whole[0]):
            pieces, whole = [pieces[0], whole[0][1]], []  # `Nom` holds two surnames.
        name = whole[0] if whole else parts_of(" ".join(pieces))
        names_two_people = not is_marked and any(each != name for each in whole)
        is_only_a_line = not (name or is_subject) and all(kind is Kind.PHONE for kind, _ in self.identifiers)
        if (
            not (self.is_muddled or names_two_people or is_only_a_line)
            and len(self.identifiers) <= _MOST_IDENTIFIERS
        ):
            yield Sighting(record, name, self.identifiers, is_subject)


class Pairing:
    """Give it one file's texts that have spans, in order."""

    def __init__(self, *, is_one_record: bool = False) -> None:
        """`is_one_record` says that the text outside any record belongs together too."""
        self._is_one_record = is_one_record
        self._record = 0
        self._groups: dict[tuple[_Role, _Role], _Group] = {}
        self._marked: dict[int, _Group] = {}
        self._sightings: list[Sighting] = []

    def add(self, text: str, spans: Sequence[Span], label: str, path: str, record: int, person: int) -> None:
        """`person` is the file's own mark on what belongs together, or 0."""
        if record != self._record or len(self._groups) + len(self._marked) > _MOST_GROUPS:
            self._close()
            self._record = record
        if len(spans) > 1:
            self._sightings += _named_addresses(text, spans, record)
        elif (span := spans[0]).kind in _PAIRED and 2 * (span.end - span.start) > len(text.strip()):
            if span.kind is Kind.NAME and has_a_prefix(written := text[span.start : span.end]):
                span = span._replace(value=written)
            if person:
                self._marked.setdefault(person, _Group()).add(span, part_of_a_name(label))
            elif path and (record or self._is_one_record):
                # In a table with no header, only a second value of one kind hints at a second person.
                self._add_cell(span, _field(label, path), path if label else span.kind)

    def take(self, *, is_last: bool = False) -> list[Sighting]:
        if is_last:
            self._close()
        taken, self._sightings = self._sightings, []
        return taken

    def _add_cell(self, span: Span, place: _Field, path: str) -> None:
        group = self._groups.setdefault(place[:2], _Group())
        if group.paths[:1] == [path]:  # The next of a list of people.
            self._sightings += group.sighting(self._record, is_subject=False)
            group = self._groups[place[:2]] = _Group()
        elif path in group.paths:
            is_a_list_of_their_own = group.paths[-1] == path and not place.role and bool(group.names)
            group.is_muddled |= not is_a_list_of_their_own
        group.paths.append(path)
        group.add(span, place.part)

    def _close(self) -> None:
        groups = self._groups
        for owner in {owner for owner, role in groups if role}:
            _join_the_subject(groups, owner)
        subject = min(groups, key=lambda key: (bool(key[1]), len(key[0])), default=None)
        for key, group in groups.items():
            self._sightings += group.sighting(self._record, is_subject=key == subject)
        for group in self._marked.values():
            self._sightings += group.sighting(self._record, is_subject=False, is_marked=True)
        self._groups, self._marked = {}, {}


def _join_the_subject(groups: dict[tuple[_Role, _Role], _Group], owner: _Role) -> None:
    """`Customer name`, `Email` and `Contact phone` are one person, unless two of them have a name."""
    keys = [key for key in groups if key[0] == owner and _TABLES["subjects"].issuperset(key[1])]
    subjects = {role for _, role in keys} - {(), ("contact",)}
    if keys and len(subjects) < 2 and sum(bool(groups[key].names) for key in keys) < 2:
        joined = _Group()
        for group in map(groups.pop, keys):
            joined.names |= group.names
            joined.identifiers += group.identifiers
            joined.is_muddled |= group.is_muddled
        groups[owner, ()] = joined


def _named_addresses(text: str, spans: Sequence[Span], record: int) -> Iterator[Sighting]:
    """`Jane Doe <jane@example.com>`, in a cell or a quoted header."""
    for name, address in pairwise(spans):
        if (name.kind, address.kind) == (Kind.NAME, Kind.EMAIL) and _BEFORE_AN_ADDRESS.fullmatch(
            text, name.end, address.start
        ):
            yield Sighting(record, parts_of(name.value), [(Kind.EMAIL, address.value)])


@lru_cache(4096)
def part_of_a_name(label: str) -> str:
    """given, family, informal, or empty for a whole name."""
    words = columns.words_in_label(label)
    return next((each for each in ("informal", "given", "family") if _TABLES[each].intersection(words)), "")


def role_in(label: str) -> _Role:
    """A word that is not known to be neutral is taken to name someone else: that only loses a link."""
    words = columns.words_in_label(label)
    # A `Second phone` is the same person's, and a `Second contact` or `user2` is not.
    is_one_of_several = _NUMBERED_USER.search(label) or any(
        word in _TABLES["which"] and not _PEOPLE.isdisjoint(words[at:]) for at, word in enumerate(words)
    )
    telling = _TABLES["which"] | {"user"} if is_one_of_several else ()
    return tuple(word for word in words if word not in _NEUTRAL or word in telling)


@lru_cache(4096)
def _field(label: str, path: str) -> _Field:
    above = path.removesuffix(label) if path.endswith(label) else path.rpartition(".")[0]
    role = role_in(label)
    steps = (word for step in above.split(".") for word in columns.words_in_label(step))
    owner = (word for word in steps if _NEUTRAL.isdisjoint((word, word.removesuffix("s"))))
    return _Field(
        (*owner, *_NUMBER.findall(above)), role and (*role, *_NUMBER.findall(label)), part_of_a_name(label)
    )
