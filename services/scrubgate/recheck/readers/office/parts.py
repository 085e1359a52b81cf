"""Reads each part of a package by the kind of relationship that leads to it."""

import re
from collections.abc import Callable, Iterator, Mapping
from urllib.parse import unquote

from scrubgate.recheck.readers.office.markup import LINK, Markup
from scrubgate.recheck.readers.office.ole import read_ole
from scrubgate.recheck.readers.office.package import CONTENT_TYPES, Package, refuse
from scrubgate.recheck.readers.plain import readings
from scrubgate.recheck.readers.source import ReadInner
from scrubgate.v1.common_pb2 import ROLE_NUMBER
from scrubgate.wire import Hint, Segment

# It is given the package, the reader for what it leaves, and its part's name.
PartReader = Callable[[Package, Markup, str], Iterator[Segment]]

_FILES = ("image", "audio", "video", "media", "package", "oleObject", "aFChunk")
_PLAIN_NAME = re.compile(r"/?(?:word|xl|ppt|docProps)(?:/[a-z][A-Za-z-]*)+\d{0,6}\.[a-z\d]{2,5}")


def read_parts(
    package: Package, read_inner: ReadInner, readers: Mapping[str, PartReader]
) -> Iterator[Segment]:
    markup = Markup()
    types = package.tree(CONTENT_TYPES)
    for entry in types:
        if not _PLAIN_NAME.fullmatch(name := entry.attrib.pop("PartName", "")):
            yield from readings(name, Hint(ROLE_NUMBER))
    yield from markup.read(types)
    for kind, target, is_external in package.reached():
        if is_external:
            yield from readings(unquote(target), LINK)
        elif not _PLAIN_NAME.fullmatch(target):
            refuse()
        elif kind in _FILES:
            with package.open(target) as file:
                inner = package.source.inner(file, target.rpartition("/")[2])
                yield from read_ole(inner, read_inner) if kind == "oleObject" else read_inner(inner)
        elif kind in readers:
            yield from readers[kind](package, markup, target)
        else:
            yield from markup.read(package.tree(target))
    package.require_all_read()
