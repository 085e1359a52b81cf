"""The text of a picture as the detectors get it, and the way back from a character to its pixels."""

import itertools
from collections.abc import Iterator, Sequence

from scrubgate.media import shapes
from scrubgate.media.forms import fields_in
from scrubgate.media.layout import Run, runs_of
from scrubgate.media.ocr import Line
from scrubgate.media.shapes import Quad
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_LENGTH, ROLE_FIELD, ROLE_PROSE
from scrubgate.wire import MAX_SEGMENT_CHARS, FileFailure, Hint, Segment

PADDING = 3  # Pixels.
_MOST_LINES = 20_000
_FAINTEST = 0.3
_Place = tuple[int, int] | None  # A line and a character of it. None for what joins two lines.


class Page:
    """The same lines always give the same segments, so the lines are all that a layout has to keep."""

    def __init__(self, lines: Sequence[Line], *, with_fields: bool = True) -> None:
        if len(lines) > _MOST_LINES:
            raise FileFailure(FAILURE_LIMIT_LENGTH)
        self.lines = [Line(*line) for line in lines]
        self.runs = runs_of(
            [line if line.confidence >= _FAINTEST else line._replace(text="") for line in self.lines]
        )
        self.segments: list[Segment] = []
        self._places: list[list[_Place]] = []
        self._add_prose()
        for run, start, end, label, kind in fields_in(self.runs) if with_fields else ():
            self.segments.append(Segment(run.text[start:end], Hint(ROLE_FIELD, label, kind=kind)))
            self._places.append(self._places_of(run)[start:end])

    def quads(self, segment: int, start: int, end: int) -> list[Quad]:
        """One for each line that these characters are on."""
        places = filter(None, self._places[segment][start:end])
        return [
            self._around(self.lines[index], [character for _, character in on_line])
            for index, on_line in itertools.groupby(places, key=lambda place: place[0])
        ]

    def _around(self, line: Line, characters: list[int]) -> Quad:
        length, height = shapes.size(line.quad)
        start, end = (
            line.centres[index] + step * _reach(line, index, step, length, height) / length
            for index, step in ((characters[0], -1), (characters[-1], 1))
        )
        return shapes.stored(shapes.grown(shapes.stretch(line.quad, start, end), 0, PADDING))

    def _add_prose(self) -> None:
        text, places = "", list[_Place]()
        for run, ending in self._with_endings():
            if len(text) + len(run.text) >= MAX_SEGMENT_CHARS - 1 and text:
                self.segments.append(Segment(text, Hint(ROLE_PROSE)))
                self._places.append(places)
                text, places = "", []
            text += run.text + ending
            places += self._places_of(run) + [None] * len(ending)
        if text:
            self.segments.append(Segment(text, Hint(ROLE_PROSE)))
            self._places.append(places)

    def _with_endings(self) -> Iterator[tuple[Run, str]]:
        for run, following in itertools.zip_longest(self.runs, self.runs[1:]):
            if following is None or following is run.under:
                yield run, "\n"
            elif following is run.after:
                yield run, " " if run.text.endswith(":") else "\t"
            else:
                yield run, "\n\n"

    def _places_of(self, run: Run) -> list[_Place]:
        places: list[_Place] = []
        for index in run.lines:
            places += [*((index, character) for character in range(len(self.lines[index].text))), None]
        return places[:-1]


def _reach(line: Line, index: int, step: int, length: float, height: float) -> float:
    """How many pixels a box goes past the centre of its first or last character."""
    if not 0 <= index + step < len(line.text):
        return abs(line.centres[index] - (step > 0)) * length + PADDING
    apart = abs(line.centres[index + step] - line.centres[index]) * length
    if line.text[index + step] == " ":
        return apart + max(1, PADDING - height / 10)  # Half a space is padding already.
    return apart / 2 + PADDING + height / 20  # A centre may be off by a part of a letter.
