"""Unfolded lines, each of which must be a property inside a component."""

import codecs
import quopri
import re
from collections.abc import Iterator
from typing import NamedTuple

from scrubgate.recheck.readers.source import text_of
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure

_LINE = re.compile(
    rb"(?i)(?P<quoted>[^:\r\n]*QUOTED-PRINTABLE(?:[^\r\n=]++|=\r?\n|=|\r?\n[ \t]|(?!))*+)"
    rb"|(?:[^\r\n]++|\r?\n[ \t]|(?!))++"
)
_PROPERTY = re.compile(r'([\w.-]+)((?:;(?:"[^"]*"|[^":;]|(?!))*+)*+):(.*)', re.DOTALL)
_PARAMETER = re.compile(r';(?:([\w-]+)=)?((?:"[^"]*"|[^";])*)')
_COMPONENT = re.compile(
    r"V(?:CARD|CALENDAR|EVENT|TODO|JOURNAL|FREEBUSY|ALARM|TIMEZONE|AVAILABILITY|LOCATION|RESOURCE)"
    r"|STANDARD|DAYLIGHT|AVAILABLE|PARTICIPANT"
)


class Property(NamedTuple):
    groups: list[str]
    name: str
    parameters: list[tuple[str, str]]
    value: str
    record: int
    is_in_a_zone: bool

    @property
    def is_base64(self) -> bool:
        return any(
            name in ("", "ENCODING") and value.upper() in ("B", "BASE64") for name, value in self.parameters
        )


def content_of(data: bytes) -> bytes:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf_16", "replace").encode()
    return data[3:] if data.startswith(codecs.BOM_UTF8) else data


def properties_of(content: bytes, charset: str) -> Iterator[Property]:
    opened: list[str] = []
    record = 0
    for line in _LINE.finditer(content):
        found = _PROPERTY.fullmatch(_decoded(line, charset))
        if not found or "\0" in found[0]:
            raise FileFailure(common_pb2.FAILURE_MALFORMED)
        *groups, name = found[1].split(".")
        name, value = name.upper(), found[3]
        if found[1] == "BEGIN" and not found[2] and _COMPONENT.fullmatch(value):
            record += opened in ([], ["VCALENDAR"])
            opened.append(value)
        elif not opened or (name in ("BEGIN", "END") and found[0] != f"END:{opened.pop()}"):
            raise FileFailure(common_pb2.FAILURE_MALFORMED)
        elif name != "END":
            parameters = [(key.upper(), text.replace('"', "")) for key, text in _PARAMETER.findall(found[2])]
            yield Property(groups, name, parameters, value, record, "VTIMEZONE" in opened)
    if opened:
        raise FileFailure(common_pb2.FAILURE_MALFORMED)


def _decoded(line: re.Match[bytes], charset: str) -> str:
    head, colon, value = line[0].partition(b":")
    if line["quoted"]:
        data = head + colon + quopri.decodestring(value)
    else:
        data = re.sub(rb"\r?\n[ \t]", b"", line[0])
    if declared := re.search(rb'(?i);CHARSET="?([\w-]+)', head):
        charset = declared[1].decode()
    try:
        return data.decode()
    except UnicodeDecodeError:
        return text_of(data, "" if charset.lower() == "utf-8" else charset)
