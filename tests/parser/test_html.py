import base64
import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubgate.parser.formats.markup import looks_like_html, walk_html
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_FIELD, ROLE_NUMBER, ROLE_PROSE
from scrubgate.wire import Hint
from tests.parser.visiting import Replacing

NAME = {"Ada Quill": "[NAME_1]"}
PICTURE = bytes(range(256))


def cleaned(page, replacements=NAME):
    return Replacing(replacements).run(walk_html, page.encode()).decode()


def segments(page):
    visitor = Replacing()
    assert visitor.run(walk_html, page.encode()) == page.encode()
    return {segment.text: segment.hint for segment in visitor.segments}


@pytest.mark.parametrize(
    ("page", "clean"),
    [
        ("<p>Hi <b>A</b>da Qu<i>ill</i>!", "<p>Hi <b>[NAME_1]</b><i></i>!"),
        ("<p>&#65;da\r\n   Qu&#x69;ll &amp;  co", "<p>[NAME_1] &amp;  co"),
        ("<p>Ada<!-- x --> Quill", "<p>[NAME_1]<!-- x -->"),
        ("<span>Ada</span><span>Quill</span>", "<span>[NAME_1]</span><span></span>"),
        ("<p>Ada</p><p>Quill</p>", "<p>Ada</p><p>Quill</p>"),
        ("<IMG ALT='Ada&#32;Quill' width=3>", "<IMG ALT='[NAME_1]' width=3>"),
        ('<a title="x > Ada Quill">', '<a title="x > [NAME_1]">'),
        ("<img alt=x Ada Quill>", "<img alt=x [NAME_1]>"),
        ('<p align="Ada Quill">', '<p align="[NAME_1]">'),
        ("<p>to <Ada Quill> 1 < 2", "<p>to <[NAME_1]> 1 < 2"),
        ("<!--[if mso]><o:Author>Ada Quill</o:Author><![endif]-->", None),
        ('<script>a<b; n="\\u0041da Quill"</script>', '<script>a<b; n="[NAME_1]"</script>'),
        ("<style>/* Ada Quill */</style><title>Ada Quill</title><textarea><Ada Quill></textarea>", None),
        ("<p style=\"background:url('Ada Quill')\"><?php Ada Quill ?><![CDATA[Ada Quill]]>", None),
        ('<p>a</p Ada Quill><a href="Ada Quill', None),
        ("<p><!-- Ada Quill", None),
    ],
)
def test_a_value_is_found_wherever_it_is(page, clean):
    assert cleaned(page) == (clean or page.replace("Ada Quill", "[NAME_1]"))


@pytest.mark.parametrize(
    ("page", "clean"),
    [
        ("<p>Q", "<p>&lt;/p&gt; &quot;&#233;--&gt;"),
        ("<a title=Q>", '<a title="&lt;/p&gt; &quot;&#233;--&gt;">'),
        ("<!--Q-->", "<!--_/p_ __- -_-->"),
        ("<script>Q</script>", "<script>_/p_ __--_</script>"),
        ("<p data-Q=1>", "<p data-__p____--_=1>"),
    ],
)
def test_a_replacement_stays_text(page, clean):
    assert cleaned(page, {"Q": '</p> "é-->'}) == clean


@pytest.mark.parametrize(
    ("page", "hint"),
    [
        ("<p>v</p>", Hint(ROLE_PROSE)),
        ("<script>v</script>", Hint(ROLE_CODE)),
        ('<input type="text" name="ssn" value="v">', Hint(ROLE_FIELD, "ssn", "ssn")),
        ('<meta content="v" name="author">', Hint(ROLE_FIELD, "author", "author")),
        ('<p data-phone="v">', Hint(ROLE_FIELD, "phone", "phone")),
        ('<textarea name="notes">v</textarea>', Hint(ROLE_FIELD, "notes", "notes")),
    ],
)
def test_hints(page, hint):
    assert segments(page)["v"] == hint


@pytest.mark.parametrize(
    "rows",
    [
        "<tr><th>Id<th>SSN<tr><td>1<td><b>v</b>",
        "<tr><th colspan=2>Staff</th></tr><tr><td></td></tr><tr><th>Id</th><th>SSN</th></tr><tr><td>1<td>v",
        "<thead><tr><td>Id<td>SSN</thead><tbody><tr><td rowspan=2>1<td>2<tr><td>v",
        "<tr><th colspan=2>Name<th>SSN<tr><td>a<td>b<td>v",
        "<tr><td>Id<td>SSN<td>Town<tr><td>1<td>v<td>x",
        "<tr><td>Name<td>a<tr><td>SSN<td>v",
        "<tr><th>Id<th>SSN<tr><td><table><tr><td>1</table><td>v",
    ],
)
def test_a_cell_takes_its_header_as_label(rows):
    assert segments(f"<table>{rows}</table>")["v"] == Hint(ROLE_FIELD, "SSN", "SSN")


