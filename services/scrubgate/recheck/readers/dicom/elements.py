"""A DICOM file's elements. Only the forms that the scrub writes are read, and every byte is accounted for."""

import struct
import zlib
from functools import cache
from importlib import resources
from typing import NamedTuple

from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure

MAX_BYTES = 2 << 30
_IMPLICIT, _DEFLATED = "1.2.840.10008.1.2", "1.2.840.10008.1.2.1.99"
_LONG_VRS = ("OB", "OD", "OF", "OL", "OV", "OW", "SQ", "SV", "UC", "UN", "UR", "UT", "UV")
_META = {0x00020000, 0x00020001, 0x00020002, 0x00020003, 0x00020010, 0x00020012, 0x00020013}
_META_START, _ITEM, _SEQUENCE_END, _PIXEL_DATA, _UNDEFINED = (
    132,
    0xFFFEE000,
    0xFFFEE0DD,
    0x7FE00010,
    0xFFFFFFFF,
)
_MAX_DEPTH = 80


class Element(NamedTuple):
    vr: str
    keyword: str
    data: memoryview
    items: list["DataSet"]
    fragments: list[memoryview]


class DataSet(dict[int, Element]):
    def text(self, tag: int) -> str:
        return text_of(self[tag]).strip() if tag in self else ""

    def number(self, tag: int, default: int = 0) -> int:
        if tag in self and self[tag].vr in ("IS", "DS"):
            return int(self.text(tag)) if self.text(tag).lstrip("+").isdecimal() else default
        return int.from_bytes(self[tag].data[:4], "little") if tag in self and self[tag].data else default


def unaccounted() -> FileFailure:
    return FileFailure(common_pb2.FAILURE_MALFORMED)


def text_of(element: Element) -> str:
    """What is not ASCII ships as UTF-8, so an escape to another character set would hide text."""
    data = bytes(element.data).removesuffix(b"\0")
    if b"\x1b" in data or b"\0" in data:
        raise unaccounted()
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise unaccounted() from None


@cache
def _dictionary() -> dict[int, tuple[str, str]]:
    lines = resources.files(__package__).joinpath("dictionary.tsv").read_text().splitlines()
    return {int(line[:8], 16): (line[9:11], line[12:]) for line in lines[1:]}


def parsed(file: bytes) -> tuple[DataSet, DataSet]:
    """The file meta information and the data set."""
    data = memoryview(file)
    end = _META_START + 12 + int.from_bytes(data[_META_START + 8 : _META_START + 12], "little")
    try:
        meta = _data_set(data[_META_START:end], False, 0)
        if any(data[:128]) or not _META.issuperset(meta):
            raise unaccounted()
        syntax, data = meta.text(0x00020010), data[end:]
        if syntax == _DEFLATED:
            inflater = zlib.decompressobj(-zlib.MAX_WBITS)
            data = memoryview(inflater.decompress(data, MAX_BYTES))
            if not inflater.eof or inflater.unused_data not in (b"", b"\0"):
                raise unaccounted()
        return meta, _data_set(data, syntax == _IMPLICIT, 0)
    except (struct.error, zlib.error):
        raise unaccounted() from None


def _data_set(data: memoryview, is_implicit: bool, depth: int) -> DataSet:
    if depth > _MAX_DEPTH:
        raise FileFailure(common_pb2.FAILURE_LIMIT_DEPTH)
    found = DataSet()
    while data:
        group, number, length = struct.unpack_from("<HHI", data)
        tag, start = group << 16 | number, 8
        vr, keyword = _dictionary().get(tag, ("UN", ""))
        if not is_implicit:
            written = str(data[4:6], "latin_1")
            vr = vr if written == "UN" else written
            start, (length,) = (
                (12, struct.unpack_from("<I", data, 8)) if written in _LONG_VRS else (8, (length >> 16,))
            )
        if group % 2 or tag in found:
            raise unaccounted()
        data = data[start:]
        if length == _UNDEFINED and tag == _PIXEL_DATA:
            found[tag], data = Element(vr, keyword, data[:0], [], _items(data[:-8])), data[-8:]
            if data != struct.pack("<HHI", *divmod(_SEQUENCE_END, 1 << 16), 0):
                raise unaccounted()
            break
        if length > len(data):
            raise unaccounted()
        items = (
            [_data_set(each, is_implicit, depth + 1) for each in _items(data[:length])] if vr == "SQ" else []
        )
        found[tag], data = Element(vr, keyword, data[:length], items, []), data[length:]
    return found


def _items(data: memoryview) -> list[memoryview]:
    items = []
    while data:
        group, number, length = struct.unpack_from("<HHI", data)
        if group << 16 | number != _ITEM or length > len(data) - 8:
            raise unaccounted()
        items.append(data[8 : 8 + length])
        data = data[8 + length :]
    return items
