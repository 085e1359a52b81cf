"""The keys that a control plane would keep, kept on this machine instead."""

import base64
import hashlib
import json
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from deid_engine.stand_ins import DIGIT_CHOICES
from scrubgate.errors import UsageProblem
from scrubgate.signing_key import config_folder, private_key_path, read_seed

_DEAL_VERSION = 1
_DEAL_FILE = "deal.json"
_KEY_BYTES = 32


@dataclass(frozen=True)
class Deal:
    folder: Path | None  # None: it is forgotten after the job.
    data_key: bytes = field(repr=False)
    stand_in_digits: int


def ephemeral_deal(digits: int | None = None) -> Deal:
    return Deal(None, secrets.token_bytes(_KEY_BYTES), digits or DIGIT_CHOICES[0])


def default_deal_folder(source: Path) -> Path:
    return config_folder() / "deals" / hashlib.sha256(os.fsencode(source)).hexdigest()[:16]


def open_deal(folder: Path, digits: int | None = None) -> Deal:
    """Made on first use. `digits` can be chosen only then."""
    try:
        if not (folder / _DEAL_FILE).exists():
            _create_deal(folder, ephemeral_deal(digits))
        stored = json.loads((folder / _DEAL_FILE).read_bytes())
        if stored["version"] > _DEAL_VERSION:
            raise UsageProblem(f"The deal in {folder} was made by a later release: upgrade Scrubgate.")
        deal = Deal(folder, base64.b64decode(stored["data_key"], validate=True), stored["stand_in_digits"])
        if len(deal.data_key) != _KEY_BYTES or deal.stand_in_digits not in DIGIT_CHOICES:
            raise ValueError
    except OSError as error:
        raise UsageProblem(f"Cannot keep a deal in {folder} ({error.strerror}).") from None
    except (ValueError, KeyError, TypeError):
        raise UsageProblem(f"{folder / _DEAL_FILE} is damaged: restore it from a backup.") from None
    if digits not in (None, deal.stand_in_digits):
        raise UsageProblem(f"The deal in {folder} has {deal.stand_in_digits}-digit stand-ins, for good.")
    return deal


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


def _create_deal(folder: Path, deal: Deal) -> None:
    # A mistyped path must not turn someone's folder into a deal.
    if folder.is_dir() and any(not each.name.startswith((".", _DEAL_FILE)) for each in folder.iterdir()):
        raise UsageProblem(f"{folder} is not a deal: give --deal a new or empty folder, or an earlier deal.")
    content = {
        "version": _DEAL_VERSION,
        "data_key": base64.b64encode(deal.data_key).decode(),
        "stand_in_digits": deal.stand_in_digits,
    }
    _create_secret(folder / _DEAL_FILE, json.dumps(content, indent=2) + "\n")
    folder.chmod(0o700)


def _create_secret(path: Path, content: str) -> None:
    """The file appears whole, and of two runs that race, the first wins."""
    for folder in reversed(path.parents):
        folder.mkdir(mode=0o700, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=".") as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            path.hardlink_to(draft.name)
