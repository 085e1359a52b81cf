"""The pictures of a PDF, and what else has to be read by OCR. The test itself does the painting."""

import io
import random

import pikepdf
import pymupdf
import pytest
from pikepdf import Dictionary, Name
from PIL import ExifTags, Image, ImageChops, ImageDraw, ImageFilter, ImageOps, ImageStat

from scrubgate.parser.formats.pdf import FORMATS
from scrubgate.parser.formats.pdf.canary import scan_canary
from scrubgate.v1.common_pb2 import PlacedText
from scrubgate.v1.parser_pb2 import CONCEALED_COVERED_TEXT, CONCEALED_CROPPED_PICTURE
from scrubgate.wire import FileFailure
from tests.limits.page import lower
from tests.parser.pdfs import (
    Draft,
    embedded,
    encoded,
    everything,
    images_in,
    in_strips,
    line,
    outlined,
    page_text,
    passes_qpdf,
    seen,
    showing,
    writing,
)
from tests.parser.visiting import Replacing
from tests.recheck.checking import readings

WALK = FORMATS[0].walk
WORDS = writing("Ilse Varnhagen", "Dock 4", size=(300, 160))
COLOURED = ImageOps.colorize(WORDS, "navy", "wheat")
BLACK_AND_WHITE = WORDS.convert("1", dither=Image.Dither.NONE)
TEXT = line("Hello", y=400)
PLACED = "q 300 0 0 160 100 500 cm /I Do Q "  # A pixel to a point.
WHOLE_PAGE = "q 612 0 0 792 0 0 cm /I Do Q "
PAGE = writing("Ilse Varnhagen", "Dock 4", size=(612, 792))
SENTENCE = "Please ask Ilse Varnhagen about the dock."


class Media(Replacing):
    """Paints a box, given in shares of the picture, on the pictures of the given numbers."""

    def __init__(self, box=None, on=(0,), texts=(), **options):
        super().__init__(**options)
        self.box, self.on, self.texts = box, on, texts
        self.inners, self.pictures = [], []

    def hand_over(self, inner):
        cleaned = super().hand_over(inner)
        if inner.refused or inner.path:
            return cleaned
        self.inners.append(inner)
        self.pictures.append(Image.open(io.BytesIO(self.parts[-1][2])))
        if self.box and len(self.pictures) - 1 in self.on:
            picture = self.pictures[-1].copy()
            ImageDraw.Draw(picture).rectangle(
                [a * b for a, b in zip(self.box, picture.size * 2, strict=True)], "black"
            )
            cleaned = cleaned._replace(chunks=iter([encoded(picture, self.pictures[-1].format)]))
        return cleaned._replace(texts=self.texts if inner.is_page else ())


def cleaned(source, **options):
    media = Media(**options)
    return media.run(WALK, source.saved() if isinstance(source, Draft) else source), media


def difference(one, other):
    """The most that any small patch differs by."""
    one, other = (
        each.convert("RGB").filter(ImageFilter.BoxBlur(3)) for each in (one, other.resize(one.size))
    )
    return ImageChops.difference(one, other).convert("L").getextrema()[1]


def has_ink(picture, box):
    return picture.convert("L").crop(box).getextrema()[0] < 128


def jpeg(picture, **options):
    return lambda draft: draft.picture(picture, encoded(picture, "JPEG", **options), Filter=Name.DCTDecode)


def fax(draft):
    tiff = Image.open(io.BytesIO(file := encoded(BLACK_AND_WHITE, "TIFF", compression="group4")))
    parameters = Dictionary(K=-1, Columns=300, BlackIs1=True)
    data = file[tiff.tag_v2[273][0] :][: tiff.tag_v2[279][0]]
    return draft.picture(BLACK_AND_WHITE, data, Filter=Name.CCITTFaxDecode, DecodeParms=parameters)


