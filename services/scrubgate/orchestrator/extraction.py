"""Has the parser turn a file, and every part inside it, into stored segments."""

import functools
import re
from collections import Counter, defaultdict
from itertools import compress

from deid_engine.kinds import Kind
from deid_engine.passage import Role
from scrubgate import file_formats
from scrubgate.holds import Reason
from scrubgate.orchestrator import media
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import MAX_FILE_BYTES, Held, Item
from scrubgate.orchestrator.malware import Scanner
from scrubgate.orchestrator.workers import holding, reason_for, unchanged
from scrubgate.policy import DROP, KEEP
from scrubgate.v1 import common_pb2, parser_pb2
from scrubgate.wire import MAX_SEGMENT_CHARS, Hint, Segment, hints_of, pack

# These budgets belong to the top-level file, however its parts are nested.
MAX_DEPTH = 8
MAX_PARTS = 200_000
MAX_UNPACKED_BYTES = 16 << 30
# The parser sees one archive at a time, and many modest ones inside another can add up to a bomb.
MAX_GROWTH, GROWTH_ALWAYS_ALLOWED_BYTES = 500, 256 << 20

_SAMPLES, _FEWEST_SAMPLES, _LONGEST_SAMPLE, _MOST_COLUMNS = 12, 3, 200, 2000
_LONGEST_PATH = 4096
_FILE_OR_GIT_FOLDER = re.compile(r"(?:(?<![^/])\.git/)?[^/]*\Z")
_CONTAINER_FORMATS = (*file_formats.MAIL, "gzip", *file_formats.ARCHIVES)
_FAILURES = {number: name for name, number in common_pb2.Failure.items()}
_CONCEALED = {
    number: name.removeprefix("CONCEALED_").lower() for name, number in parser_pb2.Concealed.items()
}
_CELL_ROLES = (common_pb2.ROLE_FIELD, common_pb2.ROLE_NUMBER)
_ROLES, _KINDS = frozenset(map(int, Role)), frozenset({"", *Kind})


def extract(context: Context, file: Item, *, reads_media: bool = True) -> None:
    if file.hold is None:
        _Extraction(context, reads_media, file.size).run(file)


def share_read(file: Item) -> float:
    """A guess, which is good for plain text."""
    return file.characters / max(file.size, 1)


