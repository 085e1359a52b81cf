"""Rewrites every commit, tag and ref, and keeps the graph."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from scrubgate.parser.formats.git import texts
from scrubgate.parser.formats.git.reading import ID, Repository
from scrubgate.parser.formats.git.trees import Trees
from scrubgate.parser.formats.git.writing import COMMIT, KIND_NAMES, TAG, Clean, NewPack, Tree
from scrubgate.parser.walk import Inner, Visitor
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure

MAX_COMMITS = 200_000

# Unfinished work, and history that its owner has already replaced.
_LEFTOVER = re.compile(r"refs/(?:stash|autostash|bisect|original|prefetch|replace|rewritten|worktree)(?:/|$)")
_NAMESPACE = re.compile(r"refs/(?:heads/|tags/|remotes/)?")
_NOT_IN_A_REF = re.compile(r"[\0- \x7f~^:?*\\]|\.(?=\.|$|/|lock(?:$|/))|(?:^|(?<=/))\.|@(?=\{)")


class _Commit(NamedTuple):
    tree: str
    parents: list[str]
    seconds: int


class _Tip(NamedTuple):
    tags: list[str]  # From the outermost.
    commit: str


def rewritten(repository: Repository, pack: NewPack, visitor: Visitor) -> Clean:
    tips = _tips(repository, visitor)
    commits = _commits(repository, (tip.commit for tip in tips.values()))
    order = list(_parents_first(commits))
    trees = Trees(repository, pack, visitor)
    # Where two names clash, the first keeps its name, so today's files go first.
    head = tips.get(repository.head)
    checked_out = trees.clean(commits[head.commit].tree) if head else Tree({})
    new_trees = {old: trees.clean(commits[old].tree).written(pack) for old in reversed(order)}
    writer = _Writer(repository, pack, visitor, commits)
    for old in order:
        writer.commit(old, new_trees[old])
    names = _clean_names([name for name in dict.fromkeys([repository.head, *tips]) if "/" in name], visitor)
    new = {name: writer.tip(tip, names.get(name, "HEAD")) for name, tip in tips.items()}
    return Clean(
        pack,
        {names[name]: object_id for name, object_id in new.items() if name in names},
        names.get(repository.head) or new.get(repository.head, ""),
        None if repository.is_bare else checked_out,
    )


def _tips(repository: Repository, visitor: Visitor) -> dict[str, _Tip]:
    """By the ref's name. A detached HEAD's name is its id."""
    refs = {name: each for name, each in repository.refs.items() if name.startswith("refs/")}
    if ID.fullmatch(repository.head):
        refs[repository.head] = repository.head
    tips = {}
    for name, object_id in sorted(refs.items()):
        if name.startswith("refs/notes/"):  # Their files are named by the old ids.
            visitor.left_out(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
        elif not _LEFTOVER.match(name):
            try:
                tips[name] = _tip(repository, object_id)
            except FileFailure as failure:
                if name == repository.head or failure.code == common_pb2.FAILURE_LIMIT_TIME:
                    raise
                visitor.left_out(failure.code)
    return tips


def _tip(repository: Repository, object_id: str) -> _Tip:
    kind, content = repository.object(object_id)
    if kind == COMMIT:
        return _Tip([], object_id)
    if kind != TAG:
        raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
    tags, commit = _tip(repository, texts.parsed(content).header("object"))
    return _Tip([object_id, *tags], commit)


def _commits(repository: Repository, tips: Iterable[str]) -> dict[str, _Commit]:
    commits: dict[str, _Commit] = {}
    waiting = list(tips)
    while waiting:
        if (object_id := waiting.pop()) not in commits:
            if len(commits) == MAX_COMMITS:
                raise FileFailure(common_pb2.FAILURE_LIMIT_COUNT)
            commit = texts.parsed(repository.object(object_id, COMMIT)[1])
            parents = [] if object_id in repository.shallow else commit.headers.get("parent", [])
            *_, seconds = texts.person_in(commit.header("committer"))
            commits[object_id] = _Commit(commit.header("tree"), parents, seconds)
            waiting += parents
    return commits


def _parents_first(commits: dict[str, _Commit]) -> Iterator[str]:
    """And otherwise the oldest first, so that a commit comes after those that it quotes."""
    children = defaultdict(list)
    for object_id, commit in commits.items():
        for parent in commit.parents:
            children[parent].append(object_id)
    missing = {object_id: len(commit.parents) for object_id, commit in commits.items()}
    ready = sorted((commit.seconds, object_id) for object_id, commit in commits.items() if not commit.parents)
    while ready:
        _, object_id = heapq.heappop(ready)
        yield object_id
        for child in children[object_id]:
            missing[child] -= 1
            if not missing[child]:
                heapq.heappush(ready, (commits[child].seconds, child))
    if any(missing.values()):  # Only forged ids make a circle.
        raise FileFailure(common_pb2.FAILURE_MALFORMED)


def _clean_names(names: list[str], visitor: Visitor) -> dict[str, str]:
    clean: dict[str, str] = {}
    taken: set[str] = set()
    for name in names:
        namespace = found[0] if (found := _NAMESPACE.match(name)) else "refs/"
        path = visitor.hand_over(Inner(None, path=re.sub("/+", "/", name).strip("/"))).path
        rest = "/".join(filter(None, re.sub(r"[\[\]]", "", path).split("/")[namespace.count("/") :]))
        free = namespace + (_NOT_IN_A_REF.sub("-", rest) or "held")
        while free in taken:
            free += f"-{len(taken)}"
        taken.add(free)
        clean[name] = free
    return clean


class _Writer:
    def __init__(
        self, repository: Repository, pack: NewPack, visitor: Visitor, commits: dict[str, _Commit]
    ) -> None:
        self._repository, self._pack, self._visitor, self._commits = repository, pack, visitor, commits
        self._new_ids: dict[str, str] = {}
        self._messages = texts.Messages(visitor, commits, self._new_ids)
        self._commit_ids: set[str] = set()

    def commit(self, old: str, tree: str) -> None:
        parents = "".join(f"parent {self._new_ids[parent]}\n" for parent in self._commits[old].parents)
        content = f"tree {tree}\n{parents}{self._text(old, 'author', 'committer')}"
        # Two commits that differed only in what was removed must stay two.
        while (new := self._pack.add(COMMIT, content.encode())) in self._commit_ids:
            content += "\n"
        self._commit_ids.add(new)
        self._new_ids[old] = new

    def tip(self, tip: _Tip, ref: str) -> str:
        kind, target = COMMIT, self._new_ids[tip.commit]
        for old in reversed(tip.tags):
            if old not in self._new_ids:
                head = f"object {target}\ntype {KIND_NAMES[kind]}\ntag {ref.removeprefix('refs/tags/')}\n"
                self._new_ids[old] = self._pack.add(TAG, (head + self._text(old, "tagger")).encode())
            kind, target = TAG, self._new_ids[old]
        return target

    def _text(self, old: str, *people: str) -> str:
        """Any other header, such as a signature, is left behind."""
        parsed = texts.parsed(self._repository.object(old)[1])
        with self._visitor.record() as is_kept:
            lines = [texts.clean_person(parsed.header(label), label, self._visitor) for label in people]
            message = self._messages.clean(parsed.message)
        return "".join((*lines, "\n", message if is_kept else texts.HELD_MESSAGE))