def jbig2(draft):
    """One generic region, coded as a fax is."""
    tiff = Image.open(
        io.BytesIO(file := encoded(ImageChops.invert(BLACK_AND_WHITE), "TIFF", compression="group4"))
    )
    size = (300).to_bytes(4) + (160).to_bytes(4)
    region = size + bytes(9) + b"\x01" + file[tiff.tag_v2[273][0] :][: tiff.tag_v2[279][0]]
    segments = enumerate([(48, size + bytes(11)), (38, region)])
    data = b"".join(
        n.to_bytes(4) + bytes([kind, 0, 1]) + len(body).to_bytes(4) + body for n, (kind, body) in segments
    )
    return draft.picture(BLACK_AND_WHITE, data, Filter=Name.JBIG2Decode)


def stencil(draft, picture=BLACK_AND_WHITE):
    return draft.picture(picture, ImageMask=True)


def with_a_palette(draft):
    space = [Name.Indexed, Name.DeviceRGB, 1, pikepdf.String(b"\x80\0\0\xff\xff\xc0")]
    return draft.picture(BLACK_AND_WHITE, ColorSpace=space)


RED = Image.new("RGB", (30, 16), "red")
KINDS = {
    "grey": (WORDS, "/DeviceGray", "8"),
    "colour": (COLOURED, "/DeviceRGB", "8"),
    "one bit": (BLACK_AND_WHITE, "/DeviceGray", "1"),
    "inverted": (lambda draft: draft.picture(BLACK_AND_WHITE, Decode=[1, 0]), "/DeviceGray", "1"),
    "fax": (fax, "/DeviceGray", "1"),
    "jbig2": (jbig2, "/DeviceGray", "1"),
    "palette": (with_a_palette, "/DeviceRGB", "8"),
    "cmyk": (COLOURED.convert("CMYK"), "/DeviceRGB", "8"),
    "jpeg": (jpeg(COLOURED), "/DeviceRGB", "8"),
    "grey jpeg": (jpeg(WORDS), "/DeviceGray", "8"),
    "cmyk jpeg": (
        lambda draft: draft.picture(
            cmyk := COLOURED.convert("CMYK"), encoded(cmyk, "JPEG"), Filter=Name.DCTDecode, Decode=[1, 0] * 4
        ),
        "/DeviceRGB",
        "8",
    ),
    "jpeg 2000": (
        lambda draft: draft.picture(COLOURED, encoded(COLOURED, "JPEG2000"), Filter=Name.JPXDecode),
        "/DeviceRGB",
        "8",
    ),
    "stencil": (stencil, None, "1"),
    "soft mask": (
        lambda draft: draft.picture(RED, SMask=draft.picture(ImageChops.invert(WORDS))),
        "/DeviceRGB",
        "8",
    ),
    "stencil mask": (lambda draft: draft.picture(RED, Mask=stencil(draft)), "/DeviceRGB", "8"),
    "colour key": (lambda draft: draft.picture(WORDS, Mask=[250, 255]), "/DeviceGray", "8"),
}


@pytest.mark.parametrize(("picture", "space", "bits"), KINDS.values(), ids=KINDS)
def test_a_picture_looks_as_it_did_and_keeps_its_depth(picture, space, bits, tmp_path):
    source = showing(f"0 .5 0 rg 0 490 612 20 re f {PLACED} {TEXT}", I=picture).saved()
    data, media = cleaned(source)
    assert [each.size for each in media.pictures] == [(300, 160)]
    assert difference(seen(source), seen(data)) < 24
    assert (space, bits) in [(each.get("ColorSpace"), each["BitsPerComponent"]) for each in images_in(data)]
    assert passes_qpdf(data, tmp_path)
    assert any("Varnhagen" in each.text for each in readings(data))


@pytest.mark.parametrize("picture", [each[0] for each in KINDS.values()], ids=KINDS)
def test_paint_comes_back_into_the_page(picture):
    data, _ = cleaned(showing(PLACED + TEXT, I=picture), box=(0.05, 0.1, 0.95, 0.45))
    assert seen(data).convert("L").crop((125, 155, 375, 195)).getextrema()[1] < 16


@pytest.mark.parametrize("picture", [each[0] for each in KINDS.values()], ids=KINDS)
def test_a_picture_that_is_cropped_covered_mirrored_and_stretched_looks_as_it_did(picture):
    content = "q 0 0 350 792 re W n -300 0 0 260 400 500 cm /I Do Q 0 0 1 rg 200 680 90 30 re f "
    source = showing(content + TEXT, I=picture).saved()
    data, media = cleaned(source)
    assert [each.size for each in media.pictures] == [(250, 160), (250, 269)]
    assert difference(seen(source), seen(data)) < 32


