"""A source that arrives as a stream. It is kept encrypted, and never laid out as files."""

import functools
import os
from collections.abc import Iterable
from pathlib import PurePosixPath

from scrubgate import transfer
from scrubgate.errors import JobFailure
from scrubgate.holds import Reason
from scrubgate.orchestrator.source import Listed
from scrubgate.orchestrator.store import Store
from scrubgate.v1 import files_pb2

_HOLDS = {
    files_pb2.ENTRY_TYPE_NOT_A_FILE: Reason.NOT_A_FILE,
    files_pb2.ENTRY_TYPE_UNREADABLE: Reason.UNREADABLE,
}


def receive(untrusted_items: Iterable[files_pb2.FileItem], store: Store) -> list[Listed]:
    """In the order of a folder on disk, so that both give the same output."""
    listed: dict[str, Listed] = {}
    try:
        for number, item in enumerate(transfer.checked(untrusted_items)):
            if item.HasField("entry"):
                entry, path, stream = item.entry, os.fsdecode(item.entry.path), f"received/{number}"
                if path in listed and entry.type != files_pb2.ENTRY_TYPE_UNREADABLE:
                    raise transfer.InvalidStream("a path appears twice")
                listed[path] = Listed(
                    path,
                    functools.partial(store.read, stream),
                    modified=entry.modified_seconds,
                    hold=_HOLDS.get(entry.type),
                    is_empty_folder=entry.type == files_pb2.ENTRY_TYPE_EMPTY_FOLDER,
                )
            else:
                store.append(stream, item.chunk)
                listed[path] = listed[path]._replace(size=listed[path].size + len(item.chunk))
        folders = {str(folder) for path in listed for folder in PurePosixPath(path).parents}
        if any(not listed[folder].is_empty_folder for folder in folders & listed.keys()):
            raise transfer.InvalidStream("a path is both a file and a folder")
    except transfer.InvalidStream as problem:
        raise JobFailure(f"The source cannot be used: {problem}.") from None
    return sorted(listed.values(), key=lambda each: each.path.split("/"))
