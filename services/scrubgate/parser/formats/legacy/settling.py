"""Takes the moment of conversion out of what LibreOffice wrote.

It fills in today's date wherever a document asks for it. Shifted like any other date, that one would give
the offset to whoever knows when the job ran. These patterns only ever meet LibreOffice's own markup.
"""

import io
import re
import uuid
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import count
from typing import IO

from scrubgate.parser.zipped import ZipWriter, member_chunks, open_zip

_WORD_FIELD = re.compile(
    rb'(<w:fldChar w:fldCharType="begin"(?! w:fldLock)(?:(?!fldCharType=|<w:instrText).|(?!))*+'
    rb'<w:instrText[^>]*+>\s*+(?:DATE|TIME|FILENAME)\b(?:(?!fldCharType=).|(?!))*+fldCharType="separate")'
    rb"((?:(?!fldCharType=).|(?!))*+)",
    re.DOTALL,
)
_WORD_TEXT = re.compile(rb"<w:t(?: [^>]*+)?>[^<]*+</w:t>")
_SLIDE_FIELD = re.compile(rb'(<a:fld [^>]*?type="(?:datetime|file)(?:(?!</a:fld>).)*?<a:t>)[^<]*+', re.DOTALL)
_STAMP = re.compile(rb' (?:w:date|dt)="(\d{4}-\d\d-\d\dT[^"]*+)"(?=[^<>]*+>)')
_RANDOM_ID = re.compile(rb'(<a:fld id="|<x14:id>|<x14:cfRule [^>]*?\bid=")\{([^}]*+)\}')
_FRESH_FORMULA = re.compile(
    rb"<(?:f|definedName)(?: [^>]*+)?>[^<]*?\b(?:TODAY|NOW|RAND|RANDBETWEEN|CELL|INFO)\("
)
_RESULT = re.compile(rb"(?<=</f>)<v>[^<]*+</v>")
_CHART_CACHE = re.compile(rb"<c:(num|str)Cache>.*?</c:\1Cache>", re.DOTALL)
_EMBEDDED = (".docx", ".xlsx", ".pptx")


def settled(package: IO[bytes], began: datetime) -> Iterator[bytes]:
    archive, writer = open_zip(package), ZipWriter()
    ids: dict[bytes, int] = defaultdict(count(1).__next__)

    def read(name: str) -> bytes:
        return b"".join(member_chunks(archive, archive.getinfo(name)))

    def numbered(found: re.Match[bytes]) -> bytes:
        return b"%s{%s}" % (found[1], str(uuid.UUID(int=ids[found[2]])).upper().encode())

    sheets = (name for name in archive.namelist() if re.match(r"xl/work(?:book|sheets/)", name))
    is_fresh = any(_FRESH_FORMULA.search(read(name)) for name in sheets)
    for name in archive.namelist():
        data = read(name)
        if name.endswith(_EMBEDDED) and data.startswith(b"PK"):
            data = b"".join(settled(io.BytesIO(data), began))
        elif name.endswith(".xml"):
            data = _RANDOM_ID.sub(numbered, _without_the_clock(data, f"{began:%Y-%m-%dT%H:%M}".encode()))
            data = _without_results(data) if is_fresh else data
        writer.add(name, [data])
    return writer.finished()


def _without_the_clock(xml: bytes, first_minute: bytes) -> bytes:
    """Word and PowerPoint fill these fields in again. A comment that had no date has none again."""
    xml = _WORD_FIELD.sub(lambda found: found[1] + _WORD_TEXT.sub(b"", found[2]), xml)
    xml = _SLIDE_FIELD.sub(rb"\1", xml)
    return _STAMP.sub(lambda found: found[0] if found[1] < first_minute else b"", xml)


def _without_results(xml: bytes) -> bytes:
    """Any formula may depend on one that reads the clock, so all are left for Excel to work out."""
    return _CHART_CACHE.sub(b"", _RESULT.sub(b"", xml)).replace(b"<calcPr ", b'<calcPr fullCalcOnLoad="1" ')
