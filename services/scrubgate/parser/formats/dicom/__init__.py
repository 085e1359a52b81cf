"""DICOM, under the standard's Basic Application Level Confidentiality Profile."""

import struct
from collections.abc import Iterator

from scrubgate.parser.walk import Format, Planted, Source, Visitor

_FIRST_GROUPS, _EARLY_GROUPS = (0x0002, 0x0008), range(0x0030)
_ELEMENTS_TO_BE_SURE = 3
_UNDEFINED = 0xFFFFFFFF


def _walk(source: Source, visitor: Visitor) -> Iterator[bytes]:
    from scrubgate.parser.formats.dicom.instance import walk_instance

    return walk_instance(source, visitor)


def _canary(values: Planted) -> bytes:
    from scrubgate.parser.formats.dicom.canary import report_canary

    return report_canary(values)


FORMATS = (Format("dicom", _walk, _canary),)


def warm() -> None:
    """pydicom takes longer to import than a slice takes to clean."""
    from scrubgate.parser.formats.dicom import instance  # noqa: F401


def recognise(source: Source, head: bytes) -> str:
    return "dicom" if is_dicom(head) else ""


def is_dicom(head: bytes) -> bool:
    if head[128:132] == b"DICM" and b"\0" in head[132:134]:
        return True
    return any(_opens_with_elements(head.removeprefix(b"DICM"), order) for order in "<>")


def _opens_with_elements(data: bytes, order: str) -> bool:
    """A file with no preamble has no mark but its rising tags."""
    position, previous = 0, -1
    for count in range(_ELEMENTS_TO_BE_SURE):
        if position + 12 > len(data):
            return False
        group, element, length = struct.unpack_from(f"{order}HHI", data, position)
        if group << 16 | element <= previous or group not in (_EARLY_GROUPS if count else _FIRST_GROUPS):
            return False
        vr, previous, position = data[position + 4 : position + 6], group << 16 | element, position + 8
        if vr in (b"OB", b"SQ", b"UN"):
            length, position = struct.unpack_from(f"{order}I", data, position)[0], position + 4
        elif vr.isalpha() and vr.isupper():
            length = struct.unpack_from(f"{order}H", data, position - 2)[0]
        if length == _UNDEFINED:
            return count > 0
        position += length
    return True
