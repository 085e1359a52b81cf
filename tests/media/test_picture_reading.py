import json

import numpy as np
import pytest
import zxingcpp
from PIL import Image, ImageDraw, ImageOps

from scrubgate.media import picture
from scrubgate.media.medium import Edit, Marked
from scrubgate.media.picture import classes
from scrubgate.v1.media_pb2 import MediaSettings
from tests.media.drawn_face import portrait
from tests.media.sheets import FONTS, Sheet, black_share, card, form, screenshot
from tests.recheck.checking import findings, readings


class Bench:
    """The medium alone, with the test for its detector."""

    def __init__(self, folder):
        self.file, self.out = folder / "in", folder / "out"

    def read(self, image, format="PNG", **options):
        image.save(self.file, format, **options)
        self.first = picture.read(self.file, MediaSettings())
        self.text = "\n".join(
            each.text for each in self.first.segments if not each.hint.label + each.hint.kind
        )
        self.fields = {(each.hint.label or each.hint.kind, each.text) for each in self.first.segments}
        return self

    def clean(self, *values):
        edits = [
            Edit(number, start, start + len(value), "[GONE]")
            for number, segment in enumerate(self.first.segments)
            for value in values
            if (start := segment.text.find(value)) >= 0
        ]
        marked = Marked(json.loads(json.dumps(self.first.layout)), edits)
        self.again = picture.clean(self.file, self.out, [marked], MediaSettings())
        return Image.open(self.out)


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def note(em=22, **style):
    return (
        Sheet((32, 5), em, **style)
        .write(1, 1, "Please ring {phone} before noon")
        .write(1, 2.4, "about the pallets")
    )


@pytest.mark.parametrize("degrees", [0, 7, 38, 90, 141, 180, 270])
def test_a_value_is_covered_at_any_angle_and_its_neighbours_are_not(bench, degrees):
    sheet = note().turned(degrees)
    clean = bench.read(sheet.image).clean(sheet.person["phone"])
    assert sheet.left_in(clean) == [] and sheet.lost_from(clean) == []
    assert bench.again.segments[0].text == "Please ring [GONE] before noon\nabout the pallets\n"


def test_a_mirrored_value_is_covered(bench):
    sheet = note()
    clean = bench.read(ImageOps.mirror(sheet.image)).clean(sheet.person["phone"])
    assert sheet.left_in(ImageOps.mirror(clean)) == []


@pytest.mark.parametrize("ink", ["white", "black"])
def test_ink_of_either_colour_is_read_on_a_see_through_ground(bench, ink):
    sheet = note()
    image = Image.new("RGBA", sheet.image.size, ink)
    image.putalpha(ImageOps.invert(sheet.image.convert("L")))
    clean = bench.read(image).clean(sheet.person["phone"])
    assert clean.getpixel(sheet.values[0][1].mean(0).astype(int).tolist()) == (0, 0, 0, 255)
    assert "about the pallets" in bench.text
    assert ("phone", sheet.person["phone"]) in findings(bench.file.read_bytes())


def test_small_print_on_a_large_picture(bench):
    sheet = Sheet((300, 180), 11).write(200, 150, "Please ring {phone} before noon")
    assert sheet.left_in(bench.read(sheet.image).clean(sheet.person["phone"])) == []


def test_each_frame_is_painted_where_its_own_value_is(bench):
    one, two = note(seed=1), note(seed=2).turned(180)
    clean = bench.read(one.image, "TIFF", save_all=True, append_images=[two.image]).clean(two.person["phone"])
    assert one.left_in(clean) == ["phone"]
    clean.seek(1)
    assert two.left_in(clean) == []


def test_the_clean_page_gives_its_text_and_where_it_is(bench):
    sheet = note()
    bench.read(sheet.image).clean(sheet.person["phone"])
    assert [each.text for each in bench.again.texts] == [
        "Please ring",
        "[GONE]",
        "before noon",
        "about the pallets",
    ]
    middle = np.reshape(bench.again.texts[1].corners, (4, 2)).mean(0) * sheet.image.size
    assert np.abs(middle - sheet.values[0][1].mean(0)).max() < 8


def test_a_value_gets_the_label_beside_or_over_it(bench):
    sheet = form(18)
    labelled = {"Full name:": "name", "Home address": "address", "Social security number": "ssn"}
    assert {(label, sheet.person[kind]) for label, kind in labelled.items()} <= bench.read(sheet.image).fields
    assert not any("Telephone" in text for label, text in bench.fields if label)


