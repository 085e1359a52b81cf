"""A request stream, kept on disk so that memory does not grow with the file."""

from collections.abc import Iterator
from typing import IO

from scrubgate.parser.walk import Cleaned, Edit
from scrubgate.v1.common_pb2 import FAILURE_CRASHED, PlacedText
from scrubgate.v1.parser_pb2 import CleanPart, EditBatch
from scrubgate.wire import FileFailure, chunks_in


class EditSpool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._batch_sizes: list[int] = []

    def add(self, batch: EditBatch) -> None:
        if not len(batch.segments) == len(batch.starts) == len(batch.ends) == len(batch.replacements):
            raise FileFailure(FAILURE_CRASHED)
        self._batch_sizes.append(self._file.write(batch.SerializeToString()))

    def __iter__(self) -> Iterator[tuple[int, Edit]]:
        self._file.seek(0)
        for size in self._batch_sizes:
            batch = EditBatch.FromString(self._file.read(size))
            edits = map(Edit, batch.starts[:], batch.ends[:], batch.replacements[:])
            yield from zip(batch.segments[:], edits, strict=True)


class PartSpool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._extents: list[range | None] = []
        self._names: list[tuple[str, str, int, tuple[PlacedText, ...]]] = []

    def start(self, part: CleanPart) -> None:
        position = self._file.tell()
        self._extents.append(None if part.held else range(position, position))
        self._names.append((part.path, part.extension, part.modified, tuple(part.texts)))

    def add(self, chunk: bytes) -> None:
        extent = self._extents[-1] if self._extents else None
        if extent is None:
            raise FileFailure(FAILURE_CRASHED)
        self._extents[-1] = range(extent.start, extent.stop + self._file.write(chunk))

    def __iter__(self) -> Iterator[Cleaned]:
        for extent, names in zip(self._extents, self._names, strict=True):
            yield Cleaned(None if extent is None else chunks_in(self._file, extent), *names)


class RecordSet:
    """Record numbers at one bit each."""

    def __init__(self) -> None:
        self._bits = bytearray()
        self.highest = 0

    def add(self, record: int) -> None:
        self.highest = max(self.highest, record)
        self._bits.extend(bytes(self.highest // 8 + 1 - len(self._bits)))
        self._bits[record // 8] |= 1 << record % 8

    def __contains__(self, record: object) -> bool:
        if not isinstance(record, int) or not 0 < record <= self.highest:
            return False
        return bool(self._bits[record // 8] & 1 << record % 8)
