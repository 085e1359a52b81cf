"""Arabic and Hebrew are drawn from the left like any text, so they are also read as they were typed."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from scrubgate.parser.formats.pdf.layout import Cell, Word, text_of

_RIGHT_TO_LEFT = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff"  # Without the digits, which run the other way.
_LETTER = re.compile(f"[{_RIGHT_TO_LEFT}]")
_LEFT_TO_RIGHT_RUN = re.compile(rf"[^\W{_RIGHT_TO_LEFT}](?:[^{_RIGHT_TO_LEFT}]*[^\W{_RIGHT_TO_LEFT}])?")


def right_to_left(cells: list[Cell]) -> Iterator[tuple[str, list[Word]]]:
    """Each word is one glyph."""
    for is_turned, group in groupby(cells, lambda cell: bool(_LETTER.search(cell.text))):
        if is_turned:
            lines = [_as_typed(cell) for cell in group]
            text = "\n".join("".join(glyph.text if glyph else " " for glyph in line) for line in lines)
            yield text, [glyph for line in lines for glyph in line if glyph]


def _as_typed(cell: Cell) -> list[Word | None]:
    """None is a space."""
    glyphs: list[Word | None] = []
    for before, word in zip([None, *cell.words], cell.words, strict=False):
        if before and text_of([before, word]) != before.text + word.text:
            glyphs.append(None)
        glyphs += _glyphs(word)
    glyphs.reverse()
    for run in _LEFT_TO_RIGHT_RUN.finditer("".join(glyph.text[0] if glyph else " " for glyph in glyphs)):
        glyphs[run.start() : run.end()] = glyphs[run.start() : run.end()][::-1]
    return glyphs


def _glyphs(word: Word) -> Iterator[Word]:
    show = word.show
    origin = word.start - show.starts[word.first] * show.stretch
    for index in range(word.first, word.stop):
        start, end = (origin + each[index] * show.stretch for each in (show.starts, show.ends))
        yield replace(word, first=index, stop=index + 1, text=show.glyphs[index].text, start=start, end=end)
