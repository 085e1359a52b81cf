"""A file as a tree of elements with their text decoded, and such a tree as bytes."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

import numpy as np
import pydicom
from pydicom import charset, uid
from pydicom.datadict import dictionary_has_tag, dictionary_VM, dictionary_VR, tag_for_keyword
from pydicom.dataelem import DataElement, RawDataElement
from pydicom.valuerep import EXPLICIT_VR_LENGTH_32, STANDARD_VR, STR_VR, TEXT_VR_DELIMS
from pydicom.values import convert_SQ

from scrubgate import __version__
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_DEPTH, FAILURE_MALFORMED, FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure

MAX_DEPTH = 64
UNDEFINED_LENGTH = 0xFFFFFFFF
ITEM, END_OF_SEQUENCE = 0xFFFEE000, 0xFFFEE0DD
OPAQUE_VRS = ("OB", "OW", "UN")

_IMPLEMENTATION = "2.25.186203517263412983551032817590261734907"
_CHARACTER_SET, _DIRECTORY_RECORDS, _PIXEL_DATA = 0x00080005, 0x00041220, 0x7FE00010
_WORD_BYTES = {
    **dict.fromkeys(("AT", "OW", "SS", "US"), 2),
    **dict.fromkeys(("FL", "OF", "OL", "SL", "UL"), 4),
    **dict.fromkeys(("FD", "OD", "OV", "SV", "UV"), 8),
}

pydicom.config.settings.reading_validation_mode = pydicom.config.IGNORE


class Element(NamedTuple):
    vr: str
    value: "str | bytes | list[Tree]"  # Several texts keep their backslashes. Numbers are little-endian.


class Tree(dict[int, Element]):
    def __repr__(self) -> str:
        return f"Tree({len(self)} elements)"

    def find(self, keyword: str) -> Element | None:
        return self.get(tag_of(keyword))

    def text(self, keyword: str) -> str:
        found = self.find(keyword)
        return found.value.strip() if found and isinstance(found.value, str) else ""

    def data(self, keyword: str) -> bytes:
        found = self.find(keyword)
        return found.value if found and isinstance(found.value, bytes) else b""

    def number(self, keyword: str, default: int = 0) -> int:
        if data := self.data(keyword):
            return int.from_bytes(data[:4], "little")
        return int(text) if (text := self.text(keyword).lstrip("+")).isdecimal() else default

    def code(self, keyword: str) -> str:
        """The value of the first code in a sequence."""
        found = self.find(keyword)
        return (
            found.value[0].text("CodeValue")
            if found and isinstance(found.value, list) and found.value
            else ""
        )

    def put(self, **values: "str | bytes | int | list[Tree]") -> "Tree":
        for keyword, value in values.items():
            vr = dictionary_VR(tag := tag_of(keyword))[:2]
            self[tag] = Element(
                vr, value.to_bytes(_WORD_BYTES[vr], "little") if isinstance(value, int) else value
            )
        return self

    def take(self, keyword: str) -> Element | None:
        return self.pop(tag_of(keyword), None)


def tag_of(keyword: str) -> int:
    if (tag := tag_for_keyword(keyword)) is None:
        raise KeyError(keyword)
    return tag


@contextmanager
def damage_as_failure() -> Iterator[None]:
    """pydicom raises errors of every type, and its warnings quote the file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            warnings.filterwarnings("error", "End of file")
            yield
    except (FileFailure, MemoryError, RecursionError):
        raise
    except Exception:
        raise FileFailure(FAILURE_MALFORMED) from None


def read(file: IO[bytes]) -> tuple[Tree, uid.UID]:
    """The public elements and the transfer syntax. Big endian, which is retired, becomes little endian."""
    if (head := file.read(132)).startswith(b"DICM") and not head.endswith(b"DICM"):  # With no preamble.
        file = io.BytesIO(bytes(128) + head + file.read())
    file.seek(0)
    with damage_as_failure():
        dataset = pydicom.dcmread(file, force=True)
        if _DIRECTORY_RECORDS in dataset:  # Its paths and offsets would all be wrong.
            raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
        is_implicit, is_little = dataset.original_encoding
        plain = uid.ImplicitVRLittleEndian if is_implicit else uid.ExplicitVRLittleEndian
        syntax = uid.UID((is_little and dataset.file_meta.get("TransferSyntaxUID")) or plain)
        tree = _tree(dataset, [], 0)
        for keyword in ("SOPClassUID", "SOPInstanceUID"):
            if not tree.text(keyword) and (stated := dataset.file_meta.get(f"MediaStorage{keyword}")):
                tree.put(**{keyword: str(stated)})
    if not tree:
        raise FileFailure(FAILURE_MALFORMED)
    if not syntax.is_transfer_syntax or "JPIP" in syntax.name:
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
    return tree, syntax


