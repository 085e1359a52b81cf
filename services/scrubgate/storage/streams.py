"""A place to and from a stream of FileItems."""

import itertools
import os
from collections.abc import Iterable, Iterator

from scrubgate import transfer
from scrubgate.storage.place import Entry, EntryType, Place, Unreadable
from scrubgate.v1.files_pb2 import FileEntry, FileItem
from scrubgate.wire import CHUNK_BYTES

File = tuple[Entry, Iterable[bytes]]


def items_of(place: Place, entries: Iterable[Entry] | None = None) -> Iterator[FileItem]:
    """Small files are fetched ahead. An unreadable entry follows one that fails or changes part way."""

    def file_items(entry: Entry) -> Iterator[FileItem]:
        yield _item(entry)
        if entry.type == EntryType.FILE:
            try:
                yield from (FileItem(chunk=chunk) for chunk in place.read(entry.path))
            except Unreadable:
                yield _item(entry._replace(type=EntryType.UNREADABLE))

    def begun(entry: Entry) -> Iterator[FileItem]:
        items = file_items(entry)
        # Never the whole of it, since it may have grown since it was listed.
        return itertools.chain(list(itertools.islice(items, 3 if entry.size <= CHUNK_BYTES else 0)), items)

    for items in place.each(begun, place.entries() if entries is None else entries):
        yield from items


def files_in(untrusted_items: Iterable[FileItem]) -> Iterator[File]:
    """A file's chunks can be had only until the next file is asked for."""
    number = 0

    def file_number(item: FileItem) -> int:
        nonlocal number
        number += item.HasField("entry")
        return number

    for _, items in itertools.groupby(transfer.checked(untrusted_items), file_number):
        told = next(items).entry
        entry = Entry(os.fsdecode(told.path), 0, told.modified_seconds, EntryType(told.type))
        yield entry, (item.chunk for item in items)  # noqa: B031


def store_files(files: Iterable[File], place: Place) -> None:
    """Small files are written many at a time, and a large one as it arrives."""

    def store(file: File) -> None:
        entry, chunks = file
        place.write(entry.path, chunks, entry.modified) if entry.type == EntryType.FILE else place.mark(entry)

    def small_ones() -> Iterator[File]:
        for entry, chunks in files:
            begun, size, rest = [], 0, iter(chunks)
            while size <= CHUNK_BYTES and (chunk := next(rest, None)) is not None:
                begun.append(chunk)
                size += len(chunk)
            if size > CHUNK_BYTES:
                store((entry, itertools.chain(begun, rest)))
            elif entry.type == EntryType.UNREADABLE:
                unreadable.append(entry)
            else:
                yield entry, begun

    unreadable: list[Entry] = []  # Marked last, since each takes the place of what was sent of it.
    for _ in place.each(store, small_ones()):
        pass
    for entry in unreadable:
        place.mark(entry)


def _item(entry: Entry) -> FileItem:
    told = FileEntry(path=os.fsencode(entry.path), type=entry.type, modified_seconds=int(entry.modified))  # type: ignore[arg-type]
    return FileItem(entry=told)
