"""What documents, workbooks and presentations share."""

import io

import pytest
from PIL import Image

from scrubgate.notes import HELD_NOTE, HELD_PICTURE
from scrubgate.parser.formats.legacy.compound import compound_file
from scrubgate.parser.formats.office import ole
from scrubgate.v1 import common_pb2
from scrubgate.v1.parser_pb2 import CONCEALED_CROPPED_PICTURE
from scrubgate.wire import FileFailure
from tests.parser.office_files import (
    NAME,
    STAND_IN,
    Cleaned,
    Linked,
    docx,
    half_red_picture,
    members_of,
    package,
    paragraph,
    xml,
    zipped,
)
from tests.recheck.checking import readings

DOCUMENT = "word/document.xml"
PICTURE = Linked("image", "word/media/Varnhagen.png", half_red_picture())
CROPS = {
    "DrawingML": '<pic:blipFill><a:blip r:embed="rId1"/><a:srcRect l="50000"/></pic:blipFill>',
    "Strict": '<pic:blipFill><a:blip r:embed="rId1"/><a:srcRect l="50%"/></pic:blipFill>',
    "fill": '<a:blipFill><a:blip r:embed="rId1"/>'
    '<a:stretch><a:fillRect l="-100000"/></a:stretch></a:blipFill>',
    "VML": '<v:imagedata r:id="rId1" cropleft="32768f"/>',
}
OBJECT = '<w:object><v:shape/><o:OLEObject ProgID="Old.1" r:id="rId1"/></w:object>'


def replace_name(data):
    return Cleaned(data).data if data.startswith(b"PK") else data.replace(NAME.encode(), STAND_IN.encode())


def test_properties_are_cleaned_or_dropped():
    core = f"<dc:creator>{NAME}</dc:creator><cp:lastModifiedBy>Windows User</cp:lastModifiedBy>"
    core += "<cp:lastPrinted>2024-03-15T10:00:00Z</cp:lastPrinted><dc:identifier>unread</dc:identifier>"
    values = {
        "Client": f"<vt:lpwstr>{NAME}</vt:lpwstr>",
        "Account": "<vt:i4>7731</vt:i4>",
        "Raw": "<vt:blob>unread</vt:blob>",
        "MSIP_Label_1_Owner": "<vt:lpwstr>unread</vt:lpwstr>",
    }
    custom = "".join(f'<property name="{name}">{value}</property>' for name, value in values.items())
    beside = (
        Linked("metadata/core-properties", "docProps/core.xml", xml("cp:coreProperties", core)),
        Linked("custom-properties", "docProps/custom.xml", xml("Properties", custom)),
        Linked("metadata/thumbnail", "docProps/thumbnail.jpeg", b"unread"),
        Linked("digital-signature/origin", "_xmlsignatures/origin.sigs", b"unread"),
    )
    cleaned = Cleaned(
        docx(beside=beside), replacements={NAME: STAND_IN, "2024-03-15": "2024-07-19", "7731": "998877665544"}
    )
    assert "unread" not in cleaned.everything
    assert {STAND_IN, "2024-07-19T10:00:00Z", "998877665544"} <= set(cleaned.readings.splitlines())
    assert not cleaned.find("docProps/custom.xml", "i4")
    assert cleaned.hints["Windows User"].kind == ""


def test_a_date_stays_valid_when_the_profile_removes_it():
    cleaned = Cleaned(
        docx('<w:ins w:date="2024-03-15T10:00:00Z"/>'), replacements={"2024-03-15T10:00:00Z": "2024"}
    )
    assert b'w:date="2024-01-01T00:00:00Z"' in cleaned.members[DOCUMENT]


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("https://a.example/a%20b?c=1", "https://a.example/a%20b?c=1"),
        ("https://a.example/Varnhagen", "https://a.example/%5BNAME_0123456789abcdef%5D"),
        ("https://Varnhagen/a", "https%3A//%5BNAME_0123456789abcdef%5D/a"),
    ],
)
def test_a_link_stays_a_valid_address(target, expected):
    cleaned = Cleaned(docx('<w:hyperlink r:id="rId1"/>', Linked("hyperlink", target)))
    assert [each.get("Target") for each in cleaned.find("word/_rels/document.xml.rels", "Relationship")] == [
        expected
    ]


