"""The deletion certificate: which key was destroyed, what that ended, and what it did not."""

from enum import StrEnum
from typing import NamedTuple

from deid_engine.report import schema


class Key(StrEnum):
    DATA = "data"
    LOOKUP = "lookup"


class Folder(NamedTuple):
    was_wrapped: bool
    log_entries: int
    log_sha256: str
    log_is_intact: bool


MOST_BACKUP_DAYS = 36500

ENDED = {
    "sealed_data": "The identity map, samples, findings and vault no longer open.",
    "new_runs": "No run, review or delivery can be made under the deal.",
    "tracing": "A leaked copy can no longer be traced to its buyer.",
    "lookups": "Nobody can be looked up, and no guess can be tested against a stand-in.",
    "gateway_store": "The gateway has erased the deal's jobs, their results and the uploads that they named.",
    "gateway_jobs": "The gateway refuses this client's jobs under the deal.",
    "gateway_lookups": "The gateway refuses this client's lookups under the deal.",
}
SURVIVES = {
    "lookup_key": "The lookup key: it gives the date offset, and the stand-in of any value, guessed or not.",
    "callers_keys": "The client's own copy of the keys: the gateway cannot see whether it is gone.",
    "backups": "Any backup or other copy of a key, which still opens all that it opened.",
    "disk_remnants": "Old blocks in snapshots, on copy-on-write disks and on flash drives.",
    "wrapping_key": "The key-encryption key, which opens such copies and old blocks.",
    "running_jobs": "The key in the memory of a running job, until that fails at its commit.",
    "other_uploads": "Until they expire, sources that no job of the deal named, or that others name too.",
    "copies": "The source, cleaned copies, exported samples and packages, which these keys never encrypted.",
    "records": "The log and the records of releases and deliveries, with the buyers' names.",
}

_ALWAYS = ("backups", "disk_remnants", "copies")


def of_a_folder(
    key: Key, deal_id: str, times: tuple[str, str], backup_days: int | None, folder: Folder
) -> str:
    """`times` are when the key was destroyed, and now."""
    is_data = key is Key.DATA
    ended = ["sealed_data", "new_runs", "tracing", *([] if is_data else ["lookups"])]
    survives = [
        *_ALWAYS,
        "records",
        *["lookup_key", "running_jobs"] * is_data,
        *["wrapping_key"] * folder.was_wrapped,
    ]
    log = {"entries": folder.log_entries, "sha256": folder.log_sha256, "intact": folder.log_is_intact}
    return _payload(key, deal_id, times, backup_days, ended, survives, {"custodian": "folder", "log": log})


def of_a_gateway(
    key: Key, deal_id: str, times: tuple[str, str], backup_days: int | None, erased: dict[str, int]
) -> str:
    ended = ["gateway_store", "gateway_jobs", *["gateway_lookups"] * (key is Key.LOOKUP)]
    survives = [*_ALWAYS, "callers_keys", "other_uploads"]
    return _payload(
        key, deal_id, times, backup_days, ended, survives, {"custodian": "gateway", "erased": erased}
    )


def sentences(certificate: schema.Report) -> list[str]:
    key, time, days = certificate["key"], certificate["destroyedAt"], certificate["backupDays"]
    done = "destroyed" if certificate["custodian"] == "folder" else "barred from the gateway"
    lines = [f"The {key} key of deal {certificate['dealId']} was {done} at {time}.", "What ended:"]
    lines += (f"  {ENDED[code]}" for code in certificate["ended"])
    lines += ("What survives:", *(f"  {SURVIVES[code]}" for code in certificate["survives"]))
    if days is None:
        lines.append("It is not stated for how long backups are kept.")
    else:
        lines.append(f"The operator states that backups are kept for at most {days} day{'s' * (days != 1)}.")
    if not certificate.get("log", {}).get("intact", True):
        lines.append("The deal's log had been changed or damaged.")
    return lines


def _payload(
    key: Key,
    deal_id: str,
    times: tuple[str, str],
    backup_days: int | None,
    ended: list[str],
    survives: list[str],
    own: schema.Report,
) -> str:
    return schema.serialize(
        {
            "schema": schema.CERTIFICATE,
            "schemaVersion": schema.definition(schema.CERTIFICATE)["version"],
            "dealId": deal_id,
            "key": key,
            "destroyedAt": times[0],
            "issuedAt": times[1],
            "backupDays": backup_days,
            "ended": ended,
            "survives": sorted(survives, key=list(SURVIVES).index),
            **own,
        }
    )
