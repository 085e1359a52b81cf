"""Files that a message carries in the type ED, whole or in pieces."""

import base64
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import filetype

from scrubgate.notes import HELD_NOTE
from scrubgate.parser.formats.hl7.syntax import Syntax
from scrubgate.parser.formats.markup.blobs import lenient_base64
from scrubgate.parser.walk import Inner, Visitor

_OPENING = re.compile(
    rb"%PDF-|\x89PNG|\xff\xd8\xff|GIF8|II\*\0|MM\0\*|PK\x03\x04|\{\\rtf|\xd0\xcf\x11\xe0|<\?xml"
)
_HEX = re.compile(r"(?:[0-9A-Fa-f]{2}\s*+)++")
_BASE64 = re.compile(r"[A-Za-z0-9+/=\r\n]{40,}+")
_WORDS = re.compile(r"[^\W\d_]+ [^\W\d_]+[ .,]")
_DESCRIPTION = re.compile(r"(?i)[a-z]+(?:[/.+-][a-z0-9]+)*")


class _Piece(NamedTuple):
    head: list[str]  # The source, the type and the subtype, as written.
    encoding: str  # `Base64`, `Hex` or `A`.
    data: str

    def content(self, data: str) -> bytes:
        if self.encoding == "Hex":
            return bytes.fromhex(data)
        return data.encode() if self.encoding == "A" else lenient_base64(data.encode())


def cleaned(
    raws: Sequence[str], syntax: Syntax, visitor: Visitor, head: Callable[[str, int], str]
) -> list[str]:
    """Values in a row. `head` cleans the component at an index."""
    pieces: list[_Piece] = []
    for raw in raws:
        pieces.append(_piece(raw, syntax, pieces[-1] if pieces else None))
    written = []
    for document in _documents(pieces):
        first = document[0]
        source, kind, subtype = map(head, first.head, range(3))
        content = first.content("".join(piece.data for piece in document))
        extension = subtype.rpartition("/")[2].lower() if _DESCRIPTION.fullmatch(subtype) else ""
        part = visitor.hand_over(Inner([content], f"document.{extension}".rstrip(".")))
        content = HELD_NOTE.encode() if part.chunks is None else b"".join(part.chunks)
        if part.chunks is None:
            kind, subtype = "TEXT", "plain"
        elif part.extension:
            kind, subtype = "IM" if filetype.is_image(content) else "AP", part.extension.upper()
        encoding = "Base64" if part.extension and first.encoding == "A" else first.encoding
        for data in _encoded(content, encoding, len(document), syntax):
            written.append(syntax.component.join((source, kind, subtype, encoding, data)))
    return written


def _piece(raw: str, syntax: Syntax, previous: _Piece | None) -> _Piece:
    """Senders leave components out, so the data is what follows the encoding's name, or else the last."""
    parts = raw.split(syntax.component)
    named = (index for index, part in enumerate(parts[:6]) if part.strip().lower() in ("base64", "hex"))
    at = next(named, 3 if len(parts) > 4 else len(parts) - 2)
    data = syntax.decoded(syntax.component.join(parts[at + 1 :]).strip(syntax.component))
    name = parts[at].strip().title() if at >= 0 else ""
    if name not in ("Base64", "Hex", "A") and previous:
        name = previous.encoding
    if name == "Hex" and _HEX.fullmatch(data):
        encoding = name
    elif (name == "Base64" and not _WORDS.search(data)) or _BASE64.fullmatch(data):
        encoding = "Base64"
    else:
        encoding = "A"
    head = parts[: max(at, 0) + (name not in ("Base64", "Hex", "A") and at >= 0)]
    return _Piece(head[:3] if len(head) > 2 else [""] * (3 - len(head)) + head, encoding, data)


def _documents(pieces: Sequence[_Piece]) -> Iterator[list[_Piece]]:
    document: list[_Piece] = []
    for piece in pieces:
        if document and not _continues(document, piece):
            yield document
            document = []
        document.append(piece)
    if document:
        yield document


def _continues(document: Sequence[_Piece], piece: _Piece) -> bool:
    first = document[0]
    if piece.encoding != first.encoding or piece.head[2] not in ("", first.head[2]) or _opens(piece):
        return False
    # Some senders encode each piece by itself.
    return _opens(first) or not document[-1].data.rstrip().endswith("=")


def _opens(piece: _Piece) -> bool:
    return _OPENING.match(piece.content("".join(piece.data[:64].split())[:16])) is not None


def _encoded(content: bytes, encoding: str, count: int, syntax: Syntax) -> list[str]:
    if encoding == "A":  # Whole, since a cut could part a stand-in.
        text = syntax.escape(content.decode(errors="replace").replace("\r\n", "\n"))
        line_end = syntax.escape("\n")
        return [text.replace(line_end, line_end.replace(".br", "X0D0A")), *[""] * (count - 1)]
    text = content.hex().upper() if encoding == "Hex" else base64.b64encode(content).decode()
    width = -(-len(text) // (4 * count)) * 4
    return [text[width * index : width * (index + 1)] for index in range(count)]
