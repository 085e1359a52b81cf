"""Invisible text over a clean scan, so that it can be searched and copied."""

from collections.abc import Iterable
from itertools import groupby

from scrubgate.parser.formats.pdf.font_copies import cmap
from scrubgate.parser.formats.pdf.fonts import readable
from scrubgate.parser.formats.pdf.fresh import Node, Resources
from scrubgate.parser.formats.pdf.syntax import spelled
from scrubgate.v1.common_pb2 import PlacedText

_CODES = range(32, 256)
_WIDTH = 0.5  # Of every letter, in ems.
_DESCENT = 0.2


class TextLayer:
    """No glyph is ever drawn, so any letter can borrow a code of Helvetica. Only the Unicode map counts."""

    def __init__(self) -> None:
        self._fonts: list[Node] = []
        self._numbers = {chr(code): number for number, code in enumerate(range(32, 127))}

    def content(self, texts: Iterable[PlacedText], resources: Resources) -> bytes:
        """For the unit square that the picture fills."""
        lines = []
        for placed in texts:
            letters = "".join(map(readable, placed.text)).strip()
            if not letters or len(placed.corners) != 8:
                continue
            letters += " "  # Runs of one line may touch.
            top_x, top_y, _, _, end_x, end_y, x, y = placed.corners
            length, up = _WIDTH * len(letters), (top_x - x, y - top_y)
            along = (end_x - x) / length, (y - end_y) / length
            start = x + _DESCENT * up[0], 1 - y + _DESCENT * up[1]
            lines.append(b"%b Tm" % spelled([*along, *up, *start])[1:-1])
            codes = (
                divmod(self._numbers.setdefault(each, len(self._numbers)), len(_CODES)) for each in letters
            )
            for font, run in groupby(codes, lambda code: code[0]):
                self._fonts += (Node() for _ in range(font + 1 - len(self._fonts)))
                string = bytes(_CODES[index] for _, index in run)
                lines.append(b"%b 1 Tf %b Tj" % (resources.name("Font", self._fonts[font]), spelled(string)))
        return b"\nBT 3 Tr 0 Tc 0 Tw\n%b\nET" % b"\n".join(lines) if lines else b""

    def finish(self) -> None:
        letters = list(self._numbers)
        for number, font in enumerate(self._fonts):
            own = zip(_CODES, letters[number * len(_CODES) :], strict=False)
            texts = [(bytes([code]), spelled(letter.encode("utf_16_be"))) for code, letter in own]
            font.value = {
                "Type": "Font",
                "Subtype": "Type1",
                "BaseFont": "Helvetica",
                "Encoding": "WinAnsiEncoding",
                "FirstChar": _CODES[0],
                "LastChar": _CODES[len(texts) - 1],
                "Widths": [round(1000 * _WIDTH)] * len(texts),
                "ToUnicode": Node().fill({}, cmap([(b"\0", b"\xff")], b"bfchar", texts)),
            }
