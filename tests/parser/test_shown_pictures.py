"""What a walk does to a picture before the media service sees it, and after."""

import base64
import io
import json
import random

import pytest
from PIL import ExifTags, Image, ImageOps

from scrubgate.notes import HELD_PICTURE
from scrubgate.parser.registry import format_of
from scrubgate.parser.walk import Source
from scrubgate.v1.parser_pb2 import CONCEALED_CROPPED_PICTURE
from tests.parser import opendocuments as odf
from tests.parser.office_files import Cleaned, docx, half_red_picture
from tests.parser.pictured import data_url, drawing, images, opened, saved, workbook_with_cell_pictures
from tests.parser.visiting import Replacing

RED, BLUE = (255, 0, 0), (0, 0, 255)
NOISE = Image.frombytes("RGB", (200, 100), random.Random(1).randbytes(60_000))
SVG = b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 200 100" width="400"><rect/></svg>'
DOCUMENT = "word/document.xml"


def walked(data, name="", **options):
    visitor = Replacing(**options)
    data = data.encode() if isinstance(data, str) else data
    return visitor.run(format_of(Source(io.BytesIO(data), name)).walk, data, name), visitor


def only_picture(cleaned):
    [content] = [content for name, content in cleaned.members.items() if "/media/" in name]
    return opened(content)


def test_a_cropped_jpeg_stays_one_and_a_margin_stays_as_wide():
    cleaned = Cleaned(
        docx(drawing(1, 'l="50000" r="-10000"'), *images(saved(NOISE, "JPEG"))), clean_part=bytes
    )
    assert (only_picture(cleaned).format, only_picture(cleaned).size) == ("JPEG", (100, 100))
    assert dict(cleaned.find(DOCUMENT, "srcRect")[0].attrib) == {"r": "-20000"}


def test_a_cropped_picture_keeps_its_transparency():
    source = saved(Image.new("P", (20, 10)), transparency=0)
    cleaned = Cleaned(docx(drawing(1, 'l="50000"'), *images(source)), clean_part=bytes)
    assert only_picture(cleaned).getchannel("A").getcolors() == [(100, 0)]


@pytest.mark.parametrize("turn", range(2, 9))
@pytest.mark.parametrize(("crop", "flip"), [("", ""), ('b="50000"', ""), ('b="50000"', 'flipH="1"')])
def test_a_cameras_picture_is_cleaned_upright_and_stored_as_it_was(turn, crop, flip):
    stored = Image.new("RGB", (128, 64), "blue")
    stored.paste("red", (0, 0, 64, 16))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = turn

    def upright(data):
        return saved(ImageOps.exif_transpose(opened(data)), opened(data).format)

    source = docx(drawing(1, crop, flip), *images(saved(stored, "JPEG", exif=exif)))
    shipped = only_picture(Cleaned(source, clean_part=upright))
    assert shipped.size == (128, 32 if crop else 64) and not shipped.getexif()
    assert [shipped.getpixel(at)[0] > 128 for at in ((8, 4), (120, 4), (8, 28))] == [True, False, False]


def test_a_mirrored_picture_loses_what_is_painted_either_way_round():
    def paint(data):
        pair = opened(data).convert("RGB")
        assert pair.size == (200, 10) and pair.getpixel((199, 0)) == RED
        pair.paste("black", (0, 0, 10, 10))
        pair.paste("black", (100, 0, 110, 10))
        return saved(pair)

    shipped = only_picture(
        Cleaned(docx(drawing(1, flip='flipH="1"'), *images(half_red_picture())), clean_part=paint)
    )
    assert [shipped.getpixel((x, 5)) for x in (5, 15, 85, 95)] == [(0, 0, 0), RED, BLUE, (0, 0, 0)]


def test_an_svg_is_cropped_like_its_fallback_and_dropped_alone():
    source = docx(drawing(1, 'l="50000"', svg=2), *images(half_red_picture(), SVG))
    cleaned = Cleaned(source, clean_part=bytes)
    assert b'viewBox="200.000000 0.000000 200.000000 200.000000"' in cleaned.members["word/media/image2.svg"]
    assert cleaned.find(DOCUMENT, "svgBlip")
    held = Cleaned(source, clean_part=lambda data: None if b"<svg" in data else data)
    assert only_picture(held).getcolors() == [(500, BLUE)] and not held.find(DOCUMENT, "extLst")