def test_presentation_is_not_sent():
    page = '<!DOCTYPE html><p class=MsoNormal align=left style="color:red"><font face="Arial" size=2>v'
    assert list(segments(page)) == ["v"]


def test_a_mailto_link_declares_its_address():
    page = '<a href="mailto:ada%40x.example?subject=Ada Quill">'
    assert segments(page)["ada@x.example"].kind == "email"
    clean = cleaned(page, {**NAME, "ada@x.example": "user_1@x.invalid"})
    assert clean == '<a href="mailto:user_1@x.invalid?subject=[NAME_1]">'


@pytest.mark.parametrize("place", ['<img src="{}">', "<style>p{{background:url({})}}</style>"])
@pytest.mark.parametrize(("part", "url"), [(None, "data:,"), (b"clean", "data:image/png;base64,Y2xlYW4=")])
def test_data_urls_are_parts(place, part, url):
    visitor = Replacing(clean_part=lambda data: part)
    page = place.format(f"data:image/png;name=ada;base64,{base64.encodebytes(PICTURE).decode().strip()}")
    assert visitor.run(walk_html, page.encode()) == place.format(url).encode()
    assert visitor.parts == [("", "image/png", PICTURE)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "windows-1252", "iso-8859-2"])
def test_the_encoding_is_kept(encoding):
    page = f'<meta charset="{encoding}"><p>Viele Grüße an Zoë Quill'
    clean = Replacing({"Zoë Quill": "[NAME_1]"}).run(walk_html, page.encode(encoding))
    assert clean == page.replace("Zoë Quill", "[NAME_1]").encode(encoding)


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("\n<!-- saved --><!doctype HTML>", True),
        ('<?xml version="1.0"?><html xmlns="x">', True),
        ("<table>\n<tr>", True),
        ('<?xml version="1.0"?><p>', False),
        ("Use <html> tags", False),
    ],
)
def test_recognition(head, expected):
    assert looks_like_html(head) is expected


SOUP = [
    *"<>\"'=/&; \n",
    "<p",
    "<b>",
    "</b>",
    "<td>",
    "<tr>",
    "<table>",
    "<!--",
    "-->",
    "<script>",
    " alt=",
    "&amp;",
]


@settings(max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*SOUP, "Quill"])).map("".join))
def test_nothing_in_tag_soup_goes_unread_or_is_lost(soup):
    page = f"<html>{soup}"
    assert cleaned(page, {}) == page
    assert "Quill" not in cleaned(page, {"Quill": "[X]"})


@settings(max_examples=100, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(["", "<b>", "</b>", "<wbr>"]), st.booleans()), min_size=14, max_size=14
    )
)
def test_edits_map_back_through_tags_and_entities(spelling):
    letters = zip(spelling, "é<Ada Quill&x.", strict=True)
    page = "<p>" + "".join(tag + (f"&#{ord(c)};" if coded else html.escape(c)) for (tag, coded), c in letters)
    clean = cleaned(page)
    assert re.findall("<.*?>", clean) == re.findall("<.*?>", page)
    assert html.unescape(re.sub("<.*?>", "", clean)) == "é<[NAME_1]&x."


def test_drawings_and_typefaces_are_kept_from_the_models():
    page = (
        '<style>p {font-family: "Cambria Math", "Ada Quill Hand", Georgia}</style>'
        '<svg><path d="M12 2C6.4.5 12.3456,45.6789z"/><polygon points="1,2 3e1,4"/>'
        '<path d="Ada Quill"/></svg>'
    )
    visitor = Replacing()
    visitor.run(walk_html, page.encode())
    numbers = [each.text for each in visitor.segments if each.hint.role == ROLE_NUMBER]
    assert sorted(numbers) == ["1,2 3e1,4", "Cambria Math", "Georgia"]
    assert not any("45.6789" in each.text for each in visitor.segments)
    assert cleaned(page) == page.replace("Ada Quill", "[NAME_1]")


def test_a_keyboard_shortcut_is_not_read_as_a_key():
    assert cleaned('<a accesskey="p">x</a>', {"p": "[SECRET_1]"}) == '<a accesskey="p">x</a>'


def test_a_term_labels_its_description():
    visitor = Replacing()
    visitor.run(walk_html, b"<dl><dt>First name:</dt><dd>Ada</dd><dt>Age<dd>93</dl><p>end")
    labels = {each.text.strip(): each.hint.label for each in visitor.segments}
    assert (labels["Ada"], labels["93"], labels["end"]) == ("First name", "Age", "")
