"""The exclusion list as it is stored and sent: a line of JSON for each person, with no value in it."""

import base64
import hmac
import json
from collections.abc import Sequence
from typing import NamedTuple

from deid_engine.deletion.exclusions import Entry, Exclusions
from deid_engine.deletion.identifiers import Identifier, UnusableRequest
from deid_engine.identity.digests import KEY_BYTES
from scrubgate.errors import JobFailure

MOST_BYTES = 8 << 20  # It travels in one message, with the claim.

_VERSION = 1


class Added(NamedTuple):
    content: bytes  # The whole list.
    id: str
    entry: Entry


def opened(content: bytes, data_key: bytes) -> Exclusions | None:
    """None if it names nobody. A list that is another deal's would match nobody, so it fails instead."""
    digests = [digest for own in _entries(content, _key(data_key)).values() for digest in own]
    return Exclusions(_key(data_key), digests) if digests else None


def with_a_person(content: bytes, data_key: bytes, identifiers: Sequence[Identifier]) -> Added:
    key = _key(data_key)
    entry = Exclusions(key).entry_for(identifiers)
    if not entry.digests:
        raise UnusableRequest("none singles anyone out, so give a full name, an address or a number")
    entry_id = _id(key, packed := b"".join(entry.digests))
    if entry_id not in _entries(content, key):
        line = json.dumps({"version": _VERSION, "id": entry_id, "digests": base64.b64encode(packed).decode()})
        content = b"".join(each + b"\n" for each in (*_lines(content), line.encode()))
    if len(content) > MOST_BYTES:
        raise UnusableRequest(f"the exclusion list would pass {MOST_BYTES >> 20} MiB")
    return Added(content, entry_id, entry)


def _key(data_key: bytes) -> bytes:
    """Not from the salt: after a shred, nobody should be able to test who asked to be deleted."""
    return hmac.digest(data_key, b"scrubgate exclusions key v1", "sha256")


def _id(key: bytes, packed: bytes) -> str:
    return hmac.digest(key, b"entry\n" + packed, "sha256").hex()[:16]


def _lines(content: bytes) -> list[bytes]:
    return [line for line in content.removeprefix(b"\xef\xbb\xbf").splitlines() if line.strip()]


def _entries(content: bytes, key: bytes) -> dict[str, list[bytes]]:
    entries = {}
    try:
        for stored in map(json.loads, _lines(content)):
            if stored["version"] > _VERSION:
                raise JobFailure("The deal's exclusion list was made by a later release: upgrade Scrubgate.")
            if _id(key, packed := base64.b64decode(stored["digests"], validate=True)) != stored["id"]:
                raise ValueError
            entries[stored["id"]] = [packed[at : at + KEY_BYTES] for at in range(0, len(packed), KEY_BYTES)]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise JobFailure(
            "The deal's exclusion list is damaged or another deal's: restore it from a backup."
        ) from None
    return entries
