"""The table that says which stand-ins are one person, for those who are alike enough to be in it."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from deid_engine.anonymity.classes import K, Spread, spread_of
from deid_engine.identity.digests import DigestTable
from deid_engine.identity.graph import Graph, People
from deid_engine.identity.threads import Message, mentions_in
from deid_engine.kinds import Kind

LISTS = {Kind.EMAIL: "emails", Kind.PHONE: "phones", Kind.USERNAME: "usernames", Kind.NAME: "names"}
_LONGEST_LINES = 2000
_MOST_TRAITS = 64  # Past these, no more are gathered, and the person is taken to stand out.

Traits = tuple[tuple[str, str], ...]  # Each quasi-identifier with its value as it ships.


class Counts(NamedTuple):
    people: int  # Who have a stand-in in this copy.
    cut: int
    spread: Spread | None

    @property
    def is_too_risky(self) -> bool:
        return 2 * self.cut > self.people


class Linkage:
    def __init__(self, graph: Graph, ids: DigestTable, now: int) -> None:
        self._graph = graph
        self._people = People(graph)
        self._ids = {person: " ".join((kept, *former)) for person, kept, former in self._people.ids(ids, now)}
        # Lines of `kind stand-in`, since a set for each of a million people would take a gigabyte.
        self._stand_ins: dict[int, str] = {}
        self._more_stand_ins: dict[int, set[str]] = defaultdict(set)  # An address may have endless +tags.
        self._traits: dict[int, Traits] = {}
        self._classes: dict[Traits, Traits] = {}

    def add_stand_ins(self, written: Iterable[tuple[Kind, str, str]]) -> None:
        """Each is a kind, a value and what it became."""
        for kind, value, stand_in in written:
            if kind == Kind.NAME:
                person = self._people.called(value)
            else:
                person = self._people.holder(self._graph.key(kind, value))
            line = f"{kind} {stand_in}\n"
            if person in self._ids and line not in (lines := self._stand_ins.get(person, "")):
                if len(lines) < _LONGEST_LINES:
                    self._stand_ins[person] = lines + line
                else:
                    self._more_stand_ins[person].add(line[:-1])

    def add_row(self, subject: bytes | str, traits: Traits) -> None:
        """The subject is a sighting as the graph stores it, or a name."""
        person = self._people.sighted(subject) if isinstance(subject, bytes) else self._people.called(subject)
        if person is None or len(self._traits.get(person, ())) > _MOST_TRAITS:
            return
        joined = tuple(sorted({*self._traits.get(person, ()), *traits}))
        self._traits[person] = self._classes.setdefault(joined, joined)

    def check_risk(self, k: int = K) -> Counts:
        """Cuts whoever has fewer than k alike. Someone with no quasi-identifier stands out by none."""
        people = len(self._stand_ins)
        traits = {person: each for person, each in self._traits.items() if each and person in self._stand_ins}
        sizes = Counter(traits.values())
        for person, each in traits.items():
            if sizes[each] < k or len(each) > _MOST_TRAITS:
                del self._stand_ins[person]
        return Counts(people, people - len(self._stand_ins), spread_of(sizes.values(), k))

    def person_ids(self) -> list[str]:
        return [each for person in self._stand_ins for each in self._ids[person].split()]

    def people_lines(self) -> Iterator[str]:
        """In the order of the ids, which says nothing of the source's."""
        for person in sorted(self._stand_ins, key=self._ids.__getitem__):
            kept, *former = self._ids[person].split()
            lists: dict[str, list[str]] = {name: [] for name in LISTS.values()}
            for line in sorted(
                [*self._stand_ins[person].splitlines(), *self._more_stand_ins.get(person, ())]
            ):
                kind, _, stand_in = line.partition(" ")
                lists[LISTS[Kind(kind)]].append(stand_in)
            yield _line({"person_id": kept, **lists, **({"former_ids": former} if former else {})})

    def mention_lines(self, messages: Sequence[Message]) -> list[str]:
        return sorted(
            {
                _line(
                    {
                        "thread": thread,
                        "message": message,
                        "stand_in": name,
                        "person_id": self._ids[who].split()[0],
                    }
                )
                for thread, message, name, who in mentions_in(messages, self._people)
                if who in self._stand_ins
            }
        )


def _line(row: dict[str, object]) -> str:
    return json.dumps(row, separators=(",", ":")) + "\n"