def test_a_jpeg_goes_and_returns_as_it_is_but_for_its_orientation():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    data, media = cleaned(showing(PLACED + TEXT, I=jpeg(COLOURED, exif=exif)))
    assert media.parts[0][2] == images_in(data)[0]["data"] == encoded(COLOURED, "JPEG")


def test_each_picture_is_handed_over_once_and_a_held_one_becomes_a_note():
    inline = b"q 99 0 0 66 72 200 cm BI /W 3 /H 1 /CS /G /BPC 8 ID \x11\x22\x33\nEI Q "
    draft = showing(inline + f"{PLACED} 1 0 0 1 0 -170 cm {PLACED} {line('Hello')}".encode(), I=WORDS)
    data, media = cleaned(draft, clean_part=lambda data: None)
    assert [each.tobytes() for each in media.pictures] == [b"\x11\x22\x33", WORDS.tobytes()]
    assert [(each["Width"], each["Height"]) for each in images_in(data)] == [("480", "320")]
    assert "Hello" in [reading.text for reading in readings(data)]


def hiding(content, subtype=None, **entries):
    """Each hides the first line of the picture, which is at 590 to 640."""
    patch = Image.new("L", (200, 100), 0)
    patch.paste(255, (0, 10, 200, 90))
    draft = showing(
        content + TEXT,
        I=WORDS,
        Patch=lambda draft: draft.picture(patch.point([9] * 256), SMask=draft.picture(patch)),
    )
    if subtype:
        draft.annotate(subtype, (110, 590, 390, 640), **entries)
    return draft


def cropped():
    draft = hiding(PLACED)
    draft.page.CropBox = [0, 0, 612, 590]
    return draft


def behind_a_zero_alpha():
    alpha = Image.new("L", WORDS.size, 255)
    alpha.paste(0, (0, 0, 300, 75))
    return showing(PLACED + TEXT, I=lambda draft: draft.picture(WORDS, SMask=draft.picture(alpha)))


HIDDEN = {
    "black box": hiding(f"{PLACED} 110 590 280 50 re f "),
    "white box": hiding(f"{PLACED} 1 g 110 590 280 50 re f 0 g "),
    "marker": hiding(f"{PLACED} 50 w 110 615 m 390 615 l S "),
    "picture with alpha": hiding(f"{PLACED} q 280 0 0 70 110 580 cm /Patch Do Q "),
    "clip": hiding(f"q 0 0 612 590 re W n {PLACED} Q "),
    "round clip": hiding(f"q 100 500 m 100 620 400 620 400 500 c W n {PLACED} Q "),
    "crop box": cropped(),
    "off the page": hiding("q 300 0 0 160 100 702 cm /I Do Q "),
    "annotation": hiding(PLACED, "Square", IC=[0, 0, 0]),
    "marked redaction": hiding(PLACED, "Redact"),
    "zero alpha": behind_a_zero_alpha(),
}


@pytest.mark.parametrize("draft", HIDDEN.values(), ids=HIDDEN)
def test_what_cannot_be_seen_is_erased_before_it_is_handed_over(draft):
    data, media = cleaned(draft)
    picture = media.pictures[0].convert("RGBA").convert("RGB")
    assert not has_ink(picture, (0, 0, picture.width, picture.height - 80))
    assert has_ink(picture, (0, picture.height - 80, *picture.size))
    assert media.concealments == [CONCEALED_CROPPED_PICTURE]
    if not any(each.Subtype == Name.Redact for each in draft.page.Annots):
        assert difference(seen(draft.saved()), seen(data)) < 24


@pytest.mark.parametrize(
    "content", [f"{PLACED} 0 450 612 300 re f", f"1 0 0 1 0 400 cm {PLACED}", f"/Clear gs {PLACED}"]
)
def test_a_picture_that_is_wholly_hidden_is_dropped(content):
    draft = showing(TEXT + content, I=WORDS)
    draft.page.Resources.ExtGState = {"/Clear": Dictionary(ca=0)}
    data, media = cleaned(draft)
    assert (media.pictures, images_in(data), media.concealments) == ([], [], [CONCEALED_CROPPED_PICTURE])


