"""What becomes of the text on a PDF's pages."""

import subprocess
import sys

import pymupdf
import pytest
from pikepdf import Dictionary, Name
from PIL import ImageChops

from scrubgate.parser.formats.pdf import FORMATS
from scrubgate.v1.parser_pb2 import CONCEALED_COVERED_TEXT
from tests.parser.pdfs import Draft, embedded, everything, line, page_text, table
from tests.parser.visiting import Replacing
from tests.recheck.checking import readings

WALK = FORMATS[0].walk
NAME, STAND_IN = "Ilse Varnhagen", "[NAME_0123456789abcdef]"
SENTENCE = f"Ask {NAME} today"


def cleaned(draft, replacements=None):
    visitor = Replacing(replacements or {NAME: STAND_IN}, clean_part=lambda data: None)
    data = visitor.run(WALK, (draft if isinstance(draft, Draft) else Draft(draft)).saved())
    assert readings(data)
    return data, visitor


def drawn(data):
    """Each letter that is drawn, and where."""
    return [
        (chr(letter), round(origin[0], 1), round(origin[1], 1))
        for span in pymupdf.open(stream=data)[0].get_texttrace()
        for letter, _, origin, _ in span["chars"]
    ]


def letters(data):
    return "".join(letter for letter, _, _ in drawn(data))


def rendered(data):
    return pymupdf.open(stream=data)[0].get_pixmap(dpi=100).pil_image()


WAYS_TO_DRAW = {
    "plain": line(SENTENCE),
    "kerned": "BT /F 12 Tf 72 700 Td [(Ask Il) 15 (se) -280 (V) 60 (arnhagen to) -8 (day)] TJ ET",
    "two fonts": "BT /F 12 Tf 72 700 Td (Ask Ilse Varn) Tj /B 12 Tf (hagen today) Tj ET",
    "letter by letter": "BT /F 12 Tf 72 700 Td " + "".join(f"({each}) Tj " for each in SENTENCE) + "ET",
    "out of order": line("Varnhagen today", 119.4) + line("Ask Ilse"),
    "spaced and scaled": line(SENTENCE, state="2.5 Tc 3 Tw 80 Tz 2 Ts"),
    "next line": f'BT /F 12 Tf 14 TL 72 714 Td 1 0.2 ({SENTENCE}) " ET',
    "escapes": r"BT /F 12 Tf 72 700 Td (Ask \111lse Varn" + "\\\n" + "hagen today) Tj ET",
    "turned": "0 1 -1 0 760 100 cm " + line(SENTENCE),
    "tilted": "0.8 0.6 -0.6 0.8 500 -200 cm " + line(SENTENCE),
    "flipped space": f"1 0 0 -1 0 792 cm BT /F 1 Tf 12 0 0 -12 72 92 Tm ({SENTENCE}) Tj ET",
    "negative size": f"BT /F -12 Tf -1 0 0 -1 72 700 Tm ({SENTENCE}) Tj ET",
    "invisible": line(SENTENCE, state="3 Tr"),
    "white": "1 g " + line(SENTENCE),
    "tight lines": line("gypsy jugs", y=708) + line(SENTENCE) + line("Tall Hilltop Bluff", y=692),
    "over other text": line(SENTENCE) + line("DRAFT", 100, 698, size=40),
}


@pytest.mark.parametrize("content", WAYS_TO_DRAW.values(), ids=WAYS_TO_DRAW)
def test_a_value_goes_and_no_other_letter_moves(content):
    before = drawn(Draft(content).saved())
    data, _ = cleaned(content)
    lost = "".join(letter for letter, *place in before if (letter, *place) not in drawn(data))
    assert sorted(lost.replace(" ", "")) == sorted("IlseVarnhagen")
    assert "[NAME_0123" in letters(data)
    assert "Varn" not in everything(data)


