"""Groups related objects into cases."""

from array import array
from collections import defaultdict
from collections.abc import Iterator

from deid_engine.workflow.ledger import Forest, Ledger
from deid_engine.workflow.vocabulary import LIMITS

_END = -1


class Cases:
    def __init__(self, ledger: Ledger) -> None:
        self.hubs = _hubs(ledger)
        self._ledger = ledger
        forest, anchors = Forest(len(ledger.names)), array("i")
        for record in range(len(ledger)):
            first, *others = self.linking(record) or [_END]
            for other in others:
                forest.join(first, other)
            anchors.append(first)
        roots = {forest.root(number) for number, is_business in enumerate(ledger.is_business) if is_business}
        # Each case is a linked list of its records.
        self._firsts = array("i", [_END]) * len(ledger.names)
        self._nexts = array("i", [_END]) * len(ledger)
        self.is_in_one = bytearray(len(ledger))
        for record in reversed(range(len(ledger))):
            if anchors[record] != _END and (root := forest.root(anchors[record])) in roots:
                self._nexts[record], self._firsts[root] = self._firsts[root], record
                self.is_in_one[record] = True

    def linking(self, record: int) -> list[int]:
        """Its objects, without the hubs."""
        return [number for number in self._ledger.objects[record] if number not in self.hubs]

    def __iter__(self) -> Iterator[list[int]]:
        """The records of each."""
        for record in self._firsts:
            records = []
            while record != _END:
                records.append(record)
                record = self._nexts[record]
            if records:
                yield records


def _hubs(ledger: Ledger) -> set[int]:
    most, meetings = LIMITS["hub"], array("I", [0]) * len(ledger.names)
    for record in range(len(ledger)):
        for number in (objects := ledger.objects[record]):
            meetings[number] += len(objects) - 1
    # Meeting the same object again and again makes no hub.
    met: dict[int, set[int]] = defaultdict(set)
    for record in range(len(ledger)):
        for number in (objects := ledger.objects[record]):
            if meetings[number] > most and len(met[number]) <= most + 1:
                met[number].update(objects)
    return {number for number, with_itself in met.items() if len(with_itself) > most + 1}
