"""A place whose contents and names are encrypted.

Format 1. An object's name is keyed hashes: one for each of its path's first three folders, and one of the
whole path. It holds the magic, a salt from which its AES-256-GCM key is derived, the label's length in two
bytes, the label (path, time and type, bound to the object's name), and numbered blocks of 64 KiB.
The last block is the only shorter one, so an object that was cut off is noticed.
"""

import hmac
import itertools
import json
import os
import re
import secrets
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from scrubgate.errors import JobFailure
from scrubgate.storage.place import Entry, EntryType, Missing, Place, in_blocks, inside
from scrubgate.wire import CHUNK_BYTES

_MAGIC = b"SGS1"
_SALT_BYTES = 32
_TAG_BYTES = 16
_LABEL_AT = len(_MAGIC) + _SALT_BYTES + 2
_LABEL_STEP = 256  # Labels are padded to a multiple, which hides a name's length.
_USUAL_HEAD_BYTES = 2048
_BLOCK_BYTES = 1 << 16
_STORED_BLOCK_BYTES = _BLOCK_BYTES + _TAG_BYTES
_FOLDER_LEVELS = 3
_OUR_NAMES = re.compile(r"([0-9a-f]{16}/)*[0-9a-f]{32}")


class Damaged(JobFailure):
    def __init__(self) -> None:
        super().__init__("An encrypted object is damaged, or was written under another key.")


class _Head(NamedTuple):
    entry: Entry
    cipher: AESGCM
    length: int