def test_a_page_with_nothing_to_remove_looks_the_same():
    draft = Draft(
        "/S sh /Pattern cs /P scn 50 50 200 99 re f /G gs /C cs .5 sc 90 90 m 300 99 300 300 99 300 c f"
        " [3 2] 0 d 0 0 m 600 700 l S 0 g /X Do " + line("Quarterly totals (draft)")
    )
    fade = Dictionary(FunctionType=2, Domain=[0, 1], C0=[1, 1, 1], C1=[0.5, 0.7, 1], N=1)
    tile = draft.form(
        "0 0 4 4 re f", (0, 0, 8, 8), PatternType=1, PaintType=1, TilingType=1, XStep=8, YStep=8
    )
    resources = draft.page.Resources
    resources.Shading = {
        "/S": Dictionary(ShadingType=2, ColorSpace=Name.DeviceRGB, Coords=[0, 0, 600, 0], Function=fade)
    }
    resources.Pattern, resources.ExtGState = {"/P": tile}, {"/G": Dictionary(ca=0.5)}
    resources.ColorSpace = {"/C": [Name.Separation, Name.Sky, Name.DeviceRGB, fade]}
    resources.XObject = {"/X": draft.form(line("In a form"), Matrix=[1, 0, 0, 1, 0, -40])}
    assert ImageChops.difference(rendered(draft.saved()), rendered(cleaned(draft)[0])).getbbox() is None


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_stand_in_stays_in_its_values_place_on_a_turned_page(turn):
    draft = Draft(line(SENTENCE))
    draft.page.Rotate = turn
    page = pymupdf.open(stream=draft.saved())[0]
    place = page.search_for(NAME)[0] * page.rotation_matrix * (100 / 72)
    data, _ = cleaned(draft)
    changed = pymupdf.Rect(ImageChops.difference(rendered(draft.saved()), rendered(data)).getbbox())
    assert (changed & place).get_area() > 0.9 * changed.get_area()
    assert page_text(data).replace(" ", "") == f"Ask{STAND_IN}today"


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("Wilhelmina Varnhagen", STAND_IN),
        ("Ilse Varnhag", "[NAME_0123456789]"),
        ("Varnhag", "[NAME_0123]"),
        ("Ilse", "[NAME]"),
    ],
)
def test_a_stand_in_is_shortened_to_fit_and_is_copied_whole(value, shown):
    data, _ = cleaned(line(f"Ask {value} today"), {value: STAND_IN})
    assert letters(data) == f"Ask {shown} today"
    assert STAND_IN in page_text(data)


def test_a_stand_in_uses_the_blank_after_it_but_not_the_next_cell():
    data, _ = cleaned(line("Ilse") + "140 690 m 140 720 l S " + line("Ilse", y=600), {"Ilse": STAND_IN})
    assert letters(data) == f"[NAME_0123456789]{STAND_IN}"
    assert max(x for _, x, y in drawn(data) if y == 92) < 140


@pytest.mark.parametrize(
    ("upper", "lower", "value"),
    [
        ("Please write soon to Ilse", "Varnhagen about it", "Ilse\nVarnhagen"),
        ("Please write to Ilse Varn-", "hagen about it", NAME),
        ("Please ring us on (415)", "555-0134 about it", "(415) 555-0134"),
        ("Please ring us on 415-", "555-0134 about it", "415-555-0134"),
        ("Please mail ilse@north", "fork.example about it", "ilse@northfork.example"),
    ],
)
def test_a_value_that_wraps_is_seen_whole(upper, lower, value):
    data, _ = cleaned(line(upper) + line(lower, y=686), {value: "X"})
    assert letters(data).count("X") == 1
    assert lower.split()[0] not in letters(data)
    assert upper.split()[-1].rstrip("-") not in letters(data)
    assert letters(data).endswith(" about it")


@pytest.mark.parametrize(
    ("lines", "value"),
    [
        (("quentin.aber", "nathy@sout", "hbrook.exa", "mple"), "quentin.abernathy@southbrook.example"),
        (("DE893704", "004405320", "13000"), "DE89370400440532013000"),
        (("(415)", "555-", "0188"), "(415) 555-0188"),
        (("DE89 3704", "0044 0532", "0130 00"), "DE89 3704 0044 0532 0130 00"),
    ],
)
def test_a_value_that_a_narrow_cell_breaks_many_times_is_seen_whole(lines, value):
    content = "".join(line(text, y=700 - 14 * number) for number, text in enumerate(lines))
    assert letters(cleaned(content + line("next", 300), {value: "X"})[0]) == "Xnext"