def _tree(dataset: pydicom.Dataset, encodings: list[str], depth: int) -> Tree:
    if depth > MAX_DEPTH:
        raise FileFailure(FAILURE_LIMIT_DEPTH)
    stored = [dataset.get_item(tag, keep_deferred=True) for tag in sorted(dataset.keys())]
    tree = Tree()
    if names := dataset.get("SpecificCharacterSet"):
        encodings = charset.convert_encodings(names)
        if not depth:
            tree[_CHARACTER_SET] = Element("CS", names if isinstance(names, str) else "\\".join(names))
    for each in stored:
        if isinstance(each, RawDataElement) and len(each.value or b"") < each.length != UNDEFINED_LENGTH:
            raise FileFailure(FAILURE_MALFORMED)
        if each.tag.element and not each.tag.is_private and each.tag != _CHARACTER_SET:
            tree[int(each.tag)] = _element(each, tree, encodings, depth)
    return tree


def _element(stored: DataElement | RawDataElement, around: Tree, encodings: list[str], depth: int) -> Element:
    if isinstance(stored, DataElement):  # A sequence of undefined length.
        return Element("SQ", [_tree(item, encodings, depth + 1) for item in stored.value or ()])
    vr, data = _vr_of(stored), stored.value or b""
    is_little = stored.is_little_endian or stored.VR == "UN"
    if vr == "SQ":
        items = convert_SQ(data, stored.VR != "SQ", is_little)
        return Element(vr, [_tree(item, encodings, depth + 1) for item in items])
    if vr in STR_VR:
        # After a NUL comes what was left in memory, or the elements that a wrong length has swallowed.
        return Element(vr, _decoded(data.partition(b"\0")[0], encodings).rstrip(" "))
    if _is_too_long(stored.tag, vr, data):
        raise FileFailure(FAILURE_MALFORMED)
    if not is_little and (width := _WORD_BYTES.get(vr, 0)):
        width = max(width, around.number("BitsAllocated") // 8 if stored.tag == _PIXEL_DATA else 0)
        data = np.frombuffer(data, f"u{width}", len(data) // width).byteswap().tobytes()
    return Element(vr, data)


def _is_too_long(tag: int, vr: str, data: bytes) -> bool:
    """Numbers ship unread, so a wrong length must not make text a part of one."""
    if vr not in _WORD_BYTES or vr.startswith("O") or not dictionary_has_tag(tag):
        return False
    count = dictionary_VM(tag).rpartition("-")[2]
    return count.isdecimal() and len(data) > 8 * int(count)


def _vr_of(stored: RawDataElement) -> str:
    """A file's own word counts only between numbers, so that no text passes for one."""
    written = str(stored.VR) if stored.VR in STANDARD_VR else "UN"
    known = dictionary_VR(stored.tag) if dictionary_has_tag(stored.tag) else written
    if written in known or (written in _WORD_BYTES and known[:2] in (*_WORD_BYTES, "DS", "IS")):
        return written
    if written in ("DS", "IS") and known[:2] in _WORD_BYTES:
        return written
    return "OW" if "OW" in known else known[:2]


def _decoded(data: bytes, encodings: list[str]) -> str:
    if not encodings or encodings == ["latin_1"]:  # Many programs write UTF-8 and do not say so.
        with suppress(UnicodeDecodeError):
            if b"\x1b" not in data:
                return data.decode()
    text = charset.decode_bytes(data, encodings or ["latin_1"], TEXT_VR_DELIMS)
    if "\x1b" in text:
        with suppress(UnicodeDecodeError):
            return data.decode("iso2022_jp_2").replace("\x1b", " ")
    return text.replace("\x1b", " ")


def file_head(tree: Tree, syntax: uid.UID) -> bytes:
    meta = Tree().put(
        FileMetaInformationVersion=b"\0\1",
        MediaStorageSOPClassUID=tree.text("SOPClassUID"),
        MediaStorageSOPInstanceUID=tree.text("SOPInstanceUID"),
        TransferSyntaxUID=syntax,
        ImplementationClassUID=_IMPLEMENTATION,
        ImplementationVersionName=f"SCRUBGATE {__version__}"[:16],
    )
    return bytes(128) + b"DICM" + encoded(meta.put(FileMetaInformationGroupLength=len(encoded(meta))))


def is_ascii(tree: Tree) -> bool:
    return all(
        all(map(is_ascii, value)) if isinstance(value, list) else isinstance(value, bytes) or value.isascii()
        for _, value in tree.values()
    )


def encoded(tree: Tree, is_implicit: bool = False) -> bytes:
    pieces: list[bytes] = []
    for tag, (vr, value) in sorted(tree.items()):
        if isinstance(value, list):
            items = (encoded(item, is_implicit) for item in value)
            data = b"".join(header(ITEM, "", len(item)) + item for item in items)
        else:
            data = value.encode() if isinstance(value, str) else value
            data += (b" " if vr in STR_VR and vr != "UI" else b"\0") * (len(data) % 2)
        pieces += (header(tag, "" if is_implicit else vr, len(data)), data)
    return b"".join(pieces)


def header(tag: int, vr: str, length: int) -> bytes:
    start = struct.pack("<HH", tag >> 16, tag & 0xFFFF)
    if not vr:
        return start + struct.pack("<I", length)
    if vr not in EXPLICIT_VR_LENGTH_32 and length <= 0xFFFF:
        return start + struct.pack("<2sH", vr.encode(), length)
    return start + struct.pack("<2sxxI", vr.encode() if vr in EXPLICIT_VR_LENGTH_32 else b"UN", length)
