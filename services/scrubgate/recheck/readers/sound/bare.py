"""Refuses a sound file that has a tag, a second stream, or bytes that are not part of its sound."""

import os
import re
import struct
from collections.abc import Callable
from typing import IO, NamedTuple

import av

from scrubgate.recheck.readers.containers import boxes_in, require
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure

# What a muxer writes unasked.
_PLAIN_TAGS = {
    "encoder": "Lav[fc]|ffmpeg",
    "major_brand": "M4A ",
    "minor_version": "512",
    "compatible_brands": "M4A isomiso2",
    "language": "und",
    "handler_name": "SoundHandler",
    "vendor_id": r"(?:\[0\]){4}",
}
_LARGEST_WAV_HEADER = {b"fmt ": 50, b"fact": 4}
_TABLES = (b"stts", b"stsc", b"stsz", b"stco", b"co64", b"sbgp", b"mdat")
_HEADERS = (b"ftyp", b"mvhd", b"tkhd", b"elst", b"mdhd", b"hdlr", b"smhd", b"dref", b"stsd", b"sgpd")
_LARGEST_HEADER_BOX = 256
# The one comment allowed says where the speakers stand, if that is not FLAC's default.
_FLAC_HEAD = re.compile(
    rb"(?s)fLaC\0\0\0\x22.{34}\x84\0\0.\x06\0\0\0ffmpeg"
    rb"(?:\0\0\0\0|\x01\0\0\0.\0\0\0WAVEFORMATEXTENSIBLE_CHANNEL_MASK=0x[0-9a-f]{1,5})"
)
_FLAC_BYTES_BEFORE_COMMENTS = 46
_OGG_COMMENTS = re.compile(rb"(?:\x03vorbis|OpusTags)\x06\0\0\0ffmpeg\0\0\0\0")


class _Packets(NamedTuple):
    start: int
    size: int
    last: bytes


def require_bare(container_name: str, file: IO[bytes]) -> None:
    size = file.seek(0, os.SEEK_END)
    packets = _packets(container_name, file)
    file.seek(0)
    try:
        require(_IS_BARE[container_name](file, size, packets))
    except struct.error:
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT) from None


def _packets(container_name: str, file: IO[bytes]) -> _Packets:
    file.seek(0)
    with av.open(file, "r", container_name, metadata_errors="replace") as container:
        require([stream.type for stream in container.streams] == ["audio"] and not container.chapters())
        for name, value in (*container.metadata.items(), *container.streams[0].metadata.items()):
            require(name in _PLAIN_TAGS and re.fullmatch(_PLAIN_TAGS[name], value))
        start, size, last = 0, 0, b""
        for packet in container.demux():
            if packet.size:
                start, size, last = start if size else packet.pos or 0, size + packet.size, bytes(packet)
                require(container_name != "mp3" or packet.size == _mp3_frame_bytes(last))
        return _Packets(start, size, last)


def _wav(file: IO[bytes], size: int, _: _Packets) -> bool:
    file.seek(12)
    seen = set()
    while True:
        name, length = struct.unpack("<4sI", file.read(8))
        end = file.seek(length + length % 2, os.SEEK_CUR)
        if name == b"data":
            return end == size
        require(name not in seen and length <= _LARGEST_WAV_HEADER.get(name, -1))
        seen.add(name)


def _mp3(file: IO[bytes], size: int, packets: _Packets) -> bool:
    """FFmpeg keeps back the first frame, which gives the length and the encoder's delay."""
    return packets.start in (0, _mp3_frame_bytes(file.read(4))) and packets.start + packets.size == size


def _mp3_frame_bytes(header: bytes) -> int:
    bits = int.from_bytes(header[:4], "big")
    version, bit_rate, rate, padding = bits >> 19 & 3, bits >> 12 & 15, bits >> 10 & 3, bits >> 9 & 1
    if bits >> 21 != 0x7FF or version == 1 or rate == 3 or bit_rate in (0, 15):
        return 0
    hertz = (44_100, 48_000, 32_000)[rate] // {3: 1, 2: 2, 0: 4}[version]
    if version == 3:
        kilobits = 2 * (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)[bit_rate - 1]
    else:
        kilobits = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)[bit_rate - 1]
    return 72_000 * kilobits // hertz + padding


def _flac(file: IO[bytes], size: int, packets: _Packets) -> bool:
    # Bytes after the last frame would count as part of it, and spoil its checksum.
    checksum = 0
    for byte in packets.last:
        checksum ^= byte << 8
        for _ in range(8):
            checksum = checksum << 1 ^ (0x18005 if checksum & 0x8000 else 0)
    head = file.read(_FLAC_BYTES_BEFORE_COMMENTS)
    head += file.read(int.from_bytes(head[-3:]))
    return bool(_FLAC_HEAD.fullmatch(head)) and not checksum and len(head) + packets.size == size


def _mov(file: IO[bytes], size: int, packets: _Packets) -> bool:
    boxes = list(boxes_in(file, size))
    return sum(length for name, length in boxes if name == b"mdat") == packets.size and all(
        name in _TABLES or length <= (_LARGEST_HEADER_BOX if name in _HEADERS else 0)
        for name, length in boxes
    )


def _ogg(file: IO[bytes], size: int, _: _Packets) -> bool:
    serials, pages, flags = set(), 0, 0
    while file.tell() < size:
        require(not flags & 4)  # The last page ended the stream.
        mark, flags, serial, number, lacing = struct.unpack("<5sB8xII4xB", file.read(27))
        length = sum(file.read(lacing))
        content = file.read(length)
        require(mark == b"OggS\0" and number == pages and len(content) == length)
        require(number != 1 or _OGG_COMMENTS.match(content))
        serials.add(serial)
        pages += 1
    return len(serials) == 1


_IS_BARE: dict[str, Callable[[IO[bytes], int, _Packets], bool]] = {
    "wav": _wav,
    "mp3": _mp3,
    "flac": _flac,
    "mov": _mov,
    "ogg": _ogg,
}