def test_a_value_that_wraps_close_beside_another_cell_is_seen_whole():
    content = line("Ask Ilse") + line("Varnhagen", y=686) + line("Dock", 122)
    assert letters(cleaned(content, {"Ilse\nVarnhagen": "X"})[0]) == "Ask XDock"


@pytest.mark.parametrize("lines", [("41111", "11111", "11111"), ("Correspondence", "bo@north.example")])
def test_a_list_is_not_one_broken_value(lines):
    content = "".join(line(text, y=700 - 14 * number) for number, text in enumerate(lines))
    assert [each.text for each in cleaned(content)[1].segments] == ["\n".join(lines)]


@pytest.mark.parametrize(
    ("end", "start", "value"),
    [
        ("Ilse", "Varnhagen", NAME),
        ("(415)", "555-0134", "(415) 555-0134"),
        ("Varn-", "hagen", "Varnhagen"),
    ],
)
def test_a_value_that_runs_over_the_page_is_seen_whole(end, start, value):
    body = line("The pallets were counted at the dock", y=114) + line(f"and so please ask {end}", y=100)
    draft = Draft(body + line("1 See above", y=80, size=8) + line("Page 1", y=40))
    body = line(f"{start} about it") + line("before the week is out", y=686)
    draft.add_page(line("Only here", y=750) + body + line("Page 2", y=40))
    assert page_text(cleaned(draft, {value: "X"})[0]).replace(" -", "") == (
        "The pallets were counted at the dock and so please ask X 1 See above Page 1 "
        "Only here about it before the week is out Page 2"
    )


def test_a_number_that_runs_into_the_next_column_is_seen_whole():
    content = line("Please ring us on (415)", y=100) + line("555-0134 now", 320)
    assert letters(cleaned(content, {"(415) 555-0134": "X"})[0]) == "Please ring us on X now"


def test_a_footnotes_number_is_not_part_of_the_word_before_it():
    content = "BT /F 12 Tf 72 700 Td " + "".join(
        f"/F 12 Tf 0 Ts ({text}) Tj /F 7 Tf 4 Ts ({raised}) Tj "
        for text, raised in (("Ring 555-0134", "2"), (" on May 4", "th"))
    )
    assert cleaned(content + "ET")[1].segments[0].text == "Ring 555-0134 2 on May 4th"


@pytest.mark.parametrize(
    ("shapes", "name"), [("שרה גולד", "שרה גולד"), ("\ufee3\ufea4\ufee4\ufeaa", "محمد")], ids=["he", "ar"]
)
def test_right_to_left_text_is_read_as_it_was_typed(shapes, name):
    drawing = "555-0134 " + f"את {shapes}"[::-1]
    codes = {letter: 65 + number for number, letter in enumerate(sorted(set(drawing)))}
    draft = Draft(line("".join(chr(codes[letter]) for letter in drawing)))
    pairs = " ".join(f"<{code:02x}> <{ord(letter):04x}>" for letter, code in codes.items())
    draft.page.Resources.Font.F.ToUnicode = draft.stream(f"{len(codes)} beginbfchar {pairs} endbfchar")
    data, visitor = cleaned(draft, {name: "[X]"})
    assert visitor.segments[1].text == f"את {name} 555-0134"
    assert letters(data) == "555-0134 [X] תא"


@pytest.mark.parametrize(
    ("subtype", "entries"),
    [
        ("Ink", {"InkList": [[70, 704, 270, 704]], "BS": Dictionary(W=14)}),
        ("Line", {"L": [70, 704, 270, 704], "Border": [0, 0, 14]}),
        ("Polygon", {"Vertices": [70, 695, 270, 695, 270, 715, 70, 715], "IC": [0]}),
        ("Circle", {"IC": [0]}),
    ],
)
def test_a_mark_that_the_viewer_draws_itself_covers_text(subtype, entries):
    draft = Draft(line("old offer", 140) + line("stays", y=600))
    draft.annotate(subtype, **entries)
    assert letters(cleaned(draft)[0]) == "stays"


