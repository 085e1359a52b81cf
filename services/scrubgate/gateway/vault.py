"""Encrypted files. Each is a libsodium secretstream under a key of its own, wrapped by the storage key.

Format 1: the magic, the wrapped key (bound to the file's name), the stream's header, and then records,
each after its length in four bytes. The last record is empty and tagged as final.
"""

import contextlib
import hmac
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from nacl import bindings as sodium
from nacl.exceptions import CryptoError
from nacl.secret import Aead

from scrubgate import durable
from scrubgate.errors import UsageProblem

_MAGIC = b"SGV1"
_KEY_BYTES = 32
_WRAPPED_BYTES = Aead.NONCE_SIZE + _KEY_BYTES + Aead.MACBYTES
_RECORD_BYTES = 64 << 20
_FINAL = sodium.crypto_secretstream_xchacha20poly1305_TAG_FINAL
_DRAFT = ".draft"
_OUR_NAMES = re.compile(r"[0-9a-f]{32}\.[a-z.]+")


class Unreadable(Exception):
    """A file is missing, cut short, altered, or another's under this name."""


def read_storage_key(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            text = file.read(1024).strip()
    except OSError as error:
        raise UsageProblem(f"Cannot read the storage key {path} ({error.strerror}).") from None
    if not re.fullmatch(rb"[0-9a-fA-F]{64}", text):
        raise UsageProblem(f"The storage key {path} must be 64 hex digits, as `scrubgate certs` makes it.")
    return bytes.fromhex(text.decode())


class Vault:
    def __init__(self, folder: Path, storage_key: bytes) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        self._folder = folder
        self._wrapper = Aead(hmac.digest(storage_key, b"scrubgate gateway wrapping v1", "sha256"))
        self._digest_key = hmac.digest(storage_key, b"scrubgate gateway digests v1", "sha256")

    def digest(self, content: bytes) -> bytes:
        """Lets the database recognise a secret without holding it."""
        return hmac.digest(self._digest_key, content, "sha256")

    def write(self, name: str, records: Iterable[bytes]) -> int:
        """The file appears whole and durable, or not at all. Gives its size."""
        draft = self._folder / (name + _DRAFT)
        try:
            with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                self._seal(name, records, file)
                file.flush()
                os.fsync(file.fileno())
                size = file.tell()
            draft.replace(self._folder / name)
        finally:
            draft.unlink(missing_ok=True)
        durable.sync(self._folder)
        return size

    def read(self, name: str) -> Iterator[bytes]:
        try:
            with (self._folder / name).open("rb") as file:
                yield from self._opened(name, file)
        except (FileNotFoundError, CryptoError):
            raise Unreadable from None

    def erase(self, *names: str) -> None:
        """Overwrites each file's key, without which its freed blocks are noise, and cuts off any reader."""
        for name in names:
            for path in (self._folder / (name + _DRAFT), self._folder / name):
                with contextlib.suppress(FileNotFoundError), path.open("r+b", buffering=0) as file:
                    with contextlib.suppress(OSError):  # A full copy-on-write disk must still be freed.
                        file.write(bytes(len(_MAGIC) + _WRAPPED_BYTES))
                        os.fsync(file.fileno())
                    file.truncate(0)
                    path.unlink()

    def names(self) -> set[str]:
        return {path.name for path in self._folder.iterdir() if _OUR_NAMES.fullmatch(path.name)}

    def _seal(self, name: str, records: Iterable[bytes], file: IO[bytes]) -> None:
        key = sodium.crypto_secretstream_xchacha20poly1305_keygen()
        state = sodium.crypto_secretstream_xchacha20poly1305_state()
        file.write(_MAGIC + self._wrapper.encrypt(key, name.encode()))
        file.write(sodium.crypto_secretstream_xchacha20poly1305_init_push(state, key))

        def push(record: bytes, tag: int = 0) -> None:
            sealed = sodium.crypto_secretstream_xchacha20poly1305_push(state, record, tag=tag)
            file.writelines((len(sealed).to_bytes(4), sealed))

        for record in records:
            push(record)
        push(b"", _FINAL)

    def _opened(self, name: str, file: IO[bytes]) -> Iterator[bytes]:
        if file.read(len(_MAGIC)) != _MAGIC:
            raise Unreadable
        key = self._wrapper.decrypt(file.read(_WRAPPED_BYTES), name.encode())
        state = sodium.crypto_secretstream_xchacha20poly1305_state()
        header = file.read(sodium.crypto_secretstream_xchacha20poly1305_HEADERBYTES)
        sodium.crypto_secretstream_xchacha20poly1305_init_pull(state, header, key)
        while True:
            sealed = file.read(min(int.from_bytes(file.read(4)), _RECORD_BYTES))
            record, tag = sodium.crypto_secretstream_xchacha20poly1305_pull(state, sealed)
            if tag == _FINAL:
                return
            yield record
