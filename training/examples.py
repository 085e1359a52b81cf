"""A text with its labels."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from deid_engine.kinds import Kind


class Piece(NamedTuple):
    text: str
    kind: Kind | None = None
    counts: bool = True  # False where the teachers were unsure, so nothing is learned.


Example = list[Piece]


def text_of(pieces: Iterable[Piece]) -> str:
    return "".join(piece.text for piece in pieces)


def respelled(example: Example, spell: Callable[[str], str], *kinds: Kind) -> Example:
    """Every piece, or only those of these kinds."""
    return [
        each._replace(text=spell(each.text)) if not kinds or each.kind in kinds else each for each in example
    ]
