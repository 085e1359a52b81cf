"""HL7 version 2. It knows no table of types: every value is shown, wherever it stands."""

import base64
import binascii
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from scrubgate.coding_schemes import HL7_SYSTEM
from scrubgate.field_text import field_text
from scrubgate.recheck.readers.clinical import syntax
from scrubgate.recheck.readers.plain import labelled, readings
from scrubgate.recheck.readers.positional import value_readings
from scrubgate.recheck.readers.source import ReadInner, Source, lines_of
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED, ROLE_PROSE
from scrubgate.wire import FileFailure, Hint, Segment

_HEADER = re.compile(r"(?i)(MSH|BHS|FHS)([^\w\s])((?:(?!\2)[^\w\s]){0,6})(?:amp;)?(?=\2|$)")
_START = re.compile(r"(?:(?:#|//)[^\r\n]*+|\s)*+(?:MSH|BHS|FHS)([^\w\s])[^\w\s]{2,6}(?:amp;)?(?:\1|[\r\n])")
_SOMEWHERE = re.compile(r"(?<![^\r\n\x0b])[ \t]*(?:MSH|PID|OBX)\|")
_CODECS = {"GB 18030-2000": "gb18030", "KS X 1001": "euc_kr", "BIG-5": "big5"}
_FILE = re.compile(rb"%PDF|\x89PNG|\xff\xd8\xff|GIF8|II\*\0|MM\0\*|PK\x03\x04|<\?xml")
_EQUIPMENT = ("SFT.1.1", "SFT.3.1")
_LABELS = {"PID.19.1": "ssn", "GT1.12.1": "ssn", "IN2.2.1": "ssn", "NK1.37.1": "ssn"}


class _Line(NamedTuple):
    fields: list[str]  # The first is the segment's name, or is empty before text that is in none.
    marks: str  # In the order of MSH-1 and MSH-2.
    record: int

    def field(self, number: int) -> str:
        return "".join(self.fields[number : number + 1])

    def components(self, number: int) -> list[str]:
        return [*self.field(number).split(self.marks[1]), "", "", "", ""]


def resembles(source: Source, head: bytes) -> bool:
    text = head.translate(None, b"\0\xef\xbb\xbf\xfe\xff").decode("utf_8", "replace")
    is_named_so = source.extension == "hl7" and text.lstrip()[:1] not in "<{["
    return bool(_START.match(text) or (is_named_so and _SOMEWHERE.search(text)))


def read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    charset = _charset(source)
    if charset and source.encoding in ("cp1252", "latin_1"):
        source = replace(source, charset=charset)
    for (sort, _, record), group in groupby(_lines(source), _series):
        lines = list(group)
        spread = 0 if not sort else 3 if sort == "NTE" else 5
        for line in lines:
            yield from _fields(line, spread, charset)
        first, marks = lines[0], lines[0].marks
        values = [each for line in lines for each in line.field(spread).split(marks[2])] if sort else []
        if sort == "ED":
            for described, content in _documents(values, marks, charset):
                yield from readings(described, Hint(ROLE_PROSE), record)
                yield from read_inner(source.inner(io.BytesIO(content)))
        elif sort:
            code, name = first.components(3)[:2]
            label = "comment" if sort == "NTE" else _decoded(name or code, marks, charset).strip()
            text = "\n".join(_decoded(value, marks, charset) for value in values)
            yield from value_readings(text, f"{first.fields[0]}.{spread}.1", record, label)


def _charset(source: Source) -> str:
    header = re.search(r"MSH([^\w\s])[^\r\n]*", source.head)
    name = "".join(header[0].split(header[1])[17:18]).partition("~")[0].strip().upper() if header else ""
    part = re.search(r"8859[/-]([2-9]|15)$", name)
    return f"iso8859_{part[1]}" if part else _CODECS.get(name, "")


def _lines(source: Source) -> Iterator[_Line]:
    marks, record = "|^~\\&", 0
    pending: list[str] = []
    is_a_segment = False

    def whole() -> _Line:
        text = "\n".join(pending)
        fields = text.split(marks[0]) if is_a_segment else ["", text]
        if is_a_segment and _HEADER.match(text):
            fields[1:2] = ["", ""]
        return _Line([fields[0].upper(), *fields[1:]], marks, record)

    with source.text() as text:
        for raw in (piece for line in lines_of(text) for piece in re.split("[\x0b\x1c]", line)):
            if not (line := raw.lstrip(" \t\ufeff").strip("\r\n\0\x1a")):
                continue
            line = line.encode().decode("iso2022_jp_2", "replace") if "\x1b$" in line else line
            header = _HEADER.match(line)
            starts = bool(header or (line[3:4] == marks[0] and re.match(r"(?i)[A-Z][A-Z0-9]{2}", line)))
            if pending and (starts or line.startswith(("#", "//")) or re.fullmatch("[A-Z][A-Z0-9]{2}", line)):
                yield whole()
                pending.clear()
            if header:
                own = "".join(dict.fromkeys(header[3].replace("˜", "~")))
                marks, record = (header[2] + own).ljust(6, "\ud800"), record + 1
            is_a_segment = is_a_segment if pending else starts
            pending.append(line)
    if pending:
        yield whole()


