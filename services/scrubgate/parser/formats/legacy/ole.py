"""What an OLE compound file is, by its streams."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING

from scrubgate.v1.common_pb2 import FAILURE_ENCRYPTED, FAILURE_MALFORMED
from scrubgate.wire import FileFailure

if TYPE_CHECKING:
    from olefile import OleFileIO

MAGIC = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

_KINDS = {
    "__properties_version1.0": "msg",
    "WordDocument": "doc",
    "Workbook": "xls",
    "Book": "xls",
    "PowerPoint Document": "ppt",
}
# Encrypted OOXML, rights-managed files, and documents whose properties are encrypted too.
_SEALED = ("EncryptedPackage", "\tDRMContent", "EncryptedSummary")
_MACRO_STORAGE = "VBA"
_DOC_FLAGS_AT, _DOC_ENCRYPTED = 10, 0x0100
_PPT_ENCRYPTED_TOKEN = b"\xdf\xc4\xd1\xf3"
_PPT_HAS_MACROS = b"\x02\x00\x00\x04\x0c\x00\x00\x00"  # The header of a VBAInfoAtom.
_XLS_END, _XLS_PASSWORD, _XLS_SHEET = 0x0A, 0x2F, 0x85
_XLS_MACRO_SHEETS = (b"\x01", b"\x06")


@contextmanager
def opened(file: IO[bytes]) -> Iterator["OleFileIO[str]"]:
    """Inside the block, any sign of damage is `malformed`."""
    from olefile import OleFileIO

    try:
        yield OleFileIO(file)
    except (OSError, ValueError, IndexError, OverflowError, struct.error):
        raise FileFailure(FAILURE_MALFORMED) from None


def kind_of(file: IO[bytes]) -> str:
    with opened(file) as ole:
        kind = next((kind for stream, kind in _KINDS.items() if ole.exists(stream)), "")
        if any(map(ole.exists, _SEALED)) or _is_encrypted(ole, kind):
            raise FileFailure(FAILURE_ENCRYPTED)
        return kind


def has_macros(file: IO[bytes], kind: str) -> bool:
    with opened(file) as ole:
        # An embedded document has storages of its own.
        if any(_MACRO_STORAGE in path[:-1] for path in ole.listdir()):
            return True
        if kind == "ppt":
            _, found, rest = ole.openstream("PowerPoint Document").read().rpartition(_PPT_HAS_MACROS)
            return bool(found and rest[4:5] == b"\x01")
        records = _workbook_records(ole) if kind == "xls" else ()
        return any(code == _XLS_SHEET and body[5:6] in _XLS_MACRO_SHEETS for code, body in records)


def has_workbook_password(file: IO[bytes]) -> bool:
    """Excel also encrypts a workbook that is only write-protected, with a password that LibreOffice knows."""
    with opened(file) as ole:
        return any(code == _XLS_PASSWORD for code, _ in _workbook_records(ole))


def _is_encrypted(ole: "OleFileIO[str]", kind: str) -> bool:
    if kind == "doc":
        [flags] = struct.unpack_from("<H", ole.openstream("WordDocument").read(32), _DOC_FLAGS_AT)
        return bool(flags & _DOC_ENCRYPTED)
    if kind == "ppt" and ole.exists("Current User"):
        return ole.openstream("Current User").read(16)[12:] == _PPT_ENCRYPTED_TOKEN
    return False


def _workbook_records(ole: "OleFileIO[str]") -> Iterator[tuple[int, bytes]]:
    """Those that come before the first sheet, as far as they are in the clear."""
    stream = ole.openstream("Workbook" if ole.exists("Workbook") else "Book")
    while len(header := stream.read(4)) == 4:
        code, size = struct.unpack("<HH", header)
        yield code, stream.read(size)
        if code in (_XLS_END, _XLS_PASSWORD):
            return