class Sealed(Place):
    def __init__(self, stored: Place, key: bytes, prefix: str = "") -> None:
        self._stored, self._key, self._prefix = stored, key, prefix
        self.width = stored.width

    def __truediv__(self, path: str) -> "Sealed":
        return Sealed(self._stored, self._key, f"{self._prefix}{inside(path)}/")

    def __str__(self) -> str:
        return str(self._stored)

    def entries(self) -> Iterator[Entry]:
        return filter(None, self.each(self._opened_entry, self._objects()))

    def count(self) -> int:
        """Opens no object."""
        return sum(1 for _ in self._objects())

    def read(self, path: str, start: int = 0, end: int | None = None, version: str = "") -> Iterator[bytes]:
        if end is not None and end <= start:
            return
        name, first = self._name(path), start // _BLOCK_BYTES
        past = None if end is None else -(-end // _BLOCK_BYTES)
        if start or past:
            head = self._head(name)
            stop = past and head.length + past * _STORED_BLOCK_BYTES
            stored = self._stored.read(name, head.length + first * _STORED_BLOCK_BYTES, stop, version)
        else:
            head, stored = self._split(name, self._stored.read(name, version=version))

        def opened() -> Iterator[bytes]:
            blocks = in_blocks(stored, lambda: _STORED_BLOCK_BYTES)
            for number, block in enumerate(blocks, first):
                if number != past:
                    at = number * _BLOCK_BYTES
                    content = _decrypted(head.cipher, number + 1, block)
                    yield content[max(start - at, 0) : None if end is None else end - at]

        yield from filter(None, in_blocks(opened(), lambda: CHUNK_BYTES))

    def write(self, path: str, chunks: Iterable[bytes], modified: float | None = None) -> None:
        entry = Entry(path, modified=time.time() if modified is None else modified)
        self._stored.write(self._name(path), self._sealing(entry, chunks))

    def create(self, path: str, content: bytes) -> bool:
        sealed = self._sealing(Entry(path, modified=time.time()), [content])
        return self._stored.create(self._name(path), b"".join(sealed))

    def make_folder(self, path: str) -> None:
        self.mark(Entry(path, type=EntryType.EMPTY_FOLDER))

    def mark(self, entry: Entry) -> None:
        self._stored.write(self._name(entry.path), self._sealing(entry, ()))

    def remove(self, paths: Iterable[str]) -> None:
        self._stored.remove(map(self._name, paths))

    def clear(self) -> None:
        if not self._prefix:
            self._stored.remove(each.path for each in self._objects())
        elif self._prefix.count("/") <= _FOLDER_LEVELS:
            (self._stored / self._folder(self._prefix)[:-1]).clear()
        else:
            self.remove(entry.path for entry in self.entries())

    def _hash(self, purpose: bytes, content: bytes) -> bytes:
        return hmac.digest(self._key, b"scrubgate sealed v1 %b\0%b" % (purpose, content), "sha256")

    def _folder(self, whole_path: str) -> str:
        folders = itertools.accumulate(f"{name}/" for name in whole_path.split("/")[:-1][:_FOLDER_LEVELS])
        return "".join(f"{self._hash(b'folder', os.fsencode(each)).hex()[:16]}/" for each in folders)

    def _name(self, path: str) -> str:
        whole = self._prefix + inside(path)
        return self._folder(whole) + self._hash(b"name", os.fsencode(whole)).hex()[:32]

    def _objects(self) -> Iterator[Entry]:
        folder = self._folder(self._prefix)
        for each in (self._stored / folder[:-1] if folder else self._stored).entries():
            if each.type == EntryType.UNREADABLE:
                raise JobFailure("A folder of encrypted objects cannot be listed.")
            if each.type != EntryType.EMPTY_FOLDER and _OUR_NAMES.fullmatch(each.path):
                yield each._replace(path=folder + each.path)

    def _opened_entry(self, stored: Entry) -> Entry | None:
        try:
            head = self._head(stored.path)
        except Missing:
            return None
        if not head.entry.path.startswith(self._prefix):
            return None
        body = stored.size - head.length
        size = body - (body // _STORED_BLOCK_BYTES + 1) * _TAG_BYTES
        path = head.entry.path.removeprefix(self._prefix)
        return head.entry._replace(path=path, size=max(size, 0), version=stored.version)

    def _sealing(self, entry: Entry, chunks: Iterable[bytes]) -> Iterator[bytes]:
        salt = secrets.token_bytes(_SALT_BYTES)
        cipher = AESGCM(self._hash(b"content", salt))
        label = json.dumps([self._prefix + entry.path, entry.modified, entry.type]).encode()
        label += b" " * (-len(label) % _LABEL_STEP)
        label = cipher.encrypt(_nonce(0), label, self._name(entry.path).encode())
        yield _MAGIC + salt + len(label).to_bytes(2) + label
        for number, block in enumerate(in_blocks(chunks, lambda: _BLOCK_BYTES), 1):
            yield cipher.encrypt(_nonce(number), block, None)

    def _head(self, name: str) -> _Head:
        begun = b"".join(self._stored.read(name, 0, _USUAL_HEAD_BYTES))
        if _head_length(begun) > len(begun):
            begun = b"".join(self._stored.read(name, 0, _head_length(begun)))
        return self._split(name, iter([begun]))[0]

    def _split(self, name: str, stored: Iterator[bytes]) -> tuple[_Head, Iterator[bytes]]:
        begun = b""
        while len(begun) < _head_length(begun) and (chunk := next(stored, b"")):
            begun += chunk
        if not begun.startswith(_MAGIC):
            raise Damaged
        cipher, length = (
            AESGCM(self._hash(b"content", begun[len(_MAGIC) :][:_SALT_BYTES])),
            _head_length(begun),
        )
        path, modified, kind = json.loads(_decrypted(cipher, 0, begun[_LABEL_AT:length], name.encode()))
        head = _Head(Entry(path, 0, modified, EntryType(kind)), cipher, length)
        return head, itertools.chain([begun[length:]], stored)


def _head_length(begun: bytes) -> int:
    return _LABEL_AT + int.from_bytes(begun[_LABEL_AT - 2 : _LABEL_AT])


def _nonce(number: int) -> bytes:
    return number.to_bytes(12)


def _decrypted(cipher: AESGCM, number: int, sealed: bytes, bound_to: bytes | None = None) -> bytes:
    try:
        return cipher.decrypt(_nonce(number), sealed, bound_to)
    except InvalidTag:
        raise Damaged from None
