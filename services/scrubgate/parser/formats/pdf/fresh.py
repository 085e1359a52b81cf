"""The new file. It holds only what can be reached from its catalog, numbered in the order met."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from scrubgate.parser.formats.pdf.syntax import Dict, spelled


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """An indirect object."""

    value: Any = None
    data: bytes | None = None

    def fill(self, header: Dict, data: bytes) -> "Node":
        self.value, self.data = {**header, "Filter": "FlateDecode"}, zlib.compress(data)
        return self


class Shared:
    """What the content streams of one file have in common."""

    def __init__(self) -> None:
        self._names: dict[Node, str] = {}
        self._streams: dict[tuple[bytes, bytes | None], Node] = {}

    def name(self, resource: Node) -> str:
        """The source's own names for its resources may say anything, so none is kept."""
        return self._names.setdefault(resource, f"R{len(self._names)}")

    def stream(self, header: Dict, data: bytes) -> Node:
        node = Node().fill(header, data)
        return self._streams.setdefault((spelled(header), node.data), node)


class Resources:
    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self.used: defaultdict[str, Dict] = defaultdict(dict)

    def name(self, category: str, resource: Node) -> bytes:
        name = self._shared.name(resource)
        self.used[category][name] = resource
        return spelled(name)


def written(catalog: Node, info: Node | None) -> Iterator[bytes]:
    nodes: list[Node] = []
    numbers: dict[Node, int] = {}

    def number_of(node: Node) -> int:
        if node not in numbers:
            nodes.append(node)
            numbers[node] = len(nodes)
        return numbers[node]

    trailer = {"Root": catalog, "Info": info}
    spelled(trailer, number_of)
    header = b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n"
    yield header
    position, table = len(header), [b"0000000000 65535 f \n"]
    for number, node in enumerate(nodes, 1):
        if node.data is None:
            body = spelled(node.value, number_of)
        else:
            body = spelled({**node.value, "Length": len(node.data)}, number_of)
            body += b"\nstream\n%b\nendstream" % node.data
        chunk = b"%d 0 obj\n%b\nendobj\n" % (number, body)
        table.append(b"%010d 00000 n \n" % position)
        position += len(chunk)
        yield chunk
    yield b"xref\n0 %d\n%b" % (len(table), b"".join(table))
    yield b"trailer\n%b\nstartxref\n%d\n%%%%EOF\n" % (
        spelled({**trailer, "Size": len(table)}, number_of),
        position,
    )
