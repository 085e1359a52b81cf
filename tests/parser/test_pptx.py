import pytest

from scrubgate.notes import HELD_PICTURE
from scrubgate.v1.parser_pb2 import CONCEALED_HIDDEN_SLIDE
from tests.parser.office_files import NAME, STAND_IN, Cleaned, Linked, half_red_picture, pptx, slide, xml
from tests.recheck.checking import readings

SLIDE = "ppt/slides/slide1.xml"


def body(*texts, tag="p:txBody"):
    return f"<{tag}><a:p>{''.join(f'<a:r><a:t>{text}</a:t></a:r>' for text in texts)}</a:p></{tag}>"


def part(kind, root, content):
    return Linked(kind, f"ppt/{kind}.xml", xml(root, content))


SPLIT = body("Ilse Va", "rnhagen")
PLACES = {
    "shape": pptx(slide(f"<p:sp>{SPLIT}</p:sp>")),
    "notes": pptx(slide("", part("notesSlide", "p:notes", SPLIT))),
    "layout": pptx(slide("", part("slideLayout", "p:sldLayout", SPLIT))),
    "comment": pptx(slide("", part("comments", "p:cmLst", f"<p:cm><p:text>{NAME}</p:text></p:cm>"))),
    "modern comment": pptx(slide("", part("comments", "p:cmLst", f"<p:cm>{SPLIT}</p:cm>"))),
    "author": pptx(
        slide(), part("authors", "p:authorLst", f'<p:author name="{NAME}" userId="S::hagen::1"/>')
    ),
    "shape's name": pptx(slide(f'<p:cNvPr id="2" name="{NAME}"/>')),
    "link": pptx(
        slide('<a:hlinkClick r:id="rId1"/>', Linked("hyperlink", "file:///C:/Ilse%20Varnhagen/a.txt"))
    ),
}


@pytest.mark.parametrize("place", PLACES)
def test_a_name_is_replaced_where_the_recheck_would_see_it(place):
    assert any(NAME in reading.text for reading in readings(PLACES[place]))
    cleaned = Cleaned(PLACES[place])
    assert "hagen" not in cleaned.everything
    assert STAND_IN in cleaned.readings


def test_cells_are_labelled_by_their_column():
    rows = (["Surname", "Phone"], ["Okafor", "5550177"])
    cells = ("".join(f"<a:tc>{body(cell, tag='a:txBody')}</a:tc>" for cell in row) for row in rows)
    table = f"<a:tbl>{''.join(f'<a:tr>{each}</a:tr>' for each in cells)}</a:tbl>"
    assert Cleaned(pptx(slide(table))).hints["Okafor"].label == "Surname"


def test_a_hidden_slide_is_cleaned_and_counted_and_an_unlisted_one_is_dropped():
    cleaned = Cleaned(pptx(slide(SPLIT, attributes='show="0"'), slide(body("Abandoned"), number=2)))
    assert cleaned.visitor.concealments == [CONCEALED_HIDDEN_SLIDE]
    assert cleaned.readings == STAND_IN


def test_a_held_object_leaves_its_picture_and_loses_its_animation():
    frame = (
        '<p:graphicFrame><p:nvGraphicFramePr><p:cNvPr id="4" name="Object 3"/></p:nvGraphicFramePr>'
        '<p:xfrm><a:off x="5" y="6"/></p:xfrm>'
        '<a:graphic><a:graphicData><p:oleObj spid="_x0000_s1026" r:id="rId1"/>'
        "</a:graphicData></a:graphic></p:graphicFrame>"
    )
    shape = xml("xml", '<v:shape id="_x0000_s1026"><v:imagedata o:relid="rId1"/></v:shape>')
    preview = Linked(
        "vmlDrawing", "ppt/drawings/vmlDrawing1.vml", shape, (Linked("image", "a.png", half_red_picture()),)
    )
    timing = '<p:timing><p:spTgt spid="4"/></p:timing>'
    cleaned = Cleaned(
        pptx(slide(frame, Linked("oleObject", "ppt/a.bin", b"\0secret"), preview, after=timing))
    )
    [picture] = cleaned.find(SLIDE, "pic")
    assert picture.find(".//{*}off").get("x") == "5"
    assert cleaned.members["ppt/media/image1.png"] == HELD_PICTURE
    assert not cleaned.find(SLIDE, "graphicFrame") + cleaned.find(SLIDE, "timing")


@pytest.mark.parametrize("answer", [None, b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom"], ids=["held", "cleaned"])
def test_a_film_is_handed_over_once_and_plays_unless_it_is_held(answer):
    shape = (
        '<p:nvSpPr><p:cNvPr id="4" name=""/><a:videoFile r:link="rId1"/><p:media r:embed="rId2"/></p:nvSpPr>'
    )
    links = (Linked(kind, "ppt/media/Okafor.mp4", b"film") for kind in ("video", "media"))
    timing = '<p:timing><p:cMediaNode><p:spTgt spid="4"/></p:cMediaNode></p:timing>'
    cleaned = Cleaned(pptx(slide(shape, *links, after=timing)), clean_part=lambda _: answer)
    assert [part[2] for part in cleaned.visitor.parts] == [b"film"]
    assert "film" not in cleaned.everything and "Okafor" not in cleaned.everything
    assert cleaned.members.get("ppt/media/media1.mp4") == answer
    assert len(cleaned.find(SLIDE, "timing") + cleaned.find(SLIDE, "videoFile")) == (2 if answer else 0)
