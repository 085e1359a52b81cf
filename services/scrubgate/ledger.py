"""A deal's hash-chained log. It holds ids, hashes and counts, needs no key, and outlives a shred."""

import fcntl
import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from scrubgate import durable
from scrubgate.errors import JobFailure

Event = Literal["release", "delivery", "lookup", "exclusion", "shred"]
Fact = str | int | float | bool | Sequence[str] | None

LOG_FILE, HEAD_FILE = "log.jsonl", "log.head"
TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
_VERSION = 1


class Head(NamedTuple):
    entries: int = 0
    sha256: str = "0" * 64  # Of the last line, without its line feed.


class Reading(NamedTuple):
    entries: list[dict[str, Any]]  # Each with the `sha256` of its line.
    head: Head
    problem: str | None


def now() -> str:
    return datetime.now(UTC).strftime(TIME_FORMAT)


def append(deal_folder: Path, event: Event, facts: Mapping[str, Fact]) -> Head:
    """On disk when it returns. `facts` are stored in the clear, so they must hold no value from a file.

    A damaged log does not stop it: the entry follows the recorded head, so the damage stays in view.
    """
    with _locked(deal_folder) as descriptor:
        lines = _whole_lines(deal_folder)
        head = _current_head(deal_folder, lines)
        entry = {
            "version": _VERSION,
            "number": head.entries + 1,
            "time": now(),
            "event": event,
            "facts": dict(facts),
            "previous": head.sha256,
        }
        line = json.dumps(entry, separators=(",", ":"), allow_nan=False).encode()
        os.ftruncate(descriptor, sum(len(each) + 1 for each in lines))  # What a crash left half written.
        with open(descriptor, "ab", closefd=False) as file:
            file.write(line + b"\n")
        os.fsync(descriptor)
        head = Head(head.entries + 1, _sha256(line))
        durable.replace(deal_folder / HEAD_FILE, json.dumps({"version": _VERSION, **head._asdict()}) + "\n")
    return head


def read(deal_folder: Path) -> Reading:
    """The entries up to the first break in the chain. It writes nothing, so a read-only copy will do."""
    # In this order, since a writer moves the head last.
    recorded, lines = _recorded_head(deal_folder), _whole_lines(deal_folder)
    entries: list[dict[str, Any]] = []
    head = Head()
    for line in lines:
        entry = _entry(line)
        if (entry.get("number"), entry.get("previous")) != (head.entries + 1, head.sha256):
            return Reading(entries, head, f"line {head.entries + 1} does not follow from what is before it")
        head = Head(head.entries + 1, _sha256(line))
        entries.append({**entry, "sha256": head.sha256})
    if recorded is None:
        is_first = len(entries) <= 1 and not (deal_folder / HEAD_FILE).exists()
        return Reading(entries, head, None if is_first else f"{HEAD_FILE} is missing or damaged")
    if recorded.entries > head.entries:
        return Reading(entries, head, f"it ends after line {head.entries} of {recorded.entries}")
    if entries[recorded.entries - 1]["sha256"] != recorded.sha256:
        return Reading(entries, head, f"line {recorded.entries} is not the one that was written")
    return Reading(entries, head, None)


def _current_head(deal_folder: Path, lines: list[bytes]) -> Head:
    head = _recorded_head(deal_folder) or Head()
    for line in lines[head.entries :]:  # A crash may have come between a line and its head.
        if _entry(line).get("previous") == head.sha256:
            head = Head(head.entries + 1, _sha256(line))
    return head


def _recorded_head(deal_folder: Path) -> Head | None:
    try:
        stored = _versioned((deal_folder / HEAD_FILE).read_bytes())
        head = Head(int(stored["entries"]), str(stored["sha256"]))
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
    return head if head.entries > 0 else None


def _whole_lines(deal_folder: Path) -> list[bytes]:
    path = deal_folder / LOG_FILE
    return path.read_bytes().split(b"\n")[:-1] if path.exists() else []


def _entry(line: bytes) -> dict[str, Any]:
    """Empty if the line is not an entry."""
    try:
        entry = _versioned(line)
        return entry if {"time", "event"} <= entry.keys() and isinstance(entry["facts"], dict) else {}
    except (ValueError, KeyError, TypeError):
        return {}


def _versioned(content: bytes) -> dict[str, Any]:
    stored: dict[str, Any] = json.loads(content)
    if stored["version"] > _VERSION:
        raise JobFailure("The deal's log was written by a later release: upgrade Scrubgate.")
    return stored


def _sha256(line: bytes) -> str:
    return hashlib.sha256(line).hexdigest()


@contextmanager
def _locked(deal_folder: Path) -> Iterator[int]:
    """Locks the log and not the folder, whose lock the caller may hold."""
    try:
        descriptor = os.open(deal_folder / LOG_FILE, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield descriptor
        finally:
            os.close(descriptor)
    except OSError as error:
        raise JobFailure(f"Cannot write the log in {deal_folder} ({error.strerror}).") from None
