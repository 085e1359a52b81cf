"""Pictures: values and codes go under solid boxes, faces are blurred, and the file is written anew."""

import io
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from scrubgate.media import codes, faces, ocr, shapes
from scrubgate.media.medium import Marked, Reading
from scrubgate.media.page import Page
from scrubgate.media.picture import classes
from scrubgate.media.picture.files import PictureFile
from scrubgate.media.picture.frame import Painted, Seen, look, look_again, paint, views
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT, PlacedText
from scrubgate.v1.media_pb2 import MediaSettings
from scrubgate.wire import FileFailure

_WIDER_EACH_ROUND = 0.15  # In heights of the line.


def warm() -> None:
    ocr.warm()
    faces.warm()
    classes.classifiers()


def read(file: Path, settings: MediaSettings) -> Reading:
    reading, found = Reading(layout=[]), set[str]()
    for frame in PictureFile(file).frames():
        seen = _without_shapes(look(frame, for_faces=not settings.keep_faces), frame, settings)
        if codes.is_mostly_illegible(seen.lines):
            raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)  # It would ship black, and count as cleaned.
        seen.codes.extend(codes.illegible(seen.lines))
        _add(reading, seen, Page(seen.lines))
        rgb = next(views(frame))
        found |= classes.classes_of(rgb)
        if not classes.classifiers():
            reading.facts.unclassified |= classes.is_photograph(rgb, seen.lines)
    reading.facts.classes.extend(sorted(found))
    return reading


def clean(file: Path, out: Path, rounds: Sequence[Marked], settings: MediaSettings) -> Reading:
    source, first = PictureFile(file), _frames_of(rounds[0])
    painted: list[list[Painted]] = [[] for _ in first]
    for number, marked in enumerate(rounds):
        for frame, box in _boxes(marked, number):
            # A value may be found both in its line and under its label.
            area = shapes.shared_area(box.quad, box.quad)
            is_new = all(shapes.shared_area(box.quad, each.quad) < area / 2 for each in painted[frame])
            painted[frame].append(box if is_new else Painted(box.quad))
    frames = zip(source.frames(), painted, first, strict=True)
    source.write(
        [paint(frame, [box.quad for box in boxes], seen.faces) for frame, boxes, seen in frames], out
    )
    return _read_again(PictureFile(out).frames_like(source), first, painted, settings)


def show(values: Mapping[str, str]) -> bytes:
    lines = [f"Customer: {values['name']}", f"Write to {values['email']} today"]
    lines += [f"Phone {values['phone']}", f"SSN {values['ssn']}"]
    font, file = ImageFont.load_default(30), io.BytesIO()
    picture = Image.new("L", (round(max(map(font.getlength, lines))) + 80, 260), "white")
    ImageDraw.Draw(picture).multiline_text((40, 30), "\n".join(lines), "black", font, spacing=24)
    picture.save(file, "PNG")
    return file.getvalue()


def _without_shapes(seen: Seen, frame: Image.Image, settings: MediaSettings) -> Seen:
    sift = classes.without_anatomy if settings.is_radiograph else classes.without_a_lone_shape
    return seen._replace(lines=sift(seen.lines, frame.size))


def _add(reading: Reading, seen: Seen, page: Page) -> None:
    reading.layout.append(seen)
    reading.segments += page.segments
    reading.facts.faces += len(seen.faces)
    reading.facts.codes += len(seen.codes)


def _frames_of(marked: Marked) -> list[Seen]:
    return [
        Seen([ocr.Line(*line) for line in lines], quads, [faces.Box(*box) for box in boxes])
        for lines, quads, boxes in marked.layout
    ]


def _boxes(marked: Marked, number: int) -> Iterator[tuple[int, Painted]]:
    """Each with the number of its frame."""
    offset = 0
    for frame, seen in enumerate(_frames_of(marked)):
        page = Page(seen.lines, with_fields=not number)
        for segment, start, end, stand_in in marked.edits:
            index = segment - offset
            if 0 <= index < len(page.segments) and stand_in != page.segments[index].text[start:end]:
                for line, quad in enumerate(page.quads(index, start, end)):
                    extra = number * _WIDER_EACH_ROUND * shapes.size(quad)[1]
                    wider = shapes.stored(shapes.grown(quad, 2 * extra, extra))
                    yield frame, Painted(wider, "" if line else stand_in)
        yield from ((frame, Painted(quad)) for quad in seen.codes)
        offset += len(page.segments)


def _read_again(
    frames: list[Image.Image], first: list[Seen], painted: list[list[Painted]], settings: MediaSettings
) -> Reading:
    reading = Reading(layout=[])
    for number, frame in enumerate(frames):
        if painted[number]:
            seen = look_again(frame, first[number], painted[number], bool(first[number].codes))
            seen = _without_shapes(seen, frame, settings)
        else:
            seen = Seen(first[number].lines, [], [])
        page = Page(seen.lines, with_fields=False)
        _add(reading, seen, page)
        if len(frames) == 1:
            lines = (page.lines[index] for run in page.runs for index in run.lines)
            reading.texts = [
                PlacedText(text=line.text, corners=(shapes.points(line.quad) / frame.size).ravel().tolist())
                for line in lines
            ]
    return reading