def test_only_the_pictures_that_cells_show_are_kept():
    cleaned = Cleaned(workbook_with_cell_pictures(saved(NOISE), half_red_picture()), clean_part=bytes)
    assert only_picture(cleaned).size == (100, 10)
    assert 't="e"' in cleaned.everything and 'vm="1"' in cleaned.everything
    assert "Okafor" not in cleaned.everything and not cleaned.visitor.refused


@pytest.mark.parametrize(("dpi", "clip"), [({}, "37.5pt"), ({"dpi": (254, 254)}, "0.5cm")])
def test_an_opendocument_clip_is_measured_at_the_pictures_own_resolution(dpi, clip):
    styles = (
        '<office:styles><style:style style:name="cut" style:family="graphic">'
        f'<style:graphic-properties fo:clip="rect(0cm, 0cm, 0cm, {clip})"/></style:style></office:styles>'
    )
    automatic = (
        '<office:automatic-styles><style:style style:name="fr1" style:family="graphic"'
        ' style:parent-style-name="cut"/></office:automatic-styles>'
    )
    picture = '<draw:image xlink:href="a.png"/>'
    files = {"a.png": saved(opened(half_red_picture()), **dpi), "styles.xml": odf.part("styles", styles)}
    body = odf.frame(picture, 'draw:style-name="fr1"') + odf.frame(picture)
    output, visitor = walked(odf.package(body, before=automatic, files=files))
    cut, whole = (opened(data) for name, data in odf.members(output).items() if name.startswith("Pictures/"))
    assert cut.getcolors() == [(500, BLUE)] and whole.size == (100, 10)
    assert visitor.concealments == [CONCEALED_CROPPED_PICTURE]
    assert b"clip" not in odf.members(output)["styles.xml"]


def test_an_opendocument_ole_object_that_is_held_leaves_its_preview():
    inside = '<draw:object-ole xlink:href="./Object 1"/><draw:image xlink:href="./Replacement"/>'
    source = odf.package(odf.frame(inside), files={"Object 1": b"\0", "Replacement": half_red_picture()})
    files = odf.members(walked(source, clean_part=lambda data: data if len(data) > 1 else None)[0])
    assert half_red_picture() in files.values() and HELD_PICTURE not in files.values()
    assert b"object-ole" not in files["content.xml"]


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.md", "| Who | Badge |\n|---|---|\n| Okafor | ![](%s) |\n"),
        ("a.css", "/* Okafor */ a { background: url(%s) }"),
        ("a.csv", 'who,badge\nOkafor,"%s"\n'),
        ("a.json", '{"who": "Okafor", "badge": "%s"}'),
        ("a.log", "2024-03-01 09:30:00 INFO Okafor sent %s\n"),
    ],
)
@pytest.mark.parametrize("answer", [None, half_red_picture()], ids=["held", "cleaned"])
def test_a_data_url_in_text_is_a_part(name, template, answer):
    source = template % data_url(saved(NOISE))
    output, visitor = walked(source, name, replacements={"Okafor": "X"}, clean_part=lambda _: answer)
    assert output.decode() == template.replace("Okafor", "X") % (data_url(answer) if answer else "data:,")
    assert [part[2] for part in visitor.parts] == [saved(NOISE)]


def test_escaped_base64_in_json_is_a_part_and_goes_with_its_record():
    escaped = base64.b64encode(saved(NOISE)).decode().replace("/", r"\/").replace("+", r"\u002B")
    source = f'[{{"id": 1, "photo": "{escaped}"}}, {{"id": 2, "photo": "{escaped}"}}]'
    output, visitor = walked(source, held_records={1}, clean_part=lambda _: half_red_picture())
    assert json.loads(output) == [{"id": 2, "photo": base64.b64encode(half_red_picture()).decode()}]
    assert [part[2] for part in visitor.parts] == [saved(NOISE)]


def test_an_inline_drawing_is_a_picture_but_an_icon_stays_markup():
    icon = '<svg viewBox="0 0 8 8"><path d="M0 0L8 8"/></svg>'
    page = f'<p>{icon}<svg class="a" viewBox="0 0 90 30"><path d="M0 0{" L12 34" * 120}"/></svg></p>'
    answer = f'<svg><image href="{data_url(half_red_picture())}"/></svg>'.encode()
    output, visitor = walked(page, clean_part=lambda _: answer)
    assert len(visitor.parts) == 1 and b"L12" not in output
    assert all(each in output.decode() for each in (icon, '<svg class="a"', data_url(half_red_picture())))
