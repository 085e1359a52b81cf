"""The re-check's reader of PDFs, on files that qpdf wrote."""

import io
import re
import zlib

import pikepdf
import pymupdf
import pytest
from pikepdf import Dictionary, Name
from PIL import Image, ImageChops

from scrubgate.wire import FileFailure
from tests.parser.pdfs import Draft, encoded, line, outlined, writing
from tests.recheck.checking import findings, readings

ADDRESS = "ilse.varnhagen@northfork.example"


def saved(draft):
    """Without the file's id, which the scrub never writes."""
    return re.sub(rb"/ID \[<\w+><\w+>\]", b"", draft.saved())


def changed(change, content=""):
    draft = Draft(line("Hello") + content)
    change(draft)
    return saved(draft)


def resource(category, make):
    return lambda draft: setattr(draft.page.Resources, category, {"/X": make(draft)})


def attach(data):
    def change(draft):
        draft.pdf.attachments["a"] = pikepdf.AttachedFileSpec(draft.pdf, data, filename="a")

    return change


WRITTEN = writing(f"Ask {ADDRESS}", size=(1200, 150), letters=48)
BLANK = Image.new("L", WRITTEN.size, 255)


def pictured(picture=WRITTEN, data=None, mask=None, **entries):
    def make(draft):
        return draft.picture(picture, data, **entries, **({"SMask": draft.picture(mask)} if mask else {}))

    return changed(resource("XObject", make))


def as_a_fax(picture, after=b""):
    file = encoded(ImageChops.invert(picture), "TIFF", compression="group4")
    tags = Image.open(io.BytesIO(file)).tag_v2
    parameters = Dictionary(K=-1, Columns=picture.width, Rows=picture.height)
    data = file[tags[273][0] :][: tags[279][0]] + after
    return pictured(picture, data, Filter=Name.CCITTFaxDecode, DecodeParms=parameters)


def as_a_jpeg(picture, after=b"", **options):
    return pictured(picture, encoded(picture, "JPEG", **options) + after, Filter=Name.DCTDecode)


def as_png_rows(picture, after=b""):
    rows = b"".join(
        b"\0" + picture.crop((0, y, picture.width, y + 1)).tobytes() for y in range(picture.height)
    )
    parameters = Dictionary(Predictor=15, Colors=1, Columns=picture.width)
    return pictured(picture, zlib.compress(rows + after), Filter=Name.FlateDecode, DecodeParms=parameters)


HIDING_PLACES = {
    "picture": pictured(),
    "picture in rows": as_png_rows(WRITTEN),
    "jpeg": as_a_jpeg(WRITTEN),
    "fax": as_a_fax(WRITTEN.convert("1", dither=0)),
    "stencil": pictured(WRITTEN.convert("1", dither=0), ImageMask=True),
    "mask": pictured(ImageChops.invert(BLANK), mask=ImageChops.invert(WRITTEN)),
    "behind a mask": pictured(mask=ImageChops.invert(BLANK)),
    "outlines under a text layer": saved(
        Draft(
            outlined(line(ADDRESS) + line("Some more of these good words " * 2, y=600))
            + line("a", state="3 Tr")
        )
    ),
    "page": saved(Draft(line(ADDRESS))),
    "invisible": saved(Draft(line(ADDRESS, state="3 Tr"))),
    "off the page": saved(Draft(line(ADDRESS, y=-90))),
    "under other words": saved(Draft(f"/Span <</ActualText (nothing)>> BDC {line(ADDRESS)} EMC")),
    "actual text": saved(Draft(f"/Span <</ActualText ({ADDRESS})>> BDC {line('a')} EMC")),
    "comment": saved(Draft(f"% {ADDRESS}\n")),
    "form": changed(resource("XObject", lambda draft: draft.form(line(ADDRESS, y=9))), "/X Do"),
    "form never drawn": changed(resource("XObject", lambda draft: draft.form(line(ADDRESS)))),
    "appearance": changed(lambda draft: draft.field("a", "b", drawn=ADDRESS)),
    "value": changed(lambda draft: draft.field("a", ADDRESS, drawn="b")),
    "link": changed(lambda draft: draft.annotate("Link", A=Dictionary(S=Name.URI, URI=f"mailto:{ADDRESS}"))),
    "unknown key": changed(lambda draft: setattr(draft.root, "Odd", [Dictionary(Odder=ADDRESS)])),
    "name": changed(lambda draft: setattr(draft.root, "Odd", Name(f"/{ADDRESS}"))),
    "attachment": changed(attach(ADDRESS.encode())),
    "attached pdf": changed(attach(saved(Draft(line(ADDRESS))))),
}


@pytest.mark.parametrize("data", HIDING_PLACES.values(), ids=HIDING_PLACES)
def test_a_value_is_found(data):
    assert ("email", ADDRESS) in findings(data)


