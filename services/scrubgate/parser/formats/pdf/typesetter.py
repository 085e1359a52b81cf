"""Follows the text operators, and works out where each glyph lands."""

from typing import Any

from scrubgate.parser.formats.pdf.fonts import Font, Glyph
from scrubgate.parser.formats.pdf.geometry import IDENTITY, Matrix, times
from scrubgate.parser.formats.pdf.graphics import State
from scrubgate.parser.formats.pdf.sheet import Show
from scrubgate.parser.formats.pdf.syntax import are_numbers

SETTINGS = {
    b"Tc": "character_spacing",
    b"Tw": "word_spacing",
    b"Tz": "scaling",
    b"TL": "leading",
    b"Ts": "rise",
}
MOVES = {b"Td": 2, b"TD": 2, b"Tm": 6, b"T*": 0}
SHOWS = (b"Tj", b"TJ", b"'", b'"')
# Turns a vertical line into a horizontal one through the middle of its glyphs.
DOWNWARD: Matrix = (0, -1, 1, 0, 0, 0)

_INVISIBLE_MODES = (3, 7)


class Typesetter:
    def __init__(self) -> None:
        self._line: Matrix = IDENTITY
        self._pen: Matrix = IDENTITY
        # What the marked content around the next glyphs says that they are.
        self.actual_text = ""

    def move(self, operator: bytes, numbers: list[float], state: State) -> None:
        if operator == b"Tm":
            self._line = self._pen = tuple(numbers)
            return
        x, y = numbers or (0, -state.leading)
        if operator == b"TD":
            state.leading = -y
        self._line = self._pen = times((1, 0, 0, 1, x, y), self._line)

    def show(self, operator: bytes, operands: list[Any], state: State, order: int, owner: int) -> Show | None:
        if operator == b'"' and are_numbers(operands[:2], 2):
            state.word_spacing, state.character_spacing = operands[:2]
        if operator in (b"'", b'"'):
            self.move(b"T*", [], state)
        if not operands or (font := state.font) is None:
            return None
        items = operands[-1] if isinstance(operands[-1], list) else operands[-1:]
        glyphs, starts, ends, kerning, position = self._set(items, font, state)
        matrix = times((state.scaling / 100, 0, 0, 1, 0, state.rise), self._pen)
        advance = (0, position) if font.is_vertical else (position * state.scaling / 100, 0)
        self._pen = times((1, 0, 0, 1, *advance), self._pen)
        # From here on a line runs along x, with a size above zero.
        turn = DOWNWARD if font.is_vertical else IDENTITY
        if state.size < 0:
            turn = times((-1, 0, 0, -1, 0, 0), turn)
        if font.is_vertical != (state.size < 0):
            starts, ends = [-each for each in starts], [-each for each in ends]
        matrix = times(turn, matrix)
        placed = times(matrix, state.matrix)
        if not (glyphs and state.size and placed[0] * placed[3] != placed[1] * placed[2]):
            return None
        colour = state.stroke.colour if state.mode in (1, 5) else state.fill.colour
        if state.mode in (2, 6) and state.stroke.colour != colour:
            colour = ()
        sign = -1 if state.size < 0 else 1
        return Show(
            order,
            font,
            abs(state.size),
            (sign * state.character_spacing, sign * state.word_spacing),
            glyphs,
            starts,
            ends,
            kerning,
            matrix,
            placed,
            state.clips,
            colour,
            state.mode in _INVISIBLE_MODES or (state.mode == 0 and state.fill.alpha == 0),
            state.is_unseen,
            owner,
            state.slots,
        )

    def _set(
        self, items: list[Any], font: Font, state: State
    ) -> tuple[list[Glyph], list[float], list[float], dict[int, float], float]:
        glyphs: list[Glyph] = []
        starts: list[float] = []
        ends: list[float] = []
        kerning: dict[int, float] = {}
        position = 0.0
        size, character_spacing, word_spacing = state.size, state.character_spacing, state.word_spacing
        for item in items:
            if isinstance(item, bytes):
                decoded = font.decoded(item)
                glyphs += decoded
                for code, _, advance in decoded:
                    starts.append(position)
                    position += advance * size
                    ends.append(position)
                    position += character_spacing + word_spacing if code == b" " else character_spacing
            elif isinstance(item, int | float):
                kerning[len(glyphs)] = kerning.get(len(glyphs), 0) + item
                position -= item * size / 1000
        if self.actual_text and len(glyphs) == 1 and not glyphs[0].text:
            glyphs = [glyphs[0]._replace(text=self.actual_text)]
        return glyphs, starts, ends, kerning, position
