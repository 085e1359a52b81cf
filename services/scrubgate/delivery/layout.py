"""Where things lie in the streams to and from the orchestrator."""

from collections.abc import Iterable, Iterator

from scrubgate.v1.files_pb2 import FileItem

FILES = "files"  # The copy or the leak, beside the deal's records.

# These two sort first, and the package can only start once they have come.
RECORD = "_record"
CONTENTS_FILE = "_contents.json"  # Each file's size, and which are marked.
CLEAN = "clean"

RECONCILIATION_FILE = "reconciliation.json"
PROOF_FILE = "proof.json"


def under(folder: str, items: Iterable[FileItem]) -> Iterator[FileItem]:
    for item in items:
        if item.HasField("entry"):
            item.entry.path = b"%s/%s" % (folder.encode(), item.entry.path)
        yield item
