"""Text that markup cuts into pieces, read as one."""

import re
from collections.abc import Callable
from typing import NamedTuple

from scrubgate.parser.edits import take_share
from scrubgate.parser.escaped import rewrite_escaped
from scrubgate.parser.walk import Edit

NO_ESCAPES = re.compile(r"(?!)")


class Syntax(NamedTuple):
    """How text is written in one place of a document."""

    escapes: re.Pattern[str]
    unescape: Callable[[str], str]
    escape: Callable[[str], str]
    # Repairs what a replacement and its neighbours spell together, such as `]]>`.
    mend: Callable[[str], str] = str

    def decoded(self, raw: str) -> str:
        return self.escapes.sub(lambda found: self.unescape(found[0]), raw)

    def rewritten(self, raw: str, edits_of: Callable[[str], list[Edit]]) -> str:
        result = rewrite_escaped(raw, self.escapes, self.unescape, self.escape, edits_of)
        return raw if result == raw else self.mend(result)


class _Piece(NamedTuple):
    raw: str
    text: str
    syntax: Syntax | None  # None for markup, which stays whatever the edits cover.


class Run:
    def __init__(self) -> None:
        self._pieces: list[_Piece] = []
        self.is_blank = True
        self.last_character = ""

    def add_text(self, raw: str, syntax: Syntax) -> None:
        text = syntax.decoded(raw)
        self._pieces.append(_Piece(raw, text, syntax))
        self.is_blank = self.is_blank and not text.strip()
        self.last_character = text[-1:] or self.last_character

    def add_markup(self, raw: str, reads_as: str = "") -> None:
        self._pieces.append(_Piece(raw, reads_as, None))
        self.last_character = reads_as or self.last_character

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self._pieces)

    def rewritten(self, edits_of: Callable[[str], list[Edit]]) -> str:
        """A replacement goes where its value began; the rest of the value leaves the later pieces."""
        text = self.text
        position = len(text.lstrip()) - len(text)
        pending = [] if self.is_blank else edits_of(text.strip())[::-1]
        if not pending:
            return "".join([piece.raw for piece in self._pieces])
        written = []
        for piece in self._pieces:
            end = position + len(piece.text)
            share = take_share(pending, position, end) if piece.syntax and piece.text else []
            written.append(_applied(piece, share))
            position = end
        return "".join(written)


def _applied(piece: _Piece, edits: list[Edit]) -> str:
    return piece.syntax.rewritten(piece.raw, lambda _: edits) if piece.syntax and edits else piece.raw
