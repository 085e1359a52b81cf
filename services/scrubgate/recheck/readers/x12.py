"""X12. It knows no table of elements: every value is shown, wherever it stands."""

import base64
import io
import re
from collections.abc import Iterator

from scrubgate.recheck.readers.plain import labelled, readings
from scrubgate.recheck.readers.positional import value_readings
from scrubgate.recheck.readers.source import ReadInner, Source, text_of, whole
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED, ROLE_PROSE
from scrubgate.wire import FileFailure, Segment

_START = re.compile(
    rb"\s*(?:ISA([^\w \r\n])[\d ]{0,2}\1.{0,12}\1[\d ]{0,2}\1|GS([*|])[A-Z][A-Z]\2.{4,40}\2\d{6,8}\2"
    rb"|ST\*\d{3}\*\w{1,9}[*~\r\n])"
)
_BINARY = r"(?:BIN|BDS[^\w ](\w{3}))[^\w ](\d{1,15})[^\w ]"
_SPACE = re.compile(r"[ \t\r\n\0\x1a\ufeff]*")
# How a stand-in is spelled within the basic character set.
_STAND_IN = re.compile(r"\b([A-Z]{2,}(?:-[A-Z]{2,})?)-([0-9A-F]{16}|[0-9A-F]{10})(?![0-9A-F])")
_KINDS = re.compile("NAME|ORG|ID|ADDRESS|LOCATION|PHONE|ACCOUNT|MRN|SSN|NPI|GOV-ID|POSTCODE|ROUTING|USERNAME")
_NOTES = ("NTE", "MSG", "MTX", "K3")


def resembles(source: Source, head: bytes) -> bool:
    return _START.match(head[:1024].translate(None, b"\0\xef\xbb\xbf\xfe\xff")) is not None


def read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    with source.text("latin_1") as file:
        text = whole(file).removeprefix("\xef\xbb\xbf")
    if not (is_bytes := re.search(rf"[^\w ] ?{_BINARY}", text) is not None):
        with source.text() as file:
            text = whole(file)
    position, record, binary = 0, 0, re.compile(_BINARY)
    element, inner, ending = "", ":", re.compile("~" if "~" in text[:256] else "[\r\n]")
    while (position := _past_space(text, position)) < len(text):
        element = element or text[position + 2]
        if re.match(r"ISA[^\w ]", text[position : position + 4]):
            element, inner, ending = _delimiters(text[position : position + 1024])
        start = position
        if attached := binary.match(text, position):
            position = attached.end() + int(attached[2])
            yield from read_inner(
                source.inner(io.BytesIO(_attachment(text[attached.end() : position], attached[1])))
            )
            start = position
        end = found.start() if (found := ending.search(text, position)) else len(text)
        segment, position = re.sub("[\r\n]", "", text[start:end]), found.end() if found else end
        segment = text_of(segment.encode("latin_1")) if is_bytes and not segment.isascii() else segment
        name, *values = _STAND_IN.sub(_respelled, segment).split(element)
        record += name == "ST"
        if not re.fullmatch("[A-Za-z][A-Za-z0-9]{1,2}", name.strip()):
            yield from readings(" ".join((name, *values)), labelled(ROLE_PROSE, "", ""), record)
        else:
            yield from _values(name.strip().upper(), values, inner, record)


def _past_space(text: str, position: int) -> int:
    return found.end() if (found := _SPACE.match(text, position)) else position


def _delimiters(header: str) -> tuple[str, str, re.Pattern[str]]:
    """The element separator, those within an element, and what ends a segment."""
    elements = header.split(header[3], 16)
    found = re.match(r"[\r\n]*(.) *(?:[\r\n]+(?=[^\w\s]))?(.)", elements[-1], re.DOTALL)
    if len(elements) < 17 or not found:
        raise FileFailure(FAILURE_MALFORMED)
    inner = found[1] + re.sub(r"[\w\s]", "", elements[11])
    is_wrapped = "\n" in "".join(elements[:16]) or "\r" in "".join(elements[:16])
    next_line = rf"[\r\n](?=[ \t]*[A-Z][A-Z0-9]{{1,2}}{re.escape(header[3])})"
    ending = "[\r\n]" if found[2] in "\r\n" else re.escape(found[2]) + f"|{next_line}" * (not is_wrapped)
    return header[3], inner, re.compile(ending)


def _respelled(found: re.Match[str]) -> str:
    kind = found[1] if _KINDS.fullmatch(found[1]) else "ID"
    before = "" if kind == found[1] else f"{found[1]} "
    return f"{before}[{kind.replace('-', '_')}_{found[2].lower()}]"


def _attachment(data: str, filter_name: str | None) -> bytes:
    if filter_name == "B64" or re.fullmatch(r"[A-Za-z0-9+/\r\n]{16,}={0,2}", data):
        try:
            return base64.b64decode(data + "==")
        except ValueError:
            raise FileFailure(FAILURE_MALFORMED) from None
    return data.encode("latin_1")


def _values(name: str, values: list[str], inner: str, record: int) -> Iterator[Segment]:
    for number, value in enumerate(values, 1):
        path, label = f"{name}.{number:02}", "note" * (name in _NOTES)
        if (name, number) == ("ISA", 9) and len(value) == 6:
            value = ("19" if value > "69" else "20") + value
        if number > 1 and (name, values[number - 2]) in (("REF", "SY"), ("NM1", "34")):
            label = "ssn"
        for repetition in value.split(inner[1]) if inner[1:] and not label else [value]:
            for index, part in enumerate([repetition] if label else repetition.split(inner[0])):
                for piece in part.split("-") if re.fullmatch(r"\d{8,14}-\d{8,14}", part) else [part]:
                    yield from value_readings(piece, path + f".{index + 1}" * (index > 0), record, label)