def test_no_layout_model_is_loaded():
    """PyMuPDF installs onnxruntime for one, and that has telemetry of its own."""
    script = (
        "import sys; from scrubgate.parser.formats.pdf import FORMATS;"
        "from tests.parser.visiting import Replacing;"
        "Replacing({'Ilse': '[X]'}).run(FORMATS[0].walk, sys.stdin.buffer.read()); print(*sys.modules)"
    )
    data = Draft(line(SENTENCE)).saved()
    modules = subprocess.check_output([sys.executable, "-c", script], input=data).split()
    assert b"pymupdf" in modules and b"onnxruntime" not in modules


def test_columns_of_prose_are_read_one_after_the_other():
    content = (
        line("Write to Ilse") + line("Varnhagen now.", y=686) + line("Second", 320) + line("column", 320, 686)
    )
    assert cleaned(content)[1].segments[0].text == "Write to Ilse\nVarnhagen now.\nSecond\ncolumn"


def labelled(draft):
    return {(each.hint.label, each.text) for each in cleaned(draft)[1].segments if each.hint.label}


def test_cells_are_read_under_their_header_over_the_page_too():
    draft = Draft(table([("Last name", "Widgets", "Zip"), ("Vance", "12", "53703")]) + line("Page 1", y=40))
    draft.add_page(line("Stock list", y=760) + table([("Okafor", "7", "77002")], header_font="F"))
    assert labelled(draft) == {
        ("Last name", "Vance"),
        ("Zip", "53703"),
        ("Last name", "Okafor"),
        ("Zip", "77002"),
    }


@pytest.mark.parametrize(
    "content",
    [
        table([("Last name", "Vance"), ("Zip", "53703")], header_font="F"),
        table([("Last name:", "Vance", "Zip:", "53703")], lefts=(72, 160, 300, 360)),
        table([("Vance", "53703")], top=712) + line("Last name", size=8) + line("Zip", 220, size=8),
    ],
    ids=["rows", "one row", "labels beneath"],
)
def test_a_value_is_read_under_the_label_beside_it(content):
    assert labelled(content) == {("Last name", "Vance"), ("Zip", "53703")}


def test_letters_in_boxes_are_read_as_one_value():
    content = line("Name:") + "".join(line(each, 120 + 18 * box) for box, each in enumerate(NAME))
    assert labelled(content) >= {("Name", NAME)}
    assert "".join(letters(cleaned(content)[0]).split()) == f"Name:{STAND_IN}"


def test_text_drawn_twice_for_weight_is_read_once():
    content = (
        "BT /F 12 Tf 72 700 Td " + "".join(f"[({each})] TJ [{{}}] TJ ({each}) Tj " for each in NAME) + "ET"
    )
    widths = (1000 * pymupdf.get_text_length(each, fontsize=1) - 10 for each in NAME)
    assert letters(cleaned(content.format(*widths))[0]).strip() == STAND_IN


SECRET = line("keep hush keep")  # The middle word is at 101 to 128.
BOX = "100 696 29 14 re"


