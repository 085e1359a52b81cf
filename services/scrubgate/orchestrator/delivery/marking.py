"""Has the parser write a copy's files with one buyer's spellings, so that every join still holds."""

import contextlib
import dataclasses
import functools
import pickle
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence

from deid_engine.identity.carried import Carried
from deid_engine.watermark.marks import Watermark
from scrubgate import file_formats, git_folder
from scrubgate.errors import JobFailure
from scrubgate.holds import Reason
from scrubgate.orchestrator.delivery.records import forget
from scrubgate.orchestrator.delivery.rereading import Reading, reread
from scrubgate.orchestrator.delivery.task import Task
from scrubgate.orchestrator.extraction import extract
from scrubgate.orchestrator.items import MAX_CLEAN_BYTES, Held, Item, SourceFile
from scrubgate.orchestrator.source import Listed, list_source
from scrubgate.orchestrator.surveyed import batches_of
from scrubgate.v1.parser_pb2 import ApplyRequest, CleanPart, EditBatch
from scrubgate.wire import FileFailure

_WITHOUT_STAND_INS = ("picture", "sound")  # Their values were covered. A video may have subtitles.
# Written again, a DICOM file would say that its dates were never moved.
_NOT_REWRITTEN = (*file_formats.MEDIA, "dicom")


