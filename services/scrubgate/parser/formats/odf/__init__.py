"""OpenDocument: text, spreadsheets, presentations and drawings, as packages or as flat XML."""

import re
from collections.abc import Iterator
from functools import partial

from scrubgate.parser.formats.odf.canary import canary
from scrubgate.parser.walk import Format, Source, Visitor
from scrubgate.parser.zipped import MAGIC, member_chunks, open_zip
from scrubgate.wire import FileFailure

_NAMES = {b"text": "odt", b"spreadsheet": "ods", b"presentation": "odp", b"graphics": "odg"}
_MEDIA_TYPE = rb"application/vnd\.oasis\.opendocument\.(%b)(?:-template|-master|-web)*" % b"|".join(_NAMES)
_FLAT = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|<\?[^>]*>|<!--(?:[^-]|-(?!->)|(?!))*+-->|(?!))*+<\w+:document\s[^>]*?:mimetype=[\"']"
    + _MEDIA_TYPE
)
_LONGEST_MEDIA_TYPE = 100


def _walk(source: Source, visitor: Visitor) -> Iterator[bytes]:
    from scrubgate.parser.formats.odf.package import walk_flat, walk_package

    is_package = source.file.read(4) in MAGIC
    source.file.seek(0)
    return (walk_package if is_package else walk_flat)(source, visitor)


FORMATS = tuple(Format(name, _walk, partial(canary, kind.decode())) for kind, name in _NAMES.items())


def recognise(source: Source, head: bytes) -> str:
    found = re.fullmatch(_MEDIA_TYPE, _media_type(source)) if head.startswith(MAGIC) else _FLAT.match(head)
    return _NAMES[found[1]] if found else ""


def _media_type(source: Source) -> bytes:
    """Tools that repack a document do not keep `mimetype` first, or stored."""
    try:
        archive = open_zip(source.file)
        member = archive.getinfo("mimetype")
        is_short = member.file_size <= _LONGEST_MEDIA_TYPE
        return b"".join(member_chunks(archive, member)).strip() if is_short else b""
    except (FileFailure, KeyError):
        return b""
