"""Refuses a video that has a tag, a stream of another sort, or bytes that no stream accounts for."""

import os
import re
import struct
from collections.abc import Callable, Iterator
from typing import IO, Any

from av import Packet
from av.container import InputContainer

from scrubgate.recheck.readers.containers import boxes_in, require
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure

# What a muxer writes unasked.
_PLAIN_TAGS = {
    "encoder": "Lav[fc]",
    "major_brand": "isom|qt  ",
    "minor_version": "512",
    "compatible_brands": "(?:isom|iso2|avc1|mp41|qt  )+",
    "language": "und|eng",
    "handler_name": "(?:Video|Sound|Subtitle)Handler",
    "vendor_id": r"FFMP|(?:\[0\]){4}",
    "DURATION": r"\d\d:\d\d:\d\d\.\d{9}",
}
_CODECS = {"h264", "vp9", "aac", "opus", "mov_text", "subrip", "webvtt"}
_LARGEST_CODEC_HEADER = 128
# H.264's slices and parameters. Closed captions and makers' notes are in units of other types.
_PICTURE_UNITS = (1, 5, 7, 8)

_TABLES = (b"stts", b"stss", b"ctts", b"stsc", b"stsz", b"stco", b"co64", b"sbgp", b"sdtp", b"mdat", b"chpl")
_HEADERS = (b"ftyp", b"mvhd", b"tkhd", b"tapt", b"tref", b"elst", b"mdhd", b"hdlr", b"dref", b"stsd", b"sgpd")
_HEADERS_OF_MEDIA = (b"vmhd", b"smhd", b"nmhd", b"gmhd")
_LARGEST_HEADER_BOX = 320
_AROUND_A_TITLE, _EMPTY_CUE = 14, 2  # Bytes.

_SEGMENT, _CLUSTER, _VOID = 0x18538067, 0x1F43B675, 0xEC
# The seek head, info, tracks, chapters, tags and cues. FFmpeg reports the texts that they hold.
_DESCRIPTIONS = (0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1043A770, 0x1254C367, 0x1C53BB6B)
# A checksum, a time, a simple block and a block group.
_IN_A_CLUSTER = (0xBF, 0xE7, 0xA3, 0xA0)


def require_bare(opened: Callable[[], InputContainer], file: IO[bytes]) -> None:
    with opened() as film:
        is_mov = "mov" in film.format.name
        _require_plain_streams(film, is_mov)
        content = sum(map(_size_of, film.demux()))
        titles = (each["metadata"].get("title", "") for each in film.chapters())
        content += sum(len(title.encode()) + _AROUND_A_TITLE for title in titles)
        slack = _EMPTY_CUE * len(film.streams.subtitles)
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    try:
        require(_is_bare_mov(file, size, content + slack) if is_mov else _is_bare_matroska(file, size))
    except (struct.error, IndexError):
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT) from None


def _require_plain_streams(film: InputContainer, is_mov: bool) -> None:
    require(len(film.streams.video) <= 1 and (film.streams.video or film.streams.audio))
    # An MP4 keeps its chapters in a track, which shows as data.
    require(len(film.streams.data) <= (is_mov and bool(film.chapters())))
    require(all(set(each["metadata"]) <= {"title"} for each in film.chapters()))
    for tags in (film.metadata, *(stream.metadata for stream in film.streams)):
        require(all(name in _PLAIN_TAGS and re.fullmatch(_PLAIN_TAGS[name], tags[name]) for name in tags))
    for stream in film.streams:
        if stream.type != "data":
            context = stream.codec_context
            require(context and context.codec.canonical_name in _CODECS)
            require(len(context.extradata or b"") <= _LARGEST_CODEC_HEADER)


def _size_of(packet: "Packet[Any]") -> int:
    if not packet.size:
        return 0
    require(packet.stream.type != "data")
    require(all(each.data_type == "skip_samples" for each in packet.iter_sidedata()))
    if packet.stream.codec_context.name == "h264":
        units, position = memoryview(packet), 0
        while position < len(units):
            require(position + 4 < len(units) and units[position + 4] & 31 in _PICTURE_UNITS)
            position += 4 + int.from_bytes(units[position : position + 4])
    return packet.size


def _is_bare_mov(file: IO[bytes], size: int, content: int) -> bool:
    boxes = list(boxes_in(file, size))
    return sum(length for name, length in boxes if name == b"mdat") <= content and all(
        name in _TABLES or length <= (_LARGEST_HEADER_BOX if name in _HEADERS + _HEADERS_OF_MEDIA else 0)
        for name, length in boxes
    )


def _is_bare_matroska(file: IO[bytes], size: int) -> bool:
    for number, (name, length) in enumerate(_elements(file, size)):
        require(name == _SEGMENT if number == 1 else number == 0 and length < 64)
        for part, part_length in _elements(file, file.tell() + length) if number else ():
            if part == _CLUSTER:
                require(all(each in _IN_A_CLUSTER for each, _ in _elements(file, file.tell() + part_length)))
            else:
                require(not any(file.read(part_length)) if part == _VOID else part in _DESCRIPTIONS)
    return True


def _elements(file: IO[bytes], end: int) -> Iterator[tuple[int, int]]:
    """Each one's name and length, with the file at its content."""
    while file.tell() < end:
        name, marked_length = _number(file), _number(file)
        length = marked_length ^ 1 << marked_length.bit_length() - 1
        after = file.tell() + length
        require(after <= end)
        yield name, length
        file.seek(after)


def _number(file: IO[bytes]) -> int:
    first = file.read(1)
    require(first[0])
    return int.from_bytes(first + file.read(8 - first[0].bit_length()))
