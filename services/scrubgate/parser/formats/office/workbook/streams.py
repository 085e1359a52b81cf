"""Reads a part that may be too large for a tree."""

import re
from collections.abc import Iterable, Iterator
from html import unescape
from operator import itemgetter

from lxml import etree

from scrubgate.parser.formats.office.elements import Element
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import FileFailure

Tokens = list[tuple[str, ...]]

_BLOCK_BYTES = 1 << 16


class Stream:
    """Gives each `item` of a `container`, and then forgets it.

    Programs write nearly all items in a few plain ways, which a pattern reads several times quicker than
    a parser. A block of items that `plain` matches from end to end is given as the matches' groups.
    """

    def __init__(self, chunks: Iterable[bytes], container: str, item: str, plain: str) -> None:
        self._chunks = chunks
        self._container = "}" + container
        self._start, self._end = f"<{item}".encode(), f"</{item}>".encode()
        self._plain = re.compile(rf"\s*+(?:{plain})|(.)", re.DOTALL)
        self._parser = etree.XMLPullParser(
            ("end",), tag="{*}" + item, resolve_entities=False, remove_comments=True, remove_pis=True
        )

    def __iter__(self) -> Iterator[Element | Tokens]:
        for block in self._blocks():
            if tokens := self._tokens(block):
                yield tokens
            else:
                self._parser.feed(block)
                yield from self._items()

    def _blocks(self) -> Iterator[bytes]:
        rest = b""
        for chunk in self._chunks:
            for start in range(0, len(chunk), _BLOCK_BYTES):
                rest += chunk[start : start + _BLOCK_BYTES]
                items, end, after = rest.rpartition(self._end)
                if end or len(rest) > 16 * _BLOCK_BYTES:
                    yield items + end or rest
                    rest = after if end else b""
        yield rest

    def _tokens(self, block: bytes) -> Tokens:
        if not (block.lstrip().startswith(self._start) and block.endswith(self._end)):
            return []
        try:
            tokens = self._plain.findall(block.decode().replace("\r\n", "\n"))
        except UnicodeDecodeError:
            return []
        return [] if any(map(itemgetter(-1), tokens)) else tokens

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


def token_text(written: str) -> str:
    return unescape(written) if "&" in written else written
