"""The keys that a control plane would keep, kept on this machine instead."""

import base64
import hashlib
import hmac
import json
import os
import re
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.keywrap import InvalidUnwrap, aes_key_unwrap, aes_key_wrap

from deid_engine.stand_ins import DIGIT_CHOICES
from scrubgate.errors import UsageProblem
from scrubgate.signing_key import config_folder, private_key_path, read_seed

_PLAIN, _WRAPPED = 1, 2  # Versions of the deal's file.
_DEAL_FILE = "deal.json"
_KEY_BYTES = 32


@dataclass(frozen=True)
class Deal:
    folder: Path | None  # None: it is forgotten after the job.
    data_key: bytes = field(repr=False)
    stand_in_digits: int


def ephemeral_deal(digits: int | None = None) -> Deal:
    return Deal(None, secrets.token_bytes(_KEY_BYTES), digits or DIGIT_CHOICES[0])


def default_deal_folder(source: Path, stand_ins: str = "keyed") -> Path:
    """Keyed and random stand-ins cannot share a deal."""
    name = hashlib.sha256(os.fsencode(source)).hexdigest()[:16]
    return config_folder() / "deals" / (name if stand_ins == "keyed" else f"{name}-{stand_ins}")


def is_a_deal(folder: Path) -> bool:
    return os.path.lexists(folder / _DEAL_FILE)


def open_deal(folder: Path, digits: int | None = None, kek_file: Path | None = None) -> Deal:
    """Made on first use. `digits` can be chosen only then."""
    kek = _read_kek(kek_file) if kek_file else None
    try:
        if not is_a_deal(folder):
            _create_deal(folder, ephemeral_deal(digits), kek)
        stored = json.loads((folder / _DEAL_FILE).read_bytes())
        if stored["version"] > _WRAPPED:
            raise UsageProblem(f"The deal in {folder} was made by a later release: upgrade Scrubgate.")
        deal = Deal(folder, _data_key(folder, stored, kek), stored["stand_in_digits"])
        if len(deal.data_key) != _KEY_BYTES or deal.stand_in_digits not in DIGIT_CHOICES:
            raise ValueError
    except OSError as error:
        raise UsageProblem(f"Cannot keep a deal in {folder} ({error.strerror}).") from None
    except (ValueError, KeyError, TypeError, InvalidUnwrap):
        raise UsageProblem(f"{folder / _DEAL_FILE} is damaged: restore it from a backup.") from None
    if digits not in (None, deal.stand_in_digits):
        raise UsageProblem(f"The deal in {folder} has {deal.stand_in_digits}-digit stand-ins, for good.")
    return deal


def rewrap(folder: Path, kek_file: Path | None, new_kek_file: Path) -> None:
    if not is_a_deal(folder):
        raise UsageProblem(f"{folder} is not a deal.")
    content = _stored(open_deal(folder, kek_file=kek_file), _read_kek(new_kek_file))
    replace_secret(folder / _DEAL_FILE, content)


def create_kek(path: Path) -> None:
    if os.path.lexists(path):
        raise UsageProblem(f"{path} already exists, and a key is never overwritten.")
    _create_secret(path, secrets.token_hex(_KEY_BYTES) + "\n")


def _read_kek(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            text = file.read(1024).decode("utf-8-sig", "replace").strip()
    except OSError as error:
        raise UsageProblem(f"Cannot read the key-encryption key {path} ({error.strerror}).") from None
    if not re.fullmatch("[0-9a-fA-F]{64}", text):
        raise UsageProblem(f"{path} must hold 64 hex digits, as `scrubgate keygen --kek` writes them.")
    return bytes.fromhex(text)


def _kek_id(kek: bytes) -> str:
    return hmac.digest(kek, b"scrubgate kek id v1", "sha256").hex()[:16]


def _data_key(folder: Path, stored: dict[str, Any], kek: bytes | None) -> bytes:
    if stored["version"] != _WRAPPED:
        if kek:
            raise UsageProblem(f"The deal in {folder} is not wrapped: wrap it with `scrubgate rewrap`.")
        return base64.b64decode(stored["data_key"], validate=True)
    if not kek or _kek_id(kek) != stored["kek_id"]:
        which = "another" if kek else "a"
        raise UsageProblem(
            f"The deal in {folder} is wrapped under {which} key-encryption key: give it with --kek."
        )
    return aes_key_unwrap(kek, base64.b64decode(stored["wrapped_key"], validate=True))


def _stored(deal: Deal, kek: bytes | None) -> str:
    if kek:
        wrapped = base64.b64encode(aes_key_wrap(kek, deal.data_key)).decode()
        key = {"version": _WRAPPED, "kek_id": _kek_id(kek), "wrapped_key": wrapped}
    else:
        key = {"version": _PLAIN, "data_key": base64.b64encode(deal.data_key).decode()}
    return json.dumps({**key, "stand_in_digits": deal.stand_in_digits}, indent=2) + "\n"


def path_key_file() -> Path:
    return config_folder() / "path.key"


def path_key() -> bytes:
    """Keys the path hashes of held files, so that only this operator can turn them into names."""
    path = path_key_file()
    try:
        if not path.exists():
            _create_secret(path, secrets.token_hex(_KEY_BYTES) + "\n")
        key = bytes.fromhex(path.read_text())
    except OSError as error:
        raise UsageProblem(f"Cannot use the key for held files' names, {path} ({error.strerror}).") from None
    except ValueError:
        key = b""
    if len(key) != _KEY_BYTES:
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
    if folder.is_dir() and any(not each.name.startswith((".", _DEAL_FILE)) for each in folder.iterdir()):
        raise UsageProblem(f"{folder} is not a deal: give --deal a new or empty folder, or an earlier deal.")
    _create_secret(folder / _DEAL_FILE, _stored(deal, kek))
    folder.chmod(0o700)


def _create_secret(path: Path, content: str) -> None:
    """The file appears whole, and of two runs that race, the first wins."""
    for folder in reversed(path.parents):
        folder.mkdir(mode=0o700, exist_ok=True)
    with _draft(path, content) as draft, suppress(FileExistsError):
        path.hardlink_to(draft)


def replace_secret(path: Path, content: str) -> None:
    """After a crash the file is the old one or the new one, whole."""
    with _draft(path, content) as draft:
        draft.replace(path)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _draft(path: Path, content: str) -> Iterator[Path]:
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=".", delete=False) as file:
        try:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
            yield Path(file.name)
        finally:
            Path(file.name).unlink(missing_ok=True)
    sync(path.parent)
