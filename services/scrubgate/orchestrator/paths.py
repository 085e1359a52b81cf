"""File and folder names are text like any other. Each name is cleaned once, so a folder stays one folder."""

import mimetypes
import re
import unicodedata
from collections.abc import Iterable, Iterator

from deid_engine import dates
from deid_engine.ensemble import span_of
from deid_engine.passage import Role
from deid_engine.report.manifest import REPORT_FOLDER
from scrubgate.errors import JobFailure
from scrubgate.holds import Reason
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.gates import gate_hits
from scrubgate.orchestrator.items import Held, Item
from scrubgate.orchestrator.planning import Change, Planner, date_habits
from scrubgate.v1.common_pb2 import ROLE_PATH
from scrubgate.wire import CHUNK_BYTES, Hint, Segment, pack

_NAMES_PER_BATCH = 512
_NAME_BYTES, _PATH_BYTES = 240, 3500
# Anything else after a dot is part of the name: `jane.doe` has no extension.
_EXTENSIONS = frozenset(mimetypes.types_map) | {
    f".{each}" for each in "cfg conf env gz htm ini jsonl log mbox md ndjson sql toml tsv yaml yml".split()
}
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
        stems = {segment.text: _applied(segment.text, changes) for segment, changes in planner.changes()}
        self._context.tally.add(planner.outcome.tally)
        sensitive = {self._stems[record - 1]: code for record, code in self.item.held_records.items()}
        clean, held, tree = {}, {}, _Tree()
        for path in self._paths:
            pieces = [_split(name) for name in as_text(path).split("/")]
            names = [stems.get(stem, stem) + suffix for stem, suffix in pieces]
            for index, name in self._dates_across_folders(pieces, planner.outcome.lookalikes):
                names[index] = name
            if code := next((sensitive[stem] for stem, _ in pieces if stem in sensitive), None):
                held[path] = code
            elif len((placed := tree.place(path.split("/"), names)).encode()) > _PATH_BYTES:
                held[path] = Reason.LIMIT_DEPTH
            else:
                clean[path] = placed
        refused = self._refused_by_the_gates(clean.values(), planner.outcome.lookalikes)
        held |= {path: refused[placed] for path, placed in clean.items() if placed in refused}
        return {path: placed for path, placed in clean.items() if path not in held}, held

    def _dates_across_folders(
        self, pieces: list[tuple[str, str]], lookalikes: set[str]
    ) -> Iterator[tuple[int, str]]:
        """No single name of `2024/03/15` is a date."""
        text = "/" + "/".join(stem for stem, _ in pieces) + "/"
        for hit in dates.find(text) if "date" not in self._context.profile.kept_kinds else ():
            if "/" in hit.value and text[hit.start - 1] == text[hit.end] == "/":
                habits = date_habits(self._context, self.item)
                shifted = self._context.replacer.replacement(text, span_of(hit), Role.PATH, habits)
                lookalikes.add(shifted)
                names = shifted.split("/") + ["_"] * hit.value.count("/")
                first = text.count("/", 1, hit.start)
                for index in range(first, first + hit.value.count("/") + 1):
                    yield index, names[index - first] + pieces[index][1]

    def _refused_by_the_gates(self, paths: Iterable[str], lookalikes: set[str]) -> dict[str, str]:
        listing = "\n".join(paths).encode()
        chunks = (listing[start : start + CHUNK_BYTES] for start in range(0, len(listing), CHUNK_BYTES))
        suspects: dict[str, str] = {}
        for hit in gate_hits(self._context, self.item, chunks, lookalikes):
            text = hit.reading.text
            line = text[text.rfind("\n", 0, hit.start) + 1 :].partition("\n")[0]
            # A stand-in with an extension, or two names either side of a slash, can look like a value.
            if not re.search("[/\n]", text[hit.start : hit.end]) or hit.kind == "date":
                self._context.tally.gate_hits[hit.kind] += 1
                suspects[line] = hit.reason
        lines = listing.decode().split("\n")
        return {line: code for suspect, code in suspects.items() for line in lines if line.endswith(suspect)}


class _Tree:
    """Two names that are the same once cleaned stay two, also where letter case is ignored."""

    def __init__(self) -> None:
        self._placed: dict[tuple[tuple[str, ...], str], str] = {}
        self._taken = {REPORT_FOLDER}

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
        path, copy = folder + stem + suffix, 1
        while path.casefold() in self._taken:
            copy += 1
            path = f"{folder}{stem}~{copy}{suffix}"
        self._taken.add(path.casefold())
        return path


def _split(name: str) -> tuple[str, str]:
    stem = _MAILDIR_FLAGS.sub("", name)
    for _ in range(2):  # As in `.csv.gz`.
        if (suffix := _LAST_SUFFIX.search(stem)) and suffix[0].lower() in _EXTENSIONS:
            stem = stem[: suffix.start()]
    return stem, name[len(stem) :]


def _applied(stem: str, changes: list[Change]) -> str:
    for span, replacement in reversed(changes):
        stem = stem[: span.start] + replacement.replace("/", "_") + stem[span.end :]
    return stem
