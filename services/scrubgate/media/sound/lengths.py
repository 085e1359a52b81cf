"""What a container says of its own length. FFmpeg plays what there is of a cut file, and says nothing."""

import os
import struct
import zlib
from typing import IO

# A recorder that cannot seek back leaves zero, or about the largest number that fits.
_UNKNOWN_WAV_LENGTH = 0x7FFF0000
_LARGEST_OGG_PAGE = 65_307
_OGG_HEADER_BYTES, _LAST_OGG_PAGE = 27, 4
_FIRST_MP3_FRAME_BYTES = 1024
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def is_cut_short(container: str, file: IO[bytes]) -> bool:
    size = file.seek(0, os.SEEK_END)
    if container == "wav":
        return _wav_data_end(file) > size
    if container == "ogg":
        file.seek(max(0, size - _LARGEST_OGG_PAGE))
        tail = file.read()
        page = tail[max(0, tail.rfind(b"OggS\0")) :]
        if len(page) < _OGG_HEADER_BYTES:
            return True
        lacing = page[_OGG_HEADER_BYTES - 1]
        return len(page) < _OGG_HEADER_BYTES + lacing + sum(page[_OGG_HEADER_BYTES:][:lacing])
    return False


def states_its_duration(container: str, file: IO[bytes]) -> bool:
    """Otherwise FFmpeg's figure is a guess from the bit rate."""
    if container != "mp3":
        return container != "wav"
    file.seek(0)
    while (head := file.read(10)).startswith(b"ID3"):
        file.seek(sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:]))), os.SEEK_CUR)
    first = file.read(_FIRST_MP3_FRAME_BYTES)
    return any(mark in first for mark in (b"Xing\0", b"Info\0", b"VBRI\0"))


def has_every_ogg_page(file: IO[bytes]) -> bool:
    """FFmpeg skips a damaged page, which then looks like a pause in the recording."""
    file.seek(0)
    expected: dict[int, int] = {}
    while len(head := file.read(_OGG_HEADER_BYTES)) == _OGG_HEADER_BYTES and head.startswith(b"OggS"):
        flags, serial, number, checksum = struct.unpack("<5xB8xII4sx", head)
        lacing = file.read(head[-1])
        page = head[:22] + bytes(4) + head[26:] + lacing + file.read(sum(lacing))
        # Ogg's checksum is zlib's with the bits in the other order, and without its inversions.
        found = zlib.crc32(page.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
        if found.to_bytes(4).translate(_MIRRORED) != checksum or number != expected.pop(serial, number):
            return False
        if not flags & _LAST_OGG_PAGE:
            expected[serial] = number + 1
    return not any(b"OggS\0" in rest for rest in iter(lambda: file.read(1 << 20), b""))


def _wav_data_end(file: IO[bytes]) -> int:
    file.seek(0)
    order = ">" if file.read(12).startswith(b"RIFX") else "<"
    large = 0
    while len(head := file.read(8)) == 8:
        name, size = struct.unpack(f"{order}4sI", head)
        start = file.tell()
        if name == b"ds64":
            large = int.from_bytes(file.read(16)[8:], "little")
        if name == b"data":
            return start + int(size if size < _UNKNOWN_WAV_LENGTH else large)
        file.seek(start + size + size % 2)
    return 0
