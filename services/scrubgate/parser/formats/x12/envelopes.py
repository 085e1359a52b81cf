"""The walk over interchanges, groups and transactions. Every trailer is written to agree with what ships."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from scrubgate.parser.encoding import open_text
from scrubgate.parser.formats.x12.segments import Segments
from scrubgate.parser.formats.x12.syntax import Segment, segments_of
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE
from scrubgate.wire import FileFailure

MAX_BYTES = 256 << 20

_BINARY = re.compile(rb"[^\w ] ?(?:BIN|BDS[^\w ]\w{3})[^\w ]\d+[^\w ]")
_CONTROL_NUMBERS = {"ISA": 13, "GS": 6}
_HEADERS = {"IEA": "ISA", "GE": "GS"}
_OF_THE_SAME_PERSON = ("N2", "N3", "N4", "REF", "DMG", "PRV", "DTP")


@dataclass(repr=False)
class _Envelope:
    header: Segment
    count: int = 0
    is_written: bool = False
    has_lost_one: bool = False  # If it then has nothing left, it goes too: an empty envelope is invalid.


def walk_envelopes(source: Source, visitor: Visitor) -> Iterator[bytes]:
    data = source.file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise FileFailure(FAILURE_LIMIT_SIZE)
    if _BINARY.search(data):
        text = data.removeprefix(codecs.BOM_UTF8).decode("latin_1")
        pieces = _Walk(visitor, is_bytes=True).written(segments_of(text))
        return (piece.encode("latin_1") for piece in pieces)
    file = open_text(source)
    return file.encode(_Walk(visitor, is_bytes=False).written(segments_of(file.reader.read())))


class _Walk:
    def __init__(self, visitor: Visitor, *, is_bytes: bool) -> None:
        self._visitor, self._segments = visitor, Segments(visitor, is_bytes=is_bytes)
        self._open: dict[str, _Envelope] = {}

    def written(self, segments: Iterable[Segment]) -> Iterator[str]:
        for unit in _units(segments):
            first = unit[0]
            if first.name == "ST":
                yield from self._transaction(unit)
            elif first.name in _CONTROL_NUMBERS:
                yield from self._close(first.name, None)
                self._clean([first])
                self._open[first.name] = _Envelope(first)
            elif _HEADERS.get(first.name) in self._open:
                yield from self._close(_HEADERS[first.name], first)
            else:
                self._clean(unit)
                yield from self._headers()
                yield "".join(map(Segment.written, unit))
        yield from self._close("ISA", None)

    def _transaction(self, segments: list[Segment]) -> Iterator[str]:
        has_a_trailer = segments[-1].name == "SE"
        with self._visitor.record() as is_kept:
            self._clean(segments[:-1] if has_a_trailer else segments)
        if not is_kept:
            for envelope in self._open.values():
                envelope.has_lost_one = True
            return
        if has_a_trailer:
            _complete(segments[-1], sum(bool(each.name) for each in segments), segments[0][2])
        if group := self._open.get("GS"):
            group.count += 1
        yield from self._headers()
        yield "".join(map(Segment.written, segments))

    def _headers(self) -> Iterator[str]:
        for name, envelope in self._open.items():
            if not envelope.is_written:
                envelope.is_written = True
                if name == "GS" and "ISA" in self._open:
                    self._open["ISA"].count += 1
                yield envelope.header.written()

    def _close(self, name: str, trailer: Segment | None) -> Iterator[str]:
        if name == "ISA":
            yield from self._close("GS", None)
        if not (envelope := self._open.get(name)):
            return
        if not envelope.has_lost_one:
            yield from self._headers()
        del self._open[name]
        if trailer and envelope.is_written:
            _complete(trailer, envelope.count, envelope.header[_CONTROL_NUMBERS[name]])
            yield trailer.written()

    def _clean(self, segments: list[Segment]) -> None:
        for party in _parties(segments):
            with self._visitor.person():
                for segment in party:
                    self._segments.clean(segment)


def _complete(trailer: Segment, count: int, control_number: str) -> None:
    is_right = trailer[1].isdecimal() and trailer[1].lstrip("0") == str(count)
    trailer.elements[1:] = [trailer[1] if is_right else str(count), control_number]


def _units(segments: Iterable[Segment]) -> Iterator[list[Segment]]:
    """Each transaction whole, and any other segment alone."""
    transaction: list[Segment] = []
    for segment in segments:
        if transaction and segment.name in ("ST", *_HEADERS, *_CONTROL_NUMBERS):
            yield transaction
            transaction = []
        if transaction or segment.name == "ST":
            transaction.append(segment)
        else:
            yield [segment]
        if transaction and segment.name == "SE":
            yield transaction
            transaction = []
    if transaction:
        yield transaction


def _parties(segments: list[Segment]) -> Iterator[list[Segment]]:
    """Each describes one person. A member's ids come before their name, and a contact is someone else."""
    party: list[Segment] = []
    for segment in segments:
        names = {each.name for each in party[:64]}
        is_the_member = segment.name == "NM1" and "INS" in names and "NM1" not in names
        is_their_number = segment.name == "PER" and not segment[2]
        is_described = not names.isdisjoint(("NM1", "N1", "INS"))
        if party and not (
            is_the_member or (is_described and (is_their_number or segment.name in _OF_THE_SAME_PERSON))
        ):
            yield party
            party = []
        party.append(segment)
    if party:
        yield party
