"""Text, tables and JSON that carry files as data URLs, or pictures as bare base64.

The files are lifted out before the text is read, and put back clean where their marks are still there.
A mark that goes with its record or its column takes the file with it.
"""

import hashlib
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from scrubgate.parser.formats.markup.blobs import edits_with_blobs
from scrubgate.parser.walk import Source, Visitor, Walk, edited
from scrubgate.v1.common_pb2 import ROLE_CODE
from scrubgate.wire import CHUNK_BYTES, Hint

MAX_BYTES = 256 << 20
# Anything smaller is a spacer, or an example in a manual.
_SHORTEST_CHARS = 256

_B64 = rb"[A-Za-z0-9+/]"
# PNG, JPEG, GIF, WebP or WAV, and TIFF.
_MAGIC = rb"(?:iVBORw0KGg|\\?/9j\\?/|R0lGOD|UklGR|SUkqA|TU0AK)"
_SIGNS = (b";base64,", b"iVBORw0KGg", b"/9j/", b"/9j\\/", b"R0lGOD", b"UklGR", b"SUkqA", b"TU0AK")
_ENCODED = re.compile(
    rb"""
    (?:data:[\w.+-]{1,40}\\?/[\w.+-]{1,80}(?:;[\w=.-]{1,200}){0,8}?;base64,|(?<![\w+/\\-])(?=%(magic)s))
    (?:%(b64)s++|\\/|\\u002[BbFf]|%%2[BbFf]|(?:\\r)?\\n(?=%(b64)s{40}|%(b64)s*+(?:=|(?:\\r)?\\n"|"))|(?!))++
    (?P<padding>(?:=|\\u003[Dd]|%%3[Dd])*+)
    """
    % {b"b64": _B64, b"magic": _MAGIC},
    re.VERBOSE,
)
# On the next line, or in the next string of a program. Without its start, the rest could not be told.
_GOES_ON = re.compile(rb"""[\s"'`+\\.,>_&-]{1,80}+(?!%s)[\w+/-]{40}""" % _MAGIC)
_ESCAPE = re.compile(r"\\u00(..)|\\[rn]|\\(/)")
_LETTERS = str.maketrans("0123456789abcdef", "bcdfghjklmnpqrst")
_MARK = re.compile(rb"embeddedfile[b-t]{12}")


class Lifted(NamedTuple):
    source: Source
    files: dict[bytes, bytes]  # As they were written, by their marks.

    def __repr__(self) -> str:
        return "Lifted()"

    def around(self, walk: Walk) -> Walk:
        def walk_around(_: Source, visitor: Visitor) -> Iterator[bytes]:
            clean = {mark: _cleaned(written, visitor) for mark, written in self.files.items()}
            self.source.file.seek(0)
            text = b"".join(walk(self.source, visitor))
            yield _MARK.sub(lambda mark: clean.get(mark[0], mark[0]), text)

        return walk_around


def lifted(source: Source) -> Lifted | None:
    if source.file.seek(0, 2) > MAX_BYTES or not _may_carry(source):
        return None
    files: dict[bytes, bytes] = {}

    def marked(found: re.Match[bytes]) -> bytes:
        is_whole = found["padding"] or not _GOES_ON.match(found.string, found.end())
        if len(found[0]) < _SHORTEST_CHARS or not is_whole:
            return found[0]
        # One word without vowels or digits, which no detector takes for anything.
        mark = b"embeddedfile" + hashlib.sha256(found[0]).hexdigest()[:12].translate(_LETTERS).encode()
        return mark if files.setdefault(mark, found[0]) == found[0] else found[0]

    source.file.seek(0)
    text = _ENCODED.sub(marked, source.file.read())
    return Lifted(replace(source, file=io.BytesIO(text)), files) if files else None


def _may_carry(source: Source) -> bool:
    source.file.seek(0)
    window = b""
    while chunk := source.file.read(CHUNK_BYTES):
        window = window[-16:] + chunk
        if any(sign in window for sign in _SIGNS):
            return True
    return False


def _cleaned(written: bytes, visitor: Visitor) -> bytes:
    plain = _ESCAPE.sub(
        lambda found: chr(int(found[1], 16)) if found[1] else found[2] or "", written.decode()
    )
    if not plain.startswith("data:"):
        plain = re.sub("%(..)", lambda found: chr(int(found[1], 16)), plain)
    return edited(plain, edits_with_blobs(plain, Hint(ROLE_CODE), visitor)).encode()
