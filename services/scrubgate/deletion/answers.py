"""A lookup, wherever the map and the deliveries' records are kept."""

import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from deid_engine.deletion.identifiers import KINDS_WITH_STAND_INS, Identifier
from deid_engine.deletion.lookup import Candidates
from deid_engine.identity.carried import Carried
from scrubgate import sealed_map
from scrubgate.deal_keys import LookupKey
from scrubgate.delivery import record
from scrubgate.errors import JobFailure

RECORD_FILES = (record.FACTS_FILE, record.CARRIED_FILE, record.SPELLINGS_FILE)


class _Delivery(NamedTuple):
    facts: dict[str, str]
    carried: Carried
    spellings: record.Spellings


def look_up(
    identifiers: Sequence[Identifier],
    key: LookupKey,
    sealed_maps: Iterable[bytes],
    records: Iterable[Mapping[str, bytes]],
) -> dict[str, Any]:
    """As `lookup --json` prints it. Each record is the files of one delivery, by name."""
    sections = (sealed_map.lookup_section(blob, key) for blob in sealed_maps)
    try:
        candidates = Candidates(identifiers, key.salt, key.stand_in_digits, sections)
    except (zlib.error, ValueError, TypeError):
        raise JobFailure("The lookup section of the deal's identity map is damaged.") from None
    deliveries, searched = [], 0
    for delivery in (_opened(files, key) for files in records):  # One at a time: each may be large.
        searched += 1
        if carried := candidates.carried_by(delivery.carried):
            spelled = [
                {"stand_in": each.stand_in, "shared": each.is_shared, "as_delivered": spelling}
                for each in carried
                for spelling in delivery.spellings.of(each.stand_in)
            ]
            deliveries.append({**delivery.facts, "stand_ins": spelled})
    return {
        "version": 1,
        "deal_id": key.deal_id,
        "stand_ins": [
            {
                "line": each.line,
                "kind": each.kind.value,
                "form": each.form.value,
                "stand_in": each.stand_in,
                "shared": each.is_shared,
            }
            for each in candidates.worth_listing()
        ],
        "lines_without_stand_ins": sorted(
            {each.line for each in identifiers if each.kind not in KINDS_WITH_STAND_INS}
        ),
        "deliveries_searched": searched,
        "deliveries": sorted(deliveries, key=lambda each: (each["delivered_at"], each["id"])),
    }


def _opened(files: Mapping[str, bytes], key: LookupKey) -> _Delivery:
    """An answer that left a delivery out would pass for a whole one, so damage fails it."""
    try:
        stored = json.loads(files[record.FACTS_FILE])
        if stored["version"] > record.VERSION:
            raise JobFailure("A delivery was recorded by a later release: upgrade Scrubgate.")
        return _Delivery(
            {name: str(stored[name]) for name in ("id", "buyer", "delivered_at", "merkle_root")},
            Carried.unpacked(key.salt, files[record.CARRIED_FILE]),
            record.spellings_in(files, key.salt),
        )
    except (ValueError, KeyError, TypeError, RecursionError):
        raise JobFailure(
            "The record of a delivery is damaged or another deal's: restore `deliveries/` from a backup."
        ) from None