def test_a_cell_gets_its_header(bench):
    bench.read(screenshot(14).image)
    assert [sum(label == header for label, _ in bench.fields) for header in ("Name", "Email", "Status")] == [
        4,
        4,
        0,
    ]


def test_columns_are_read_one_after_the_other(bench):
    sheet = Sheet((34, 5), 20).write(1, 1, "The order came from Marit").write(1, 2.2, "Oyelaran last week.")
    sheet.write(19, 1, "Prices rise in the spring").write(19, 2.2, "and fall in the autumn.")
    assert "Marit\nOyelaran last week." in bench.read(sheet.image).text


def test_a_licence_numbers_its_holder_s_names(bench):
    sheet = (
        Sheet((24, 10), 20)
        .write(1, 1, "DRIVING LICENCE")
        .write(1, 3, "1. OYELARAN")
        .write(1, 4.5, "2. MARIT")
    )
    bench.read(sheet.write(1, 6, "5. OYELA753116SM9IJ").image)
    assert {("name", "OYELARAN"), ("name", "MARIT"), ("gov_id", "OYELA753116SM9IJ")} <= bench.fields


def test_a_card_number_goes_though_a_digit_is_misread(bench):
    assert ("card", "4111 1111 1111 1112") in bench.read(
        Sheet((20, 3)).write(1, 1, "4111 1111 1111 1112").image
    ).fields


@pytest.mark.parametrize("degrees", [0, 30])
@pytest.mark.parametrize("kind", ["QRCode", "PDF417", "Code128", "DataMatrix", "EAN13"])
def test_a_code_is_covered_whole(bench, kind, degrees):
    code = zxingcpp.create_barcode("4006381333931", getattr(zxingcpp.BarcodeFormat, kind))
    drawn = Image.fromarray(np.asarray(code.to_image(scale=3, add_quiet_zones=False)))
    sheet = Sheet((24, 14)).write(1, 0.5, "Scan this at the door")
    sheet.image.paste(drawn, (60, 80))
    corners = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]) * drawn.size + (60, 80)
    sheet.values.append((kind, np.float32(corners)))
    clean = bench.read(sheet.turned(degrees).image).clean()
    assert bench.first.facts.codes == 1 and bench.again.facts.codes == 0
    assert black_share(clean, sheet.values[0][1]) > 0.96 and sheet.lost_from(clean) == []


def test_a_machine_readable_zone_is_covered(bench):
    sheet = Sheet((30, 8), font=FONTS[2]).write(1, 1, "Specimen only")
    sheet.person |= {"one": "P<UTOOYELARAN<<MARIT<<<<<<<<<<<<<<<<<<<<<<<<"}
    sheet.person |= {"two": "L898902C36UTO7408122F1204159ZE184226B<<<<<10"}
    clean = bench.read(sheet.write(1, 4, "{one}").write(1, 5.6, "{two}").image).clean()
    assert sheet.left_in(clean) == [] and sheet.lost_from(clean) == []


def test_a_line_in_a_script_that_cannot_be_read_is_covered(bench):
    sheet = Sheet((30, 6)).write(1, 1, "Delivery note").write(1, 2.4, "." * 40)
    sheet.person["name"] = "ישראל בן־ציון קפלינסקי מתל אביב"
    clean = bench.read(sheet.write(1, 4, "{name}").image).clean()
    assert sheet.left_in(clean) == [] and bench.first.facts.codes == 1


def test_a_word_in_such_a_script_is_covered_inside_an_english_line(bench):
    sheet = Sheet((40, 3))
    sheet.person["name"] = "ישראל בן־ציון"
    clean = bench.read(
        sheet.write(1, 1, "The pallets were signed for by {name} at the back door").image
    ).clean()
    assert black_share(clean, sheet.values[0][1]) > 0.8 and sheet.lost_from(clean) == []


def test_the_re_check_reads_a_very_long_screenshot(bench):
    sheet = Sheet((30, 1200), 16).write(1, 900, "Please ring {phone} before noon")
    sheet.image.save(bench.file, "PNG")
    assert ("phone", sheet.person["phone"]) in findings(bench.file.read_bytes())


