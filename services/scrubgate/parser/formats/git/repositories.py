"""The walk and the canary, which are the same for a folder and a bundle."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from scrubgate.parser.formats.git import reading, writing
from scrubgate.parser.formats.git.history import rewritten
from scrubgate.parser.formats.git.writing import BLOB, COMMIT, REGULAR, TAG, Clean, Leaf, NewPack, Tree
from scrubgate.parser.walk import Planted, Source, Visitor

_READERS = {"git": reading.read_folder, "git_bundle": reading.read_bundle}
_WRITERS = {"git": writing.as_folder, "git_bundle": writing.as_bundle}


def walk(name: str, source: Source, visitor: Visitor) -> Iterator[bytes]:
    with TemporaryDirectory() as scratch, TemporaryFile() as file:
        repository = _READERS[name](source.file, Path(scratch))
        try:
            yield from _WRITERS[name](rewritten(repository, NewPack(file), visitor))
        finally:
            repository.store.close()


def canary(name: str, planted: Planted) -> bytes:
    """The file is deleted by the second commit, so that only the history has it."""
    with TemporaryFile() as file:
        pack = NewPack(file)
        person = f"{planted.name} <{planted.email}> 1578305700 +0000"
        people = f"author {person}\ncommitter {person}\n"
        blob = pack.add(BLOB, f"Pay to {planted.iban} today.\n".encode())
        full, empty = Tree({f"form {planted.ssn}.txt".encode(): Leaf(REGULAR, blob)}), Tree({})
        first = pack.add(COMMIT, f"tree {full.written(pack)}\n{people}\nAdd a form\n".encode())
        last = pack.add(COMMIT, f"tree {empty.written(pack)}\nparent {first}\n{people}\nRemove it\n".encode())
        tag = f"object {last}\ntype commit\ntag v1\ntagger {person}\n\nRing {planted.phone} today.\n"
        refs = {"refs/heads/main": last, "refs/tags/v1": pack.add(TAG, tag.encode())}
        return b"".join(_WRITERS[name](Clean(pack, refs, "refs/heads/main", None)))
