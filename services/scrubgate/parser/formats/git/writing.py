"""Writes a clean history: one pack with no deltas, so that the re-check reads each object as it lies."""

import hashlib
import io
import os
import stat
from collections.abc import Iterator
from typing import IO, NamedTuple

from dulwich.index import SerializedIndexEntry, write_index
from dulwich.object_format import SHA1
from dulwich.objects import ObjectID
from dulwich.pack import write_pack_header, write_pack_index_v2, write_pack_object

from scrubgate import git_folder
from scrubgate.wire import chunks_of

COMMIT, TREE, BLOB, TAG = 1, 2, 3, 4
KIND_NAMES = {COMMIT: "commit", TREE: "tree", BLOB: "blob", TAG: "tag"}
REGULAR, EXECUTABLE, SUBMODULE = 0o100644, 0o100755, 0o160000

# The clean working files have no modes, which git would otherwise show as changes.
_CONFIG = "[core]\n\trepositoryformatversion = 0\n\tfilemode = false\n\tbare = {}\n"


class NewPack:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._places: dict[bytes, tuple[int, int]] = {}
        write_pack_header(file.write, 0)

    def add(self, kind: int, content: bytes) -> str:
        digest = _sha1(f"{KIND_NAMES[kind]} {len(content)}\0".encode() + content)
        if digest not in self._places:
            offset = self._file.tell()
            self._places[digest] = offset, write_pack_object(self._file.write, kind, [content], SHA1)
        return digest.hex()

    def finish(self) -> bytes:
        """Gives the pack's checksum."""
        self._file.seek(0)
        write_pack_header(self._file.write, len(self._places))
        digest = hashlib.sha1(usedforsecurity=False)
        for chunk in self.chunks():
            digest.update(chunk)
        self._file.seek(0, os.SEEK_END)
        self._file.write(digest.digest())
        return digest.digest()

    def chunks(self) -> Iterator[bytes]:
        self._file.seek(0)
        yield from chunks_of(self._file)

    def index(self, checksum: bytes) -> bytes:
        index = io.BytesIO()
        write_pack_index_v2(index, sorted((key, *place) for key, place in self._places.items()), checksum)
        return index.getvalue()


class Leaf(NamedTuple):
    mode: int
    object_id: str


class Tree:
    """Never changed once made, so commits share the trees that they have in common."""

    __slots__ = ("_object_id", "entries")

    def __init__(self, entries: "dict[bytes, Tree | Leaf]") -> None:
        self.entries = entries
        self._object_id = ""

    def written(self, pack: NewPack) -> str:
        if not self._object_id:
            rows = []
            for name, entry in self._sorted():
                mode, object_id = (stat.S_IFDIR, entry.written(pack)) if isinstance(entry, Tree) else entry
                rows.append(b"%o %s\0%s" % (mode, name, bytes.fromhex(object_id)))
            self._object_id = pack.add(TREE, b"".join(rows))
        return self._object_id

    def leaves(self, folder: bytes = b"") -> Iterator[tuple[bytes, Leaf]]:
        for name, entry in self._sorted():
            if isinstance(entry, Tree):
                yield from entry.leaves(folder + name + b"/")
            else:
                yield folder + name, entry

    def _sorted(self) -> "list[tuple[bytes, Tree | Leaf]]":
        return sorted(self.entries.items(), key=lambda pair: pair[0] + b"/" * isinstance(pair[1], Tree))


class Clean(NamedTuple):
    pack: NewPack
    refs: dict[str, str]
    head: str  # A ref's name or an id. A bundle may have none.
    checked_out: Tree | None  # None if it is bare.


def as_folder(clean: Clean) -> Iterator[bytes]:
    checksum = clean.pack.finish()
    files = {
        "HEAD": (f"ref: {clean.head}\n" if "/" in clean.head else f"{clean.head}\n").encode(),
        "config": _CONFIG.format("true" if clean.checked_out is None else "false").encode(),
        "packed-refs": _listing(clean.refs),
        f"objects/pack/pack-{checksum.hex()}.idx": clean.pack.index(checksum),
    }
    if clean.checked_out is not None:
        files["index"] = _index(clean.checked_out)
    pack = f"objects/pack/pack-{checksum.hex()}.pack", clean.pack.chunks()
    return git_folder.framed([*((path, [content]) for path, content in files.items()), pack])


def as_bundle(clean: Clean) -> Iterator[bytes]:
    clean.pack.finish()
    head = {"HEAD": clean.refs.get(clean.head, clean.head)} if clean.head else {}
    yield b"# v2 git bundle\n" + _listing(head | clean.refs) + b"\n"
    yield from clean.pack.chunks()


def _listing(refs: dict[str, str]) -> bytes:
    return "".join(f"{object_id} {name}\n" for name, object_id in sorted(refs.items())).encode()


def _index(tree: Tree) -> bytes:
    """With no times or sizes, git compares the working files by their content."""
    entries = [
        SerializedIndexEntry(path, 0, 0, 0, 0, mode, 0, 0, 0, ObjectID(object_id.encode()), 0, 0)
        for path, (mode, object_id) in tree.leaves()
    ]
    index = io.BytesIO()
    write_index(index, entries, version=2)
    return index.getvalue() + _sha1(index.getvalue())


def _sha1(data: bytes) -> bytes:
    return hashlib.sha1(data, usedforsecurity=False).digest()