def photograph():
    grain = np.random.default_rng(0).normal(0, 1, (60, 80, 3))
    ground = np.asarray(Image.fromarray((128 + 40 * grain).clip(0, 255).astype(np.uint8)).resize((640, 480)))
    return Image.fromarray(ground)


def chart():
    image = Image.linear_gradient("L").resize((640, 480)).convert("RGB")
    for number in range(12):
        ImageDraw.Draw(image).rectangle(
            (40 + 48 * number, 30 * number, 70 + 48 * number, 440), "teal", "black"
        )
    return image


PICTURES = {
    "photograph": (photograph, True),
    "scan": (lambda: form(14).turned(2).worn().image, False),
    "screenshot": (lambda: screenshot(11, dark=True).image, False),
    "chart": (chart, False),
    "logo": (lambda: Sheet((5, 2), 60, ink="navy").write(0.3, 0.3, "Northfork").image, False),
}


@pytest.mark.parametrize("name", PICTURES)
def test_only_a_photograph_is_unclassified(bench, name):
    draw, is_photograph = PICTURES[name]
    assert bench.read(draw(), "JPEG").first.facts.unclassified == is_photograph


def test_a_classifier_takes_the_place_of_that_judgement(bench, monkeypatch):
    monkeypatch.setattr(classes, "classifiers", lambda: [lambda image: ["health"] * (image.width == 640)])
    facts = bench.read(photograph()).first.facts
    assert list(facts.classes) == ["health"] and not facts.unclassified


def test_a_face_is_blurred(bench):
    clean = bench.read(Image.fromarray(portrait())).clean()
    assert bench.first.facts.faces == 1 and bench.read(clean.copy()).first.facts.faces == 0


@pytest.mark.parametrize("degrees", [0, 3, 90, 180, 270])
def test_the_re_check_reads_a_turned_picture(bench, degrees):
    sheet = card(24).turned(degrees)
    sheet.image.save(bench.file, "PNG")
    assert ("phone", sheet.person["phone"]) in findings(bench.file.read_bytes())


def test_the_re_check_reads_light_on_dark_and_makes_nothing_of_a_box(bench):
    sheet = Sheet((30, 7)).write(1, 1, "Password: {ssn} expires soon")
    sheet.box(0, 4, 30, 7, fill="black")
    sheet.ink = "white"
    bench.read(sheet.write(1, 5, "Write to {email} today").image).clean(sheet.person["ssn"])
    texts = [each.text for each in readings(bench.out.read_bytes())]
    assert texts == ["Password:", "expires soon", f"Write to {sheet.person['email']} today"]


def test_an_amount_beside_a_label_is_not_its_value(bench):
    sheet = Sheet((40, 6), 20).write(1, 1, "Employer identification number").write(22, 1, "48,500.00")
    bench.read(sheet.write(1, 2.4, "41-7730912").image)
    assert {text for label, text in bench.fields if label} == {"41-7730912"}


def test_a_dashed_rule_spells_nothing(bench):
    sheet = note()
    pen = ImageDraw.Draw(sheet.image)
    for left in range(20, sheet.image.width - 20, 9):
        pen.line([(left, 98), (left + 5, 98)], "black", 2)
    assert len(bench.read(sheet.image).text.splitlines()) == 2


@pytest.mark.parametrize("is_radiograph", [True, False])
def test_a_large_shape_is_no_letter(tmp_path, is_radiograph):
    image = Image.new("L", (512, 512))
    ImageDraw.Draw(image).text((200, 160), "8", 255, font_size=170)  # As two vessels side by side may look.
    ImageDraw.Draw(image).text((8, 8), "VARNHAGEN ILSE", 255, font_size=18)
    image.save(tmp_path / "slice.png")
    [seen] = picture.read(tmp_path / "slice.png", MediaSettings(is_radiograph=is_radiograph)).layout
    assert len(seen.lines) == 1
    assert "VARNHAGEN ILSE" in [line.text for line in seen.lines]


def test_large_letters_of_one_size_may_spell_a_name(tmp_path):
    image = Image.new("L", (900, 512))
    for at, letter in enumerate("BAR"):
        ImageDraw.Draw(image).text((60 + 320 * at, 160), letter, 255, font_size=170)
    image.save(tmp_path / "sign.png")
    [seen] = picture.read(tmp_path / "sign.png", MediaSettings()).layout
    assert sorted("".join(line.text for line in seen.lines).replace(" ", "")) == ["A", "B", "R"]
