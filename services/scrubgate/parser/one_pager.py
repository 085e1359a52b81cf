"""Sets a one-pager's words on an A4 page."""

# mypy: allow-untyped-calls
import math
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pymupdf

from scrubgate.v1.parser_pb2 import Block, LayOutResponse

_WIDTH, _HEIGHT, _MARGIN = 595, 842, 60
_TEXT_SIZES = (11, 10, 9)  # In points. The largest that fits is used.
_LEADING = 1.4
_INK, _ACCENT = (0.1, 0.13, 0.18), (0.08, 0.29, 0.4)


class _Look(NamedTuple):
    """In units of the text's size."""

    size: float = 1
    above: float = 0.7
    indent: float = 0
    colour: tuple[float, float, float] = _INK


class _Line(NamedTuple):
    left: float
    baseline: float
    text: str
    size: float
    colour: tuple[float, float, float]


_LOOKS = {
    "title": _Look(size=2, above=1, colour=_ACCENT),
    "heading": _Look(size=1.3, above=1.2, colour=_ACCENT),
    "item": _Look(above=0.3, indent=1.4),
    "paragraph": _Look(),
}


def laid_out(blocks: Sequence[Block]) -> LayOutResponse:
    font = pymupdf.Font(script=0)  # Noto Serif, which MuPDF carries: Latin, Greek and Cyrillic.
    for character in "".join(block.text for block in blocks):
        if unicodedata.category(character).startswith("C") or not font.has_glyph(ord(character)):
            return LayOutResponse(unshowable=ord(character))
    for size in _TEXT_SIZES:
        lines = list(_lines(blocks, font, size))
        rightmost = max(line.left + font.text_length(line.text, line.size) for line in lines)
        if lines[-1].baseline <= _HEIGHT - _MARGIN and math.floor(rightmost) <= _WIDTH - _MARGIN:
            return LayOutResponse(pdf=_drawn(lines, font))
    return LayOutResponse(is_too_long=True)


def _lines(blocks: Sequence[Block], font: pymupdf.Font, text_size: float) -> Iterator[_Line]:
    baseline: float = _MARGIN
    for number, block in enumerate(blocks):
        look = _LOOKS[block.style]
        size, left = look.size * text_size, _MARGIN + look.indent * text_size
        baseline += look.above * text_size if number else 0
        if block.style == "item":
            yield _Line(_MARGIN, baseline + size * _LEADING, "•", size, _ACCENT)
        for text in _wrapped(block.text, font, (_WIDTH - _MARGIN - left) / size):
            baseline += size * _LEADING
            yield _Line(left, baseline, text, size, look.colour)


def _wrapped(text: str, font: pymupdf.Font, ems: float) -> Iterator[str]:
    """A word is never broken: the gates must see it whole."""
    line: list[str] = []
    width = 0.0
    for word in text.split():
        if line and width + font.text_length(word, 1) > ems:
            yield " ".join(line)
            line, width = [], 0.0
        line.append(word)
        width += font.text_length(f"{word} ", 1)
    yield " ".join(line)


def _drawn(lines: Sequence[_Line], font: pymupdf.Font) -> bytes:
    with pymupdf.open() as document:
        page = document.new_page(width=_WIDTH, height=_HEIGHT)
        for line in lines:
            writer = pymupdf.TextWriter(page.rect, color=line.colour)
            writer.append((line.left, line.baseline), line.text, font, line.size)
            writer.write_text(page)
        document.subset_fonts()
        pdf: bytes = document.tobytes(garbage=4)
    return pdf
