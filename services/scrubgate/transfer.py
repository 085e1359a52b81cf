"""A folder to and from a stream of FileItems."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, TypeVar

from google.protobuf.message import Message

from scrubgate.source_tree import Entry, NotAFile, entries_of, open_listed
from scrubgate.v1 import files_pb2
from scrubgate.v1.files_pb2 import FileEntry, FileItem
from scrubgate.wire import CHUNK_BYTES, chunks_of, in_batches

_Item = TypeVar("_Item", bound=Message)

_PATH_BYTES = 4096
_LATEST_SECONDS = 1 << 35
_ITEMS_PER_MESSAGE = 512


class InvalidStream(ValueError):
    """The message never quotes a path."""


def items_of(source: Path) -> Iterator[FileItem]:
    """Follows no link."""
    return items_for(entries_of(source), open_listed)


def items_for(entries: Iterable[Entry], open_file: Callable[[Path], IO[bytes]]) -> Iterator[FileItem]:
    for entry in entries:
        if entry.status is None:
            yield _item(entry, files_pb2.ENTRY_TYPE_UNREADABLE)
        elif stat.S_ISDIR(entry.status.st_mode):
            yield _item(entry, files_pb2.ENTRY_TYPE_EMPTY_FOLDER)
        elif stat.S_ISREG(entry.status.st_mode):
            yield from _file_items(entry, open_file)
        else:
            yield _item(entry, files_pb2.ENTRY_TYPE_NOT_A_FILE)


def file_of(path: str, pieces: Iterable[bytes]) -> Iterator[FileItem]:
    yield FileItem(entry=FileEntry(path=os.fsencode(path)))
    for piece in pieces:
        yield from (FileItem(chunk=piece[at : at + CHUNK_BYTES]) for at in range(0, len(piece), CHUNK_BYTES))


def checked(untrusted_items: Iterable[FileItem]) -> Iterator[FileItem]:
    """Raises InvalidStream for a path that leaves the folder, or a chunk that belongs to no file."""
    is_in_a_file = False
    for item in untrusted_items:
        if item.HasField("entry"):
            path = item.entry.path
            if len(path) > _PATH_BYTES or b"\0" in path or {b"", b".", b".."} & set(path.split(b"/")):
                raise InvalidStream("a path is empty, too long, absolute, or has `.` or `..` in it")
            if abs(item.entry.modified_seconds) > _LATEST_SECONDS:
                raise InvalidStream("a file's time is not in seconds since 1970")
            if item.entry.type not in files_pb2.EntryType.values():
                raise InvalidStream("an entry is of an unknown type")
            is_in_a_file = item.entry.type == files_pb2.ENTRY_TYPE_UNSPECIFIED
        elif not item.HasField("chunk"):
            raise InvalidStream("an item is neither an entry nor a chunk")
        elif not is_in_a_file or len(item.chunk) > CHUNK_BYTES:
            raise InvalidStream("a chunk follows no file's entry, or is larger than 1 MiB")
        yield item


def write_items(untrusted_items: Iterable[FileItem], folder: Path) -> None:
    """Into an empty folder. Only files and folders are made, and nothing is overwritten."""
    with ExitStack() as current:
        file: IO[bytes] | None = None
        for item in checked(untrusted_items):
            if file and not item.HasField("entry"):
                file.write(item.chunk)
                continue
            current.close()
            target = folder / os.fsdecode(item.entry.path)
            if item.entry.type == files_pb2.ENTRY_TYPE_EMPTY_FOLDER:
                target.mkdir(parents=True, exist_ok=True)
            elif item.entry.type == files_pb2.ENTRY_TYPE_UNSPECIFIED:
                target.parent.mkdir(parents=True, exist_ok=True)
                file = target.open("xb")
                current.callback(os.utime, target, (item.entry.modified_seconds,) * 2)
                current.callback(file.close)
            else:
                raise InvalidStream("the sender could not read one of its files")


def in_messages(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    """Small files share a message."""
    return in_batches(items, lambda item: item.ByteSize(), CHUNK_BYTES, _ITEMS_PER_MESSAGE)


def _file_items(entry: Entry, open_file: Callable[[Path], IO[bytes]]) -> Iterator[FileItem]:
    try:
        with open_file(entry.location) as file:
            yield _item(entry, files_pb2.ENTRY_TYPE_UNSPECIFIED)
            yield from (FileItem(chunk=chunk) for chunk in chunks_of(file))
    except NotAFile:
        yield _item(entry, files_pb2.ENTRY_TYPE_NOT_A_FILE)
    except OSError:
        yield _item(entry, files_pb2.ENTRY_TYPE_UNREADABLE)


def _item(entry: Entry, kind: files_pb2.EntryType.ValueType) -> FileItem:
    modified = int(entry.status.st_mtime) if entry.status else 0
    return FileItem(entry=FileEntry(path=os.fsencode(entry.path), type=kind, modified_seconds=modified))