class Marking:
    def __init__(self, task: Task, listed: Sequence[Listed], carried: Carried) -> None:
        self._task, self._context, self._store, self._finder = task, task.context, task.store, task.finder
        self._listed = listed
        self.files, _ = list_source(listed, task.context.never_share)
        self.roots = git_folder.roots_of([each.path for each in listed])
        self._carried = carried
        self._lock = threading.Lock()
        self._stand_ins: set[str] = set()
        self._watermark: Watermark
        self.marked: dict[SourceFile, Item] = {}  # Each ships in the place of its file.
        self.refused: set[SourceFile] = set()  # As a whole, or in a part.

    def run(self, key: bytes, earlier: Mapping[str, str]) -> Watermark:
        """A stand-in is marked everywhere or nowhere, so one file that must keep it changes the others."""
        self._note(
            names := Item(name="", read=lambda: iter(())), "\n".join(each.path for each in self._listed)
        )
        for _ in self._task.each("Reading", self.files, self._survey):
            pass
        self._watermark = watermark = Watermark(key, self._finder, self._stand_ins, earlier)
        self._stand_ins.clear()
        for item in (names, *(file.item for file in self.files)):
            for bare in self._store.read(item.stream("bare")):
                watermark.leave_unmarked(bare.decode().split())
        waiting = list(self.files)
        while waiting:
            # Text comes last, since it is large and hardly ever makes another file wait.
            now = [file for file in waiting if file.item.format not in file_formats.TEXT] or waiting
            stuck = set().union(*self._task.each("Marking", now, self._mark))
            changed = watermark.leave_unmarked(stuck)
            stale = [file for file in self.marked if changed and changed & self._released(file).stand_ins]
            started = set(now)
            waiting = [*stale, *(file for file in waiting if file not in started)]
        return watermark

    def _survey(self, file: SourceFile) -> None:
        item, reading = file.item, Reading()
        extract(self._context, item, reads_media=False)
        try:
            if item.format not in _WITHOUT_STAND_INS:
                reading = self._reread(self._whole(file), functools.partial(self._note, item))
        except (Held, FileFailure) as failure:
            code = failure.code if isinstance(failure, Held) else Reason.RECHECK_UNREADABLE
            raise JobFailure(
                f"The gates can no longer read a file of this copy ({code}); try `scrubgate doctor`."
            ) from None
        self._store.append(item.stream("reading"), pickle.dumps(reading))

    def _whole(self, file: SourceFile) -> Item:
        """The parser takes a repository without its index, and the re-check with it."""
        if not file.is_repository:
            return file.item
        root = self.roots[file.path]
        inside = [
            each for each in self._listed if self.roots.get(each.path) == root and not each.is_empty_folder
        ]
        return dataclasses.replace(
            file.item,
            read=lambda: git_folder.framed((each.path.removeprefix(root), each.read()) for each in inside),
        )

    def _note(self, item: Item, text: str) -> None:
        stand_ins = self._finder.stand_ins(text)
        bare = self._finder.anywhere(self._finder.shape.sub(" ", text))
        self._store.append(item.stream("bare"), " ".join(bare).encode())
        with self._lock:
            self._stand_ins |= stand_ins
            self._carried.add(text)

    def _released(self, file: SourceFile) -> Reading:
        reading: Reading = pickle.loads(next(self._store.read(file.item.stream("reading"))))
        return reading

    def _reread(self, item: Item, note: Callable[[str], None] = lambda text: None) -> Reading:
        for part in item.family():
            part.clean_digest = part.digest if part is not item and part.format in _WITHOUT_STAND_INS else b""
        return reread(self._context, self._finder, item, note)

    def _mark(self, file: SourceFile) -> set[str]:
        """Gives the stand-ins that the file ships with as they were released."""
        if outdated := self.marked.pop(file, None):
            forget(self._store, outdated)
            self._store.drop(outdated.stream("clean"))
        released, watermark = self._released(file), self._watermark
        if not any(map(watermark.is_marked, released.stand_ins)):
            return set()
        for wary in (False, True) if file.item.parts else (False,):
            with contextlib.suppress(Held, FileFailure):
                if (marked := self._rewritten(file.item, wary)) is file.item:
                    return released.stand_ins
                if not file.is_repository:
                    extract(self._context, marked, reads_media=False)
                if marked.hold is None and (stuck := self._gated(file.item, released, marked)) is not None:
                    self.marked[file] = marked
                    return stuck
            self.refused.add(file)
        return released.stand_ins

    def _gated(self, item: Item, released: Reading, marked: Item) -> set[str] | None:
        """The stand-ins that were left as they were, or None if the marked form must not ship."""
        # Its pictures are those of the released form.
        reading = self._reread(dataclasses.replace(marked, parts=item.parts))
        stuck = reading.stand_ins - set(map(self._watermark.spellings.get, released.stand_ins))
        return stuck if stuck <= released.stand_ins and reading.may_replace(released) else None

    def _rewritten_part(self, part: Item, wary: bool) -> Item:
        """If `wary`, it meets the gates alone, so that one attachment does not cost a mailbox its mark."""
        if part.hold:
            raise Held(part.hold)
        if not wary or part.essential or part.format == "git":
            return self._rewritten(part, wary)
        with contextlib.suppress(Held, FileFailure):
            marked = self._rewritten(part, wary)
            if marked is not part and self._gated(part, self._reread(part), marked) is not None:
                return marked
        return part

    def _rewritten(self, item: Item, wary: bool) -> Item:
        """The item itself, if nothing in it changes."""
        if item.hold or item.only_a_path or item.format in _NOT_REWRITTEN:
            return item
        parts, edits = [self._rewritten_part(part, wary) for part in item.parts], list(self._edits(item))
        renames = any(self._watermark.marked(part.path) != part.path for part in item.parts)
        lacks_its_index = item.format == "git" and item.place
        if not (edits or renames or lacks_its_index) and parts == item.parts:
            return item
        marked = Item(
            name=item.name,
            read=lambda: self._store.read(marked.stream("clean")),
            media_type=item.media_type,
            charset=item.charset,
            path=item.path,
        )
        for untrusted_chunk in self._context.workers.apply(item, self._changes(item, edits, parts)):
            marked.size += len(untrusted_chunk)
            if marked.size > MAX_CLEAN_BYTES:
                raise Held(Reason.LIMIT_SIZE)
            self._store.append(marked.stream("clean"), untrusted_chunk)
        self._store.drop(*(part.stream("clean") for part in parts))
        return marked

    def _edits(self, item: Item) -> Iterator[EditBatch]:
        first = 0
        for batch in batches_of(self._store, item):
            rows = [
                (segment, *edit)
                for segment, text in enumerate(batch.texts, first)
                for edit in self._watermark.edits(text, whole=item.format == "pdf")
            ]
            if rows:
                segments, starts, ends, replacements = zip(*rows, strict=True)
                yield EditBatch(segments=segments, starts=starts, ends=ends, replacements=replacements)
            first += len(batch.texts)

    def _changes(self, item: Item, edits: list[EditBatch], parts: list[Item]) -> Iterator[ApplyRequest]:
        yield from (ApplyRequest(edits=each) for each in edits)
        for part, marked in zip(item.parts, parts, strict=True):
            path = self._watermark.marked(part.path)
            yield ApplyRequest(part=CleanPart(path=path, modified=part.modified))
            yield from (ApplyRequest(part_chunk=chunk) for chunk in marked.read())
