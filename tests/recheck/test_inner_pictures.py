"""A picture is read wherever it sits, and refused where it would be refused alone."""

import base64
import binascii
import json

import pytest
from PIL import PngImagePlugin

from scrubgate.wire import FileFailure
from tests.jobs.running import message
from tests.parser import opendocuments as odf
from tests.parser.office_files import Linked, docx, zipped
from tests.parser.pictured import data_url, drawing, lettered, saved
from tests.recheck.checking import findings

EMAIL = "odalys@brightwater.example"


def text(data):
    return base64.b64encode(data).decode()


def uuencoded(data):
    lines = (binascii.b2a_uu(data[at : at + 45], backtick=True).decode() for at in range(0, len(data), 45))
    return f"> begin 644 a.png\n> {'> '.join(lines)}> `\n> end"


def document(data, crop=""):
    return docx(drawing(1, crop), Linked("image", "word/media/image1.png", data))


def flat(body, before=""):
    return odf.flat(body, before=before).replace(b'xmlns:other="urn:example:other"', b"")


PLACES = {
    "a.md": lambda data: f"{'Filler. ' * 8000}![]({data_url(data)})\n",
    "a.json": lambda data: json.dumps({"photo": text(data)}).replace("/", r"\/"),
    "a.csv": lambda data: f'id,photo\n1,"{data_url(data)}"\n',
    "a.yaml": lambda data: f"photo: {data_url(data)}\n",
    "wrapped.xml": lambda data: f"<a><b>{base64.encodebytes(data).decode()}</b></a>",
    "hex.xml": lambda data: f'<a b="{data.hex()}"/>',
    "a.html": lambda data: f"<html><p>{data_url(data)}</p></html>",
    "quoted.eml": lambda data: message("> " + base64.encodebytes(data).decode().replace("\n", "\n> ")),
    "uuencoded.eml": lambda data: message(uuencoded(data)),
    "a.vcf": lambda data: f"BEGIN:VCARD\r\nPHOTO;ENCODING=b:{text(data)}\r\nEND:VCARD\r\n",
    "a.fodt": lambda data: flat(
        odf.frame(f"<draw:image><office:binary-data>{text(data)}</office:binary-data></draw:image>")
    ),
    "a.docx": document,
    "a.zip": lambda data: zipped({"a.png": data}),
}


@pytest.mark.parametrize("name", PLACES)
def test_it_is_read(name):
    assert ("email", EMAIL) in findings(PLACES[name](saved(lettered(f"Write to {EMAIL}"))), name)


@pytest.mark.parametrize("name", PLACES)
def test_its_metadata_is_refused(name):
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Author", "Okafor")
    with pytest.raises(FileFailure):
        findings(PLACES[name](saved(lettered("Pallets"), pnginfo=notes)), name)


def test_a_crop_is_refused():
    picture = saved(lettered("Pallets"))
    assert findings(document(picture, 'l="-5000"')) == []
    assert findings(flat("", before="<office:styles/>")) == []
    clip = '<style:graphic-properties fo:clip="rect(0cm, 2cm, 0cm, 0cm)"/>'
    for cropped in (
        document(picture, 'l="5000"'),
        flat("", before=f"<office:styles>{clip}</office:styles>"),
    ):
        with pytest.raises(FileFailure):
            findings(cropped)


def test_a_page_may_open_with_a_drawing():
    page = f'<svg><path d="M0 0L8 8"/></svg><p>Write to {EMAIL}</p>'
    assert findings(page, media_type="text/html") == findings(page, "a.md") == [("email", EMAIL)]
