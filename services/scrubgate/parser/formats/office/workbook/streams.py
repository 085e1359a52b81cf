"""Reads a part that may be too large for a tree."""

from collections.abc import Iterable, Iterator

from lxml import etree

from scrubgate.parser.formats.office.elements import Element
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import FileFailure

_FEED_BYTES = 1 << 16


class Stream:
    """Gives each `item` directly under a `container`, and then forgets it."""

    def __init__(self, chunks: Iterable[bytes], container: str, item: str) -> None:
        self._chunks = chunks
        self._container = "}" + container
        self._parser = etree.XMLPullParser(
            ("end",), tag="{*}" + item, resolve_entities=False, remove_comments=True, remove_pis=True
        )

    def __iter__(self) -> Iterator[Element]:
        for chunk in self._chunks:
            for start in range(0, len(chunk), _FEED_BYTES):
                self._parser.feed(chunk[start : start + _FEED_BYTES])
                yield from self._items()

    def _items(self) -> Iterator[Element]:
        parent = None
        for _, element in self._parser.read_events():
            above = element.getparent()
            if above is not None and str(above.tag).endswith(self._container):
                parent = above
                yield element
        # The parser may still be adding to the last two.
        if parent is not None:
            del parent[:-2]

    def rest(self) -> Element:
        """The tree around the items."""
        root = self._parser.close()
        if root.getroottree().docinfo.doctype:
            raise FileFailure(FAILURE_MALFORMED)
        for container in root.iter("{*" + self._container):
            container.clear()
        return root
