"""Long text as overlapping windows, and the windows' edits as one rewritten text."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from scrubgate.overlaps import OVERLAP_CHARS, cut_before
from scrubgate.parser.edits import merged, shifted
from scrubgate.parser.walk import Edit, edited
from scrubgate.wire import MAX_SEGMENT_CHARS


class Window(NamedTuple):
    start: int
    text: str
    # Where the next window starts, or the text ends.
    next_start: int


def windows(pieces: Iterable[str]) -> Iterator[Window]:
    start = 0
    waiting: list[str] = []
    waiting_chars = 0
    for piece in pieces:
        waiting.append(piece)
        waiting_chars += len(piece)
        if waiting_chars <= MAX_SEGMENT_CHARS:
            continue
        text = "".join(waiting)
        position = 0
        while len(text) - position > MAX_SEGMENT_CHARS:
            end = cut_before(text, position + MAX_SEGMENT_CHARS)
            step = cut_before(text, end - OVERLAP_CHARS) - position
            yield Window(start, text[position:end], start + step)
            start += step
            position += step
        waiting, waiting_chars = [text[position:]], len(text) - position
    yield Window(start, "".join(waiting), start + waiting_chars)


def rewritten(pieces: Iterable[str], edits_of: Callable[[str], list[Edit]]) -> Iterator[str]:
    written = 0
    # The text from `written` up to the window, held back under an edit that may yet grow.
    held_back = ""
    unfinished: list[Edit] = []
    for window in windows(pieces):
        edits = merged(unfinished + shifted(edits_of(window.text), window.start))
        finished = [edit for edit in edits if edit.end <= window.next_start]
        unfinished = edits[len(finished) :]
        settled = min(window.next_start, unfinished[0].start) if unfinished else window.next_start
        text = held_back + window.text
        yield edited(text[: settled - written], shifted(finished, -written))
        held_back = text[settled - written : window.next_start - written]
        written = settled
