"""The passes over a file. They share one way of numbering segments, records and parts."""

import re
from abc import abstractmethod
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import compress

from scrubgate.parser.edits import merged, shifted
from scrubgate.parser.walk import Cleaned, Edit, Inner, Visitor
from scrubgate.parser.windows import rewritten, windows
from scrubgate.v1.common_pb2 import (
    FAILURE_CRASHED,
    FAILURE_LIMIT_COUNT,
    FAILURE_LIMIT_SIZE,
    FAILURE_LIMIT_TIME,
    FAILURE_UNSPECIFIED,
    Failure,
    FileHeader,
)
from scrubgate.v1.parser_pb2 import Concealed, ExtractResponse, Part
from scrubgate.wire import (
    BATCH_CHARS,
    BATCH_SEGMENTS,
    CHUNK_BYTES,
    MAX_SEGMENT_CHARS,
    FileFailure,
    Hint,
    pack_columns,
)

MAX_INNER_BYTES = 4 << 30
MAX_PARTS = 200_000
_MAX_LABEL_CHARS = 1024
_MOST_CELLS_AT_ONCE = 256  # Their labels must fit in a message too.
_SURROGATE = re.compile("[\ud800-\udfff]")


class Rehearsal(Visitor):
    """Changes and notes nothing: a walk with it shows whether the file parses."""

    def edits(self, text: str, hint: Hint) -> list[Edit]:
        return []

    def text(self, text: str, hint: Hint) -> str:
        return text

    def stream(self, pieces: Iterable[str], hint: Hint) -> Iterator[str]:
        return iter(pieces)

    def record(self) -> AbstractContextManager[bool]:
        return nullcontext(True)

    def hand_over(self, inner: Inner) -> Cleaned:
        return Cleaned()


class _Numbering(Visitor):
    def __init__(self, held_records: Container[int]) -> None:
        self._held_records = held_records
        self._record = 0
        self.record_count = 0

    @abstractmethod
    def _next_segment(self, text: str, hint: Hint) -> list[Edit]: ...

    def _window_edits(self, text: str, hint: Hint) -> list[Edit]:
        return self._next_segment(text, hint) if text and not text.isspace() else []

    def edits(self, text: str, hint: Hint) -> list[Edit]:
        if len(text) <= MAX_SEGMENT_CHARS:
            return self._window_edits(text, hint)
        return merged(
            edit
            for window in windows([text])
            for edit in shifted(self._window_edits(window.text, hint), window.start)
        )

    def stream(self, pieces: Iterable[str], hint: Hint) -> Iterator[str]:
        return rewritten(pieces, lambda text: self._window_edits(text, hint))

    @contextmanager
    def record(self) -> Iterator[bool]:
        if self._record:
            yield True
            return
        self.record_count += 1
        self._record = self.record_count
        try:
            yield self._record not in self._held_records
        finally:
            self._record = 0


