"""File and folder names are text like any other. Each name is cleaned once, so a folder stays one folder."""

import itertools
import mimetypes
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

from deid_engine.ensemble import span_of
from deid_engine.hits import Hit
from deid_engine.kinds import Kind
from deid_engine.passage import Role
from deid_engine.report.manifest import REPORT_FOLDER
from scrubgate.errors import JobFailure
from scrubgate.holds import Reason
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.gates import gate_hits
from scrubgate.orchestrator.items import GateHit, Held, Item
from scrubgate.orchestrator.path_dates import Piece, shifted_pieces
from scrubgate.orchestrator.planning import Planner, date_habits
from scrubgate.orchestrator.unchanged import left_as_written
from scrubgate.v1.common_pb2 import ROLE_PATH
from scrubgate.wire import Hint, Segment, pack

_NAMES_PER_BATCH = 512
_NAME_BYTES, _PATH_BYTES = 240, 3500
# The gates read many paths as one text. No rule takes what lies either side of this for one value.
_BETWEEN_PATHS = "\n\0\n"
_GATED_CHARS = 60_000  # With one more path, this still fits one reading.
# Anything else after a dot is part of the name: `jane.doe` has no extension.
_EXTENSIONS = frozenset(
    {*mimetypes.types_map, ".cfg", ".conf", ".env", ".gz", ".htm", ".ini", ".jsonl", ".log", ".mbox"}
    | {".md", ".ndjson", ".sql", ".toml", ".tsv", ".yaml", ".yml"}
)
_LAST_SUFFIX = re.compile(r"\.[A-Za-z0-9]+$")
_MAILDIR_FLAGS = re.compile(r"[:;!]2,[A-Za-z]{0,12}$")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f]")
# Python gives a name's bytes that are not UTF-8 as these code points.
_AS_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}


def as_text(path: str) -> str:
    return _CONTROLS.sub("_", unicodedata.normalize("NFC", path.translate(_AS_LATIN_1)))


class Paths:
    def __init__(self, context: Context, paths: Iterable[str]) -> None:
        """Its `item` goes through the survey with the files."""
        self._context = context
        self._paths = list(paths)
        self.gate_hits: dict[str, GateHit] = {}  # By the path that each one holds.
        names = (name for path in self._paths for name in as_text(path).split("/"))
        self._stems = list(dict.fromkeys(filter(None, (_split(name)[0] for name in names))))
        self.item = Item(name="", read=lambda: iter(()), media_type="text/x-path")
        self.item.characters = sum(map(len, self._stems))
        segments = [Segment(stem, Hint(ROLE_PATH), record) for record, stem in enumerate(self._stems, 1)]
        for first in range(0, len(segments), _NAMES_PER_BATCH):
            batch = pack(segments[first : first + _NAMES_PER_BATCH])
            context.store.append(self.item.stream("segments"), batch.SerializeToString())

    def cleaned(self) -> tuple[dict[str, str], dict[str, str]]:
        """The clean path of each path that may ship, and the hold code of each that may not."""
        try:
            return self._cleaned()
        except Held as held:
            raise JobFailure(f"The file names could not be cleaned ({held.code}).") from None

    def _cleaned(self) -> tuple[dict[str, str], dict[str, str]]:
        planner = Planner(self._context, self.item)
        planned = {segment.text: changes for segment, changes in planner.changes()}
        edits = {
            stem: [Piece(span.start, span.end, replacement) for span, replacement in changes]
            for stem, changes in planned.items()
        }
        self._context.tally.add(planner.outcome.tally)
        lookalikes = planner.outcome.lookalikes.difference(
            *itertools.starmap(left_as_written, planned.items())
        )
        sensitive = {self._stems[record - 1]: code for record, code in self.item.held_records.items()}
        clean, held, tree = {}, {}, _Tree()
        for path in self._paths:
            stems, suffixes = zip(*map(_split, as_text(path).split("/")), strict=True)
            names = map(str.__add__, self._clean_stems(stems, edits, lookalikes), suffixes)
            if code := next((sensitive[stem] for stem in stems if stem in sensitive), None):
                held[path] = code
            elif len((placed := tree.place(path.split("/"), list(names))).encode()) > _PATH_BYTES:
                held[path] = Reason.LIMIT_DEPTH
            else:
                clean[path] = placed
        for batch in _batches(clean):
            self._gate(batch, lookalikes)
        held |= {path: hit.reason for path, hit in self.gate_hits.items()}
        return {path: placed for path, placed in clean.items() if path not in held}, held

    def _clean_stems(
        self, stems: tuple[str, ...], edits: dict[str, list[Piece]], lookalikes: set[str]
    ) -> list[str]:
        text = "/".join(stems)
        offsets = itertools.accumulate((len(stem) + 1 for stem in stems), initial=0)
        pieces = [
            Piece(offset + start, offset + end, replacement)
            for stem, offset in zip(stems, offsets, strict=False)
            for start, end, replacement in edits.get(stem, ())
        ]
        for date in (
            () if Kind.DATE in self._context.profile.kept_kinds else shifted_pieces(text, self._shift)
        ):
            start, end = date[0].start, date[-1].end
            # A date gives way to a value that reaches beyond it, and the gates judge what is left.
            outside = [piece for piece in pieces if piece.start < start or piece.end > end]
            if all(piece.end <= start or piece.start >= end for piece in outside):
                pieces = [*outside, *date]
                lookalikes.add(_applied(text[:end], date)[start:])
        return _applied(text, pieces).split("/")

    def _shift(self, hit: Hit) -> str:
        habits = date_habits(self._context, self.item)
        return self._context.replacer.replacement(hit.value, span_of(hit), Role.PATH, habits)

    def _gate(self, clean: dict[str, str], lookalikes: set[str]) -> None:
        """The gates read whole paths, so they also see a value that is spread over several names."""
        listing = _BETWEEN_PATHS.join(clean.values()).encode()
        paths = list(clean)
        for hit in gate_hits(self._context, self.item, [listing], lookalikes):
            if hit.reading.text.count("\0") != len(paths) - 1:
                raise Held(Reason.RECHECK_UNREADABLE)  # Only in the whole listing does a place name a path.
            self._context.tally.gate_hits[hit.kind] += 1
            first, last = (hit.reading.text.count("\0", 0, at) for at in (hit.start, hit.end))
            self.gate_hits |= dict.fromkeys(paths[first : last + 1], hit)


