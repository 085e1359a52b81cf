"""The file of a deal's key: plain, or wrapped under a key-encryption key."""

import base64
import hmac
import json
import os
import re
import secrets
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.keywrap import aes_key_unwrap, aes_key_wrap

from deid_engine.stand_ins import DIGIT_CHOICES
from scrubgate import durable
from scrubgate.errors import UsageProblem

_PLAIN, _WRAPPED = 1, 2  # Versions of a key's file.
KEY_BYTES = 32


def create_kek(path: Path) -> None:
    if os.path.lexists(path):
        raise UsageProblem(f"{path} already exists, and a key is never overwritten.")
    create(path, secrets.token_hex(KEY_BYTES) + "\n")


def read_kek(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            text = file.read(1024).decode("utf-8-sig", "replace").strip()
    except OSError as error:
        raise UsageProblem(f"Cannot read the key-encryption key {path} ({error.strerror}).") from None
    if not re.fullmatch("[0-9a-fA-F]{64}", text):
        raise UsageProblem(f"{path} must hold 64 hex digits, as `scrubgate keygen --kek` writes them.")
    return bytes.fromhex(text)


def read(path: Path, name: str, kek: bytes | None) -> tuple[bytes, dict[str, Any]]:
    stored = json.loads(path.read_bytes())
    if stored["version"] > _WRAPPED:
        raise UsageProblem(f"The deal in {path.parent} was made by a later release: upgrade Scrubgate.")
    key = _unwrapped(path.parent, stored, name, kek)
    if len(key) != KEY_BYTES or stored["stand_in_digits"] not in DIGIT_CHOICES:
        raise ValueError
    return key, stored


def serialized(name: str, key: bytes, kek: bytes | None, **settings: object) -> str:
    if kek:
        wrapped = base64.b64encode(aes_key_wrap(kek, key)).decode()
        fields = {"version": _WRAPPED, "kek_id": _kek_id(kek), "wrapped_key": wrapped}
    else:
        fields = {"version": _PLAIN, name: base64.b64encode(key).decode()}
    return json.dumps({**fields, **settings}, indent=2) + "\n"


def create(path: Path, content: str) -> None:
    for folder in reversed(path.parents):
        folder.mkdir(mode=0o700, exist_ok=True)
    durable.create(path, content)


def _kek_id(kek: bytes) -> str:
    return hmac.digest(kek, b"scrubgate kek id v1", "sha256").hex()[:16]


def _unwrapped(folder: Path, stored: dict[str, Any], name: str, kek: bytes | None) -> bytes:
    if stored["version"] != _WRAPPED:
        if kek:
            raise UsageProblem(f"The deal in {folder} is not wrapped: wrap it with `scrubgate rewrap`.")
        return base64.b64decode(stored[name], validate=True)
    if not kek or _kek_id(kek) != stored["kek_id"]:
        which = "another" if kek else "a"
        raise UsageProblem(
            f"The deal in {folder} is wrapped under {which} key-encryption key: give it with --kek."
        )
    return aes_key_unwrap(kek, base64.b64decode(stored["wrapped_key"], validate=True))
