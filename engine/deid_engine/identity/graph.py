"""Which identifiers are one person's.

The map keeps only the sightings. People are worked out from all of them in each run, so the order of
files and runs is immaterial, and a phone that turns out to be a switchboard stops joining anyone.
"""

import secrets
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice

from deid_engine.identity import identifiers, names
from deid_engine.identity.digests import KEY_BYTES, DigestTable, digester
from deid_engine.identity.identifiers import STRONG_KINDS
from deid_engine.identity.names import FAMILY, GIVEN, INITIAL, NAMELESS, SIGNATURE_BYTES
from deid_engine.identity.pairing import Sighting
from deid_engine.identity.stored import ID_BYTES, TIME_BYTES, packed, unpacked
from deid_engine.kinds import Kind

# A sighting is a name's signature, then a type and a key for each identifier.
_EMAIL, _USERNAME, _PHONE, _EMAIL_OF_THAT_NAME = range(4)
_ENTRY_BYTES = 1 + KEY_BYTES
_NUMBER_BYTES = 4
_MOST_SPELLINGS = 12
_MOST_KEYS = 64


class Graph:
    def __init__(self, salt: bytes, countries: Sequence[str], stored: bytes = b"") -> None:
        self.names = names.Names(salt)
        self._digest = digester(salt, "links")
        self._countries = countries
        self.sightings = set(unpacked(stored))

    def key(self, kind: Kind, value: str) -> bytes:
        """Empty for an identifier that is nobody's own."""
        spelling = identifiers.canonical(kind, value, self._countries)
        return self._digest(f"{kind}:{spelling}") if spelling else b""

    def add(self, sighting: Sighting) -> bytes:
        """Gives it as it is stored, or nothing if it has no identifier of its own."""
        entries = set()
        for kind, value in sighting.identifiers:
            if key := self.key(kind, value):
                is_theirs = kind is Kind.EMAIL and identifiers.spells(value, sighting.name)
                entries.add(bytes([_EMAIL_OF_THAT_NAME if is_theirs else STRONG_KINDS.index(kind)]) + key)
        if not entries:
            return b""
        self.sightings.add(stored := self.names.signature(sighting.name) + b"".join(sorted(entries)))
        return stored

    def packed(self) -> bytes:
        return packed(self.sightings)


