"""The user's Ed25519 key pair, as the PEM files that OpenSSL reads and writes."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat
from platformdirs import user_config_path

from deid_engine.report.envelope import key_id, public_key_of
from scrubgate import durable, trust
from scrubgate.errors import UsageProblem

_MAX_KEY_FILE_BYTES = 1 << 16


def config_folder() -> Path:
    return user_config_path("scrubgate")


def private_key_path() -> Path:
    return config_folder() / "signing.key"


def public_key_path() -> Path:
    return config_folder() / "signing.pub"


def trust_path() -> Path:
    return config_folder() / "trust.json"


def local_trust() -> list[trust.TrustedKey]:
    return trust.read(trust_path()) if os.path.lexists(trust_path()) else []


def own_keys() -> list[trust.TrustedKey]:
    own = filter(os.path.lexists, [public_key_path()])
    return [*local_trust(), *(trust.TrustedKey(read_public_key(path)) for path in own)]


def ensure_key() -> Path:
    """The private key's path. The pair is made on first use, and the public half mended if need be."""
    path = private_key_path()
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            durable.create(path, _pem(Ed25519PrivateKey.generate()))
        # Read back, since another run's key may have got there first.
        _publish(Ed25519PrivateKey.from_private_bytes(read_seed(path)).public_key())
    except OSError as error:
        raise _unwritable(error) from None
    return path


def rotate() -> str:
    """Retire the key, whose private half is then gone, and make another. Gives the retired key's id."""
    path = private_key_path()
    if not os.path.lexists(path):
        raise UsageProblem(f"There is no key in {path.parent} to retire: run `scrubgate keygen` first.")
    known = local_trust()
    old, new = public_key_of(read_seed(ensure_key())), Ed25519PrivateKey.generate()
    changes = [
        trust.TrustedKey(old, trust.Status.RETIRED, datetime.now(UTC)),
        trust.TrustedKey(new.public_key().public_bytes_raw()),
    ]
    try:
        # The record comes first: if this is cut short, rotating again loses nothing.
        durable.replace(trust_path(), trust.serialize(trust.strictest([*known, *changes])), durable.PUBLIC)
        durable.replace(path, _pem(new))
    except OSError as error:
        raise _unwritable(error) from None
    ensure_key()
    return key_id(old)


def _pem(key: Ed25519PrivateKey) -> bytes:
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())


def _unwritable(error: OSError) -> UsageProblem:
    return UsageProblem(
        f"Cannot keep a signing key in {config_folder()} ({error.strerror}): "
        "set XDG_CONFIG_HOME to a folder that you can write to."
    )


def read_seed(path: Path) -> bytes:
    with suppress(ValueError, TypeError, UnsupportedAlgorithm):
        key = serialization.load_pem_private_key(_read(path), password=None)
        if isinstance(key, Ed25519PrivateKey):
            return key.private_bytes_raw()
    raise UsageProblem(f"{path} is not an unencrypted Ed25519 private key in PEM form.")


def read_public_key(path: Path) -> bytes:
    """The key's 32 raw bytes."""
    public_key = _parse_public_key(_read(path))
    if public_key is None:
        raise UsageProblem(f"{path} is not an Ed25519 public key in PEM form, such as signing.pub.")
    return public_key


def _parse_public_key(pem: bytes) -> bytes | None:
    with suppress(ValueError, UnsupportedAlgorithm):
        key = serialization.load_pem_public_key(pem)
        if isinstance(key, Ed25519PublicKey):
            return key.public_bytes_raw()
    return None


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_MAX_KEY_FILE_BYTES)
    except OSError as error:
        raise UsageProblem(f"Cannot read the key {path} ({error.strerror}).") from None


def _publish(key: Ed25519PublicKey) -> None:
    path = public_key_path()
    old_pem = _read(path) if path.exists() else b""
    old_key = _parse_public_key(old_pem)
    if old_key == key.public_bytes_raw():
        return
    if old_key:
        # Copies signed by the earlier key can be verified with nothing else.
        durable.create(path.with_name(f"signing-{key_id(old_key)}.pub"), old_pem, durable.PUBLIC)
    pem = key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    durable.replace(path, pem, durable.PUBLIC)
