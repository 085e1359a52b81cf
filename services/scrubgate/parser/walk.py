"""The contract between a format and the two passes over a file.

A format has one `walk`, which yields the file's bytes and hands every piece of text and every
inner part to a visitor. Extract's visitor notes them and changes nothing; Apply's answers with
the finished edits. Pieces are matched by their order alone, so what a walk hands over must
depend only on the source, never on a visitor's answer.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import IO, NamedTuple

from scrubgate.v1.common_pb2 import ROLE_NUMBER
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


class Visitor(ABC):
    @abstractmethod
    def edits(self, text: str, hint: Hint) -> list[Edit]:
        """Sorted, disjoint edits for a decoded text of any length."""

    def text(self, text: str, hint: Hint) -> str:
        return edited(text, self.edits(text, hint))

    @abstractmethod
    def stream(self, pieces: Iterable[str], hint: Hint) -> Iterator[str]:
        """`text`, for a text too long to hold in memory."""

    @abstractmethod
    def record(self) -> AbstractContextManager[bool]:
        """Mark a row or a message. If this gives False, walk it all the same but write none of it.

        A record inside a record is part of the outer one, and always gives True.
        """

    @abstractmethod
    def part(
        self,
        chunks: Iterable[bytes],
        *,
        name: str = "",
        media_type: str = "",
        charset: str = "",
        essential: bool = False,
    ) -> Iterator[bytes] | None:
        """An inner file's clean bytes, or None if it is held, as every part is during Extract."""


Walk = Callable[[Source, Visitor], Iterator[bytes]]


def edited(text: str, edits: Iterable[Edit]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end, replacement in edits:
        pieces += (text[position:start], replacement)
        position = end
    return "".join((*pieces, text[position:]))