def _series(line: _Line) -> tuple[str, str, int]:
    sort = line.field(2).strip().upper()
    if line.fields[0] == "OBX" and sort in ("ED", "FT", "ST", "TX"):
        return sort, line.components(3)[0], line.record
    return "NTE" if line.fields[0] == "NTE" else "", "", line.record


def _fields(line: _Line, spread: int, charset: str) -> Iterator[Segment]:
    name, marks = line.fields[0], line.marks
    if not name:
        yield from readings(line.fields[1], labelled(ROLE_PROSE, "", ""), line.record)
        return
    for number, field in enumerate(line.fields):
        for repetition in field.split(marks[2]) if field and number not in (0, spread) else ():
            components = repetition.split(marks[1])
            for index, component in enumerate(components):
                pieces = component.split(marks[4])
                for place, piece in enumerate(pieces):
                    path = f"{name}.{number}.{index + 1}" + (f".{place + 1}" if place else "")
                    is_a_code = _is_a_code(components, index) or _is_a_code(pieces, place)
                    text = _decoded(piece, marks, charset)
                    is_a_term = _is_a_term(components, index) or _is_a_term(pieces, place)
                    if (is_a_term or path in _EQUIPMENT) and any(map(str.isalpha, text)):
                        found = syntax.term(text, path, is_equipment=path in _EQUIPMENT)
                        yield from (each._replace(record=line.record) for each in found)
                        continue
                    yield from value_readings(
                        text, path, line.record, _LABELS.get(path, ""), is_a_code=is_a_code
                    )


def _is_a_term(parts: list[str], index: int) -> bool:
    return index == 1 and len(parts) > 2 and bool(parts[0].strip() and HL7_SYSTEM.fullmatch(parts[2].strip()))


def _is_a_code(parts: list[str], index: int) -> bool:
    """Beside the name of a coding system, `20301004` is a concept or a release."""
    return index in (0, 3, 6, 7, 9) and len(parts) > 2 and any(map(str.isalpha, parts[2]))


def _decoded(text: str, marks: str, charset: str) -> str:
    if (escape := marks[3]) not in text:
        return text

    def meaning(found: re.Match[str]) -> str:
        if found[1]:
            return field_text(bytes.fromhex(re.sub("[^0-9A-Fa-f]", "", found[1])), charset)
        spelled = dict(zip("FSRETP", marks, strict=False)) | {
            ".sk": " ",
            ".br": "\n",
            ".sp": "\n",
            ".ce": "\n",
        }
        return spelled.get(found[2], spelled.get(found[2][:3].lower(), "")).replace("\ud800", "")

    mark = re.escape(escape)
    hexadecimal = f"(?:{mark}X(?:[0-9A-Fa-f]{{2}})+{mark})+"
    return re.sub(rf"({hexadecimal})|{mark}([EFHNPRST]|\.[A-Za-z]{{2}}[-+ \d]{{0,5}}){mark}", meaning, text)


def _documents(values: list[str], marks: str, charset: str) -> Iterator[tuple[str, bytes]]:
    """What describes each file, and its bytes. The scrub writes all five components of each piece."""
    described, pieces = "", list[bytes]()
    for value in filter(lambda each: any(map(str.isalnum, each)), values):
        *head, data = value.split(marks[1], 4)
        data, encoding = _decoded(data, marks, charset), "".join(head[3:]).lower()
        try:
            if encoding == "base64":
                piece = base64.b64decode(data + "==")
            else:
                piece = bytes.fromhex(data) if encoding == "hex" else data.encode()
        except (binascii.Error, ValueError):
            raise FileFailure(FAILURE_MALFORMED) from None
        if pieces and ("\n".join(head) != described or _FILE.match(piece)):
            yield described, b"".join(pieces)
            pieces = []
        described = "\n".join(head)
        pieces.append(piece)
        if data.endswith("=") and encoding == "base64":
            yield described, b"".join(pieces)
            pieces = []
    if pieces:
        yield described, b"".join(pieces)
