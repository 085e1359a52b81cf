"""The files of a job, and the parts inside them."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from deid_engine.dates import Order
from deid_engine.report.facts import TableFacts
from scrubgate import file_formats
from scrubgate.holds import Reason
from scrubgate.v1.common_pb2 import PlacedText
from scrubgate.v1.media_pb2 import MediaFacts
from scrubgate.wire import Segment

MAX_FILE_BYTES = 4 << 30
MAX_CLEAN_BYTES = 2 * MAX_FILE_BYTES  # A stand-in is longer than most values.
CALENDAR_FIELD_SOURCE = "detector_a:date.calendar_field"
_NUMBERS = itertools.count()


class Held(Exception):
    """The item in hand cannot ship."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code


class GateHit(NamedTuple):
    reason: Reason
    kind: str
    reading: Segment
    start: int
    end: int


def _nothing() -> Iterator[bytes]:
    return iter(())


@dataclass(eq=False, repr=False, kw_only=True)
class Item:
    """A file or an inner part. To the orchestrator it is opaque bytes."""

    name: str
    read: Callable[[], Iterator[bytes]]
    size: int = 0
    media_type: str = ""
    charset: str = ""
    place: tuple[int, ...] = ()  # (2, 1) is the first part of the second part.
    record: int = 0  # The record that carries it.
    essential: bool = False
    path: str = ""  # Of a member, in the file around it. Of a repository, in the source.
    folder: str = ""  # Where `path` starts, for never-share patterns to reach into a history.
    only_a_path: bool = False
    modified: int = 0  # Of a member.
    is_page: bool = False  # A picture whose clean text the file around it wants.
    is_radiograph: bool = False  # It is no photograph, and has no face to blur.
    number: int = field(default_factory=lambda: next(_NUMBERS))

    format: str = ""
    digest: bytes = b""
    characters: int = 0
    characters_passed: int = 0  # Only to show progress.
    parts: list["Item"] = field(default_factory=list)
    column_kinds: dict[str, str] = field(default_factory=dict)
    date_orders: Counter[Order] = field(default_factory=Counter)
    year: int | None = None
    has_dates: bool = False
    calendar_fields: set[str] = field(default_factory=set)  # Labels such as `day` and `month`.
    near_misses: set[str] = field(default_factory=set)  # A few, for the desk.

    concealed: Counter[str] = field(default_factory=Counter)
    tables: Sequence[TableFacts] = ()

    # Of a picture, sound or video.
    media: MediaFacts = field(default_factory=MediaFacts)
    texts: Sequence[PlacedText] = ()
    clean_digest: bytes = b""

    clean_path: str = ""
    path_lookalikes: set[str] = field(default_factory=set)  # Written into its members' paths.

    normalized: list[tuple[str, str]] = field(default_factory=list)  # Each copy's path and its stream.
    normalized_holds: list[str] = field(default_factory=list)

    hold: str | None = None
    held_records: dict[int, str] = field(default_factory=dict)
    held_lines: dict[int, str] = field(default_factory=dict)  # Of a log, or single fields, by a hash.
    first_gate_hit: GateHit | None = None

    def __getstate__(self) -> dict[str, object]:
        """Another orchestrator is told about it, and gets none of its content."""
        return {**vars(self), "read": _nothing, "first_gate_hit": None, "texts": ()}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, number=next(_NUMBERS))

    def stream(self, what: str) -> str:
        """The name under which the store keeps something of this item's."""
        return f"{self.number}/{what}"

    @property
    def new_extension(self) -> str:
        """Empty unless it, or the one file that it wraps, ships in another format."""
        wrapped = (part.new_extension for part in self.parts if part.essential)
        return file_formats.CONVERTED.get(self.format) or next(wrapped, "")

    @property
    def clean_format(self) -> str:
        return file_formats.CONVERTED.get(self.format, self.format)

    def unwritten_messages(self) -> set[int]:
        """A message that cannot be written is listed as a held part, when some of it has been read."""
        return {part.record for part in self.parts if part.hold and part.media_type == "message/rfc822"}

    def family(self) -> Iterator["Item"]:
        yield self
        for part in self.parts:
            yield from part.family()

    def live_family(self) -> Iterator["Item"]:
        """Without what is held, or lies inside something held."""
        if self.hold is None:
            yield self
            for part in self.parts:
                if part.record not in self.held_records:
                    yield from part.live_family()


@dataclass(eq=False, repr=False)
class SourceFile:
    path: str  # Relative, with forward slashes.
    item: Item
    modified: float = 0
    is_repository: bool = False  # Its bytes are a whole git folder, and its path is that of the HEAD in it.

    @property
    def clean_path(self) -> str:
        return self.item.clean_path


class Hold(NamedTuple):
    unit: str  # file, part or record
    code: str
    size: int
    place: tuple[int, ...] = ()
    record: int = 0


def holds_in(item: Item) -> Iterator[Hold]:
    if item.hold is not None:
        yield Hold("part" if item.place else "file", item.hold, item.size, item.place)
        return
    for record, code in sorted(item.held_records.items()):
        yield Hold("record", code, 0, item.place, record)
    for code in item.held_lines.values():
        yield Hold("record", code, 0, item.place)
    for code in item.normalized_holds:
        yield Hold("part", code, 0, item.place)
    for part in item.parts:
        if part.record not in item.held_records:
            yield from holds_in(part)
