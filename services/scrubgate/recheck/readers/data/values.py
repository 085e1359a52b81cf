"""A cell of a database or a data file, whatever its type."""

import io
import math
from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from scrubgate.recheck.readers import json_values
from scrubgate.recheck.readers.plain import labelled, readings
from scrubgate.recheck.readers.source import ReadInner, Source
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_KEY, ROLE_NUMBER
from scrubgate.wire import Hint, Segment

_ID_BYTES, _TEXT_BYTES = 64, 4096
_FILE_AS_TEXT = (b"<", b"%PDF", b"{\\rtf", b"BEGIN:V")


def under(above: Hint, name: str) -> Hint:
    return labelled(ROLE_FIELD, name, f"{above.path}.{name}" if above.path else name)


class Values:
    def __init__(self, source: Source, read_inner: ReadInner) -> None:
        self._source = source
        self._read_inner = read_inner
        self.record = 0

    def read(self, value: object, hint: Hint) -> Iterator[Segment]:
        if isinstance(value, str):
            yield from self.text(value, hint)
        elif isinstance(value, bytes):
            yield from self._bytes(value, hint)
        elif isinstance(value, date):
            yield from readings(value.isoformat()[:10], hint, self.record)
        elif isinstance(value, int | float | Decimal) and not isinstance(value, bool):
            yield from self.number(_spelled(value), hint)
        elif isinstance(value, list):
            for item in value:
                yield from self.read(item, hint)
        elif isinstance(value, dict):
            for key, member in value.items():
                yield from readings(key, Hint(ROLE_KEY), self.record)
                yield from self.read(member, under(hint, key))

    def number(self, spelled: str, hint: Hint) -> list[Segment]:
        return readings(spelled, Hint(ROLE_NUMBER, hint.label, hint.path), self.record)

    def text(self, text: str, hint: Hint) -> Iterator[Segment]:
        if text.lstrip()[:1] in ("{", "[") and (inner := json_values.in_field(text, hint, self.record)):
            return inner
        return iter(readings(text, hint, self.record))

    def file(self, data: bytes, media_type: str = "") -> Iterator[Segment]:
        return self._read_inner(self._source.inner(io.BytesIO(data), media_type=media_type))

    def _bytes(self, data: bytes, hint: Hint) -> Iterator[Segment]:
        if len(data) <= _ID_BYTES:
            # What stands for a binary id has no byte that reads as ASCII.
            if not (data.startswith(b"\xff") and min(data) > 0x7F):
                yield from self.text(data.replace(b"\0", b"").decode(errors="replace"), hint)
        elif len(data) <= _TEXT_BYTES and _is_text(data) and not data.lstrip().startswith(_FILE_AS_TEXT):
            yield from self.text(data.decode(), hint)
        else:
            yield from self.file(data)


def _is_text(data: bytes) -> bool:
    return b"\0" not in data and data.decode(errors="replace").encode() == data


def _spelled(number: float | Decimal) -> str:
    if isinstance(number, Decimal):
        return f"{number:f}"
    return (
        str(int(number))
        if math.isfinite(number) and number == int(number) and abs(number) < 1e19
        else repr(number)
    )