def hiding(content, subtype=None, **entries):
    draft = Draft(content)
    resources = draft.page.Resources
    resources.ExtGState = {"/Half": Dictionary(ca=0.4), "/Multiply": Dictionary(BM=Name.Multiply)}
    noise = bytes(range(256)) * 32
    resources.XObject = {
        "/Box": draft.form(f"{BOX} f"),
        "/Photo": draft.image(b"\0\x80"),
        "/Stencil": draft.image(b"\0", (1, 1), ImageMask=True),
        "/Solid": draft.image(noise, (128, 64), SMask=draft.image(b"\xff" * len(noise), (128, 64))),
        "/Faint": draft.image(noise, (128, 64), SMask=draft.image(b"\x20" * len(noise), (128, 64))),
    }
    tile = {"PatternType": 1, "PaintType": 1, "TilingType": 1, "XStep": 8, "YStep": 8}
    resources.Pattern = {
        "/Hatched": draft.form("0 0 8 8 re f .3 G 0 0 m 8 8 l S", (0, 0, 8, 8), **tile),
        "/Dots": draft.form("0 0 2 2 re f", (0, 0, 8, 8), **tile),
    }
    layer = draft.shared(Dictionary(Type=Name.OCG, Name="Off"))
    resources.Properties = {"/Off": layer}
    draft.root.OCProperties = Dictionary(OCGs=[layer], D=Dictionary(OFF=[layer]))
    if face := entries.pop("face", None):
        entries["AP"] = Dictionary(N=draft.form(face, (100, 696, 129, 710)))
    if subtype:
        draft.annotate(subtype, (100, 696, 129, 710), **entries)
    return draft


PLACED = "29 0 0 14 100 696 cm"
HIDDEN = {
    "black box": hiding(f"{SECRET} {BOX} f"),
    "white box": hiding(f"{SECRET} 1 g {BOX} f"),
    "black on black": hiding(f"{BOX} f {SECRET}"),
    "rounded box": hiding(f"{SECRET} 100 696 m 129 696 l 131 700 131 706 129 710 c 100 710 l f"),
    "marker": hiding(f"{SECRET} 12 w 100 704 m 129 704 l S"),
    "clipped fill": hiding(f"{SECRET} {BOX} W n 0 0 612 792 re f"),
    "box in a form": hiding(f"{SECRET} /Box Do"),
    "black highlighter": hiding(f"{SECRET} /Multiply gs {BOX} f"),
    "hatching": hiding(f"{SECRET} /Pattern cs /Hatched scn {BOX} f"),
    "picture": hiding(f"{SECRET} {PLACED} /Photo Do"),
    "stencil": hiding(f"{SECRET} {PLACED} /Stencil Do"),
    "picture with alpha": hiding(f"{SECRET} {PLACED} /Solid Do"),
    "square annotation": hiding(SECRET, "Square", face=f"{BOX} f", Contents="hush"),
    "square with no appearance": hiding(SECRET, "Square", IC=[0, 0, 0]),
    "ink": hiding(SECRET, "Ink", face="12 w 100 704 m 129 704 l S"),
    "unapplied redaction": hiding(SECRET, "Redact", OverlayText="hush"),
    "link under a box": hiding(f"{SECRET} {BOX} f", "Link", A=Dictionary(S=Name.URI, URI="mailto:hush")),
}
SEEN = {
    "shaded cell": hiding(f".8 g {BOX} f 0 g {SECRET}"),
    "white on black": hiding(
        f"1 g 0 0 612 792 re f 0 g 60 690 m 200 690 l 210 720 l 60 720 l f 1 g {SECRET}"
    ),
    "white on a picture": hiding(f"1 g {BOX} f q {PLACED} /Photo Do Q {SECRET}"),
    "highlighter": hiding(f"{SECRET} /Multiply gs 1 1 0 rg {BOX} f"),
    "see-through box": hiding(f"{SECRET} /Half gs {BOX} f"),
    "watermark": hiding(f"{SECRET} {PLACED} /Faint Do"),
    "dots": hiding(f"{SECRET} /Pattern cs /Dots scn {BOX} f"),
    "frame": hiding(f"{SECRET} 60 680 200 40 re 65 685 190 30 re f*"),
    "struck through": hiding(f"{SECRET} 100 703 29 1.6 re f"),
    "box in a hidden layer": hiding(f"{SECRET} /OC /Off BDC {BOX} f EMC"),
    "hidden annotation": hiding(SECRET, "Square", face=f"{BOX} f", F=2),
}


@pytest.mark.parametrize("draft", HIDDEN.values(), ids=HIDDEN)
def test_covered_text_is_deleted_whatever_it_says(draft):
    data, visitor = cleaned(draft)
    assert letters(data).split() == ["keep", "keep"]
    assert "hush" not in everything(data)
    assert visitor.concealments == [CONCEALED_COVERED_TEXT]


