"""Counts the objects that join records, before the scrub or after it."""

from collections.abc import Collection

from deid_engine.workflow.facts import JoinCounts
from deid_engine.workflow.vocabulary import LIMITS

_ACROSS_SYSTEMS = -1


class Joins:
    def __init__(self) -> None:
        # By an object's hash: twice its one system, plus one once it has been in a second record.
        self._seen: dict[int, int] = {}
        self.records = 0

    def add(self, objects: Collection[str], system: int) -> None:
        if not 0 < len(objects) <= LIMITS["hub"]:
            return
        self.records += 1
        for key in map(hash, objects):
            if (seen := self._seen.get(key)) is None:
                self._seen[key] = 2 * system
            else:
                self._seen[key] = seen | 1 if seen >> 1 == system else _ACROSS_SYSTEMS

    def counts(self) -> JoinCounts:
        states = self._seen.values()
        return JoinCounts(
            joined=sum(each & 1 for each in states),
            multi_system=sum(each == _ACROSS_SYSTEMS for each in states),
        )
