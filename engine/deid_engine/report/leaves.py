"""A delivery's leaves, v1: a JSON line for each file, followed by one for each of its records."""

import hashlib
import json
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from deid_engine.report.manifest import ManifestEntry

VERSION = 1

Fields = Sequence[Sequence[str]]  # Each is a place in the record, such as a column, and its text.


class Record(NamedTuple):
    number: int
    sha256: str

    @classmethod
    def of(cls, number: int, fields: Fields) -> "Record":
        return cls(number, hashlib.sha256(_compact(fields)).hexdigest())

    def line(self, path: str) -> bytes:
        return _compact({"path": path, "record": self.number, "sha256": self.sha256}) + b"\n"


def file_line(entry: ManifestEntry, is_marked: bool) -> bytes:
    return _compact({**entry._asdict(), "marked": is_marked}) + b"\n"


def records_in(lines: Iterable[bytes]) -> Iterator[tuple[str, Record]]:
    """With their files' paths. The lines must have been checked against the signed root."""
    for leaf in map(json.loads, lines):
        if "record" in leaf:
            yield leaf["path"], Record(leaf["record"], leaf["sha256"])


def differences(delivered: Sequence[Record], found: Iterable[Record]) -> dict[str, list[int]]:
    """Numbers are those of the delivery, but for the extra records. Order alone is no difference."""
    unclaimed: dict[str, deque[int]] = defaultdict(deque)
    for place, record in enumerate(delivered):
        unclaimed[record.sha256].append(place)
    strangers, expected = [], 0  # Each with the place that follows the record before it.
    for record in found:
        if places := unclaimed.get(record.sha256):
            expected = places.popleft()
        else:
            strangers.append((expected, record.number))
        expected += 1
    missing = {place for places in unclaimed.values() for place in places}
    changed, extra = [], []
    for place, number in strangers:
        if place in missing:
            missing.remove(place)
            changed.append(delivered[place].number)
        else:
            extra.append(number)
    return {
        "missing": [delivered[place].number for place in sorted(missing)],
        "changed": sorted(changed),
        "extra": extra,
    }


def _compact(content: object) -> bytes:
    return json.dumps(content, separators=(",", ":")).encode()