@pytest.mark.parametrize("draft", SEEN.values(), ids=SEEN)
def test_text_that_can_be_seen_stays(draft):
    data, visitor = cleaned(draft)
    assert letters(data) == "keep hush keep"
    assert not visitor.concealments


def test_text_written_over_a_correction_stays():
    assert letters(cleaned(f"{SECRET} 1 g {BOX} f 0 g {line('new', 102)}")[0]).split() == ["keep", "keepnew"]


def test_text_that_is_off_the_page_or_clipped_is_deleted_but_completes_a_value():
    draft = Draft(line("outside", y=-50) + line("cropped", y=20) + "0 0 128 792 re W n " + line(SENTENCE))
    draft.page.CropBox = [0, 100, 612, 792]
    data, _ = cleaned(draft)
    assert letters(data).startswith("Ask [NAME")
    assert not any(word in everything(data) for word in ("outside", "cropped", "Ilse", "today"))


def test_a_form_drawn_twice_is_judged_each_time():
    draft = Draft(f"/X Do {BOX} f 1 0 0 1 0 -50 cm /X Do")
    draft.page.Resources.XObject = {"/X": draft.form(SECRET + "/X Do")}
    assert letters(cleaned(draft)[0]).count("hush") == 1


def test_a_composite_font_is_read_with_its_ligatures():
    data = Replacing({"Zofia Łęcka": "X"}).run(WALK, embedded("Ask Zoﬁa Łęcka to conﬁrm"))
    assert page_text(data) == "Ask X to confirm"


@pytest.mark.parametrize("encoding", ["UniJIS-UTF16-H", "UniJIS-UTF16-V", "90ms-RKSJ-H"])
def test_japanese_text_is_read_across_or_down(encoding):
    codes = "担当は山田太郎です".encode("cp932" if "RKSJ" in encoding else "utf_16_be")
    draft = Draft(f"BT /J 12 Tf 72 700 Td <{codes.hex()}> Tj ET")
    face = Dictionary(Type=Name.Font, Subtype=Name.CIDFontType0, BaseFont=Name.Mincho)
    face.CIDSystemInfo = Dictionary(Registry="Adobe", Ordering="Japan1", Supplement=2)
    face.FontDescriptor = Dictionary(Type=Name.FontDescriptor, FontName=Name.Mincho, Flags=4)
    draft.page.Resources.Font.J = Dictionary(
        Type=Name.Font, Subtype=Name.Type0, Encoding=Name(f"/{encoding}"), DescendantFonts=[face]
    )
    data, _ = cleaned(draft, {"山田太郎": "X"})
    assert letters(data) == "担当はXです"
    assert drawn(data)[-2:] == drawn(draft.saved())[-2:]


def test_a_type_3_font_keeps_only_the_glyphs_that_stay():
    draft = Draft("BT /T 12 Tf 72 700 Td (\x01\x02) Tj ET")
    bitmap = b"8 0 0 0 8 8 d1 8 0 0 8 0 0 cm BI /IM true /W 8 /H 2 ID \xaa\x55\nEI"
    draft.page.Resources.Font.T = Dictionary(
        Type=Name.Font,
        Subtype=Name.Type3,
        FontMatrix=[0.1, 0, 0, 0.1, 0, 0],
        FontBBox=[0, 0, 8, 8],
        FirstChar=1,
        LastChar=2,
        Widths=[8, 8],
        Encoding=Dictionary(Differences=[1, Name.A, Name.B]),
        CharProcs=Dictionary(A=draft.stream(bitmap), B=draft.stream("8 0 d0 0 0 7 7 re f")),
    )
    assert ImageChops.difference(rendered(draft.saved()), rendered(cleaned(draft)[0])).getbbox() is None
    data, _ = cleaned(draft, {"B": "X"})
    assert letters(data) == "AX"
    assert "0 0 7 7 re" not in everything(data)
