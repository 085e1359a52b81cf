"""Plain text bodies, with the files and signatures that are pasted into them."""

import binascii
import io
import re
from collections.abc import Iterator

from scrubgate.notes import HELD_NOTE
from scrubgate.parser.edits import shifted
from scrubgate.parser.escaped import rewrite_escaped
from scrubgate.parser.formats.mail.content import clean_file_name
from scrubgate.parser.formats.mail.fields import one_line
from scrubgate.parser.formats.mail.reading import Reader
from scrubgate.parser.formats.mail.transfer import uudecode
from scrubgate.parser.formats.markup.blobs import Splice, blob_splices, clean_part, edits_around
from scrubgate.parser.formats.text.cells import stretches
from scrubgate.parser.formats.text.tables import with_tables
from scrubgate.parser.walk import Edit, Visitor, edited
from scrubgate.v1.common_pb2 import FAILURE_ENCRYPTED, ROLE_PROSE
from scrubgate.wire import FileFailure, Hint

_EOL = r"(?:\r\n|\r|\n)"
_ENCRYPTED = re.compile(r"(?<![^\r\n])[> \t]*+-----BEGIN PGP MESSAGE-----")
_EMBEDDED = re.compile(
    rf"""
    (?<![^\r\n]) (?P<quote>(?:[ \t]*+>|(?!))*+[ \t]*+)
    (?:
        (?P<armour>
            -----BEGIN[ ]PGP[ ](?:SIGNATURE|(?:PUBLIC|PRIVATE)[ ]KEY[ ]BLOCK)-----
            (?:
                [> \t]*+{_EOL}[> \t]*+
                (?:(?:Version|Comment|Charset):[^\r\n]*+|[A-Za-z0-9+/=]*+(?=[ \t]*+(?![^\r\n])))
            |(?!))*+
            (?:[> \t]*+{_EOL}[> \t]*+-----END[ ]PGP[ ][A-Z ]++-----)?
        )
      | (?P<binhex>:[!-9;-r]{{63}}(?:{_EOL}(?P=quote)[!-9;-r]++|(?!))++:?)
      | begin[ ][0-7]{{3,4}}[ ](?P<name>[^\r\n]++)
        (?P<lines>(?:{_EOL}(?P=quote)[!-M][ -`]*+(?![^\r\n])|(?!))++)
        (?:{_EOL}(?P=quote)[` ]?(?![^\r\n]))?(?:{_EOL}(?P=quote)end(?![^\r\n]))?
      | (?P<headless>
            M[ -`]{{60}}(?:{_EOL}(?P=quote)M[ -`]{{60}}|(?!))++
            (?:{_EOL}(?P=quote)[!-L][ -`]++(?![^\r\n]))?
        )
    )
    """,
    re.VERBOSE,
)
_FLOWED_LINE = re.compile(rf"(?P<quote>>*+)(?P<stuffing>[ ]?)(?P<text>[^\r\n]*+)(?P<end>{_EOL}|\Z)")
# Marks the soft line breaks while a flowed text is read. No mail has these noncharacters.
_SOFT_BREAK = re.compile("\ufdd0[^\ufdd1]*+\ufdd1")


def rewritten_plain(text: str, visitor: Visitor, *, is_flowed: bool = False, delsp: bool = False) -> str:
    if _ENCRYPTED.search(text):
        raise FileFailure(FAILURE_ENCRYPTED)
    pieces: list[str] = []
    position = 0
    for start, end, replacement in (*_embedded(text, visitor), Splice(len(text), len(text), "")):
        between = text[position:start]
        if is_flowed and not re.search("[\ufdd0\ufdd1]", between):
            pieces.append(_flowed(between, visitor, delsp))
        else:
            pieces.append(edited(between, _edits(between, visitor)))
        pieces.append(replacement)
        position = end
    return "".join(pieces)


def _edits(text: str, visitor: Visitor) -> list[Edit]:
    def edits_of(piece: str, hint: Hint) -> list[Edit]:
        return edits_around(piece, blob_splices(piece, visitor, when_held=HELD_NOTE), hint, visitor)

    edits: list[Edit] = []
    position = 0
    for piece, hint in stretches(with_tables(io.StringIO(text, newline="")), Hint(ROLE_PROSE)):
        edits += shifted(edits_of(piece, hint), position) if hint else ()
        position += len(piece)
    return edits


def _flowed(text: str, visitor: Visitor, delsp: bool) -> str:
    """A soft line break may fall inside a value, so paragraphs are read whole."""
    marks: list[Edit] = []
    previous = None
    for line in _FLOWED_LINE.finditer(text):
        is_soft = previous and previous["text"].endswith(" ") and previous["text"] != "-- "
        if previous and is_soft and previous["quote"] == line["quote"] and line["text"]:
            start, end = previous.start("end") - delsp, line.start("text")
            marks.append(Edit(start, end, f"\ufdd0{text[start:end]}\ufdd1"))
        previous = line
    marked = edited(text, marks)
    clean = rewrite_escaped(marked, _SOFT_BREAK, lambda _: "", str, lambda joined: _edits(joined, visitor))
    return re.sub("[\ufdd0\ufdd1]", "", clean)


def _embedded(text: str, visitor: Visitor) -> Iterator[Splice]:
    for found in _EMBEDDED.finditer(text):
        if found["armour"]:
            replacement = found["armour"][len(found["armour"].rstrip("\r\n")) :]
        elif found["binhex"]:
            replacement = HELD_NOTE
        else:
            replacement = _uuencoded(found, visitor)
        yield Splice(found.end("quote"), found.end(), replacement)


def _uuencoded(block: re.Match[str], visitor: Visitor) -> str:
    quote, name = block["quote"], block["name"] or "file"
    lines = (block["lines"] or quote + block["headless"]).splitlines()
    data = uudecode([line.removeprefix(quote).encode() for line in lines])
    clean_name = one_line(clean_file_name(name, Reader(visitor, "filename")))
    clean = clean_part(data, visitor, name=name)
    if clean is None:
        return HELD_NOTE
    starts = range(0, len(clean), 45)
    encoded = (
        binascii.b2a_uu(clean[start : start + 45], backtick=True).decode().rstrip() for start in starts
    )
    eol = "\r\n" if "\r\n" in block[0] else "\n"
    return (eol + quote).join((f"begin 644 {clean_name}", *encoded, "`", "end"))
