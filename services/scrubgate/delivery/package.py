"""A package is a tar inside age. Both are written as a stream."""

import io
import itertools
import json
import os
import re
import tarfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import pyrage

from scrubgate.delivery import layout, record
from scrubgate.errors import UsageProblem
from scrubgate.storage import EntryType
from scrubgate.storage.streams import File, files_in
from scrubgate.v1.files_pb2 import FileItem
from scrubgate.wire import chunks_of

_LONGEST_BUYER = 100


class Delivered(NamedTuple):
    record: dict[str, bytes]  # The files that the deal keeps.
    paths: dict[str, list[str]]  # `marked` and `unmarked`.
    package: Iterator[bytes]


def checked_buyer(name: str) -> str:
    name = " ".join(name.split())
    if not (0 < len(name) <= _LONGEST_BUYER and name.isprintable()):
        raise UsageProblem(f"A buyer's name has 1 to {_LONGEST_BUYER} printable characters.")
    return name


def checked_recipient(key: str) -> str:
    """No message quotes it, since it may be the private half."""
    key = key.strip().lower()
    if "age-secret-key-" in key:
        raise UsageProblem("That is a private key: the recipient is the public one, which starts with age1.")
    try:
        pyrage.x25519.Recipient.from_str(key if re.fullmatch(r"age1\w{58}", key) else "")
    except pyrage.RecipientError:
        raise UsageProblem(
            "The recipient must be a whole age public key, age1…, as `age-keygen -y` prints it."
        ) from None
    return key


def split(take: Callable[[], Iterator[FileItem]], recipient: str) -> Delivered:
    """Takes a deliver job's result apart. It is read twice, since a vault gives it in no order."""
    wanted = {f"{layout.RECORD}/{name}": name for name in record.FILES} | {layout.CONTENTS_FILE: ""}
    found = (
        (wanted[entry.path], b"".join(chunks)) for entry, chunks in files_in(take()) if entry.path in wanted
    )
    files = dict(itertools.islice(found, len(wanted)))
    contents = json.loads(files.pop(""))
    clean = (file for file in files_in(take()) if file[0].path not in wanted)
    return Delivered(files, contents, _encrypted(_tar(clean, contents.pop("sizes")), recipient))


def _tar(files: Iterable[File], sizes: dict[str, int]) -> Iterator[bytes]:
    for entry, chunks in files:
        member = tarfile.TarInfo(entry.path)
        member.size, member.mtime = sizes[entry.path.removeprefix(f"{layout.CLEAN}/")], entry.modified
        if entry.type == EntryType.EMPTY_FOLDER:
            member.type, member.mode = tarfile.DIRTYPE, 0o755
        yield member.tobuf(tarfile.PAX_FORMAT, "utf-8")
        yield from chunks
        yield bytes(-member.size % tarfile.BLOCKSIZE)
    yield bytes(2 * tarfile.BLOCKSIZE)


class _Reader(io.RawIOBase):
    """An error ends the stream and is kept, since it could not pass through the library."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = filter(None, pieces)
        self._piece = io.BytesIO()
        self.error: Exception | None = None

    def read(self, size: int = -1) -> Any:
        try:
            if not (content := self._piece.read(size)):
                self._piece = io.BytesIO(next(self._pieces, b""))
            return content or self._piece.read(size)
        except Exception as error:
            self.error = error
            return b""


def _encrypted(plain: Iterator[bytes], recipient: str) -> Iterator[bytes]:
    reader, (outlet, inlet) = _Reader(plain), os.pipe()

    def encrypt() -> None:
        with os.fdopen(inlet, "wb") as pipe:
            pyrage.encrypt_io(reader, pipe, [pyrage.x25519.Recipient.from_str(recipient)])

    with ThreadPoolExecutor(1) as pool, os.fdopen(outlet, "rb") as pipe:
        encrypting = pool.submit(encrypt)
        yield from chunks_of(pipe)
        encrypting.result()
    if reader.error:
        raise reader.error
