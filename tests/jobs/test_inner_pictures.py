"""One picture in every format that can hold it, through the real command, and read by Tesseract."""

import base64
import binascii
import contextlib
import email.policy
import gzip
import io
import json
import re
import sqlite3
import subprocess
from email.message import EmailMessage

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image, ImageOps

from scrubgate.notes import HELD_PICTURE
from scrubgate.parser.formats.legacy import mapi
from tests.jobs.running import RULES, message
from tests.parser import opendocuments as odf
from tests.parser import outlook, packing
from tests.parser.office_files import Linked, docx, members_of, pptx, slide, zipped
from tests.parser.pictured import (
    data_url,
    drawing,
    images,
    lettered,
    opened,
    saved,
    wmf,
    workbook_with_cell_pictures,
)

LINES = ("Pallets leave on Monday", "SSN 531-22-8410")
IMAGE = lettered(*LINES)
PNG, JPEG, WMF = saved(IMAGE), saved(IMAGE, "JPEG", comment="Okafor"), wmf(*LINES)
URL, BARE = data_url(PNG), base64.b64encode(PNG).decode()
SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="640" height="240">'
    + "".join(
        f'<text x="24" y="{60 + 70 * number}" font-size="34" font-family="sans-serif">{line}</text>'
        for number, line in enumerate((*LINES, "Undisclosed"))
    )
    + "</svg>"
)
CROP = 'b="35000"'
_ENCODED = re.compile(r"(?:iVBORw0KGg|/9j/)(?:[A-Za-z0-9+/=]|\r?\n ?(?=[A-Za-z0-9+/=]+\r?\n))+")


def related_mail():
    mail = email.message_from_string(message(""), EmailMessage, policy=email.policy.default)
    mail.set_content('<p>See <img src="cid:logo@northfork.example"></p>', subtype="html")
    mail.add_related(PNG, "image", "png", cid="<logo@northfork.example>")
    mail.add_attachment(gzip.compress(WMF), "application", "octet-stream", filename="image001.wmz")
    return mail.as_bytes()


def uuencoded():
    lines = (binascii.b2a_uu(PNG[at : at + 45], backtick=True).decode() for at in range(0, len(PNG), 45))
    return message(f"begin 644 a.png\n{''.join(lines)}`\nend")


def notebook():
    output = {"output_type": "display_data", "metadata": {}, "data": {"image/png": BARE}}
    cell = {"cell_type": "code", "metadata": {}, "source": [], "execution_count": 1, "outputs": [output]}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def database():
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE scans (page BLOB, link TEXT)")
        connection.execute("INSERT INTO scans VALUES (?, ?)", (PNG, URL))
        connection.commit()
        return connection.serialize()


def parquet():
    pq.write_table(pa.table({"page": [PNG]}), file := io.BytesIO())
    return file.getvalue()


def clipped_drawing():
    style = (
        '<office:automatic-styles><style:style style:name="fr1" style:family="graphic">'
        '<style:graphic-properties fo:clip="rect(0in, 0in, 0.5in, 0in)"/></style:style>'
        "</office:automatic-styles>"
    )
    frame = odf.frame('<draw:image xlink:href="a.wmf"/>', 'draw:style-name="fr1"')
    return odf.package(f"<text:p>{frame}</text:p>", before=style, files={"a.wmf": wmf(*LINES, "Undisclosed")})


RTF = (
    rb"{\rtf1\ansi See {\pict\pngblip\picw640\pich160\picwgoal6400\pichgoal1600 %s}\par}"
    % binascii.hexlify(PNG)
)
# Each file, and how many times it shows the picture.
FILES = {
    "plain.docx": (docx(drawing(1) + drawing(2), *images(PNG, WMF)), 2),
    "cropped.docx": (
        docx(
            drawing(1, CROP) + drawing(2, CROP, svg=3),
            *images(wmf(*LINES, "Undisclosed"), saved(lettered(*LINES, "Undisclosed"), "JPEG"), SVG.encode()),
        ),
        3,
    ),
    "mirrored.docx": (docx(drawing(1, flip='flipH="1"'), *images(saved(ImageOps.mirror(IMAGE), "JPEG"))), 1),
    "background.pptx": (pptx(slide('<a:blip r:embed="rId1"/>', Linked("image", "ppt/a.jpg", JPEG))), 1),
    "cells.xlsx": (workbook_with_cell_pictures(JPEG, PNG), 1),
    "clipped.odt": (clipped_drawing(), 1),
    "letter.rtf": (RTF, 1),
    "attached.msg": (outlook.msg({mapi.BODY: "See"}, attachments=[outlook.attached("a.png", PNG)]), 1),
    "pasted.msg": (outlook.msg(outlook.rtf_only(RTF, is_compressed=False)), 1),
    "related.eml": (related_mail(), 2),
    "uuencoded.eml": (uuencoded(), 1),
    "page.html": (f'<html><style>p {{ background: url({URL}) }}</style><img src="{URL}"></html>', 2),
    "record.xml": (f"<a><scan>{base64.encodebytes(PNG).decode()}</scan></a>", 1),
    "notes.md": (f"# Notes\n\n![A scan]({URL})\n", 1),
    "style.css": (f"p {{ background: url('{URL}') }}\n", 1),
    "export.json": (json.dumps({"link": URL, "scan": BARE}).replace("/", r"\/"), 2),
    "table.csv": (f'item,scan\nA,"{URL}"\nB,none\n', 1),
    "settings.yaml": (f"link: {URL}\nscan: !!binary {BARE}\n", 2),
    "analysis.ipynb": (notebook(), 1),
    "card.vcf": (
        f"BEGIN:VCARD\r\nVERSION:3.0\r\nPHOTO;ENCODING=b;TYPE=JPEG:{base64.b64encode(JPEG).decode()}\r\nEND:VCARD\r\n",
        1,
    ),
    "scans.sqlite": (database(), 2),
    "pages.parquet": (parquet(), 1),
    "dump.sql": (f"CREATE TABLE scans (page BLOB);\nINSERT INTO scans VALUES (X'{PNG.hex()}');\n", 1),
    "archive.zip": (zipped({"a.png": PNG, "b.wmf": WMF}), 2),
    "alone.wmf": (WMF, 1),
}


