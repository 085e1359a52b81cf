"""Opens a git folder or a bundle. Objects go into the scratch folder, under numbers and hashes only."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from dulwich.object_format import SHA1
from dulwich.object_store import DiskObjectStore
from dulwich.objects import ObjectID, parse_tree
from dulwich.pack import PackData

from scrubgate import git_folder
from scrubgate.parser.legacy_names import name_of
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure, chunks_of

ID = re.compile("[0-9a-f]{40}")

_REF_LINE = re.compile(r"^([0-9a-f]{40}) (\S+)\r?$", re.MULTILINE)
_BARE = re.compile(r"(?im)^\s*bare\s*=\s*(?:true|yes|on|1)\s*$")
_OTHER_STORAGE = re.compile(r"(?im)^\s*(?:objectformat\s*=(?!\s*sha1\b)|refstorage\s*=(?!\s*files\b))")
# A prerequisite, or a capability other than the usual hash.
_NOT_WHOLE = re.compile(r"^(?:-|@(?!object-format=sha1$))", re.MULTILINE)
_LONGEST_LINE = 1 << 16


@dataclass(repr=False)
class Repository:
    store: DiskObjectStore
    refs: dict[str, str]
    head: str  # A ref's name or an id. A bundle may have none.
    is_bare: bool = True
    shallow: frozenset[str] = frozenset()

    def object(self, object_id: str, *kinds: int) -> tuple[int, bytes]:
        with _damage_as_malformed():
            kind, content = self.store.get_raw(ObjectID(object_id.encode()))
        if kinds and kind not in kinds:
            raise FileFailure(common_pb2.FAILURE_MALFORMED)
        return kind, content


def entries_of(tree: bytes) -> list[tuple[bytes, int, str]]:
    with _damage_as_malformed():
        return [(name, mode, object_id.decode()) for name, mode, object_id in parse_tree(tree, 20)]


def read_folder(file: IO[bytes], scratch: Path) -> Repository:
    texts: dict[str, str] = {}
    packs: dict[str, int] = {}
    for path, chunks in git_folder.unframed(chunks_of(file), git_folder.HISTORY_FILE):
        if path.startswith("objects/pack/"):
            stem, _, extension = path.rpartition(".")
            _write(scratch / f"pack/{packs.setdefault(stem, len(packs))}.{extension}", chunks)
        elif path.startswith("objects/"):
            _write(scratch / path.removeprefix("objects/"), chunks)
        else:
            lines = b"".join(chunks).split(b"\n")
            texts[name_of(path.encode(errors="surrogateescape"))] = "\n".join(map(name_of, lines)).strip()
    config, head = texts.get("config", ""), texts.get("HEAD", "").removeprefix("ref:").strip()
    if _OTHER_STORAGE.search(config):
        raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
    if not (ID.fullmatch(head) or head.startswith("refs/")):
        raise FileFailure(common_pb2.FAILURE_MALFORMED)
    refs = _refs_in(texts.get("packed-refs", ""))
    for path, text in texts.items():
        # A symbolic ref only repeats another.
        if path.startswith("refs/") and ID.fullmatch(text) and not path.endswith(".lock"):
            refs[path] = text
    shallow = frozenset(texts.get("shallow", "").split())
    return Repository(DiskObjectStore(scratch), refs, head, bool(_BARE.search(config)), shallow)


def read_bundle(file: IO[bytes], scratch: Path) -> Repository:
    lines = []
    while line := file.readline(_LONGEST_LINE).removesuffix(b"\n"):
        lines.append(name_of(line))
    header = "\n".join(lines)
    if _NOT_WHOLE.search(header):
        raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
    pack = scratch / "pack/0.pack"
    _write(pack, chunks_of(file))
    with _damage_as_malformed(), PackData(pack, SHA1) as data:
        data.create_index_v2(str(pack.with_suffix(".idx")))
    if not (refs := _refs_in(header)):
        raise FileFailure(common_pb2.FAILURE_MALFORMED)
    head = refs.pop("HEAD", "")
    return Repository(DiskObjectStore(scratch), refs, head)


def _refs_in(listing: str) -> dict[str, str]:
    return {name: object_id for object_id, name in _REF_LINE.findall(listing)}


def _write(path: Path, chunks: Iterable[bytes]) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.writelines(chunks)


@contextmanager
def _damage_as_malformed() -> Iterator[None]:
    try:
        yield
    except (FileFailure, MemoryError):
        raise
    except Exception:  # Dulwich's errors have no common base, and some are assertions.
        raise FileFailure(common_pb2.FAILURE_MALFORMED) from None
