"""The caller's side of an orchestrator's shelf. It holds only what the orchestrator has sealed."""

import functools
import hmac
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.shelved import FINDINGS, HANDOVER
from scrubgate.storage import Place, Unreadable

_NAME = re.compile(rf"({FINDINGS}|{HANDOVER})/((?:[0-9a-f]{{2}}/)?[0-9a-z-]{{1,100}})")
_LONGEST_JOB = timedelta(days=60)


@dataclass(frozen=True)
class Shelf:
    findings: Place
    handover: Place | None = None  # Only in a sharded job.

    def get(self, untrusted_names: Sequence[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        for place, paths in self._sorted(untrusted_names):
            contents = zip(paths, place.each(functools.partial(_sound, place), paths.values()), strict=True)
            found |= {name: content for name, content in contents if content}
        return found

    def put(self, untrusted_objects: Mapping[str, bytes]) -> None:
        for place, paths in self._sorted(list(untrusted_objects)):
            try:
                place.put_many({path: untrusted_objects[name] for name, path in paths.items()})
            except JobFailure as failure:  # Its words would pass for OUT's.
                sort = TransientFailure if isinstance(failure, TransientFailure) else JobFailure
                raise sort(f"In the deal's vault: {failure.message}") from None

    def _sorted(self, untrusted_names: Sequence[str]) -> list[tuple[Place, dict[str, str]]]:
        places = {FINDINGS: self.findings} | ({HANDOVER: self.handover} if self.handover else {})
        paths: dict[str, dict[str, str]] = {section: {} for section in places}
        for name in untrusted_names:
            if not (found := _NAME.fullmatch(name)) or found[1] not in places:
                raise JobFailure("The orchestrator asked for something that is not on its shelf.")
            paths[found[1]][name] = found[2]
        return [(places[section], each) for section, each in paths.items() if each]


def _sound(place: Place, path: str) -> bytes | None:
    try:
        return place.get(path)
    except Unreadable:
        return None


def findings_in(vault: Place, data_key: bytes) -> Place:
    """A deal's own. No job reuses those of an earlier year, so they are removed."""
    deal = hmac.digest(data_key, b"scrubgate findings id v1", "sha256").hex()[:16]
    findings, now = vault / FINDINGS / deal, datetime.now(UTC)
    (findings / str((now - _LONGEST_JOB).year - 1)).clear()
    return findings / str(now.year)
