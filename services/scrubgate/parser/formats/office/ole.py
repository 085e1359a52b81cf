"""The OLE wrappers around an embedded file."""

import io
import re
import struct

import olefile

from scrubgate.parser.formats.legacy.compound import compound_file
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import FileFailure

_NATIVE = "\x01Ole10Native"
# Where Office, LibreOffice and Acrobat keep a whole file.
_WHOLE_FILES = ("Package", "package_stream", "CONTENTS")
# The Packager's stream: a label, the file's path, the path of a temporary copy, and the content's size.
_PACKAGER = re.compile(rb".{4}\x02\0([^\0]*)\0([^\0]*)\0\0\0\x03\0.{4}[^\0]*\0(.{4})", re.DOTALL)
_PACKAGER_CLASS = bytes.fromhex("0c00030000000000c000000000000046")


def unwrapped(data: bytes) -> tuple[str, bytes]:
    """The file's name, if it has one, and its content. A legacy document is its own wrapper."""
    if not data.startswith(olefile.MAGIC):
        return "", data
    try:
        with olefile.OleFileIO(io.BytesIO(data)) as storage:
            name = next(filter(storage.exists, (*_WHOLE_FILES, _NATIVE)), "")
            content = storage.openstream(name).read() if name else data
    except (OSError, ValueError, IndexError, struct.error):
        raise FileFailure(FAILURE_MALFORMED) from None
    if name != _NATIVE:
        return "", content
    if not (packaged := _PACKAGER.match(content)):
        return "", content[4:]
    path = (packaged[2] or packaged[1]).decode("cp1252", "replace")
    size = int.from_bytes(packaged[3], "little")
    return re.split(r"[\\/:]", path)[-1].strip(". ") or "object", content[packaged.end() :][:size]


def wrapped(name: str, content: bytes) -> bytes:

    label = name.encode("cp1252", "replace") + b"\0"
    sizes = [struct.pack("<I", len(each)) for each in (label, content)]
    body = b"".join((b"\x02\0", label, label, b"\0\0\x03\0", sizes[0], label, sizes[1], content))
    data = bytearray(compound_file({_NATIVE: struct.pack("<I", len(body)) + body}))
    (sector_bits,), (directory,) = struct.unpack_from("<H", data, 30), struct.unpack_from("<I", data, 48)
    class_offset = ((directory + 1) << sector_bits) + 80
    data[class_offset : class_offset + len(_PACKAGER_CLASS)] = _PACKAGER_CLASS
    return bytes(data)