def pictures_in(data, name=""):
    if data.startswith((b"\x89PNG", b"\xff\xd8")):
        return [data]
    if data.startswith(b"PK"):
        inner = members_of(data).values()
    elif data.startswith(b"PAR1"):
        inner = pq.read_table(io.BytesIO(data))["page"].to_pylist()
    elif data.startswith(b"SQLite"):
        with contextlib.closing(sqlite3.connect(":memory:")) as connection:
            connection.deserialize(data)
            inner = connection.execute("SELECT page, CAST(link AS BLOB) FROM scans").fetchone()
    elif name.endswith(".eml"):
        inner = [part.get_payload(decode=True) or b"" for part in email.message_from_bytes(data).walk()]
    elif data.startswith(b"begin 644"):
        inner = [b"".join(map(binascii.a2b_uu, data.splitlines()[1:-1]))]
    else:
        text = data.decode().replace("\r\n ", "")
        inner = [
            *map(base64.b64decode, _ENCODED.findall(text)),
            *map(bytes.fromhex, re.findall(r"(?i)x'(\w+)'", text)),
        ]
    return [picture for each in inner for picture in pictures_in(each)]


@pytest.fixture(scope="module")
def read():
    known = {}

    def read(data, *, is_mirrored=False):
        image = Image.new("RGBA", opened(data).size, "white")
        image.alpha_composite(opened(data).convert("RGBA"))
        flat = saved(ImageOps.mirror(image) if is_mirrored else image)
        if flat not in known:
            command = ["env", "OMP_THREAD_LIMIT=1", "tesseract", "-", "-", "--psm", "11"]
            known[flat] = subprocess.run(command, input=flat, capture_output=True, check=True).stdout.decode()
        return known[flat]

    return read


@pytest.fixture(scope="module")
def job(new_user):
    user = new_user()
    source = user.write({name: content for name, (content, _) in FILES.items()})
    (source / "project").mkdir()
    packing.git(source / "project", "init")
    packing.commit(source / "project", "Add the scan", {"scan.png": PNG})
    return user.scrub(source, *RULES)


def test_nothing_is_held(job):
    assert job.holds == {}


@pytest.mark.parametrize("name", FILES)
def test_the_picture_is_kept_and_clean(job, read, name):
    [path] = [path for path in job.files if path.partition(".")[0] == name.partition(".")[0]]
    pictures = pictures_in(job.files[path], path)
    assert len(pictures) == FILES[name][1]
    for picture in pictures:
        text = read(picture, is_mirrored=name == "mirrored.docx")
        assert "Pallets leave" in text and not re.search("531|8410|Undisclosed", text)
        assert b"Okafor" not in picture


def test_the_values_can_be_read_in_the_originals(read):
    assert "531-22-8410" in read(PNG) and "531-22-8410" in read(JPEG)


def test_a_repository_has_the_clean_picture_in_its_history(job):
    blob = subprocess.check_output(["git", "show", "HEAD:scan.png"], cwd=job.clean / "project")
    assert blob == job.files["project/scan.png"] != PNG


def test_an_inline_picture_is_still_linked_and_a_metafile_is_renamed(job):
    _, _, page, logo, attached = email.message_from_bytes(job.files["related.eml"]).walk()
    assert f"cid:{logo['Content-ID'][1:-1]}" in page.get_payload(decode=True).decode()
    assert (attached.get_content_type(), attached.get_filename()) == ("image/png", "image001.png")
    assert "alone.png" in job.files


def test_without_libreoffice_a_metafile_is_held_and_its_document_ships(new_user):
    user = new_user(PATH="/nonexistent")
    job = user.scrub(user.write({"a.docx": docx(drawing(1), *images(WMF))}), *RULES)
    assert list(job.holds.values()) == ["missing_program"]
    assert pictures_in(job.files["a.docx"]) == [HELD_PICTURE]
