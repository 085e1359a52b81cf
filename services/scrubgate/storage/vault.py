"""A deal's vault. Its `raw/` is a source that was pulled, sealed under a key derived from the deal's.

Each pull fills a folder of its own in `raw/`. A note beside them says which one counts.
"""

import contextlib
import hmac
import json
import secrets
from collections.abc import Iterator
from typing import NamedTuple

from scrubgate.errors import JobFailure, TransientFailure, UsageProblem
from scrubgate.storage.place import Entry, Missing, Place, Unreadable
from scrubgate.storage.sealed import Sealed

FOLDER = "vault"  # In a deal, unless another place is named.
_RAW = "raw"
_NOTE = "scrubgate-vault.json"
_NOTE_BYTES = 4096
_FORMAT = 1


class Replaced(TransientFailure):
    def __init__(self) -> None:
        super().__init__("A pull replaced the vault's files while they were read: try again.")


class _Note(NamedTuple):
    key_id: str
    pull: str = ""  # The last one that finished.
    objects: int = 0
    unfinished: str = ""


@contextlib.contextmanager
def replacing_raw(vault: Place, data_key: bytes) -> Iterator[Place]:
    """Gives an empty place, which becomes `raw/` if no error ends the block. Of two pulls the later wins."""
    stored, pull = vault / _RAW, secrets.token_hex(8)
    if (before := _read_note(stored, data_key)) is None and any(stored.entries()):
        raise UsageProblem(f"{stored} holds files and is not a vault's: choose another place.")
    before = before or _Note(_key_id(data_key))
    _write_note(stored, note := before._replace(unfinished=pull))
    if before.unfinished:
        (stored / before.unfinished).clear()
    try:
        yield (raw := Sealed(stored / pull, _raw_key(data_key, pull)))
        objects = raw.count()
        if _read_note(stored, data_key) != note:
            raise JobFailure("Another pull into this vault began meanwhile, and takes this one's place.")
    except BaseException:
        with contextlib.suppress(JobFailure):  # The next pull clears what is left.
            (stored / pull).clear()
        raise
    _write_note(stored, _Note(note.key_id, pull, objects, unfinished=before.pull))
    if before.pull:
        (stored / before.pull).clear()


def is_a_vault(source: Place) -> bool:
    return _raw_in(source) is not None


def opened(source: Place, data_key: bytes | None) -> Place:
    """What a job reads: the files in a vault or in its `raw/`, and any other source as it is."""
    if (stored := _raw_in(source)) is None:
        return source
    if data_key is None:
        raise UsageProblem(f"{source} is a vault: give the deal that pulled it with --deal.")
    if not (note := _read_note(stored, data_key)) or not note.pull:
        raise UsageProblem(f"No pull into {source} has finished: pull again.")
    return _Raw(stored, data_key, note)


def pull_of(opened: Place) -> str:
    """Empty for a source that is not a vault."""
    return opened.pull if isinstance(opened, _Raw) else ""


class _Raw(Sealed):
    """Never passes for less than was pulled."""

    def __init__(self, stored: Place, data_key: bytes, note: _Note) -> None:
        super().__init__(stored / note.pull, _raw_key(data_key, note.pull))
        self._raw, self._data_key, self._note = stored, data_key, note
        self.pull = note.pull

    def __str__(self) -> str:
        return str(self._raw)

    def entries(self) -> Iterator[Entry]:
        count = 0
        for entry in super().entries():
            count += 1
            yield entry
        if count != self._note.objects:
            self._check_current()
            raise JobFailure("The vault no longer holds just what was pulled: pull again.")

    def read(self, path: str, start: int = 0, end: int | None = None, version: str = "") -> Iterator[bytes]:
        try:
            yield from super().read(path, start, end, version)
        except Missing:
            self._check_current()
            raise

    def _check_current(self) -> None:
        if not (note := _read_note(self._raw, self._data_key)) or note.pull != self._note.pull:
            raise Replaced


def _raw_key(data_key: bytes, pull: str) -> bytes:
    return hmac.digest(data_key, b"scrubgate vault raw key v1\0" + pull.encode(), "sha256")


def _key_id(data_key: bytes) -> str:
    return hmac.digest(data_key, b"scrubgate vault key id v1", "sha256").hex()[:16]


def _raw_in(source: Place) -> Place | None:
    return next((each for each in (source, source / _RAW) if _note_bytes(each) is not None), None)


def _note_bytes(stored: Place) -> bytes | None:
    try:
        return b"".join(stored.read(_NOTE, 0, _NOTE_BYTES))
    except Unreadable:
        return None


def _write_note(stored: Place, note: _Note) -> None:
    stored.write(_NOTE, [json.dumps({"format": _FORMAT, **note._asdict()}).encode() + b"\n"])


def _read_note(stored: Place, data_key: bytes) -> _Note | None:
    """Refuses a vault that this key and this release cannot open."""
    if (untrusted_note := _note_bytes(stored)) is None:
        return None
    try:
        told = json.loads(untrusted_note)
        if told["format"] > _FORMAT:
            raise UsageProblem(f"The vault in {stored} was written by a later release: upgrade Scrubgate.")
        note = _Note(told["key_id"], str(told["pull"]), int(told["objects"]), str(told["unfinished"]))
    except (ValueError, KeyError, TypeError):
        raise UsageProblem(f"{stored}/{_NOTE} is damaged: delete the vault and pull again.") from None
    if note.key_id != _key_id(data_key):
        raise UsageProblem(f"The vault in {stored} belongs to another deal: give that one with --deal.")
    return note
