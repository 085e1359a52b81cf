"""The body of a mail that Outlook kept only as RTF. LibreOffice would cost a second for each message."""

import re
from dataclasses import dataclass, replace
from itertools import groupby

from scrubgate.parser.formats.legacy.mapi import codec_of
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_DEPTH
from scrubgate.wire import FileFailure

_MAX_DEPTH = 1000
_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|\\'(?P<hex>[0-9a-fA-F]{2})|\\(?P<symbol>.)"
    rb"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n\0]++)",
    re.DOTALL,
)
_UNSHOWN = frozenset(
    b"fonttbl colortbl stylesheet info pict object header headerl headerr headerf footer footerl footerr "
    b"footerf filetbl revtbl".split()
)
_CHARACTERS = {
    **dict.fromkeys((b"par", b"line", b"row", b"sect", b"page", b"\n", b"\r"), "\n"),
    b"tab": "\t",
    b"cell": "\t",
    b"~": "\xa0",
    b"_": "-",
    b"emspace": " ",
    b"enspace": " ",
    b"emdash": "—",
    b"endash": "–",
    b"bullet": "•",
    b"lquote": "‘",
    b"rquote": "’",
    b"ldblquote": "“",
    b"rdblquote": "”",
}
_CODE_PAGES = {
    128: 932,
    129: 949,
    134: 936,
    136: 950,
    161: 1253,
    162: 1254,
    163: 1258,
    177: 1255,
    178: 1256,
    186: 1257,
    204: 1251,
    222: 874,
    238: 1250,
}
# Its settings and their groups, and then its bytes in hex.
_PICTURE = re.compile(
    rb"((?:\\[a-z]{1,32}-?\d{0,10}\s*+|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\}|(?!))*+\}|(?!))*+\}\s*+|(?!))++)([\s0-9a-fA-F]++)\}"
)
_PICTURE_TYPES = {b"pngblip": "png", b"jpegblip": "jpeg", b"emfblip": "emf", b"wmetafile": "wmf"}
_CROP = re.compile(rb"\\piccrop[lrtb][1-9]")
_FONT = re.compile(rb"\\f(\d{1,10})[^;{}]{0,80}?\\fcharset(\d{1,3})")


@dataclass
class _Group:
    codec: str
    is_unshown: bool = False
    is_only_for_rtf: bool = False  # It stands for HTML that is there too.
    is_deleted: bool = False
    is_a_copy: bool = False  # A picture again, for older readers.
    fallback_length: int = 1  # What follows each \u, for readers that do not know it.


def pictures_of(rtf: bytes) -> list[tuple[str, bytes]]:
    """Each with its MIME subtype."""
    reader = _Reader(rtf)
    if rb"\pict" in rtf:
        reader.read()
    return reader.pictures


def body_of(rtf: bytes) -> tuple[str, str]:
    """The MIME subtype and the text: the HTML that the RTF wraps (MS-OXRTFEX), or else its words."""
    pieces = []
    for codec, run in groupby(_Reader(rtf).read(), key=lambda piece: piece[0]):
        pieces.append(b"".join(data for _, data in run).decode(codec, "replace"))
    return "html" if rb"\fromhtml" in rtf[:200] else "plain", "".join(pieces)


class _Reader:
    def __init__(self, rtf: bytes) -> None:
        self._rtf = rtf
        page = re.search(rb"\\ansicpg(\d{1,5})", rtf[:200])
        self._codec = (page and codec_of(int(page[1]))) or "cp1252"
        self._fonts = {
            int(font): codec_of(_CODE_PAGES.get(int(charset), 0)) for font, charset in _FONT.findall(rtf)
        }
        self._groups = [_Group(self._codec)]
        self._pieces: list[tuple[str, bytes]] = []
        self._to_skip = 0
        self.pictures: list[tuple[str, bytes]] = []

    def read(self) -> list[tuple[str, bytes]]:
        """Bytes with their codec, since a character may be spelled in several tokens."""
        position = 0
        while token := _TOKEN.search(self._rtf, position):
            position = token.end()
            if token["word"] == b"bin":
                position += max(0, int(token["number"] or 0))
            elif token["word"]:
                if token["word"] == b"pict" and (picture := _PICTURE.match(self._rtf, position)):
                    self._picture(*picture.groups())
                self._word(token["word"], int(token["number"] or 1))
            elif token["brace"]:
                self._brace(token["brace"])
            elif token["symbol"] == b"*":
                self._groups[-1].is_unshown |= not self._rtf.startswith(rb"\htmltag", position)
            elif token["symbol"] and token["symbol"] not in b"\\{}":
                self._word(token["symbol"], 1)
            else:
                data = token["text"] or token["symbol"] or bytes([int(token["hex"], 16)])
                self._add(self._groups[-1].codec, data[self._to_skip :])
                self._to_skip = max(0, self._to_skip - len(data))
        return self._pieces

    def _picture(self, settings: bytes, digits: bytes) -> None:
        """One that is cropped hides more than it shows, and is left out."""
        group, digits = self._groups[-1], b"".join(digits.split())
        kind = next((kind for word, kind in _PICTURE_TYPES.items() if b"\\" + word in settings), "")
        if kind and not (
            group.is_deleted or group.is_a_copy or group.is_only_for_rtf or _CROP.search(settings)
        ):
            self.pictures.append((kind, bytes.fromhex(digits[: len(digits) // 2 * 2].decode())))

    def _brace(self, brace: bytes) -> None:
        self._to_skip = 0
        if len(self._groups) > _MAX_DEPTH:
            raise FileFailure(FAILURE_LIMIT_DEPTH)
        if brace == b"{":
            self._groups.append(replace(self._groups[-1]))
        elif len(self._groups) > 1:
            self._groups.pop()

    def _word(self, word: bytes, number: int) -> None:
        group = self._groups[-1]
        group.is_unshown |= word in _UNSHOWN
        group.is_a_copy |= word == b"nonshppict"
        match word:
            case b"u":
                self._add("utf-16-le", (number & 0xFFFF).to_bytes(2, "little"))
                self._to_skip = group.fallback_length
            case b"uc":
                group.fallback_length = max(0, number)
            case b"f":
                group.codec = self._fonts.get(number) or self._codec
            case b"htmltag":
                group.codec, group.is_only_for_rtf = self._codec, False
            case b"htmlrtf":
                group.is_only_for_rtf = bool(number)
            case b"deleted" | b"plain":
                group.is_deleted = word == b"deleted" and bool(number)
            case _:
                self._add("utf-8", _CHARACTERS.get(word, "").encode())

    def _add(self, codec: str, data: bytes) -> None:
        group = self._groups[-1]
        if data and not (group.is_unshown or group.is_only_for_rtf or group.is_deleted):
            self._pieces.append((codec, data))
