"""Video: faces and values are covered on every frame, sound is toned, and subtitles are rewritten.

A reading's segments are those of the screen, then of each sound track, then of subtitles and chapters.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from scrubgate.media import faces, ocr, shapes, sound
from scrubgate.media.medium import Marked, Reading
from scrubgate.media.picture import classes
from scrubgate.media.picture.frame import Painted
from scrubgate.media.sound import track
from scrubgate.media.video import screen, soundtrack
from scrubgate.media.video.canary import show
from scrubgate.media.video.film import Film, Frame, Picture, planes
from scrubgate.media.video.following import Covered, covers_of
from scrubgate.media.video.people import People
from scrubgate.media.video.stills import Still, history_for, sampled, stills_of
from scrubgate.media.video.texts import texts_of
from scrubgate.media.video.writing import write
from scrubgate.v1.media_pb2 import MediaFacts, MediaSettings

__all__ = ["clean", "read", "show", "warm"]

_WIDER_EACH_ROUND = 0.15  # In heights of the line.
_SECOND_PHASE = 0.5  # The output is read between the moments at which the original was.
_BLACK = (16, 128, 128)


def warm() -> None:
    ocr.warm()
    faces.warm()
    sound.warm()
    classes.classifiers()


def read(file: Path, settings: MediaSettings) -> Reading:
    film = Film(file)
    film.check()
    sounds = [
        track.read(soundtrack.frames_of(film, stream), hold_voices=settings.hold_voices)
        for stream in film.sounds
    ]
    is_held = settings.hold_voices and any(each.facts.has_speech for each in sounds)
    seen = _watch(film, film.picture, settings, None) if film.picture and not is_held else Reading()
    return _together([seen, *sounds, Reading(texts_of(film).segments())])


def clean(file: Path, out: Path, rounds: Sequence[Marked], settings: MediaSettings) -> Reading:
    film = Film(file)
    on_screen, *heard, written = zip(*map(_apart, rounds), strict=True)
    texts = texts_of(film)
    for marked in written:
        texts = texts.edited(marked.edits)
    covers = _covers(film, film.picture, on_screen) if film.picture else []
    frames = _painted(film, film.picture, covers, on_screen) if film.picture else ()
    # A track with no samples is not written.
    tracks = list(zip(film.sounds, heard, strict=True))
    is_written = [next(soundtrack.frames_of(film, stream), None) is not None for stream, _ in tracks]
    toned = [track.toned(soundtrack.frames_of(film, stream), marks) for stream, marks in tracks]
    write(out, film.container, film.picture, frames, toned, texts)

    output = Film(out)
    streams = iter(output.sounds)
    sounds = [
        track.read_again(soundtrack.frames_of(output, next(streams)) if there else (), marks)
        for there, marks in zip(is_written, heard, strict=True)
    ]
    seen = _watch(output, output.picture, settings, covers) if output.picture else Reading()
    return _together([seen, *sounds, Reading(texts.segments())])


def _watch(film: Film, picture: Picture, settings: MediaSettings, covers: list[Covered] | None) -> Reading:
    """`covers` are what has been painted, if this is the output."""
    is_original = covers is None
    words, facts = screen.Screen(is_original=is_original), MediaFacts()
    # Encoding moves every score a little, so the output's doubtful faces would be new in each round.
    people = People(history_for(picture), 0 if is_original else faces.CERTAIN)
    for still, is_read in sampled(
        stills_of(film, picture), film.seconds, 0 if is_original else _SECOND_PHASE
    ):
        if is_read and (covers is None or _is_near_paint(still, covers, round(picture.rate))):
            words.read(still, _boxes_on(still.first, covers or []))
        if is_read and is_original:
            _classify(still.rgb(), words.lines, facts)
        if not settings.keep_faces:
            people.watch(still, search=is_original or is_read)
    facts.faces, facts.codes = people.count, words.code_count
    return Reading(
        list(screen.segments_of(words.layout)), {"words": words.layout, "faces": people.blurred}, facts
    )


def _classify(rgb: shapes.Pixels, lines: list[ocr.Line], facts: MediaFacts) -> None:
    facts.classes.extend(sorted(classes.classes_of(rgb).difference(facts.classes)))
    if not (classes.classifiers() or facts.unclassified):
        facts.unclassified = classes.is_photograph(rgb, lines)


def _together(parts: list[Reading]) -> Reading:
    reading = Reading(layout=[(len(part.segments), part.layout) for part in parts])
    for part in parts:
        reading.segments += part.segments
        reading.facts.MergeFrom(part.facts)
    return reading


def _apart(marked: Marked) -> Iterator[Marked]:
    first = 0
    for count, layout in marked.layout:
        edits = (edit for edit in marked.edits if first <= edit.segment < first + count)
        yield Marked(layout, [edit._replace(segment=edit.segment - first) for edit in edits])
        first += count


def _covers(film: Film, picture: Picture, rounds: Sequence[Marked]) -> list[Covered]:
    marks: defaultdict[int, list[Painted]] = defaultdict(list)
    for number, (layout, edits) in enumerate(rounds):
        for frame, (quad, stand_in) in screen.marks_of(layout["words"], edits):
            extra = number * _WIDER_EACH_ROUND * shapes.size(quad)[1]
            wider = shapes.stored(shapes.grown(quad, 2 * extra, extra))
            marks[frame].append(Painted(wider, "" if number else stand_in))
    samples = screen.frames_of(rounds[0].layout["words"])
    return covers_of(stills_of(film, picture), marks, samples, history_for(picture)) if marks else []


def _is_near_paint(still: Still, covers: list[Covered], frames: int) -> bool:
    index = bisect_right(covers, still.last + frames, key=lambda each: each.first) - 1
    return index >= 0 and covers[index].last >= still.first - frames


def _boxes_on(frame: int, covers: list[Covered]) -> list[Painted]:
    index = bisect_right(covers, frame, key=lambda each: each.first) - 1
    return covers[index].boxes if index >= 0 and frame <= covers[index].last else []


def _painted(
    film: Film, picture: Picture, covers: list[Covered], rounds: Sequence[Marked]
) -> Iterator[Frame]:
    blurred: defaultdict[int, list[faces.Box]] = defaultdict(list)
    for first, last, box in (each for marked in rounds for each in marked.layout["faces"]):
        for number in range(first, last + 1):
            blurred[number].append(box)
    for number, frame in enumerate(film.frames(picture)):
        # The decoder builds later frames on these very pixels.
        pixels = frame.pixels.copy()
        for plane, black in zip(planes(pixels), _BLACK, strict=True):
            scale = np.divide(plane.shape[::-1], picture.size)
            boxes = (
                np.multiply(box, np.tile(scale, 2)).round().astype(int) for box in blurred.get(number, ())
            )
            faces.blur(plane, (faces.Box(*box) for box in boxes))
            shapes.fill(
                plane, (shapes.points(box.quad * scale) for box in _boxes_on(number, covers)), [black]
            )
        yield frame._replace(pixels=pixels)
