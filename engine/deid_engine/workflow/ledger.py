"""Every linked record of a job, in arrays: a Python object for each would take gigabytes."""

from array import array
from collections.abc import Iterable

from deid_engine.workflow.records import Record, joining_part
from deid_engine.workflow.vocabulary import LIMITS

CONVERSATION = "conversation"


class Forest:
    """Union-find over the numbers from 0. A tree's root is its lowest."""

    def __init__(self, size: int = 0) -> None:
        self.parents = array("I", range(size))

    def root(self, number: int) -> int:
        parents = self.parents
        while (parent := parents[number]) != number:
            parents[number] = parents[parent]
            number = parent
        return number

    def join(self, one: int, other: int) -> None:
        one, other = self.root(one), self.root(other)
        self.parents[max(one, other)] = min(one, other)


class Ragged:
    """A list of short lists of numbers."""

    def __init__(self, typecode: str) -> None:
        self.values: array[int] = array(typecode)
        self._ends = array("Q", [0])

    def append(self, row: Iterable[int]) -> None:
        self.values.extend(row)
        self._ends.append(len(self.values))

    def __getitem__(self, row: int) -> "array[int]":
        return self.values[self._ends[row] : self._ends[row + 1]]


class Ledger:
    def __init__(self) -> None:
        self.names: list[str] = []  # Of business objects and conversations, by number.
        self.is_business = bytearray()
        self.party_names: list[str] = []
        self.is_truncated = False
        # By record:
        self.systems = array("I")
        self.objects = Ragged("I")
        self.parties = Ragged("I")  # Twice the party's number, plus one for an actor.
        self.events = Ragged("q")
        self._numbers: dict[str, int] = {}
        self._party_numbers: dict[str, int] = {}
        self._threads = Forest()

    def __len__(self) -> int:
        return len(self.systems)

    def add(self, record: Record, system: int) -> None:
        if not 0 < len(record.objects) + bool(record.thread) <= LIMITS["hub"]:
            return
        if len(self) == LIMITS["linked_records"]:
            self.is_truncated = True
            return
        objects = list(dict.fromkeys(map(self._object, record.objects)))
        if record.thread:
            first, *others = (self._number(f" {key}", is_business=False) for key in record.thread)
            for other in others:
                self._threads.join(first, other)
            objects.append(first)
        self.systems.append(system)
        self.objects.append(objects)
        self.parties.append([2 * self._party(name) + is_actor for name, is_actor in record.parties])
        self.events.append(record.events)

    def close(self) -> None:
        """Only now is it known which messages share a thread."""
        self._numbers.clear()
        self._party_numbers.clear()
        numbers: dict[int, int] = {}
        values = self.objects.values
        for at, number in enumerate(values):
            if not self.is_business[number]:
                values[at] = root = self._threads.root(number)
                self.names[root] = f"{CONVERSATION}_{numbers.setdefault(root, len(numbers) + 1)}"

    def _object(self, name: str) -> int:
        """A typed number has only the start of its object's token."""
        number = self._number(joining_part(name), name, is_business=True)
        if name.startswith(known := self.names[number]):
            self.names[number] = name
        elif not known.startswith(name):  # Among a million tokens, two may start alike.
            return self._number(name, name, is_business=True)
        return number

    def _number(self, key: str, name: str = "", *, is_business: bool) -> int:
        number = self._numbers.setdefault(key, len(self.names))
        if number == len(self.names):
            self.names.append(name)
            self.is_business.append(is_business)
            self._threads.parents.append(number)
        return number

    def _party(self, name: str) -> int:
        number = self._party_numbers.setdefault(name, len(self.party_names))
        if number == len(self.party_names):
            self.party_names.append(name)
        return number