class Extractor(_Numbering):
    writes = False

    def __init__(self, send: Callable[[ExtractResponse], None]) -> None:
        super().__init__(held_records=())
        self._send = send
        self._texts: list[str] = []
        self._hints: list[Hint] = []
        self._records: list[int] = []
        self._people: list[int] = []
        self._clocks: dict[int, int] = {}
        self._person = self._person_count = 0
        self._batch_chars = 0
        self._sendable_hints: dict[Hint, Hint] = {}
        self._part_count = 0
        self._part_bytes = 0

    def _next_segment(self, text: str, hint: Hint) -> list[Edit]:
        self._add([_sendable(text)], [hint], len(text))
        return []

    def cells(self, texts: Sequence[str], hints: Sequence[Hint]) -> dict[int, list[Edit]]:
        joined = "".join(texts)
        if len(joined) > BATCH_CHARS or len(texts) > _MOST_CELLS_AT_ONCE or _sendable(joined) != joined:
            return super().cells(texts, hints)
        self._add(list(filter(None, texts)), list(compress(hints, texts)), len(joined))
        return {}

    @contextmanager
    def person(self) -> Iterator[None]:
        self._person_count += 1
        outer, self._person = self._person, self._person_count
        try:
            yield
        finally:
            self._person = outer

    def clock(self, seconds: int) -> None:
        if seconds:
            self._clocks[len(self._texts) - 1] = seconds

    def _add(self, texts: list[str], hints: list[Hint], characters: int) -> None:
        if self._batch_chars + characters > BATCH_CHARS or len(self._texts) + len(texts) > BATCH_SEGMENTS:
            self.flush()
        for hint in set(hints).difference(self._sendable_hints):
            sendable = hint._replace(label=_label(hint.label), path=_label(hint.path))
            self._sendable_hints[hint] = sendable
            self._batch_chars += len(sendable.label) + len(sendable.path)
        self._texts += texts
        self._hints += hints
        self._records += [self._record] * len(texts)
        self._people += [self._person] * len(texts)
        self._batch_chars += characters

    def flush(self) -> None:
        if self._texts:
            hints = list(map(self._sendable_hints.__getitem__, self._hints))
            batch = pack_columns(self._texts, hints, self._records)
            batch.people.extend(self._people if any(self._people) else ())
            if self._clocks:
                batch.clocks.extend(self._clocks.get(index, 0) for index in range(len(self._texts)))
            self._send(ExtractResponse(segments=batch))
        self._texts, self._hints, self._records, self._people = [], [], [], []
        self._batch_chars, self._sendable_hints, self._clocks = 0, {}, {}

    def hand_over(self, inner: Inner) -> Cleaned:
        self._part_count += 1
        if self._part_count > MAX_PARTS:
            raise FileFailure(FAILURE_LIMIT_COUNT)
        # The end of a name holds its extension.
        name = (inner.name or inner.path.rpartition("/")[2])[-_MAX_LABEL_CHARS:]
        part = Part(
            file=FileHeader(
                name=_label(name), media_type=_label(inner.media_type), charset=_label(inner.charset)
            ),
            record=self._record,
            essential=inner.essential,
            path=_sendable(inner.path),
            only_a_path=inner.chunks is None,
            modified=inner.modified,
            is_page=inner.is_page,
        )
        self._send(ExtractResponse(part=part))
        if failure := inner.refused or self._send_bytes(inner):
            self._send(ExtractResponse(part_failure=failure))
        return Cleaned()

    def _send_bytes(self, inner: Inner) -> Failure.ValueType:
        try:
            for chunk in even_chunks(inner.chunks or ()):
                self._part_bytes += len(chunk)
                if self._part_bytes > MAX_INNER_BYTES:
                    raise FileFailure(FAILURE_LIMIT_SIZE)
                self._send(ExtractResponse(part_chunk=chunk))
        except FileFailure as failure:
            if inner.essential or failure.code == FAILURE_LIMIT_TIME or self._part_bytes > MAX_INNER_BYTES:
                raise
            return failure.code
        return FAILURE_UNSPECIFIED

    def concealed(self, what: Concealed.ValueType) -> None:
        self._send(ExtractResponse(concealed=what))


class Applier(_Numbering):
    """Any sign that the edits or parts were meant for another walk fails the file."""

    def __init__(
        self,
        numbered_edits: Iterator[tuple[int, Edit]],
        held_records: Container[int],
        parts: Iterator[Cleaned],
    ) -> None:
        super().__init__(held_records)
        self._edits = numbered_edits
        self._upcoming = next(numbered_edits, None)
        self._segment = -1
        self._parts = parts

    def _next_segment(self, text: str, hint: Hint) -> list[Edit]:
        self._segment += 1
        edits: list[Edit] = []
        position = 0
        while self._upcoming and self._upcoming[0] == self._segment:
            edit = self._upcoming[1]
            if not position <= edit.start <= edit.end <= len(text):
                raise FileFailure(FAILURE_CRASHED)
            edits.append(edit)
            position = edit.end
            self._upcoming = next(self._edits, None)
        return edits

    def cells(self, texts: Sequence[str], hints: Sequence[Hint]) -> dict[int, list[Edit]]:
        if sum(map(len, texts)) > MAX_SEGMENT_CHARS:
            return super().cells(texts, hints)
        places, first = list(compress(range(len(texts)), texts)), self._segment + 1
        found = {}
        while self._upcoming and self._segment < self._upcoming[0] < first + len(places):
            self._segment = self._upcoming[0] - 1
            place = places[self._upcoming[0] - first]
            found[place] = self._next_segment(texts[place], hints[place])
        self._segment = first + len(places) - 1
        return found

    def hand_over(self, inner: Inner) -> Cleaned:
        cleaned = next(self._parts, None)
        if cleaned is None or (cleaned.chunks is None and inner.essential):
            raise FileFailure(FAILURE_CRASHED)
        return cleaned

    def check_all_used(self) -> None:
        if self._upcoming or any(True for _ in self._parts):
            raise FileFailure(FAILURE_CRASHED)


def even_chunks(pieces: Iterable[bytes]) -> Iterator[bytes]:
    waiting = bytearray()
    for piece in pieces:
        waiting += piece
        while len(waiting) >= CHUNK_BYTES:
            yield bytes(waiting[:CHUNK_BYTES])
            del waiting[:CHUNK_BYTES]
    if waiting:
        yield bytes(waiting)


def _sendable(text: str) -> str:
    """Protobuf refuses lone surrogates. One character in the place of each keeps the offsets."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _label(text: str) -> str:
    return _sendable(text[:_MAX_LABEL_CHARS])