class _Extraction:
    def __init__(self, context: Context, reads_media: bool, file_bytes: int) -> None:
        self._context = context
        self._reads_media = reads_media
        self._parts = 0
        self._bytes = 0
        self._unpacked_by_depth: Counter[int] = Counter()
        self._most_at_a_depth = max(GROWTH_ALWAYS_ALLOWED_BYTES, MAX_GROWTH * file_bytes)

    def run(self, item: Item) -> None:
        with holding(item):
            if item.place and self._context.never_share.bars(item.folder + (item.path or item.name)):
                raise Held(Reason.NEVER_SHARE)
            if item.hold:
                raise Held(item.hold)
            if item.only_a_path:
                return
            if len(item.place) > MAX_DEPTH:
                raise Held(Reason.LIMIT_DEPTH)
            if item.size > MAX_FILE_BYTES:
                raise Held(Reason.LIMIT_SIZE)
            scanner = self._context.scanner
            if scanner and (alarm := scanner.hold_for(unchanged(item))):
                self._open_suspect(item, scanner, alarm)
            else:
                self._open(item)
        if item.hold:
            streams = ("bytes", "segments", "samples")
            self._context.store.drop(*(each.stream(what) for each in item.family() for what in streams))

    def _open(self, item: Item, formats: tuple[str, ...] = file_formats.ALL) -> None:
        self._read(item, formats)
        for part in item.parts:
            self.run(part)
            if part.essential and part.hold:
                raise Held(part.hold)

    def _open_suspect(self, item: Item, scanner: Scanner, alarm: Reason) -> None:
        """clamd sees inside a mail, and one bad attachment should not cost a mailbox.

        The item goes on only if a part raised the same alarm, and it scans clean without its parts.
        """
        with holding(item):
            self._open(item, _CONTAINER_FORMATS)
            is_explained = any(part.hold == alarm for part in item.family())
            if not is_explained:
                raise Held(alarm)
            emptied = (parser_pb2.CleanPart(held=not part.essential) for part in item.parts)
            shell = self._context.workers.apply(
                item, (parser_pb2.ApplyRequest(part=each) for each in emptied)
            )
            item.hold = scanner.hold_for(shell)
        if item.hold and item.hold != Reason.MALWARE:
            raise Held(alarm)

    def _read(self, item: Item, formats: tuple[str, ...]) -> None:
        samples: dict[Hint, dict[str, None]] = defaultdict(dict)
        for untrusted in self._context.workers.extract(item):
            match untrusted.WhichOneof("item"):
                case "format" if untrusted.format in formats:
                    item.format = untrusted.format
                case "segments":
                    self._keep_segments(item, untrusted.segments, samples)
                case "part":
                    self._start_part(item, untrusted.part)
                case "part_chunk" if item.parts:
                    self._keep_part_chunk(item, untrusted.part_chunk)
                case "concealed" if untrusted.concealed in _CONCEALED:
                    item.concealed[_CONCEALED[untrusted.concealed]] += 1
                case "part_failure" if item.parts:
                    item.parts[-1].hold = reason_for(_FAILURES.get(untrusted.part_failure, ""))
                case _:
                    raise Held(Reason.PARSER_CRASHED)
        self._finish_reading(item, samples)

    def _finish_reading(self, item: Item, samples: dict[Hint, dict[str, None]]) -> None:
        if item.format in file_formats.MEDIA:
            for untrusted in media.read(self._context, item) if self._reads_media else ():
                self._keep_segments(item, untrusted, samples)
        elif not item.format:
            raise Held(Reason.PARSER_CRASHED)
        if item.format in file_formats.HEALTH:
            return  # One field, such as OBX-5, holds values of every kind, so it is no column.
        columns = [(hint, texts) for hint, texts in samples.items() if len(texts) >= _FEWEST_SAMPLES]
        for hint, texts in columns:
            column = pack(Segment(text, hint) for text in texts)
            self._context.store.append(item.stream("samples"), column.SerializeToString())

    def _keep_segments(
        self, item: Item, untrusted: common_pb2.SegmentBatch, samples: dict[Hint, dict[str, None]]
    ) -> None:
        for row in untrusted.hint_table:
            if row.role not in _ROLES or row.kind not in _KINDS:
                raise Held(Reason.PARSER_CRASHED)
            action = self._context.field_rules.action(Hint(row.role, row.label, row.path), [item.name])
            if action not in (None, KEEP, DROP):
                row.kind = str(action)
        texts, hints = untrusted.texts[:], hints_of(untrusted)
        lengths = list(map(len, texts))
        if max(lengths, default=0) > MAX_SEGMENT_CHARS:
            raise Held(Reason.PARSER_CRASHED)
        item.characters += sum(lengths)
        _take_samples(texts, hints, samples)
        serialized = untrusted.SerializeToString()
        self._spend(len(serialized))
        self._context.store.append(item.stream("segments"), serialized)

    def _start_part(self, item: Item, untrusted: parser_pb2.Part) -> None:
        self._parts += 1
        if self._parts > MAX_PARTS:
            raise Held(Reason.LIMIT_COUNT)
        part = Item(
            name=untrusted.file.name,
            read=lambda: iter(()),
            media_type=untrusted.file.media_type,
            charset=untrusted.file.charset,
            place=(*item.place, len(item.parts) + 1),
            record=untrusted.record,
            essential=untrusted.essential,
            path=untrusted.path,
            only_a_path=untrusted.only_a_path,
            modified=untrusted.modified,
            is_page=untrusted.is_page,
            # A mail could give that type to any attachment.
            is_radiograph=item.format == "dicom" and untrusted.file.media_type == file_formats.RADIOGRAPH,
            folder=item.folder + _FILE_OR_GIT_FOLDER.sub("", item.path),
        )
        if len(part.path) > _LONGEST_PATH:
            part.path, part.hold = "", Reason.LIMIT_DEPTH
        part.read = functools.partial(self._context.store.read, part.stream("bytes"))
        item.parts.append(part)

    def _keep_part_chunk(self, item: Item, chunk: bytes) -> None:
        self._spend(len(chunk))
        if item.format in _CONTAINER_FORMATS:
            self._unpacked_by_depth[len(item.place)] += len(chunk)
            if self._unpacked_by_depth[len(item.place)] > self._most_at_a_depth:
                raise Held(Reason.LIMIT_SIZE)
        item.parts[-1].size += len(chunk)
        self._context.store.append(item.parts[-1].stream("bytes"), chunk)

    def _spend(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MAX_UNPACKED_BYTES:
            raise Held(Reason.LIMIT_SIZE)


def _take_samples(texts: list[str], hints: list[Hint], samples: dict[Hint, dict[str, None]]) -> None:
    wanting = {
        hint
        for hint in set(hints)
        if hint.role in _CELL_ROLES and hint.path and not hint.kind and len(samples.get(hint, ())) < _SAMPLES
    }
    if not wanting:
        return
    for text, hint in compress(zip(texts, hints, strict=True), map(wanting.__contains__, hints)):
        if len(text) <= _LONGEST_SAMPLE and (hint in samples or len(samples) < _MOST_COLUMNS):
            column = samples[hint]
            if len(column) < _SAMPLES:
                column[text] = None