class People:
    """A person is a number, which means nothing outside this object."""

    def __init__(self, graph: Graph) -> None:
        self._names = graph.names
        self._sightings = sorted(graph.sightings)
        self._parents = array("I", range(len(self._sightings)))
        self._spellings: dict[int, set[bytes]] = {}  # Of those who were sighted more than once.
        self._holders = DigestTable(_NUMBER_BYTES)
        self._named = DigestTable(_NUMBER_BYTES)
        bridges = self._bridges()
        for kind in (_EMAIL, _USERNAME, _PHONE):
            self._join_by(kind, bridges)
        for number, sighting in enumerate(self._sightings):
            if (name := sighting[:SIGNATURE_BYTES]) != NAMELESS:
                for key in (_full(name), _short(name), _mixed(name[GIVEN]), _mixed(name[FAMILY])):
                    if len(self._named.get(key)) < 2:  # A second is enough to withdraw the link.
                        self._named.add(key, self._root(number).to_bytes(_NUMBER_BYTES))

    def sighted(self, stored: bytes) -> int:
        return self._root(bisect_left(self._sightings, stored))

    def holder(self, key: bytes) -> int | None:
        numbers = self._holders.get(key) if key else []
        return self._root(int.from_bytes(numbers[0])) if numbers else None

    def called(self, name: str) -> int | None:
        """The one person who has this full name, this initial and surname, or this given name or surname."""
        parts = names.parts_of(name)
        if len(parts) == 1 and len(parts[0]) > 1:
            key = _mixed(self._names.word(parts[0]))
        elif (signature := self._names.signature(parts)) != NAMELESS:
            key = _short(signature) if len(parts[0]) == 1 else _full(signature)
        else:
            return None
        people = self._named.get(key)
        return int.from_bytes(people[0]) if len(people) == 1 else None

    def by_given_name(self, people: Iterable[int], words: Iterable[str]) -> dict[str, set[int]]:
        called: dict[bytes, set[int]] = defaultdict(set)
        for person in people:
            for name in self._names_of(person):
                called[name[GIVEN]].add(person)
        return {word: called[self._names.word(word)] for word in words}

    def ids(self, table: DigestTable, now: int) -> Iterator[tuple[int, str, list[str]]]:
        """Each person, their id, and the younger ids that they had before their identifiers were joined."""
        keys: dict[int, bytes] = {}
        for key, (number, *_) in self._holders.groups():
            person = self._root(int.from_bytes(number))
            keys[person] = keys.get(person, b"")[: _MOST_KEYS * KEY_BYTES] + key
        taken: set[bytes] = set()  # Two people who were once taken for one cannot both keep the id.
        for person in sorted(keys):
            own = list(_pieces(keys.pop(person), KEY_BYTES))
            if len(own) > _MOST_KEYS:  # A system's account, or a caller and all whom they rang.
                continue
            records = sorted({record for key in own for record in table.get(key)} - taken)
            records = records or [now.to_bytes(TIME_BYTES) + secrets.token_bytes(ID_BYTES)]
            taken.update(records)
            for key in own:
                table.add(key, records[0])
            kept, *former = (f"person_{record[TIME_BYTES:].hex()}" for record in records)
            yield person, kept, former

    def _bridges(self) -> set[int]:
        """The sightings with no name that hold the identifiers of two people who have one."""
        nameless = bisect_left(self._sightings, NAMELESS + b"\xff")  # They sort first.
        wanted = DigestTable(0)
        for sighting in islice(self._sightings, nameless if nameless < len(self._sightings) else 0):
            if len(keys := _keys_but_phones(sighting)) > 1:
                for key in keys:
                    wanted.add(key, b"")
        called = DigestTable(SIGNATURE_BYTES)
        for sighting in islice(self._sightings, nameless, None) if wanted else ():
            for key in _keys_but_phones(sighting):
                if wanted.get(key) and len(called.get(key)) < _MOST_SPELLINGS:
                    called.add(key, sighting[:SIGNATURE_BYTES])
        return {
            number
            for number in range(nameless if called else 0)
            for pair in combinations(
                filter(None, map(called.get, _keys_but_phones(self._sightings[number]))), 2
            )
            if not names.may_be_one(*pair, may_have_married=False)
        }

    def _join_by(self, kind: int, ignored: set[int]) -> None:
        sighted = DigestTable(1 + _NUMBER_BYTES)
        crowds: dict[bytes, list[bytes]] = {}  # The table is slow for a key with many values.
        for number, sighting in enumerate(self._sightings):
            for entry in _pieces(sighting[SIGNATURE_BYTES:], _ENTRY_BYTES):
                if entry[0] % _EMAIL_OF_THAT_NAME == kind and number not in ignored:
                    key, value = entry[1:], entry[:1] + number.to_bytes(_NUMBER_BYTES)
                    if sighted.get(key):
                        crowds.setdefault(key, []).append(value)
                    else:
                        sighted.add(key, value)
        for key, values in sighted.groups():
            values += crowds.pop(key, ())
            if len(values) == 1:
                self._holders.add(key, values[0][1:])
            elif people := self._who_hold(kind, values):
                self._join(people)
                self._holders.add(key, people[0].to_bytes(_NUMBER_BYTES))

    def _who_hold(self, kind: int, values: list[bytes]) -> list[int]:
        """Those of its sightings that are one person. None if it is shared."""
        people = list(dict.fromkeys(self._root(int.from_bytes(value[1:])) for value in values))
        if self._agree(people, kind):
            # One phone beside two addresses may be a desk's, unless a name says that both are one person's.
            unnamed = [person for person in people if not self._names_of(person)]
            rich = [person for person in people if self._has_other_than_phones(person)]
            return [] if kind == _PHONE and len(rich) > 1 and set(unnamed) & set(rich) else people
        # Ann's row may give Bob's address. It is still Bob's if it is made from his name alone.
        owners = [self._root(int.from_bytes(each[1:])) for each in values if each[0] == _EMAIL_OF_THAT_NAME]
        if not owners or not self._agree(owners, kind):
            return []
        theirs = [person for person in people if self._agree([owners[0], person], kind)]
        return theirs if self._agree(theirs, kind) else []

    def _has_other_than_phones(self, person: int) -> bool:
        kinds = self._sightings[person][SIGNATURE_BYTES::_ENTRY_BYTES]
        return person in self._spellings or set(kinds) != {_PHONE}

    def _agree(self, people: list[int], kind: int) -> bool:
        spellings = {frozenset(each) for each in map(self._names_of, people) if each}
        return len(spellings) <= _MOST_SPELLINGS and all(
            names.may_be_one(left, right, may_have_married=kind == _EMAIL)
            for left, right in combinations(spellings, 2)
        )

    def _join(self, people: list[int]) -> None:
        if len(people) > 1:
            spellings = set().union(*map(self._names_of, people))
            for person in people:
                self._parents[person] = people[0]
                self._spellings.pop(person, None)
            self._spellings[people[0]] = spellings

    def _names_of(self, person: int) -> set[bytes]:
        return self._spellings.get(person) or {self._sightings[person][:SIGNATURE_BYTES]} - {NAMELESS}

    def _root(self, number: int) -> int:
        while (parent := self._parents[number]) != number:
            self._parents[number] = self._parents[parent]
            number = parent
        return number


def _keys_but_phones(sighting: bytes) -> list[bytes]:
    return [entry[1:] for entry in _pieces(sighting[SIGNATURE_BYTES:], _ENTRY_BYTES) if entry[0] != _PHONE]


def _full(name: bytes) -> bytes:
    return _mixed(name[GIVEN] + name[FAMILY])


def _short(name: bytes) -> bytes:
    return _mixed(name[INITIAL] + name[FAMILY])


def _mixed(digests: bytes) -> bytes:
    """Spread over the table's buckets, though many people share a given name. It is never stored."""
    return hash(digests).to_bytes(KEY_BYTES, signed=True)


def _pieces(content: bytes, size: int) -> Iterator[bytes]:
    return (content[at : at + size] for at in range(0, len(content), size))
