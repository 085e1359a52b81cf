"""Writes the glyphs that stay exactly where they were, and draws each stand-in in the room left for it."""

# mypy: allow-untyped-calls
import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby

import pymupdf

from scrubgate.parser.formats.pdf.font_copies import Fonts
from scrubgate.parser.formats.pdf.fresh import Resources
from scrubgate.parser.formats.pdf.geometry import Matrix, times
from scrubgate.parser.formats.pdf.sheet import Show, StandIn
from scrubgate.parser.formats.pdf.syntax import spelled, string_of

STAND_IN = re.compile(r"\[([A-Z_]+)_([0-9a-f]{10,16})\]|(?:user_)?[0-9a-f@.]{10,}\.invalid")

_NARROWEST = 0.5  # Of its natural width. Below this a shorter form is tried.
_LOWEST = 0.7
# Four digits after another kind's label would read as a value of that kind.
_TOLD_APART = ("NAME", "ORG", "LOCATION", "ADDRESS")
UPWARD: Matrix = (0, 1, -1, 0, 0, 0)


def lettered(show: Show, resources: Resources, fonts: Fonts) -> Iterator[bytes]:
    gone = show.dropped | show.clipped | show.replaced
    if not gone:
        yield _kept(show, range(len(show.glyphs)), resources)
        return
    for is_gone, group in groupby(range(len(show.glyphs)), gone.__contains__):
        indexes = list(group)
        if not is_gone:
            yield _kept(show, range(indexes[0], indexes[-1] + 1), resources)
        for index in indexes:
            if index in show.stand_ins and index not in show.clipped:
                yield _drawn(show, index, show.stand_ins[index], resources, fonts)


def _kept(show: Show, indexes: range, resources: Resources) -> bytes:
    glyphs = show.glyphs[indexes.start : indexes.stop]
    show.font.shown.update([glyph[:2] for glyph in glyphs])
    codes = [glyph.code.hex() for glyph in glyphs]
    for index, amount in show.kerning.items():
        if indexes.start < index < indexes.stop:
            codes[index - indexes.start - 1] += f">{round(amount, 3)}<"
    matrix = times((1, 0, 0, 1, show.starts[indexes.start], 0), show.matrix)
    return b"%b %.5f Tf %.5f Tc %.5f Tw %b [<%b>] TJ" % (
        resources.name("Font", show.font.node),
        show.size,
        *show.spacing,
        _placing(times(UPWARD, matrix) if show.font.is_vertical else matrix),
        "".join(codes).encode(),
    )


def _drawn(show: Show, index: int, stand_in: StandIn, resources: Resources, fonts: Fonts) -> bytes:
    room = stand_in.room / show.stretch
    text = stand_in.text
    if not STAND_IN.search(text) and (codes := _in_its_own_font(show, text)):
        node, size = show.font.node, show.size
        width = size * sum(show.font.glyphs[code].advance for code in codes)
        string = b"".join(codes)
    else:
        likeness, size = show.font.likeness, show.em
        for text in _forms(stand_in.text):
            string = text.encode("cp1252", "replace")
            width = size * sum(map(_widths(likeness).__getitem__, string))
            if width * _NARROWEST <= room:
                break
        node = fonts.standard(likeness)
    squeeze = min(1, room / width) if width > 0 and room > 0 else 1
    height = max(_LOWEST, squeeze**0.5)
    matrix = times((squeeze, 0, 0, height, show.starts[index], 0), show.matrix)
    name = resources.name("Font", node)
    drawn = b"%b %.5f Tf 0 Tc 0 Tw %b %b Tj" % (name, size, _placing(matrix), spelled(string))
    if string.decode("cp1252", "replace") == stand_in.text or node is show.font.node:
        return drawn
    # Search and copying still give the whole stand-in, so it joins with the same one in other files.
    return b"/Span %b BDC %b EMC" % (spelled({"ActualText": string_of(stand_in.text)}), drawn)


def _in_its_own_font(show: Show, text: str) -> list[bytes]:
    """A shifted date looks as it did, if the font is known to have all its letters."""
    codes = {glyph.text: code for code, glyph in show.font.glyphs.items()}
    if show.font.is_vertical or not codes.keys() >= set(text):
        return []
    show.font.shown.update((codes[letter], letter) for letter in text)
    return [codes[letter] for letter in text]


def _forms(text: str) -> Iterator[str]:
    """From the longest to the shortest."""
    yield text
    yield STAND_IN.sub(lambda found: re.sub("([0-9a-f]{10})[0-9a-f]{6}", r"\1", found[0]), text)
    yield STAND_IN.sub(_brief, text)
    yield STAND_IN.sub(_kind_alone, text)


def _brief(found: re.Match[str]) -> str:
    return f"[{found[1]}_{found[2][:4]}]" if found[1] in _TOLD_APART else _kind_alone(found)


def _kind_alone(found: re.Match[str]) -> str:
    return f"[{found[1] or ('EMAIL' if '@' in found[0] else 'DOMAIN')}]"


@cache
def _widths(font: str) -> list[float]:
    letters = bytes(range(256)).decode("cp1252", "replace")
    return [float(each) for each in pymupdf.Font(font).char_lengths(letters, fontsize=1)]


def _placing(matrix: Matrix) -> bytes:
    return b"%.6f %.6f %.6f %.6f %.4f %.4f Tm" % tuple(matrix)
