"""Cleans trees. Each version of each file goes through the queue once, under its own path."""

import hashlib
import re
import stat
from collections import defaultdict
from collections.abc import Iterator

from scrubgate.notes import HELD_NOTE
from scrubgate.parser.formats.git.reading import Repository, entries_of
from scrubgate.parser.formats.git.writing import (
    BLOB,
    EXECUTABLE,
    REGULAR,
    SUBMODULE,
    TREE,
    Leaf,
    NewPack,
    Tree,
)
from scrubgate.parser.legacy_names import name_of
from scrubgate.parser.walk import Inner, Visitor
from scrubgate.v1 import common_pb2
from scrubgate.wire import Hint

# Git refuses to check these out, in every spelling that some file system takes for them.
_FORBIDDEN = re.compile(r"(?is)\.{0,2}|.*/.*|(?:.*\\)?(?:\.git|git~1)[. ]*(?:[\\:].*)?")
_INVISIBLE = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
_SUBMODULE_COMMIT = Hint(common_pb2.ROLE_FIELD, "submodule commit", kind="id")
_NOTHING = Tree({})


class Trees:
    def __init__(self, repository: Repository, pack: NewPack, visitor: Visitor) -> None:
        self._repository, self._pack, self._visitor = repository, pack, visitor
        self._done: dict[tuple[str, int, str], Tree] = {}

    def clean(self, object_id: str, path: str = "", mode: int = stat.S_IFDIR) -> Tree:
        """All that this entry gives, placed from the root: shifting `2024/03/15` can change any folder."""
        key = path, mode, object_id
        if key not in self._done:
            is_folder = stat.S_ISDIR(mode)
            self._done[key] = _merged(list(self._folder(path, object_id))) if is_folder else self._file(*key)
        return self._done[key]

    def _folder(self, path: str, object_id: str) -> Iterator[Tree]:
        for raw_name, mode, entry_id in entries_of(self._repository.object(object_id, TREE)[1]):
            name = name_of(raw_name)
            if _FORBIDDEN.fullmatch(_INVISIBLE.sub("", name)):
                self._visitor.left_out(common_pb2.FAILURE_MALFORMED)
            else:
                yield self.clean(entry_id, f"{path}/{name}" if path else name, mode)

    def _file(self, path: str, mode: int, object_id: str) -> Tree:
        if mode == SUBMODULE:
            clean = self._visitor.hand_over(Inner(None, path=path))
            # The real id would name the other repository to anyone who can search for it.
            stand_in = self._visitor.text(object_id, _SUBMODULE_COMMIT).encode()
            return _placed(clean.path, Leaf(mode, hashlib.sha256(stand_in).hexdigest()[:40]))
        refused = common_pb2.FAILURE_UNSPECIFIED if stat.S_ISREG(mode) else common_pb2.FAILURE_NOT_A_FILE
        clean = self._visitor.hand_over(Inner(self._content(object_id), path=path, refused=refused))
        if not clean.path:
            return _NOTHING
        content = f"{HELD_NOTE}\n".encode() if clean.chunks is None else b"".join(clean.chunks)
        is_executable = clean.chunks is not None and mode & stat.S_IXUSR
        return _placed(
            clean.path, Leaf(EXECUTABLE if is_executable else REGULAR, self._pack.add(BLOB, content))
        )

    def _content(self, object_id: str) -> Iterator[bytes]:
        yield self._repository.object(object_id, BLOB)[1]


def _placed(path: str, entry: Tree | Leaf) -> Tree:
    if not path:
        return _NOTHING
    folder, _, name = path.rpartition("/")
    tree = Tree({name.encode(): entry})
    return _placed(folder, tree) if folder else tree


def _merged(trees: list[Tree]) -> Tree:
    if len(trees) == 1:
        return trees[0]
    entries: dict[bytes, Tree | Leaf] = {}
    folders: dict[bytes, list[Tree]] = defaultdict(list)
    for tree in trees:
        for name, entry in tree.entries.items():
            if isinstance(entry, Tree):
                folders[name].append(entry)
            else:
                entries[name] = entry
    return Tree(entries | {name: _merged(alike) for name, alike in folders.items()})
