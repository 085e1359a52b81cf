"""Git folders and bundles, without a git library. Each object must be one that a ref leads to."""

import hashlib
import re
import struct
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

from scrubgate import git_folder
from scrubgate.recheck.readers.archives.member import require
from scrubgate.recheck.readers.git.history import History
from scrubgate.recheck.readers.git.pack import Pack
from scrubgate.recheck.readers.plain import readings
from scrubgate.recheck.readers.source import ReadInner, Source
from scrubgate.v1.common_pb2 import ROLE_PATH
from scrubgate.wire import Hint, Segment, chunks_of

_BUNDLE = b"# v2 git bundle\n"
_CONFIG = re.compile(rb"\[core\]\n\trepositoryformatversion = 0\n\tfilemode = false\n\tbare = (true|false)\n")
_HEAD = re.compile(rb"ref: (refs/\S+)\n|([0-9a-f]{40})\n")
_REF = re.compile(rb"([0-9a-f]{40}) (HEAD|refs/\S+)\n")


def resembles(source: Source, head: bytes) -> bool:
    return head.startswith((git_folder.MAGIC, _BUNDLE))


def read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    if source.file.read(len(_BUNDLE)) == _BUNDLE:
        refs = _refs(iter(source.file.readline, b"\n"))
        yield from _names(refs)
        yield from History(Pack(source.file), source, read_inner).read(refs.values())
    else:
        source.file.seek(0)
        with tempfile.TemporaryFile() as pack_file:
            yield from _read_folder(source, _files(source.file, pack_file), Pack(pack_file), read_inner)


def _files(stream: IO[bytes], pack_file: IO[bytes]) -> dict[str, bytes]:
    files = {}
    for path, chunks in git_folder.unframed(chunks_of(stream), git_folder.CLEAN_FILE):
        if path.endswith(".pack"):
            pack_file.writelines(chunks)
        files[path] = b"".join(chunks)
    pack_file.seek(0)
    return files


def _read_folder(
    source: Source, files: dict[str, bytes], pack: Pack, read_inner: ReadInner
) -> Iterator[Segment]:
    config, head = _CONFIG.fullmatch(files.pop("config", b"")), _HEAD.fullmatch(files.pop("HEAD", b""))
    require(config is not None and head is not None)
    branch, detached = head.groups() if head else (b"", b"")
    refs = _refs(files.pop("packed-refs", b"").splitlines(keepends=True))
    yield from _names({*refs, branch or b""})
    tip = bytes.fromhex(detached.decode()) if detached else refs.get(branch)
    history = History(pack, source, read_inner)
    yield from history.read([*refs.values(), *filter(None, [tip])])
    name = f"objects/pack/pack-{pack.checksum.hex()}"
    expected = {f"{name}.pack": b"", f"{name}.idx": pack.index()}
    if config and config[1] == b"false":
        expected["index"] = _index(list(history.files_of(tip)) if tip else [])
    require(files == expected)


def _refs(lines: Iterable[bytes]) -> dict[bytes, bytes]:
    refs: dict[bytes, bytes] = {}
    for line in lines:
        ref = _REF.fullmatch(line)
        require(ref is not None and ref[2] not in refs)
        refs |= {ref[2]: bytes.fromhex(ref[1].decode())} if ref else {}
    return refs


def _names(refs: Iterable[bytes]) -> Iterator[Segment]:
    for name in sorted(refs):
        yield from readings(name.decode(errors="replace"), Hint(ROLE_PATH))


def _index(files: list[tuple[bytes, int, bytes]]) -> bytes:
    """The only index that may ship: HEAD's files, with no time, owner or size."""
    entries = (struct.pack(">24xI12x20sH", mode, key, len(path)) + path for path, mode, key in files)
    padded = b"".join(entry + bytes(8 - len(entry) % 8) for entry in entries)
    index = b"DIRC" + struct.pack(">II", 2, len(files)) + padded
    return index + hashlib.sha1(index, usedforsecurity=False).digest()
