"""The Merkle tree of RFC 6962 over lines, in logarithmic memory."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

# Distinct prefixes keep a line from passing for an inner node.
_LEAF = b"\x00"
_NODE = b"\x01"


class Tree:
    def __init__(self, lines: Iterable[bytes] = ()) -> None:
        self.leaves = 0
        self._subtrees: list[bytes] = []  # One perfect tree for each set bit of `leaves`, largest first.
        for line in lines:
            self.add(line)

    def add(self, line: bytes) -> None:
        node = hashlib.sha256(_LEAF + line.removesuffix(b"\n")).digest()
        carry = self.leaves
        while carry & 1:
            node = _parent(self._subtrees.pop(), node)
            carry >>= 1
        self._subtrees.append(node)
        self.leaves += 1

    def root(self) -> bytes:
        *larger, root = self._subtrees or [hashlib.sha256().digest()]
        for left in reversed(larger):
            root = _parent(left, root)
        return root


def path_of(lines: Iterable[bytes], index: int, leaves: int) -> list[bytes]:
    """The hashes beside the way from one leaf up to the root."""
    siblings, remaining = _siblings(index, leaves), iter(lines)
    in_order = sorted([*siblings, range(index, index + 1)], key=lambda each: each.start)
    roots = {each: Tree(islice(remaining, len(each))).root() for each in in_order}
    return [roots[each] for each in siblings]


def leads_to(root: bytes, line: bytes, index: int, leaves: int, path: Sequence[bytes]) -> bool:
    if not 0 <= index < leaves or len(siblings := _siblings(index, leaves)) != len(path):
        return False
    node = Tree([line]).root()
    for sibling, beside in zip(siblings, path, strict=True):
        node = _parent(beside, node) if sibling.start < index else _parent(node, beside)
    return node == root


def _siblings(index: int, leaves: int) -> list[range]:
    def downwards(start: int, stop: int) -> Iterator[range]:
        while stop - start > 1:
            middle = start + (1 << (stop - start - 1).bit_length() - 1)
            yield range(middle, stop) if index < middle else range(start, middle)
            start, stop = (start, middle) if index < middle else (middle, stop)

    return list(downwards(0, leaves))[::-1]


def _parent(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(_NODE + left + right).digest()
