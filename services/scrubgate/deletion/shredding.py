"""Destroys a key in a deal's folder. Each step can be repeated, so running it again finishes it."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from deid_engine.report import certificate
from deid_engine.report.certificate import Key
from scrubgate import custody, durable, ledger
from scrubgate.errors import JobFailure, UsageProblem

CERTIFICATES = "certificates"

_VERSION = 1
_SHREDDED_KEY_FILE = '{"version": 3, "shredded": true}\n'  # An earlier release stops at the version.
_FILES = {
    Key.DATA: (custody.DEAL_FILE, custody.DEAL_SHREDDED),
    Key.LOOKUP: (custody.LOOKUP_FILE, custody.LOOKUP_SHREDDED),
}
_LONGEST_DRAFT = 1 << 16  # An editor's swap file has several pages.


def certificate_path(folder: Path, key: Key) -> Path:
    return folder / CERTIFICATES / f"{key}-key.json"


def is_left(folder: Path, key: Key) -> bool:
    """Also if it was put back from a backup after a shred."""
    path, marker = (folder / name for name in _FILES[key])
    return not marker.exists() or (path.exists() and b'_key"' in path.read_bytes())


def check(folder: Path, key: Key, kek_file: Path | None) -> None:
    """Whatever would refuse the shred, before anyone is asked to confirm it."""
    is_shredded = (folder / custody.DEAL_SHREDDED).exists()
    if not custody.is_a_deal(folder):
        raise UsageProblem(f"{folder} is not a deal.")
    if key is Key.DATA and not is_shredded:
        custody.open_deal(folder, kek_file=kek_file)
    elif key is Key.LOOKUP and (is_left(folder, Key.DATA) or not certificate_path(folder, Key.DATA).exists()):
        raise UsageProblem("The lookup key comes from the data key: first run `shred` without --lookup-key.")


def shred(
    folder: Path, key: Key, kek_file: Path | None, backup_days: int | None, sign: Callable[[str], str]
) -> None:
    path, marker = (folder / name for name in _FILES[key])
    with custody.locked(folder):
        if not marker.exists():
            durable.replace(marker, json.dumps(_facts(folder, key, kek_file), indent=2) + "\n")
        facts = _read_marker(marker)
        _overwrite(path)
        durable.replace(path, _SHREDDED_KEY_FILE)
        _remove_drafts(folder, path.stem)
        if certificate_path(folder, key).exists():
            return
        log = ledger.read(folder)
        if not any(entry["event"] == "shred" and entry["facts"]["key"] == key for entry in log.entries):
            head = ledger.append(folder, "shred", {"key": key, "deal_id": facts["deal_id"]})
        else:
            head = log.head
        payload = certificate.of_a_folder(
            key,
            facts["deal_id"],
            (facts["destroyed_at"], ledger.now()),
            backup_days,
            certificate.Folder(facts["was_wrapped"], head.entries, head.sha256, log.problem is None),
        )
        (folder / CERTIFICATES).mkdir(mode=0o700, exist_ok=True)
        durable.replace(certificate_path(folder, key), sign(payload))


def _facts(folder: Path, key: Key, kek_file: Path | None) -> dict[str, Any]:
    if key is Key.DATA:
        # Afresh, since this is the last moment at which a damaged one can be replaced.
        deal_id, was_wrapped = custody.renew_lookup_key(folder, kek_file).deal_id, kek_file is not None
    else:
        path = folder / custody.LOOKUP_FILE
        deal_id = _read_marker(folder / custody.DEAL_SHREDDED)["deal_id"]
        was_wrapped = path.exists() and b'"wrapped_key"' in path.read_bytes()
    return {"version": _VERSION, "deal_id": deal_id, "destroyed_at": ledger.now(), "was_wrapped": was_wrapped}


def _read_marker(path: Path) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > _VERSION:
            raise JobFailure(f"The deal in {path.parent} was shredded by a later release: upgrade Scrubgate.")
        return {name: stored[name] for name in ("deal_id", "destroyed_at", "was_wrapped")}
    except (ValueError, KeyError, TypeError):
        raise JobFailure(f"{path} is damaged: restore it from a backup.") from None


def _overwrite(path: Path) -> None:
    """In place, so that the key also goes from a link's target, and from the blocks if the disk allows."""
    if path.exists():
        if not os.access(path, os.W_OK):
            path.chmod(0o600)
        with path.open("r+b") as file:
            file.write(bytes(path.stat().st_size))
            file.flush()
            os.fsync(file.fileno())


def _remove_drafts(folder: Path, stem: str) -> None:
    """A crash may have left a key in a hidden file, and an editor in one that is named like the key's."""
    for path in [*folder.glob(".*"), *folder.glob(f"{stem}*"), *folder.glob(f"#{stem}*")]:
        is_small = not path.is_symlink() and path.is_file() and path.stat().st_size < _LONGEST_DRAFT
        if is_small and b'"stand_in_digits"' in path.read_bytes():
            _overwrite(path)
            path.unlink()
    durable.sync(folder)
