"""Tells pictures, sound and video by their content."""

import codecs
import re
import struct
from typing import IO

import filetype

# Enough for the licence or the entities that an editor puts before a drawing.
SVG_PROLOGUE_BYTES = 4 << 20

_KINDS = {"image": "picture", "audio": "sound", "video": "video"}
_SVG = re.compile(
    r"""(?:[\s\ufeff]++|<\?.*?\?>|<!--.*?-->
      |<!DOCTYPE(?:[^>\["']++|"[^"]*+"|'[^']*+'|(?!))*+
       (?:\[(?:<!--.*?-->|"[^"]*+"|'[^']*+'|[^\]"']|(?!))*+\]\s*+)?>
    |(?!))*+<(?:[\w.-]+:)?svg[\s>/]""",
    re.DOTALL | re.VERBOSE,
)
# QuickTime needs no `ftyp`, and opens with any of its atoms.
_ATOMS = re.compile(rb"(?s)(?:\0...(?:ftyp|moov|free|skip|wide|pnot|junk|uuid)|....mdat)")
_STILL_BRANDS = re.compile(rb"(?s)....ftyp(?:hei[cxms]|hev[cxms]|mif1|msf1|avi[fs])")
_HANDLER = re.compile(rb"(?s)hdlr\0{4}(?:\0{4}|mhlr)(soun|vide)")
_MAX_ATOMS, _MAX_INDEX_BYTES = 64, 64 << 20
# The sync of a layer III frame of MPEG 1, 2 or 2.5, and a bit rate and a sample rate that exist.
_MP3_FRAME = re.compile(
    rb"\0{0,4096}\xff[\xe2\xe3\xf2\xf3\xfa\xfb][%s]"
    % re.escape(bytes(byte for byte in range(0x10, 0xF0) if byte & 0x0C != 0x0C))
)
_SOUND = re.compile(rb"(?s)ID3[\x02-\x04]\0|fLaC[\0\x80]|(?:RIF[FX]|RF64|BW64)....WAVE")
_PICTURE = re.compile(rb"(?s)RIFF....WEBP|II[*+]\0|MM\0[*+]")


def is_svg(data: bytes) -> bool:
    head = data[:SVG_PROLOGUE_BYTES]
    is_wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if b"<" not in head[:4096]:
        return False
    return bool(_SVG.match(head.decode("utf-16" if is_wide else "utf-8", "replace")))


def media_name(file: IO[bytes], head: bytes) -> str:
    """`picture`, `sound`, `video` or nothing, for a file that is known not to be text."""
    if _PICTURE.match(head) or _STILL_BRANDS.match(head):
        return "picture"
    if _SOUND.match(head) or _MP3_FRAME.match(head):
        return "sound"
    if head.startswith(b"OggS\0"):
        return "video" if b"\x80theora" in head[:4096] else "sound"
    if head.startswith(b"\x1a\x45\xdf\xa3"):  # Matroska and WebM.
        return "video"
    if _ATOMS.match(head):
        handlers = _handlers(file)
        is_sound = handlers == {b"soun"} or head[8:12] in (b"M4A ", b"M4B ")
        return "sound" if is_sound and head[4:8] == b"ftyp" and head[8:12] != b"qt  " else "video"
    return _KINDS.get((filetype.guess_mime(head) or "").partition("/")[0], "")


def _handlers(file: IO[bytes]) -> set[bytes]:
    """The sorts of track in an MP4. Phones give a voice memo the same brand as a film."""
    position = 0
    for _ in range(_MAX_ATOMS):
        file.seek(position)
        if len(header := file.read(16)) < 16:
            break
        size, name, long_size = struct.unpack(">I4sQ", header)
        if name == b"moov":
            return set(_HANDLER.findall(file.read(min(size, _MAX_INDEX_BYTES))))
        size = long_size if size == 1 else size
        if not 8 <= size < 1 << 48:
            break
        position += size
    return set()