def test_names_of_parts_and_relationships_do_not_ship():
    source = members_of(
        docx(
            '<w:headerReference r:id="rId1"/>',
            Linked("header", "Okafor/Okafor.xml", xml("w:hdr", paragraph("Top"))),
        )
    )
    source = {name: content.replace(b'"rId1"', b'"Okafor"') for name, content in source.items()}
    cleaned = Cleaned(zipped({**source, "word/Okafor.txt": "Okafor"}))
    assert "Okafor" not in cleaned.everything
    assert cleaned.readings == "Top"


def test_what_is_not_understood_is_dropped_with_what_points_at_it():
    foreign = '<w:p xmlns:x="urn:Okafor" mc:Ignorable="x w15" x:by="Okafor">'
    foreign += "<x:note>Okafor</x:note><!--Okafor--></w:p>"
    ink = (
        '<mc:AlternateContent><mc:Choice Requires="w15"><w15:contentPart r:id="rId1"/></mc:Choice>'
        f"<mc:Fallback>{paragraph('Instead')}</mc:Fallback></mc:AlternateContent>"
    )
    cleaned = Cleaned(docx(foreign + ink, Linked("ink", "word/ink.xml", b"<ink>Okafor</ink>")))
    assert "Okafor" not in cleaned.everything
    assert b'mc:Ignorable="w15"' in cleaned.members[DOCUMENT]
    assert not cleaned.find(DOCUMENT, "AlternateContent")
    assert cleaned.readings == "Instead"


@pytest.mark.parametrize(("name", "is_declared"), [("a.docm", True), ("a.docx", False)])
def test_macros_are_dropped_and_the_type_fits_the_extension(name, is_declared):
    macros = Linked("vbaProject", "word/vbaProject.bin", b"Sub AutoOpen")
    cleaned = Cleaned(
        docx("", macros, main_type="application/vnd.ms-word.document.macroEnabled.main+xml"), name
    )
    assert cleaned.visitor.refused == [common_pb2.FAILURE_MACRO]
    assert "AutoOpen" not in cleaned.everything
    assert ("macroEnabled" in cleaned.everything) == is_declared


@pytest.mark.parametrize("crop", CROPS)
def test_only_the_shown_part_of_a_picture_is_handed_over(crop):
    cleaned = Cleaned(docx(CROPS[crop], PICTURE), clean_part=lambda data: data)
    shipped = Image.open(io.BytesIO(cleaned.members["word/media/image1.png"]))
    assert shipped.getcolors() == [(500, (0, 0, 255))]
    assert cleaned.visitor.concealments == [CONCEALED_CROPPED_PICTURE]
    assert b' l="' not in cleaned.members[DOCUMENT]
    assert b"crop" not in cleaned.members[DOCUMENT]


def test_a_held_picture_becomes_the_note():
    cleaned = Cleaned(docx(CROPS["DrawingML"], PICTURE))
    assert [content for name, content in cleaned.members.items() if "media" in name] == [HELD_PICTURE]
    assert cleaned.readings == ""


@pytest.mark.parametrize("wrap", [bytes, lambda data: compound_file({"Package": data})])
def test_an_embedded_document_is_unwrapped_and_cleaned(wrap):
    embedded = Linked("oleObject", "word/embeddings/a.bin", wrap(docx(paragraph(NAME))))
    cleaned = Cleaned(docx(OBJECT, embedded), clean_part=replace_name)
    assert STAND_IN in cleaned.readings
    assert b'ProgID="Word.Document.12"' in cleaned.members[DOCUMENT]


