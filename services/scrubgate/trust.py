"""The trust file: which public keys are active, retired or revoked."""

import base64
import json
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

from deid_engine.report.envelope import key_id
from scrubgate.errors import UsageProblem

_VERSION = 1
_MAX_BYTES = 1 << 20
_FIELDS = ("key_id", "public_key", "status", "retired_at")
# What precedes the raw key in every Ed25519 SubjectPublicKeyInfo (RFC 8410).
_KEY_PREFIX = bytes.fromhex("302a300506032b6570032100")
_KEY_BYTES = 32


class Status(IntEnum):
    """Strictest first."""

    REVOKED = 0
    RETIRED = 1
    ACTIVE = 2


class TrustedKey(NamedTuple):
    public_key: bytes
    status: Status = Status.ACTIVE
    retired_at: datetime | None = None


class _Invalid(ValueError):
    pass


def strictest(keys: Iterable[TrustedKey]) -> list[TrustedKey]:
    """One entry a key, in the order given. No entry can loosen another."""
    kept: dict[bytes, TrustedKey] = {}
    for key in keys:
        kept[key.public_key] = min(
            kept.get(key.public_key, key),
            key,
            key=lambda each: (each.status, each.retired_at.timestamp() if each.retired_at else 0),
        )
    return list(kept.values())


def read(path: Path) -> list[TrustedKey]:
    try:
        with path.open("rb") as file:
            return _parse(file.read(_MAX_BYTES + 1))
    except OSError as error:
        raise UsageProblem(f"Cannot read the trust file {path} ({error.strerror}).") from None
    except _Invalid as invalid:
        raise UsageProblem(f"Cannot use the trust file {path}: {invalid}.") from None


def serialize(keys: Iterable[TrustedKey]) -> bytes:
    entries = [
        {
            "key_id": key_id(key.public_key),
            "public_key": base64.b64encode(_KEY_PREFIX + key.public_key).decode(),
            "status": key.status.name.lower(),
            **({"retired_at": spelled(key.retired_at)} if key.retired_at else {}),
        }
        for key in keys
    ]
    return json.dumps({"version": _VERSION, "keys": entries}, indent=2).encode() + b"\n"


def spelled(moment: datetime) -> str:
    """As a report spells a time, which sorts as text."""
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def _parse(content: bytes) -> list[TrustedKey]:
    if len(content) > _MAX_BYTES:
        raise _Invalid("it is larger than 1 MiB")
    try:
        fields = json.loads(content, object_pairs_hook=_without_repeats)
    except _Invalid:
        raise
    except json.JSONDecodeError as error:
        raise _Invalid(f"line {error.lineno} is not JSON") from None
    except (ValueError, RecursionError):
        raise _Invalid("it is not JSON in UTF-8 or UTF-16") from None
    match fields:
        case {"version": int(version)} if version > _VERSION:
            raise _Invalid("it comes from a later release of Scrubgate")
        case {"version": 1, "keys": list(entries), **others} if not others:
            return [_key(number, entry) for number, entry in enumerate(entries, 1)]
    raise _Invalid('it must hold "version": 1, a list of "keys", and nothing else')


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A second "status" would quietly undo the first."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise _Invalid("it gives a field twice")
    return fields


def _key(number: int, entry: object) -> TrustedKey:
    if not isinstance(entry, dict) or not entry.keys() <= set(_FIELDS):
        raise _Invalid(f"key {number} may have only the fields {', '.join(_FIELDS)}")
    text = {name: str(entry.get(name) or "").strip() for name in _FIELDS}
    public_key = _raw_key(text["public_key"])
    if public_key is None:
        raise _Invalid(f"key {number} needs a public_key, which is the middle line of its signing.pub")
    if text["key_id"].lower() not in ("", key_id(public_key)):
        raise _Invalid(f"key {number} has a key_id that is not its public_key's, {key_id(public_key)}")
    status = Status.__members__.get(text["status"].upper())
    if status is None:
        raise _Invalid(f"key {number} needs a status of active, retired or revoked")
    if status is Status.ACTIVE and text["retired_at"]:
        raise _Invalid(f"key {number} has a retired_at, so it cannot be active")
    retired_at = _moment(text["retired_at"])
    if status is Status.RETIRED and retired_at is None:
        raise _Invalid(f"key {number} needs a retired_at with a time zone, such as 2031-03-04T09:00:00Z")
    return TrustedKey(public_key, status, retired_at)


def _raw_key(text: str) -> bytes | None:
    with suppress(ValueError):
        decoded = base64.b64decode(text, validate=True)
        if decoded[:-_KEY_BYTES] == _KEY_PREFIX:
            return decoded[-_KEY_BYTES:]
    return None


def _moment(text: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text.upper())
        if moment.tzinfo:
            return moment.astimezone(UTC)
    return None
