"""Pictures, scans, codes, faces, sound and video. They are judged by place, or by a listener of their own."""

from random import Random

import av
import numpy as np
import zxingcpp
from PIL import Image

from tests.benchmarks import calls, videos
from tests.benchmarks.synthetic.marks import Value, marked, plain
from tests.benchmarks.synthetic.sample import Sample
from tests.media import sheets, voices
from tests.parser import pdfs

_PAGE = (612, 792)
_LEAST_BLACK = 0.98
_JUDGED_RATE = 16_000


def pictures(prose):
    def style(font):
        return {"seed": prose.cast.random.getrandbits(32), "font": sheets.FONTS[font]}

    yield _picture("jpg", sheets.form(17, **style(0)).turned(-3).worn())
    yield _picture("png", sheets.screenshot(13, dark=True, **style(0)))
    yield _picture("jpg", sheets.card(24, **style(1)).turned(33, tilt=0.07, ground="#a87c52").worn())
    yield _scan(sheets.form(21, **style(1)).turned(1.5).worn())
    yield _scan(sheets.card(20, **style(2)).turned(180).worn())


def _painted(modality, extension, sheet, write, view):
    # A sheet keeps only each value's kind and place, so the place names it.
    boxes = {Value(kind, f"{number}"): corners for number, (kind, corners) in enumerate(sheet.values)}
    script = "\n".join([*(marked(*value) for value in boxes), *sheet.person.values()])

    def left_in(path):
        shown = view(path)
        return [
            value for value, corners in boxes.items() if sheets.black_share(shown, corners) < _LEAST_BLACK
        ]

    return Sample(modality, extension, script, write, left_in)


def _picture(extension, sheet):
    return _painted("image", extension, sheet, lambda path: sheet.image.save(path, quality=80), Image.open)


def _scan(sheet):
    """The sheet lies in the page's top left corner, at 144 dpi."""
    width, height = (side / 2 for side in sheet.image.size)
    placing = f"q {width} 0 0 {height} 0 {_PAGE[1] - height} cm /I Do Q"

    def write(path):
        path.write_bytes(pdfs.showing(placing, I=sheet.image.convert("L")).saved())

    return _painted("scan", "pdf", sheet, write, lambda path: pdfs.seen(path.read_bytes(), 144))


def codes(prose):
    for symbology, field, degrees in (
        ("QRCode", "email", 0),
        ("QRCode", "iban", 25),
        ("PDF417", "licence", 90),
    ):
        yield _code(symbology, prose.cast.in_records()[field], degrees)


def _code(symbology, script, degrees):
    def write(path):
        code = zxingcpp.create_barcode(plain(script), getattr(zxingcpp.BarcodeFormat, symbology))
        sheet = sheets.Sheet((22, 12)).write(1, 0.5, "Scan this at the door")
        sheet.image.paste(Image.fromarray(np.asarray(code.to_image(scale=3))), (40, 70))
        sheet.turned(degrees).image.save(path)

    def left_in(path):
        read = [found.text for found in zxingcpp.read_barcodes(Image.open(path))]
        return [value for value in sample.values if value.text in read]

    sample = Sample("qr", "png", script, write, left_in)
    return sample


def faces(prose):
    for height, degrees in ((150, 0), (60, 30), (28, -10)):
        yield _face(prose.cast.random.randint(120, 360), height, degrees)


def _face(x, height, degrees):
    canvas, value = videos.Canvas((480, 320), (110, 140, 120)), Value("face", f"{x} {height} {degrees}")
    canvas.show(videos.Face.drawn(), x, 160, height, degrees)

    def left_in(path):
        shown = np.asarray(Image.open(path).convert("RGB"))
        return [] if videos.is_blurred(canvas.pixels, shown, canvas.face > 0) else [value]

    return Sample("face", "png", marked(*value), Image.fromarray(canvas.pixels).save, left_in)


def recordings(prose):
    """A caller's answers, over a telephone line."""
    random, turns, before = prose.cast.random, {}, {}
    for kind, value in calls.values(random).items():
        text = random.choice(calls.EXCHANGES[kind][1]).format(value)
        turns[Value("name" if kind == "spelled" else kind, value)] = {
            "text": text,
            "kind": kind,
            "value": value,
        }

    def heard(path):
        samples = voices.samples_of(path)
        return {value: calls.words_of(voices.judged(samples[turn["place"]])) for value, turn in turns.items()}

    def write(path):
        speech = np.zeros(0)
        for turn in turns.values():
            start = len(speech)
            speech = np.concatenate([speech, voices.said(turn["text"]), voices.pause(0.3)])
            turn["place"] = slice(*(at * _JUDGED_RATE // voices.RATE for at in (start, len(speech))))
        speech += np.random.default_rng(0).normal(0, 0.002, speech.shape)
        voices.saved(speech, path, "-ar", "8000", "-c:a", "pcm_mulaw")
        before.update(heard(path))
        if not all(calls.shows(words, turns[value], words) for value, words in before.items()):
            raise RuntimeError("the listener misses a value in the source, so it would count as removed")

    def left_in(path):
        return [
            value for value, words in heard(path).items() if calls.shows(words, turns[value], before[value])
        ]

    yield Sample("audio", "wav", "\n".join(marked(*value) for value in turns), write, left_in)


def films(prose):
    """A card with a portrait, held in a hand."""
    seed = prose.cast.random.getrandbits(32)
    values = {text: Value(label.strip(":").lower(), text) for label, text in videos.fields(Random(seed))}
    face = Value("face", "portrait")

    def canvases():
        return videos.card(Random(seed), videos.Face.drawn())

    def left_in(path):
        left = set()
        with av.open(str(path)) as film:
            for frame, canvas in zip(film.decode(video=0), canvases(), strict=True):
                left.update(values[text] for text in videos.showing(frame, canvas))
                if not videos.is_blurred(canvas.pixels, frame.to_ndarray(format="rgb24"), canvas.face > 0):
                    left.add(face)
        return sorted(left)

    script = "\n".join(marked(*value) for value in (*values.values(), face))
    yield Sample("video", "mp4", script, lambda path: videos.save(path, canvases()), left_in)