def test_a_date_is_read_as_one():
    data = changed(lambda draft: draft.annotate("Text", M="D:20240315100000Z"))
    assert findings(data) == [("date", "2024-03-15")]


def test_a_row_of_numbers_is_not_run_together():
    cells = "".join(
        line(each, 72 + 60 * index) for index, each in enumerate(("4111", "1111", "1111", "1111"))
    )
    assert "4111\t1111\t1111\t1111" in [each.text for each in readings(saved(Draft(cells)))]
    assert findings(saved(Draft(line("4111 1111 1111 1111")))) == [("card", "4111 1111 1111 1111")]


CLEAN = saved(Draft(line("Hello")))


def updated(tmp_path):
    (tmp_path / "a.pdf").write_bytes(CLEAN)
    document = pymupdf.open(tmp_path / "a.pdf")
    document.update_stream(document[0].get_contents()[0], b" ")
    document.save(tmp_path / "a.pdf", incremental=True, encryption=pymupdf.PDF_ENCRYPT_KEEP, no_new_id=True)
    return (tmp_path / "a.pdf").read_bytes()


def unmapped(draft):
    face = Dictionary(Type=Name.Font, Subtype=Name.CIDFontType2, BaseFont=Name.Odd)
    font = Dictionary(
        Type=Name.Font, Subtype=Name.Type0, Encoding=Name("/Identity-H"), DescendantFonts=[face]
    )
    draft.page.Resources.Font.U = font


def after_deflate(draft):
    draft.page.Contents.write(zlib.compress(b" ") + ADDRESS.encode(), filter=Name.FlateDecode)


def orphaned():
    data = changed(lambda draft: setattr(draft.root, "Odd", draft.shared(Dictionary(A=ADDRESS))))
    return re.sub(rb"/Odd \d+ 0 R", lambda found: b" " * len(found[0]), data)


def in_place(old, new):
    assert len(old) == len(new) and old in CLEAN
    return CLEAN.replace(old, new, 1)


REFUSED = {
    "trailing bytes": (CLEAN + ADDRESS.encode(), "MALFORMED"),
    "unreferenced object": (orphaned(), "MALFORMED"),
    "comment in an object": (in_place(b"/Annots [ ]", b"%Varnhagen\n"), "MALFORMED"),
    "key given twice": (in_place(b"/Annots [ ]", b"/Type(Ilse)"), "MALFORMED"),
    "bytes after deflate": (changed(after_deflate), "MALFORMED"),
    "not a font": (
        changed(lambda draft: setattr(draft.root, "FontFile2", draft.stream("Ilse"))),
        "MALFORMED",
    ),
    "bytes after pixels": (pictured(BLANK, BLANK.tobytes() + b"Ilse"), "MALFORMED"),
    "bytes after rows": (as_png_rows(BLANK, b"Ilse"), "MALFORMED"),
    "bytes after a fax": (as_a_fax(BLANK.convert("1"), b"Ilse"), "MALFORMED"),
    "bytes after a jpeg": (as_a_jpeg(BLANK, b"Ilse"), "UNSUPPORTED_FORMAT"),
    "comment in a jpeg": (as_a_jpeg(BLANK, comment="Ilse"), "UNSUPPORTED_FORMAT"),
    "jpeg of another size": (
        pictured(BLANK, encoded(BLANK.resize((9, 9)), "JPEG"), Filter=Name.DCTDecode),
        "MALFORMED",
    ),
    "colour key": (pictured(BLANK, Mask=[0, 9]), "UNSUPPORTED_FORMAT"),
    "jpeg 2000": (pictured(BLANK, encoded(BLANK, "JPEG2000"), Filter=Name.JPXDecode), "UNSUPPORTED_FORMAT"),
    "inline picture": (saved(Draft("BI /W 2 /H 1 /CS /G /BPC 8 ID ab\nEI")), "UNSUPPORTED_FORMAT"),
    "unknown stream": (
        changed(lambda draft: setattr(draft.root, "Metadata", draft.stream("a"))),
        "UNSUPPORTED_FORMAT",
    ),
    "no Unicode map": (changed(unmapped, "BT /U 9 Tf 9 9 Td <00010002> Tj ET"), "UNSUPPORTED_FORMAT"),
    "password": (Draft().saved(encryption=pikepdf.Encryption(owner="a", user="b")), "ENCRYPTED"),
}


def test_a_clean_file_passes():
    assert [each.text for each in readings(CLEAN)] == ["Hello"]  # And no word of PDF's own.
    assert findings(CLEAN) == []


@pytest.mark.parametrize(("data", "failure"), REFUSED.values(), ids=REFUSED)
def test_what_cannot_be_accounted_for_is_refused(data, failure):
    with pytest.raises(FileFailure, match=failure):
        readings(data)


def test_an_incremental_update_is_refused(tmp_path):
    with pytest.raises(FileFailure, match="MALFORMED"):
        readings(updated(tmp_path))
