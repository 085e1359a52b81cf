"""vCard and iCalendar."""

import base64
import binascii
import io
import re
from collections.abc import Iterator

from scrubgate.recheck.readers.cards import syntax
from scrubgate.recheck.readers.cards.lines import Property, content_of, properties_of
from scrubgate.recheck.readers.cards.occurrences import Occurrences
from scrubgate.recheck.readers.plain import labelled, readings
from scrubgate.recheck.readers.source import MAX_WHOLE_CHARS, ReadInner, Source
from scrubgate.v1 import common_pb2
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_NUMBER, ROLE_PROSE
from scrubgate.wire import FileFailure, Hint, Segment

_LABELS = {"TEL": "phone", "BDAY": "date of birth", "ADR": "address", "URL": "href", "UID": "id"}
_PROSE = ("NOTE", "DESCRIPTION", "SUMMARY", "COMMENT")
_MOMENT = r"(\d{4})-?(\d\d)-?(\d\d)(?:T[\d:]{4,8}(?:Z|[-+][\d:]{2,5})?)?"
_MOMENTS = re.compile(rf"(?:{_MOMENT}(?:/[-+]?P[\dWDTHMS]+)?(?:[,/]|\Z))+")
_DATA_URL = re.compile(r"data:([\w/.+-]*);base64,(.*)")
_PAGE = re.compile(r"</(?:a|b|i|p|u|li|div|span|html)>|<br>")


def resembles(source: Source, head: bytes) -> bool:
    return re.match(rb"(?i)BEGIN:V(?:CARD|CALENDAR)[\r\n]", content_of(head)) is not None


def read(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    data = source.file.read(MAX_WHOLE_CHARS + 1)
    if len(data) > MAX_WHOLE_CHARS:
        raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)
    content = content_of(data)
    charset = source.charset if content is data else ""
    occurrences = Occurrences(properties_of(content, charset))
    for each in properties_of(content, charset):
        if each.is_in_a_zone and syntax.is_a_zone_rule(each.name, each.value):
            continue
        yield from _head(each)
        if inner := _inner(each, source):
            yield from read_inner(inner)
        else:
            yield from _value(each, occurrences)


def _head(line: Property) -> Iterator[Segment]:
    for word in (*line.groups, line.name, *(name for name, _ in line.parameters)):
        if not syntax.STANDARD_WORD.fullmatch(word):
            yield from readings(syntax.VENDOR.sub("", word), Hint(ROLE_NUMBER), line.record)
    for name, value in line.parameters:
        if name == "TZID":
            yield from _zone(value, line.record)
        elif not syntax.is_technical(name, value):
            text = re.sub(r"\^n|\\n", "\n", value).replace("^'", '"')
            yield from readings(text, Hint(ROLE_FIELD), line.record)


def _zone(name: str, record: int) -> list[Segment]:
    return [] if syntax.ZONE.fullmatch(name) else readings(name, Hint(ROLE_NUMBER), record)


def _inner(line: Property, source: Source) -> Source | None:
    if line.name == "AGENT" and line.value:
        return source.inner(io.BytesIO(_unescaped(line.value).encode()))
    if line.name == "X-ALT-DESC" or (line.name in _PROSE and _PAGE.search(line.value)):
        return source.inner(io.BytesIO(_unescaped(line.value).encode()), "", "text/html", "utf-8")
    url = _DATA_URL.fullmatch(line.value)
    if not url and not line.is_base64:
        return None
    try:
        data = base64.b64decode(url[2] if url else line.value, validate=True)
    except binascii.Error:
        raise FileFailure(common_pb2.FAILURE_MALFORMED) from None
    return source.inner(io.BytesIO(data), next((v for n, v in line.parameters if n.endswith("FILENAME")), ""))


def _value(line: Property, occurrences: Occurrences) -> Iterator[Segment]:
    name, value = line.name, line.value
    label = _LABELS.get(name) or name.removeprefix("X-").lower()
    hint = Hint(ROLE_PROSE) if name in _PROSE else labelled(ROLE_FIELD, label, label)
    if syntax.is_keyword(name, value):
        return
    if name in ("TZID", "TZNAME", "TZ", "X-WR-TIMEZONE", "X-LIC-LOCATION"):
        yield from _zone(value, line.record)
    elif name in ("RRULE", "EXRULE") and syntax.RULE.fullmatch(value):
        yield from _dates(value.partition("UNTIL=")[2], line, Hint(ROLE_FIELD, "date"), occurrences)
    elif (syntax.DATED.fullmatch(name) or "T" in value) and _MOMENTS.fullmatch(value):
        yield from _dates(
            value, line, hint if name == "BDAY" else Hint(ROLE_FIELD, "date", "date"), occurrences
        )
    elif name == "GEO":
        for degrees in re.split("[;,]", value.removeprefix("geo:")):
            yield from readings(degrees, Hint(ROLE_NUMBER), line.record)
    else:
        is_divided = name in ("N", "ADR", "ORG", "X-ANDROID-CUSTOM")
        for part in re.findall(r"(?:\\.|[^;])+", value) if is_divided else [value]:
            yield from readings(_unescaped(part), Hint(ROLE_FIELD) if is_divided else hint, line.record)


def _dates(value: str, line: Property, hint: Hint, occurrences: Occurrences) -> Iterator[Segment]:
    for year, month, day in re.findall(_MOMENT, value):
        is_real = "1700" <= year < "2500" and (year, month, day) != ("1976", "04", "01")
        if is_real and not occurrences.explain(line, f"{year}{month}{day}"):
            # 1 January is how a year alone is stored.
            yield from readings(year if month + day == "0101" else f"{year}-{month}-{day}", hint, line.record)


def _unescaped(value: str) -> str:
    return re.sub(r"\\([\\;,:\"nN])", lambda found: "\n" if found[1] in "nN" else found[1], value)