def _batches(clean: dict[str, str]) -> Iterator[dict[str, str]]:
    batch: dict[str, str] = {}
    characters = 0
    for path, placed in clean.items():
        batch[path] = placed
        characters += len(placed) + len(_BETWEEN_PATHS)
        if characters > _GATED_CHARS:
            yield batch
            batch, characters = {}, 0
    if batch:
        yield batch


class _Tree:
    """Two names that are the same once cleaned stay two, also where letter case is ignored."""

    def __init__(self) -> None:
        self._placed: dict[tuple[tuple[str, ...], str], str] = {}
        self._taken = {REPORT_FOLDER}
        self._copies: Counter[str] = Counter()

    def place(self, original: list[str], names: list[str]) -> str:
        folder = ""
        for depth, name in enumerate(names):
            key = (tuple(original[: depth + 1]), folder + name)
            if key not in self._placed:
                self._placed[key] = self._free(folder, name)
            folder = self._placed[key] + "/"
        return folder[:-1]

    def _free(self, folder: str, name: str) -> str:
        stem, suffix = _split(name)
        stem = stem.encode()[: _NAME_BYTES - len(suffix)].decode(errors="ignore")
        path = folder + stem + suffix
        wanted = path.casefold()
        while path.casefold() in self._taken:
            self._copies[wanted] += 1
            path = f"{folder}{stem}~{self._copies[wanted] + 1}{suffix}"
        self._taken.add(path.casefold())
        return path


def _split(name: str) -> tuple[str, str]:
    stem = _MAILDIR_FLAGS.sub("", name)
    for _ in range(2):  # As in `.csv.gz`.
        if (suffix := _LAST_SUFFIX.search(stem)) and suffix[0].lower() in _EXTENSIONS:
            stem = stem[: suffix.start()]
    return stem, name[len(stem) :]


def _applied(text: str, pieces: list[Piece]) -> str:
    for start, end, replacement in sorted(pieces, reverse=True):
        text = text[:start] + replacement.replace("/", "_") + text[end:]
    return text