def test_a_packaged_file_is_cleaned_with_its_name_and_loses_its_path():
    embedded = Linked(
        "oleObject", "word/embeddings/a.bin", ole.wrapped(r"C:\Users\okafor\Varnhagen.txt", NAME.encode())
    )
    cleaned = Cleaned(docx(OBJECT, embedded), clean_part=replace_name)
    assert ole.unwrapped(cleaned.members["word/embeddings/oleObject1.bin"]) == (
        f"{STAND_IN}.txt",
        STAND_IN.encode(),
    )
    assert "okafor" not in cleaned.everything
    assert cleaned.readings.count(STAND_IN) == 2


def test_a_held_object_leaves_its_shape():
    cleaned = Cleaned(docx(OBJECT, Linked("oleObject", "word/embeddings/a.bin", b"\0Okafor")))
    assert "Okafor" not in cleaned.everything
    assert (len(cleaned.find(DOCUMENT, "shape")), cleaned.find(DOCUMENT, "OLEObject")) == (1, [])


@pytest.mark.parametrize(("clean_part", "expected"), [(replace_name, STAND_IN), (lambda _: None, HELD_NOTE)])
def test_an_imported_chunk_goes_through_the_queue(clean_part, expected):
    chunk = Linked("aFChunk", "word/a.htm", f"<html><p>{NAME}</p></html>".encode(), (), "text/html")
    assert expected in Cleaned(docx('<w:altChunk r:id="rId1"/>', chunk), clean_part=clean_part).readings


@pytest.mark.parametrize(
    "document",
    [
        b"<w:document",
        b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>',
        b'<a xmlns="urn:other"/>',
        b"<a>" * 300 + b"</a>" * 300,
    ],
)
def test_a_damaged_part_holds_the_file(document):
    with pytest.raises(FileFailure, match="MALFORMED"):
        Cleaned(zipped({**members_of(docx()), DOCUMENT: document}))


def test_a_package_of_another_program_is_not_taken_for_a_plain_zip():
    with pytest.raises(FileFailure, match="UNSUPPORTED"):
        Cleaned(package(Linked("officeDocument", "visio/document.xml", b"<a/>")))


CLEAN = docx(paragraph("Hello"))
UNACCOUNTED = {
    "trailing bytes": CLEAN + b"Okafor",
    "stray member": zipped({**members_of(CLEAN), "word/extra.xml": "<a/>"}),
    "part's name": docx("", Linked("styles", "word/Ilse Okafor.xml", xml("w:styles"))),
    "binary part": docx("", Linked("printerSettings", "word/printer.bin", b"\0\1")),
    "comment": docx("<!--Okafor-->"),
    "foreign namespace": docx('<x xmlns="urn:Okafor"/>'),
    "tracked deletion": docx("<w:p><w:delText>a</w:delText></w:p>"),
    "encoded data": docx(f'<v:shape o:gfxdata="{"UEsDBBQ+" * 40}"/>'),
    "bytes after a picture": docx(
        '<a:blip r:embed="rId1"/>', Linked("image", "word/media/image1.png", HELD_PICTURE + b"Okafor")
    ),
    "crop": docx(CROPS["DrawingML"], Linked("image", "word/media/image1.png", HELD_PICTURE)),
    "second stream": docx(
        "", Linked("oleObject", "word/a.bin", compound_file({"\1Ole10Native": b"a", "More": b"b"}))
    ),
    "bytes after a stream": docx(
        "", Linked("oleObject", "word/a.bin", ole.wrapped("a.txt", b"a") + b"Okafor")
    ),
}


@pytest.mark.parametrize("what", UNACCOUNTED)
def test_the_recheck_refuses_what_it_cannot_account_for(what):
    assert [reading.text for reading in readings(CLEAN)] == ["Hello"]
    with pytest.raises(FileFailure):
        readings(UNACCOUNTED[what])
