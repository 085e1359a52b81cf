"""What a job's id columns teach. It is the same in any order, and in any number of shards."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from deid_engine.business_classes import CLASSES, TABLES
from deid_engine.business_ids.cells import PREFIXED
from deid_engine.business_ids.cores import Reading

_SIGHTINGS: int = TABLES["sightings_to_learn"]


@dataclass(repr=False)
class Learned:
    # By prefix and class, as many different ids as it takes.
    sightings: dict[tuple[str, str], set[str]] = field(default_factory=dict)
    quantities: set[tuple[str, str]] = field(default_factory=set)  # Columns, as a file's name and a path.

    def note(self, reading: Reading) -> None:
        if prefixed := PREFIXED.fullmatch(reading.value):
            self._note((prefixed[1].upper(), reading.id_class.name), [reading.value])

    def add(self, other: "Learned") -> None:
        for key, values in other.sightings.items():
            self._note(key, values)
        self.quantities |= other.quantities

    def prefixes(self) -> dict[str, str]:
        """Each one's class. Of several, it is the one that has it by default, or else the table's first."""
        order = list(CLASSES)
        learned = sorted(
            (key for key, values in self.sightings.items() if len(values) >= _SIGHTINGS),
            key=lambda key: (key[0] not in CLASSES[key[1]].prefixes, order.index(key[1])),
        )
        return dict(reversed(learned))

    def _note(self, key: tuple[str, str], values: Iterable[str]) -> None:
        if len(seen := self.sightings.setdefault(key, set())) < _SIGHTINGS:
            seen.update(values)