@pytest.mark.parametrize(
    "content",
    [
        f"{PLACED} 110 590 280 50 re f 1 0 0 1 0 -300 cm {PLACED}",
        f"110 590 280 50 re f {PLACED}",
        f"{PLACED} /Half gs 110 590 280 50 re f",
        PLACED + outlined(line("Big words", 110, 600, "B", 48)),
    ],
    ids=["shown elsewhere", "box below", "see-through box", "outlined letters"],
)
def test_what_can_be_seen_is_not_erased(content):
    draft = showing(TEXT + content, I=WORDS)
    draft.page.Resources.ExtGState = {"/Half": Dictionary(ca=0.5)}
    _, media = cleaned(draft)
    assert (media.pictures[-1].tobytes(), media.concealments) == (WORDS.tobytes(), [])


DISTORTED = {
    "mirrored": showing("q 612 0 0 -792 0 792 cm /I Do Q", I=ImageOps.flip(PAGE)),
    "stretched": showing(WHOLE_PAGE, I=PAGE.resize((612, 396))),
    "strips": showing((strips := in_strips(PAGE, 66))[0], **strips[1]),
    "layers": showing(
        "q 612 0 0 792 0 0 cm /Paper Do /Ink Do Q",
        Paper=jpeg(Image.new("RGB", (153, 198), "white")),
        Ink=lambda draft: draft.picture(
            Image.new("L", (9, 9)), Mask=stencil(draft, PAGE.convert("1", dither=0))
        ),
    ),
}


@pytest.mark.parametrize("draft", DISTORTED.values(), ids=DISTORTED)
def test_a_scan_is_read_as_the_page_shows_it(draft):
    data, media = cleaned(draft, box=(0, 0.1, 0.5, 0.2))
    [picture], [inner] = media.pictures, media.inners
    assert inner.is_page and inner.essential
    assert difference(PAGE, picture) < 32
    assert len(images_in(data)) == 1
    assert seen(data).getpixel((100, 120)) == (0, 0, 0)


