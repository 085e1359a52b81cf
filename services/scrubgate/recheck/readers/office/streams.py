"""A part that may be too large for a tree."""

import re
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element, XMLPullParser

from scrubgate.recheck.readers.office.package import OFFICE_ADDRESS, Package, refuse
from scrubgate.recheck.readers.source import XML_DAMAGE

PLAIN_TEXT = "(?:[^<&]++|&(?:amp|lt|gt);|(?!))*+"

_BLOCK_BYTES = 1 << 16


class Stream:
    """Gives a run of items that `plain` matches as text, which spares the parser, and others as elements."""

    def __init__(self, package: Package, name: str, item: str, plain: re.Pattern[str]) -> None:
        self._package = package
        self._name = name
        self._item = item
        self._plain = plain
        self._parser: XMLPullParser[Element] = XMLPullParser(("end", "start-ns", "comment", "pi"))
        self._last = Element("")

    def __iter__(self) -> Iterator[Element | str]:
        with self._package.open(self._name) as file:
            try:
                for block in self._blocks(file):
                    if self._plain.fullmatch(text := block.decode(errors="replace")):
                        yield text
                    elif b"<!DOCTYPE" in block or b"\0" in block:
                        refuse()
                    else:
                        self._parser.feed(block)
                        yield from self._items()
                self._parser.close()
                yield from self._items()
            except XML_DAMAGE:
                refuse()

    def rest(self) -> Element:
        """The tree around the items, each of which has left an empty element."""
        for parent in (self._last, *self._last):
            parent[:] = [each for each in parent if each.text or each.tail or not self._is_an_item(each)]
        return self._last

    def _blocks(self, file: IO[bytes]) -> Iterator[bytes]:
        rest, end = b"", f"</{self._item}>".encode()
        while piece := file.read(_BLOCK_BYTES):
            rest += piece
            cut = rest.rfind(end) + len(end) if end in rest else len(rest) * (len(rest) > 16 * _BLOCK_BYTES)
            yield rest[:cut]
            rest = rest[cut:]
        yield rest

    def _items(self) -> Iterator[Element]:
        for event, *found in self._parser.read_events():
            if event == "end" and isinstance(element := found[0], Element):
                self._last = element
                if self._is_an_item(element):
                    yield element
                    element.attrib.clear()
                    del element[:]
            elif not (isinstance(found[0], tuple) and OFFICE_ADDRESS.fullmatch(found[0][1])):
                refuse()

    def _is_an_item(self, element: Element) -> bool:
        return element.tag.endswith("}" + self._item) and "/spreadsheetml/" in element.tag
