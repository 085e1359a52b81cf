"""File and folder names are text like any other. Each name is cleaned once, so a folder stays one folder."""

import itertools
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator

from deid_engine.ensemble import span_of
from deid_engine.hits import Hit
from deid_engine.kinds import Kind
from deid_engine.passage import Role
from deid_engine.report.manifest import LINKAGE_FOLDER, NORMALIZED_FOLDER, REPORT_FOLDER, WORKFLOW_FOLDER
from scrubgate.holds import Reason
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.gates import gate_hits
from scrubgate.orchestrator.items import GateHit, Held, Item
from scrubgate.orchestrator.lookalikes import Lookalikes
from scrubgate.orchestrator.path_dates import Piece, shifted_pieces
from scrubgate.orchestrator.path_names import Name, Shown, names_in, split_suffix
from scrubgate.orchestrator.planning import Planner, date_habits
from scrubgate.orchestrator.plans import Change
from scrubgate.orchestrator.unchanged import left_as_written
from scrubgate.v1.common_pb2 import ROLE_PATH
from scrubgate.wire import Hint, Segment, pack

_USUAL_BATCH, _LARGEST_BATCH = 16, 512
_NAME_BYTES, _PATH_BYTES = 240, 3500
_MOST_FOLDERS = 200  # Python makes, walks and removes folders by recursion.
# The gates read many paths as one text. No rule takes what lies either side of this for one value.
_BETWEEN_PATHS = "\n\0\n"
_GATED_CHARS = 60_000  # With one more path, this still fits one reading.


class Paths:
    def __init__(self, context: Context, paths: Iterable[str]) -> None:
        """Its `item` goes through the survey with the files."""
        self._context = context
        self._paths = list(dict.fromkeys(paths))
        self.gate_hits: dict[str, GateHit] = {}  # By the path that each one holds.
        self.lookalikes: set[str] = set()
        names = (name for path in self._paths for name in names_in(path))
        self._shown = list(dict.fromkeys(shown for name in names for shown in name.shown.values()))
        self.item = Item(name="", read=lambda: iter(()), media_type="text/x-path")
        self.item.characters = sum(len(shown.text) for shown in self._shown)
        segments = [
            Segment(text, Hint(ROLE_PATH, kind=kind), record)
            for record, (text, kind) in enumerate(self._shown, 1)
        ]
        for batch in map(pack, _in_stable_batches(segments)):
            context.store.append(self.item.stream("segments"), batch.SerializeToString())

    def cleaned(self) -> tuple[dict[str, str], dict[str, str]]:
        """The clean path of each path that may ship, and the hold code of each that may not."""
        planner = Planner(self._context, self.item)
        edits = {Shown(segment.text, segment.hint.kind): changes for segment, changes in planner.changes()}
        self._context.tally.add(planner.outcome.tally)
        unchanged = (left_as_written(shown.text, changes) for shown, changes in edits.items())
        self.lookalikes = lookalikes = set(planner.outcome.lookalikes).difference(*unchanged)
        sensitive = {self._shown[record - 1]: code for record, code in self.item.held_records.items()}
        clean, held, tree, paths = {}, {}, _Tree("~"), self._paths
        if self._context.profile.dates == "year":
            # Numbered in order, a year's daily files would count out the days. `2024~11` is a month.
            tree, paths = _Tree("~n"), sorted(paths, key=self._context.stand_ins.draw)
        for path in paths:
            names = names_in(path)
            codes = (sensitive.get(shown) for name in names for shown in name.shown.values())
            if code := next(filter(None, codes), None):
                held[path] = code
                continue
            placed = tree.place(path.split("/"), self._clean_names(names, edits, lookalikes))
            if len(placed.encode()) > _PATH_BYTES or len(names) > _MOST_FOLDERS + 1:
                held[path] = Reason.LIMIT_DEPTH
            else:
                clean[path] = placed
        written = Lookalikes(lookalikes)
        for batch in _batches(clean):
            self._gate(batch, written)
        held |= {path: hit.reason for path, hit in self.gate_hits.items()}
        return {path: placed for path, placed in clean.items() if path not in held}, held

    def _clean_names(
        self, names: list[Name], edits: dict[Shown, list[Change]], lookalikes: set[str]
    ) -> list[str]:
        text = "/".join(name.stem for name in names)
        offsets = itertools.accumulate((len(name.stem) + 1 for name in names), initial=0)
        pieces = [
            piece
            for name, offset in zip(names, offsets, strict=False)
            for piece in _pieces(name, offset, edits)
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
        stems = _applied(text, pieces).split("/")
        return [stem + name.suffix for stem, name in zip(stems, names, strict=True)]

    def _shift(self, hit: Hit) -> str:
        habits = date_habits(self._context, self.item)
        return self._context.replacer.replacement(hit.value, span_of(hit), Role.PATH, habits)

    def _gate(self, clean: dict[str, str], lookalikes: Lookalikes) -> None:
        """The gates read whole paths, so they also see a value that is spread over several names."""
        listing = _BETWEEN_PATHS.join(clean.values()).encode()
        paths = list(clean)
        for hit in gate_hits(self._context, self.item, [listing], lookalikes):
            if hit.reading.text.count("\0") != len(paths) - 1:
                raise Held(Reason.RECHECK_UNREADABLE)  # Only in the whole listing does a place name a path.
            self._context.tally.gate_hits[hit.kind] += 1
            first, last = (hit.reading.text.count("\0", 0, at) for at in (hit.start, hit.end))
            self.gate_hits |= dict.fromkeys(paths[first : last + 1], hit)


def _in_stable_batches(names: list[Segment]) -> Iterator[list[Segment]]:
    """The names decide where a batch ends, so that a refresh with one more file reuses the other batches."""
    batch: list[Segment] = []
    for name in names:
        batch.append(name)
        if zlib.crc32(name.text.encode()) % _USUAL_BATCH == 0 or len(batch) == _LARGEST_BATCH:
            yield batch
            batch = []
    if batch:
        yield batch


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

    def __init__(self, mark: str) -> None:
        self._mark = mark
        self._placed: dict[tuple[tuple[str, ...], str], str] = {}
        self._taken = {REPORT_FOLDER, LINKAGE_FOLDER, NORMALIZED_FOLDER, WORKFLOW_FOLDER}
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
        stem, suffix = split_suffix(name)
        stem = stem.encode()[: _NAME_BYTES - len(suffix)].decode(errors="ignore")
        path = folder + stem + suffix
        wanted = path.casefold()
        while path.casefold() in self._taken:
            self._copies[wanted] += 1
            path = f"{folder}{stem}{self._mark}{self._copies[wanted] + 1}{suffix}"
        self._taken.add(path.casefold())
        return path


def _pieces(name: Name, offset: int, edits: dict[Shown, list[Change]]) -> Iterator[Piece]:
    for at, shown in name.shown.items():
        for span, replacement in edits[shown]:
            start, end = max(at + span.start, 0), min(at + span.end, len(name.stem))
            if start < end:
                yield Piece(offset + start, offset + end, replacement)


def _applied(text: str, pieces: list[Piece]) -> str:
    for start, end, replacement in sorted(pieces, reverse=True):
        text = text[:start] + replacement.replace("/", "_") + text[end:]
    return text
