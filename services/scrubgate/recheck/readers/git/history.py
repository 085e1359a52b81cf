"""Reads every object of a pack, by way of the refs."""

import io
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from scrubgate.recheck.readers.archives.member import require
from scrubgate.recheck.readers.git.pack import Pack
from scrubgate.recheck.readers.plain import readings
from scrubgate.recheck.readers.source import ReadInner, Source
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED, ROLE_FIELD, ROLE_PATH, ROLE_PROSE
from scrubgate.wire import FileFailure, Hint, Segment

_ID = "[0-9a-f]{40}"
_PERSON = r"([^<>\n]*) <([^<>\n]*)> (\d{1,11}) \+0000\n"
# No other header, so no signature.
_SHAPES = {
    b"commit": re.compile(rf"tree {_ID}\n(?:parent {_ID}\n)*author {_PERSON}committer {_PERSON}\n"),
    b"tag": re.compile(rf"object {_ID}\ntype (?:commit|tag)\ntag (?P<name>[^ \n]+)\ntagger {_PERSON}\n"),
}
_LINK = re.compile(rf"^(tree|parent|object) ({_ID})$", re.MULTILINE)
_ENTRY = re.compile(rb"(40000|100644|100755|160000) ([^\0/]+)\0(.{20})", re.DOTALL)
_FOLDER, _SUBMODULE = 0o40000, 0o160000
_QUOTED_ID = re.compile(r"\b[0-9a-f]{7,40}\b")
_SIGNATURE = re.compile(r"^-----BEGIN (?:\w+ SIGNATURE|SIGNED MESSAGE)-----$", re.MULTILINE)


class History:
    def __init__(self, pack: Pack, source: Source, read_inner: ReadInner) -> None:
        self._pack, self._source, self._read_inner = pack, source, read_inner
        self._unread = set(pack.places)
        self._seen: set[object] = set()
        self._commits: dict[str, list[str]] = {}  # By their first seven digits.
        for key, place in pack.places.items():
            if place.kind == b"commit":
                self._commits.setdefault(key.hex()[:7], []).append(key.hex())

    def read(self, tips: Iterable[bytes]) -> Iterator[Segment]:
        waiting = list(tips)
        while waiting:
            if self._is_new(key := waiting.pop()):
                head, message = self._opened(key)
                yield from self._texts(head, message)
                for link, target in _LINK.findall(head[0]):
                    if link == "tree":
                        yield from self._tree(bytes.fromhex(target), b"")
                    else:
                        waiting.append(bytes.fromhex(target))
        require(not self._unread)

    def files_of(self, tip: bytes) -> Iterator[tuple[bytes, int, bytes]]:
        link, target = _LINK.findall(self._opened(tip)[0][0])[0]
        key = bytes.fromhex(target)
        return self._files(key, b"") if link == "tree" else self.files_of(key)

    def _files(self, tree: bytes, folder: bytes) -> Iterator[tuple[bytes, int, bytes]]:
        for name, mode, key in self._entries(tree):
            if mode == _FOLDER:
                yield from self._files(key, folder + name + b"/")
            else:
                yield folder + name, mode, key

    def _opened(self, key: bytes) -> tuple[re.Match[str], str]:
        kind = self._pack.places[key].kind if key in self._pack.places else b""
        require(kind in _SHAPES)
        text = _decoded(self._content(key, kind))
        if (head := _SHAPES[kind].match(text)) is None or _SIGNATURE.search(text):
            raise FileFailure(FAILURE_MALFORMED)
        return head, text[head.end() :]

    def _texts(self, head: re.Match[str], message: str) -> Iterator[Segment]:
        yield from self._once(head.groupdict().get("name", ""), Hint(ROLE_PATH))
        for name, email, seconds in re.findall(rf"(?m)^(?:author|committer|tagger) {_PERSON}", head[0]):
            yield from self._once(f"{name} <{email}>", Hint(ROLE_FIELD))
            # The first instant of a year is how a year alone is stored.
            moment = datetime.fromtimestamp(int(seconds), UTC)
            if moment != datetime(moment.year, 1, 1, tzinfo=UTC):
                yield from self._once(moment.date().isoformat(), Hint(ROLE_FIELD, "date"))
        yield from readings(_QUOTED_ID.sub(self._unless_a_commit, message), Hint(ROLE_PROSE))

    def _unless_a_commit(self, quoted: re.Match[str]) -> str:
        """The id of a commit in this pack is accounted for, whatever it looks like."""
        is_commit = any(each.startswith(quoted[0]) for each in self._commits.get(quoted[0][:7], ()))
        return "it" if is_commit else quoted[0]

    def _tree(self, tree: bytes, folder: bytes) -> Iterator[Segment]:
        for name, mode, key in self._entries(tree) if self._is_new((tree, folder)) else ():
            if mode == _FOLDER:
                require(bool(self._pack.content(key, b"tree")))  # An empty one's name would go unread.
                yield from self._tree(key, folder + name + b"/")
            elif self._is_new((folder, name, key)):
                yield from self._once(_decoded(folder + name), Hint(ROLE_PATH))
                if mode != _SUBMODULE and (content := self._content(key, b"blob")):
                    yield from self._read_inner(self._source.inner(io.BytesIO(content), _decoded(name)))

    def _entries(self, tree: bytes) -> list[tuple[bytes, int, bytes]]:
        content = self._content(tree, b"tree")
        entries = list(_ENTRY.finditer(content))
        require(sum(len(entry[0]) for entry in entries) == len(content))
        return [(entry[2], int(entry[1], 8), entry[3]) for entry in entries]

    def _content(self, key: bytes, kind: bytes) -> bytes:
        self._unread.discard(key)
        return self._pack.content(key, kind)

    def _once(self, text: str, hint: Hint) -> list[Segment]:
        return readings(text, hint) if self._is_new((text, hint)) else []

    def _is_new(self, what: object) -> bool:
        is_new = what not in self._seen
        self._seen.add(what)
        return is_new


def _decoded(raw: bytes) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        raise FileFailure(FAILURE_MALFORMED) from None
