"""The contract between a format and the two passes over a file.

A format has one `walk`, which yields the file's bytes and hands every piece of text and every
inner part to a visitor. Extract's visitor notes them and changes nothing; Apply's answers with
the finished edits. Pieces are matched by their order alone, so what a walk hands over must
depend only on the source, never on a visitor's answer.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import IO, NamedTuple

from scrubgate.v1.common_pb2 import FAILURE_UNSPECIFIED, ROLE_NUMBER, Failure, PlacedText
from scrubgate.v1.parser_pb2 import Concealed
from scrubgate.wire import Hint

# For a format's own vocabulary, which models take for names. They do not read numbers. The rules and
# the known values do, so whatever the gates would find in it is still removed.
VOCABULARY = Hint(ROLE_NUMBER)


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str


@dataclass(frozen=True)
class Source:
    file: IO[bytes]  # Seekable, at its start.
    name: str = field(default="", repr=False)
    media_type: str = ""
    charset: str = ""


@dataclass(frozen=True, repr=False)
class Inner:
    """A file inside a file.

    Only Extract draws `chunks`, so make it lazy. If drawing it raises FileFailure, the part is held for that.
    """

    chunks: Iterable[bytes] | None  # None where there is only a path to clean, as for a folder.
    name: str = ""
    media_type: str = ""
    charset: str = ""
    essential: bool = False  # The file around it is nothing without it, so the two are held together.
    path: str = ""  # Of a member: relative, with forward slashes. It is cleaned as the source's paths are.
    refused: Failure.ValueType = FAILURE_UNSPECIFIED  # Holds it unread.
    modified: int = 0  # Of a member, in seconds since 1970.
    is_page: bool = False  # A picture of a page, whose `Cleaned` should bring its text.


class Cleaned(NamedTuple):
    chunks: Iterator[bytes] | None = None  # None if it is held, as every part is during Extract.
    path: str = ""  # Given for a held part too, unless the path is what is held. No two paths collide.
    extension: str = ""  # Set if it was converted to another format. `path` already has it.
    modified: int = 0  # Moved as the times of the source's own files are.
    texts: Sequence[PlacedText] = ()  # What a clean page shows, in reading order.


class Planted(NamedTuple):
    """Fresh fake values, all of which go into a canary."""

    name: str
    email: str
    phone: str
    ssn: str
    iban: str


class Visitor(ABC):
    # False where the bytes that a walk yields are thrown away, so that it may spare itself making them.
    writes = True

    @abstractmethod
    def edits(self, text: str, hint: Hint) -> list[Edit]:
        """Sorted, disjoint edits for a decoded text of any length."""

    def text(self, text: str, hint: Hint) -> str:
        return edited(text, self.edits(text, hint))

    def keeps_flag(self, flag: bool, hint: Hint) -> bool:
        """A typed true or false stays, or is emptied by a field rule or by k-anonymity."""
        return self.text(str(flag).lower(), Hint(ROLE_NUMBER, hint.label, hint.path)) != "null"

    def cells(self, texts: Sequence[str], hints: Sequence[Hint]) -> dict[int, list[Edit]]:
        """`edits` for a row at a time, by the place of each cell that has any. No text is only space."""
        found = (self.edits(text, hint) if text else [] for text, hint in zip(texts, hints, strict=True))
        return {place: edits for place, edits in enumerate(found) if edits}

    @abstractmethod
    def stream(self, pieces: Iterable[str], hint: Hint) -> Iterator[str]:
        """`text`, for a text too long to hold in memory."""

    @abstractmethod
    def record(self) -> AbstractContextManager[bool]:
        """Mark a row or a message. If this gives False, walk it all the same but write none of it.

        A record inside a record is part of the outer one, and always gives True.
        """

    def person(self) -> AbstractContextManager[None]:
        """Mark what describes one person: their name is paired with no address or number outside it.

        A person inside a person is someone else. The cells of a record need no mark.
        """
        return nullcontext()

    @abstractmethod
    def hand_over(self, inner: Inner) -> Cleaned:
        """Send an inner file back through the queue."""

    def clock(self, seconds: int) -> None:  # noqa: B027
        """The time of day of a typed date, whose day was the last text. It ships as it is."""

    def flush(self) -> None:  # noqa: B027
        """End the batch of segments. A refresh detects again in the whole of a batch that has changed."""

    def concealed(self, what: Concealed.ValueType) -> None:  # noqa: B027
        """Count one for the operator's summary."""

    def left_out(self, reason: Failure.ValueType) -> None:
        """List among the holds something that the walk drops, such as a macro."""
        self.hand_over(Inner((), refused=reason))

    def part(
        self,
        chunks: Iterable[bytes],
        *,
        name: str = "",
        media_type: str = "",
        charset: str = "",
        essential: bool = False,
    ) -> Iterator[bytes] | None:
        """`hand_over`, for a walk that reads its way through the file by way of these chunks."""
        cleaned = self.hand_over(Inner(chunks, name, media_type, charset, essential))
        for _ in chunks:
            pass
        return cleaned.chunks


Walk = Callable[[Source, Visitor], Iterator[bytes]]


class Format(NamedTuple):
    name: str
    walk: Walk | None
    canary: Callable[[Planted], bytes] | None = None


def edited(text: str, edits: Iterable[Edit]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, replacement in edits:
        pieces += (text[position:start], replacement)
        position = end
    return "".join((*pieces, text[position:]))
