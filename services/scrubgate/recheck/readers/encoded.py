"""Files that a text carries as a data URL, or as base64 or hex. Any text of any format may."""

import base64
import re
from collections.abc import Iterator

from scrubgate.v1.common_pb2 import ROLE_CODE
from scrubgate.wire import Hint

# A reading with this hint is a file in base64. It is read as a file, and never sent as it is.
FILE = Hint(ROLE_CODE, kind="encoded file")
# Anything smaller is a spacer, or an example in a manual.
SHORTEST_CHARS = 256

_WIDEST_LINE = 132
_RUN = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{60,}+={0,2}")
_SHORTEST_RUN = b"A" * 60
_DIGITS_ALIKE = re.sub(rb"[A-Za-z0-9+/]", b"A", bytes(range(256)))
_NEXT_LINE = re.compile(r"[\s>]++([A-Za-z0-9+/]++={0,2})")
_URL_START = re.compile(r"(?i)data:[\w.+/-]{0,120}(?:;[\w=.-]{1,200}){0,8};base64,\Z")
_HEX = re.compile(r"(?:[0-9A-Fa-f]{2})++")
_MAGIC = re.compile(
    rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....(?:WEBP|WAVE)|II\*\0|MM\0\*|BM....\0{4}|....ftyp|OggS\0|fLaC"
    rb"|ID3[\x02-\x04]\0|\x1a\x45\xdf\xa3|<svg\s|<\?xml[^>]*>\s*<svg|%PDF-\d|PK\x03\x04"
)


def split_files(text: str) -> tuple[str, list[str]]:
    """The text with a space for each file, and the files in base64."""
    pieces, files, position = [], [], 0
    for start, end, digits in _runs(text):
        url = (
            _URL_START.search(text, max(start - 1024, position), start)
            if text[start - 1 : start] == ","
            else None
        )
        if _HEX.fullmatch(digits) and not url:
            digits = base64.b64encode(bytes.fromhex(digits)).decode()
        if url or _MAGIC.match(base64.b64decode(digits[:120])):
            pieces.append(text[position : url.start() if url else start])
            files.append(digits)
            position = end
    return " ".join((*pieces, text[position:])), files


def _runs(text: str) -> Iterator[tuple[int, int, str]]:
    """Wrapped lines are all of one width, but for the last."""
    if _SHORTEST_RUN not in text.encode("ascii", "replace").translate(_DIGITS_ALIKE):
        return
    end = 0
    while run := _RUN.search(text, end):
        lines, end, width = [run[0]], run.end(), len(run[0])
        while len(lines[-1]) == width <= _WIDEST_LINE and not lines[-1].endswith("="):
            following = _NEXT_LINE.match(text, end)
            if not following or len(following[1]) > width:
                break
            lines.append(following[1])
            end = following.end()
        if len(digits := "".join(lines)) >= SHORTEST_CHARS:
            yield run.start(), end, digits