def test_layers_under_typed_text_are_joined_and_stay_under_it():
    typed = ".00163 0 0 .00126 0 0 cm " + TEXT
    ink = PAGE.convert("1", dither=0)
    draft = showing(
        f"612 0 0 792 0 0 cm /Paper Do /Ink Do {typed}",
        Paper=Image.linear_gradient("L").point(lambda grey: 200 + grey // 5),
        Ink=lambda draft: stencil(draft, ink),
    )
    data, media = cleaned(draft)
    assert [(inner.is_page, inner.essential) for inner in media.inners] == [(True, False)]
    assert difference(seen(draft.saved()), seen(data)) < 16


def test_strips_among_text_are_joined_and_stay_under_it():
    content, strips = in_strips(COLOURED.rotate(5, fillcolor="navy"), 16, (100, 500, 300, 160))
    source = showing(f"1 g 0 0 612 792 re f {content} 0 g {line('Over it', 300, 520)}", **strips).saved()
    data, media = cleaned(source)
    assert [each.size for each in media.pictures] == [(300, 160)]
    assert difference(seen(source), seen(data)) < 16


@pytest.mark.parametrize(("painted", "rows"), [(0, (240, 265)), (1, (155, 185))])
def test_a_mirrored_picture_is_read_both_ways(painted, rows):
    draft = showing(f"q 300 0 0 -160 100 660 cm /I Do Q {TEXT}", I=WORDS)
    data, media = cleaned(draft, box=(0.05, 0.1, 0.95, 0.4), on=[painted])
    assert [each.tobytes() for each in media.pictures] == [WORDS.tobytes(), ImageOps.flip(WORDS).tobytes()]
    assert seen(data).convert("L").crop((125, rows[0], 375, rows[1])).getextrema()[1] < 16


def test_a_scan_gets_a_new_text_layer_and_the_old_one_is_not_read(tmp_path):
    many = "".join(map(chr, range(0x4E00, 0x4E00 + 300)))
    texts = [
        PlacedText(text="Zofia Łęcka [NAME]", corners=[0.1, 0.1, 0.5, 0.1, 0.5, 0.12, 0.1, 0.12]),
        *(
            PlacedText(text=many[at : at + 50], corners=[0, y, 1, y, 1, y + 0.02, 0, y + 0.02])
            for at in range(0, 300, 50)
            for y in [0.3 + at / 1000]
        ),
    ]
    source = showing(WHOLE_PAGE + line("Varnhagcn", state="3 Tr"), I=PAGE).saved()
    data, media = cleaned(source, texts=texts)
    assert "Varnhagcn" not in everything(data) + "".join(each.text for each in media.segments)
    assert page_text(data).replace(" ", "") == "ZofiaŁęcka[NAME]" + many
    [box] = pymupdf.open(stream=data)[0].search_for("Zofia Łęcka [NAME]")
    assert [round(each, -1) for each in (box.x0, box.x1, (box.y0 + box.y1) / 2)] == [60, 290, 90]
    assert difference(seen(source), seen(data)) == 0
    assert any("Zofia Łęcka [NAME]" in each.text for each in readings(data))
    assert passes_qpdf(data, tmp_path)


@pytest.mark.parametrize(
    ("text", "is_essential"),
    [
        ("", True),
        (line("By OCR", state="3 Tr"), True),
        (line("Filed", y=770), True),
        (line("A slide"), False),
    ],
)
def test_a_scan_is_nothing_without_its_picture(text, is_essential):
    [inner] = cleaned(showing(WHOLE_PAGE + text, I=PAGE))[1].inners
    assert (inner.is_page, inner.essential) == (True, is_essential)


def test_a_scan_among_pages_of_text_is_held_alone_and_keeps_its_place():
    draft = showing(WHOLE_PAGE, I=PAGE)
    draft.add_page(TEXT)
    data, media = cleaned(draft)
    assert [(inner.is_page, inner.essential) for inner in media.inners] == [(True, False)]
    assert [page.get_text().strip() for page in pymupdf.open(stream=data)] == ["", "Hello"]


def scanned_pages(count, text=""):
    draft = showing(WHOLE_PAGE + text, I=PAGE)
    for _ in range(count - 1):
        draft.add_page(WHOLE_PAGE + text).Resources.XObject = draft.page.Resources.XObject
    return draft.saved()


def test_too_many_scanned_pages_are_refused_before_any_is_read(monkeypatch):
    lower(monkeypatch, "parser.formats.pdf.document.MAX_SCANNED_PAGES", 5)
    assert len(cleaned(scanned_pages(5))[1].pictures) == len(cleaned(scanned_pages(6, TEXT))[1].pictures) == 1
    media = Media()
    with pytest.raises(FileFailure, match="LIMIT_LENGTH"):
        media.run(WALK, scanned_pages(6))
    assert not media.inners


def test_the_canary_is_a_scan():
    _, media = cleaned(scan_canary(encoded(WORDS, "PNG")))
    assert (media.pictures[0].tobytes(), media.inners[0].essential) == (WORDS.tobytes(), True)


def words_in(picture):
    return " ".join(each.text for each in readings(encoded(picture, "PNG")))


UNSPELLED = {
    "outlines": Draft(outlined(line(SENTENCE, state="0 0 .6 rg"))).saved(),
    "outlines beside text": Draft(outlined(line(SENTENCE)) + TEXT).saved(),
    "white outlines": Draft("0 0 .4 rg 0 650 612 99 re f " + outlined(line(SENTENCE, state="1 g"))).saved(),
    "no Unicode map": embedded(SENTENCE, has_map=False, prose="Plain words."),
}


@pytest.mark.parametrize("source", UNSPELLED.values(), ids=UNSPELLED)
def test_text_that_is_not_spelled_is_read_in_a_picture_and_looks_as_it_did(source):
    data, media = cleaned(source)
    assert SENTENCE in words_in(media.pictures[0])
    assert difference(seen(source, 300), seen(data, 300)) < 64
    assert not media.refused


@pytest.mark.parametrize("source", UNSPELLED.values(), ids=UNSPELLED)
def test_what_is_painted_over_is_gone_from_under_the_paint(source, tmp_path):
    data, _ = cleaned(source, box=(0.26, 0.2, 0.63, 0.8))
    assert passes_qpdf(data, tmp_path)
    assert "Varnhagen" not in words_in(seen(data, 200)) + " ".join(each.text for each in readings(data))
    with pikepdf.open(io.BytesIO(data)) as pdf:
        for stream in pdf.objects:
            if isinstance(stream, pikepdf.Stream) and stream.get("/ImageMask"):
                stream.write(b"\xff" * (stream.Width * stream.Height))
        pdf.save(without_the_paint := io.BytesIO())
    assert "Varnhagen" not in words_in(seen(without_the_paint.getvalue(), 200))
    assert "dock" in words_in(seen(data, 200).crop((580, 0, 1200, 400)))


def test_a_label_in_real_text_is_read_with_its_value():
    data, media = cleaned(embedded("Varnhagen", has_map=False, label="Surname:", prose="Elsewhere"))
    assert words_in(media.pictures[0]).split() == ["Surname:", "Varnhagen"]
    assert page_text(data) == "Surname: Elsewhere"


def test_a_letter_whose_holes_are_drawn_first_keeps_them():
    holes = "2 2 m 6 2 l 4 5 l h 2 7 m 6 7 l 4 10 l h 0 0 m 0 12 l 8 12 l 7 6 l 8 0 l h f "
    _, media = cleaned(Draft(outlined(line("Words")) + f"1 0 0 1 110 700 cm {holes}"))
    picture = media.pictures[0]
    assert [picture.getpixel((picture.width - 50, picture.height - 34 - up)) for up in (13, 25, 33)] == [
        255,
        40,
        255,
    ]


def test_covered_outlines_are_deleted_unread():
    data, media = cleaned(Draft(outlined(line(SENTENCE)) + "131 695 84 16 re f"))
    assert "Varnhagen" not in (words := words_in(media.pictures[0])) and "about the dock" in words
    assert media.concealments == [CONCEALED_COVERED_TEXT]
    assert len(pymupdf.open(stream=data)[0].get_drawings()) == 1 + len("Pleaseaskaboutthedock.")


def test_outlines_whose_picture_is_held_are_deleted():
    data, _ = cleaned(UNSPELLED["outlines beside text"], clean_part=lambda data: None)
    assert (pymupdf.open(stream=data)[0].get_drawings(), page_text(data)) == ([], "Hello")


def test_a_logo_stays_a_drawing_and_is_read_once():
    logo = outlined(line("Northfork", y=750, size=20))
    draft = Draft(logo + TEXT)
    draft.add_page(logo + line("Again", y=300))
    data, media = cleaned(draft)
    assert (len(media.pictures), images_in(data)) == (1, [])
    assert difference(seen(draft.saved()), seen(data)) == 0


def test_a_chart_and_a_ruled_table_are_not_read_at_all():
    places = random.Random(1)
    markers = "".join(
        f"q 1 0 0 1 {places.randrange(100, 200)} {places.randrange(500, 600)} cm "
        "0 0 m 0 4 6 4 6 0 c 6 -4 0 -4 0 0 c f Q "
        for _ in range(300)
    )
    rules = "".join(
        f"{x} {y} 40 .5 re f {x} {y} .5 14 re f " for x in range(80, 400, 40) for y in range(100, 300, 14)
    )
    assert not cleaned(Draft(markers + rules + TEXT))[1].pictures


def test_a_code_of_squares_is_read_and_its_squares_are_deleted():
    bits = random.Random(1)
    squares = "".join(
        f"{100 + 3 * x} {600 + 3 * y} 3 3 re " for y in range(21) for x in range(21) if bits.random() < 0.5
    )
    data, media = cleaned(Draft(f"{squares} f {TEXT}"), box=(0, 0, 1, 1))
    assert 0.2 < 1 - ImageStat.Stat(media.pictures[0]).mean[0] / 255 < 0.6
    assert not pymupdf.open(stream=data)[0].get_drawings()
