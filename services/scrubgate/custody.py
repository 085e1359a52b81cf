"""The keys that a control plane would keep, kept on this machine instead."""

import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.hazmat.primitives.keywrap import InvalidUnwrap

from deid_engine.stand_ins import DIGIT_CHOICES
from scrubgate import durable, key_files, locks
from scrubgate.deal_keys import LookupKey, deal_id_of, salt_of
from scrubgate.errors import JobFailure, UsageProblem
from scrubgate.signing_key import config_folder, private_key_path, read_seed

DEAL_FILE, LOOKUP_FILE = "deal.json", "lookup.json"
# Each is written before its key is destroyed, and from then on that key counts as gone.
DEAL_SHREDDED, LOOKUP_SHREDDED = "deal.shredded", "lookup.shredded"


@dataclass(frozen=True)
class Deal:
    folder: Path | None  # None: it is forgotten after the job.
    data_key: bytes = field(repr=False)
    stand_in_digits: int


def ephemeral_deal(digits: int | None = None) -> Deal:
    return Deal(None, secrets.token_bytes(key_files.KEY_BYTES), digits or DIGIT_CHOICES[0])


def default_deal_folder(source: Path | str, stand_ins: str = "keyed") -> Path:
    """Keyed and random stand-ins cannot share a deal."""
    name = hashlib.sha256(os.fsencode(source)).hexdigest()[:16]
    return config_folder() / "deals" / (name if stand_ins == "keyed" else f"{name}-{stand_ins}")


def is_a_deal(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in (DEAL_FILE, DEAL_SHREDDED))


def require_unshredded(folder: Path) -> None:
    if os.path.lexists(folder / DEAL_SHREDDED):
        raise JobFailure(
            f"The deal in {folder} was shredded, so its data key is gone for good: "
            "to start a new deal, give --deal a new folder."
        )


def open_deal(folder: Path, digits: int | None = None, kek_file: Path | None = None) -> Deal:
    """Made on first use. `digits` can be chosen only then."""
    require_unshredded(folder)
    kek = key_files.read_kek(kek_file) if kek_file else None
    with _using(folder / DEAL_FILE):
        if is_new := not is_a_deal(folder):
            _create_deal(folder, ephemeral_deal(digits), kek)
        data_key, stored = key_files.read(folder / DEAL_FILE, "data_key", kek)
        deal = Deal(folder, data_key, stored["stand_in_digits"])
        if is_new:
            _store_lookup_key(folder, _lookup_key_of(deal), kek)
    if digits not in (None, deal.stand_in_digits):
        raise UsageProblem(f"The deal in {folder} has {deal.stand_in_digits}-digit stand-ins, for good.")
    return deal


def open_lookup_key(folder: Path, kek_file: Path | None = None) -> LookupKey:
    """Reads the data key only in a deal that has no lookup key of its own yet."""
    if os.path.lexists(folder / LOOKUP_SHREDDED):
        raise JobFailure(f"The lookup key of the deal in {folder} was shredded, so nobody can be looked up.")
    if not os.path.lexists(folder / LOOKUP_FILE) and not os.path.lexists(folder / DEAL_SHREDDED):
        with locked(folder):
            renew_lookup_key(folder, kek_file)
    with _using(folder / LOOKUP_FILE):
        salt, stored = key_files.read(
            folder / LOOKUP_FILE, "lookup_key", key_files.read_kek(kek_file) if kek_file else None
        )
        return LookupKey(salt, stored["deal_id"], stored["stand_in_digits"])


def renew_lookup_key(folder: Path, kek_file: Path | None) -> LookupKey:
    """From the data key, and wrapped as that is. The caller holds the folder's lock."""
    key = _lookup_key_of(open_deal(folder, kek_file=kek_file))
    _store_lookup_key(folder, key, key_files.read_kek(kek_file) if kek_file else None)
    return key


def rewrap(folder: Path, kek_file: Path | None, new_kek_file: Path) -> None:
    with locked(folder):
        if os.path.lexists(folder / DEAL_SHREDDED):
            key, new_kek = open_lookup_key(folder, kek_file), key_files.read_kek(new_kek_file)
        else:
            deal, new_kek = open_deal(folder, kek_file=kek_file), key_files.read_kek(new_kek_file)
            key = _lookup_key_of(deal)
            (folder / LOOKUP_FILE).unlink(missing_ok=True)  # A crash must not leave it under the old key.
            durable.replace(folder / DEAL_FILE, _stored_deal(deal, new_kek))
        _store_lookup_key(folder, key, new_kek)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The lock that a job takes to commit its map."""
    if not is_a_deal(folder):
        raise UsageProblem(f"{folder} is not a deal.")
    with locks.locked(folder):
        yield


@contextmanager
def _using(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageProblem(f"Cannot keep a deal in {path.parent} ({error.strerror}).") from None
    except (ValueError, KeyError, TypeError, InvalidUnwrap):
        raise UsageProblem(f"{path} is damaged: restore it from a backup.") from None


def _stored_deal(deal: Deal, kek: bytes | None) -> str:
    return key_files.serialized("data_key", deal.data_key, kek, stand_in_digits=deal.stand_in_digits)


def _lookup_key_of(deal: Deal) -> LookupKey:
    return LookupKey(salt_of(deal.data_key), deal_id_of(deal.data_key), deal.stand_in_digits)


def _store_lookup_key(folder: Path, key: LookupKey, kek: bytes | None) -> None:
    content = key_files.serialized(
        "lookup_key", key.salt, kek, deal_id=key.deal_id, stand_in_digits=key.stand_in_digits
    )
    durable.replace(folder / LOOKUP_FILE, content)


def path_key_file() -> Path:
    return config_folder() / "path.key"


def path_key() -> bytes:
    """Keys the path hashes of held files, so that only this operator can turn them into names."""
    path = path_key_file()
    try:
        if not path.exists():
            key_files.create(path, secrets.token_hex(key_files.KEY_BYTES) + "\n")
        key = bytes.fromhex(path.read_text())
    except OSError as error:
        raise UsageProblem(f"Cannot use the key for held files' names, {path} ({error.strerror}).") from None
    except ValueError:
        key = b""
    if len(key) != key_files.KEY_BYTES:
        raise UsageProblem(f"{path} is damaged: restore it from a backup, or delete it.")
    return key


def check_keys() -> None:
    """Refuses a damaged key, and makes none: a job that cannot start must not leave a new deal behind."""
    if os.path.lexists(private_key_path()):
        read_seed(private_key_path())
    if os.path.lexists(path_key_file()):
        path_key()


def _create_deal(folder: Path, deal: Deal, kek: bytes | None) -> None:
    # A mistyped path must not turn someone's folder into a deal.
    is_taken = folder.is_dir() and any(
        not each.name.startswith((".", DEAL_FILE)) for each in folder.iterdir()
    )
    if is_taken and not is_a_deal(folder):  # Another run may have made it just now.
        raise UsageProblem(f"{folder} is not a deal: give --deal a new or empty folder, or an earlier deal.")
    key_files.create(folder / DEAL_FILE, _stored_deal(deal, kek))
    folder.chmod(0o700)
