"""OpenDocument, as a package or as flat XML."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from zipfile import ZipFile

from scrubgate.recheck.readers import zipped
from scrubgate.recheck.readers.odf.markup import read_markup
from scrubgate.recheck.readers.source import XML_DAMAGE, ReadInner, Source
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure, Segment

_FAMILY = rb"application/vnd\.oasis\.opendocument\."
_MEDIA_TYPE = _FAMILY + rb"(?:text|spreadsheet|presentation|graphics)(?:-template|-master|-web)*"
_PACKAGE = re.compile(rb"PK\x03\x04.{26}mimetype" + _MEDIA_TYPE + rb"PK", re.DOTALL)
_FLAT = re.compile(rb"(?:<\?xml[^>]*>)?\s*<\w+:document\s[^>]*:mimetype=." + _MEDIA_TYPE)
_MANIFEST = "META-INF/manifest.xml"
_MAX_MANIFEST_BYTES = 32 << 20
_FOLDERS = r"(?:Object \d{1,6}/)*"
_XML_PART = re.compile(_FOLDERS + r"(?:content|styles|meta|settings)\.xml")
_OTHER_PART = re.compile(_FOLDERS + r"(?:(?:Pictures|Media)/(?:held|\d{1,6})\.[a-z\d]{2,4}|Part\d{1,6})")


def resembles(source: Source, head: bytes) -> bool:
    return bool(_PACKAGE.match(head) or _FLAT.match(head))


def read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    is_package = source.file.read(4) in zipped.MAGIC
    source.file.seek(0)
    if not is_package:
        yield from read_markup(source, read_inner)
        return
    archive = zipped.open_zip(source)
    _require_listed(archive)
    for name in archive.namelist()[1:]:
        with zipped.unpacked(archive, name) as content:
            if name == _MANIFEST or _XML_PART.fullmatch(name):
                yield from read_markup(source.inner(content), read_inner)
            elif _OTHER_PART.fullmatch(name):
                yield from read_inner(source.inner(content, name))
            else:
                raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)


def _require_listed(archive: ZipFile) -> None:
    """The manifest names every file, and no other."""
    try:
        if archive.getinfo(_MANIFEST).file_size > _MAX_MANIFEST_BYTES:
            raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)
        with zipped.unpacked(archive, _MANIFEST) as manifest:
            entries = ElementTree.parse(manifest).getroot()
    except XML_DAMAGE:  # Or there is no manifest.
        raise FileFailure(common_pb2.FAILURE_MALFORMED) from None
    paths = {value for entry in entries for key, value in entry.items() if key.endswith("}full-path")}
    files = {path for path in paths if not re.fullmatch(f"/|{_FOLDERS}", path)}
    if files != set(archive.namelist()) - {"mimetype", _MANIFEST}:
        raise FileFailure(common_pb2.FAILURE_MALFORMED)
