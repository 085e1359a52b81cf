"""For each limit of a reader: how to make a file that measures `n` by it, and how to read that file."""

import gzip
import io
import os
import sqlite3
import struct
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from openpyxl.utils import get_column_letter
from PIL import Image

from scrubgate.parser import expansion
from scrubgate.parser.formats.legacy import documents, mapi
from scrubgate.parser.formats.pictures import metafiles
from scrubgate.parser.formats.pictures.shown import View, clean_picture
from scrubgate.parser.visitors import Extractor
from scrubgate.parser.zipped import ZipWriter
from scrubgate.recheck.readers import compressed
from scrubgate.recheck.readers.source import Source
from scrubgate.wire import FileFailure
from tests.parser import clinical, dicoms, hl7_and_x12, opendocuments, outlook, packing
from tests.parser.office_files import Linked, docx, zipped
from tests.parser.pdfs import Draft
from tests.parser.running import as_bytes, extract
from tests.parser.test_dicom import nested as nested_sequences
from tests.parser.test_pdf_parts import nested_forms
from tests.recheck.checking import responses
from tests.workbook import building

_MIB = 1 << 20
_XML = '<?xml version="1.0"?>'
_MAIL = "From: ada@x.example\nSubject: a\n"
_CARD = "BEGIN:VCALENDAR\nVERSION:2.0\n"
_DUMP = "-- MySQL dump 10.13\nCREATE TABLE t (a text);\nINSERT INTO t VALUES ("
_ODT = f"{opendocuments.MEDIA_TYPE}text"
_FLAT = (
    '<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0" '
    f'office:mimetype="{_ODT}">{{}}</office:document>'
)
_OBJECT = '<w:p><w:r><w:object><o:OLEObject r:id="rId1" Type="Embed"/></w:object></w:r></w:p>'


class Case(NamedTuple):
    make: Callable[[int], object]
    read: Callable[[object], object]
    lowered: int = 0  # What stands in for a limit that is costly to reach.
    past: float = 1  # A file of so many times the limit, and one more, is past it.


def _raise_first_failure(replies):
    if code := next(filter(None, (reply.part_failure for reply in replies)), None):
        raise FileFailure(code)


def _parser(name):
    def read(data):
        if failures := extract(data, name).part_failures:
            raise FileFailure(failures[0])

    return read


def _without_converting(data):
    with patch.object(documents, "_converted", return_value=[]):
        extract(data, "a.rtf")


def _recheck(name):
    return lambda data: responses(data, name)


def _parser_ratio(data):
    with patch.object(expansion, "_ALWAYS_ALLOWED_BYTES", 0):
        extract(data, "a.gz")


def _recheck_ratio(depth):
    def read(data):
        with patch.object(compressed, "_ALWAYS_ALLOWED_BYTES", 0):
            list(compressed.read(Source(io.BytesIO(data), "a.gz", depth=depth), lambda inner: iter(())))

    return read


def _shown(view):
    def read(data):
        clean_picture(lambda: [data], view, Extractor((replies := []).append))
        _raise_first_failure(replies)

    return read


def _words(size):
    return "pallets " * (size // 8 + 1)


def _padded(data, size):
    return as_bytes(data).ljust(size)


def _gzipped(size):
    return gzip.compress(b"a" * size)


def _write_member(size):
    ZipWriter().add("a", (bytes(min(1 << 20, size - at)) for at in range(0, size, 1 << 20)), stored=True)


def _history(commits):
    with tempfile.TemporaryDirectory() as folder:
        packing.git(folder, "init")
        commit = b"commit refs/heads/main\ncommitter A <a@x.example> 1700000000 +0000\ndata 1\na\n"
        packing.git(folder, "fast-import", "--quiet", input=commit * commits)
        return packing.framed(Path(folder, ".git"))


def _database(objects):
    with sqlite3.connect(":memory:") as database:
        database.execute("PRAGMA writable_schema = ON")
        views = ((f"v{n}", f"v{n}", f"CREATE VIEW v{n} AS SELECT 1") for n in range(objects - 1))
        database.execute("CREATE TABLE t (a)")
        database.executemany("INSERT INTO sqlite_schema VALUES ('view', ?, ?, 0, ?)", views)
        return database.serialize()


def _parquet(values):
    pq.write_table(pa.table({"a": pa.nulls(values)}), file := io.BytesIO())
    return file.getvalue()


def _workbook(member, old, new):
    return building.patched(building.of_rows([["Bay"]]), [(member, old, new)])


def _with_strings(count):
    added = "".join(f"<si><t>{number}</t></si>" for number in range(count - 1))
    return _workbook("xl/sharedStrings.xml", "</sst>", f"{added}</sst>")


def _with_cell(row, column):
    cell = f"{get_column_letter(column)}{row}"
    added = f'<row r="{row}"><c r="{cell}"><v>1</v></c></row></sheetData>'
    return _workbook("xl/worksheets/sheet1.xml", "</sheetData>", added)


def _blank(pixels):
    Image.new("1", (1000, pixels // 1000 + 1)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _with_rtf(packed):
    return outlook.winmail((1, 0x9003, _property(mapi.BINARY, mapi.RTF_BODY, packed)))


def _property(kind, key, value):
    return struct.pack("<I2H2I", 1, kind, key, 1, len(value)) + value + bytes(-len(value) % 4)


def _stored_rtf(rtf):
    return struct.pack("<2I4sI", len(rtf) + 12, len(rtf), b"MELA", 0) + rtf


def _nested_winmail(depth):
    data = outlook.winmail()
    for _ in range(depth):
        inner = _property(mapi.OBJECT, mapi.ATTACHED_DATA, bytes(16) + data)
        data = outlook.winmail((2, 0x9002, b""), (2, 0x9005, inner))
    return data


def _nested_objects(depth):
    inside = opendocuments.frame('<draw:object xlink:href="./A"/>')
    files = {"A/" * level + "content.xml": opendocuments.content(inside) for level in range(1, depth)}
    return opendocuments.package(
        inside, files=files | {"A/" * depth + "content.xml": opendocuments.content("")}
    )


def _pdf_of_pages(count):
    draft = Draft()
    pages = [draft.shared({"/Type": draft.page.Type, "/Parent": draft.root.Pages}) for _ in range(count)]
    draft.root.Pages.Kids, draft.root.Pages.Count = pages, count
    return draft.saved()


def _pdf_with_a_picture(pixels):
    draft, rows = Draft("99 0 0 99 0 0 cm /I Do"), pixels // 8000 + 1
    picture = draft.image(bytes(1000 * rows), (8000, rows), BitsPerComponent=1)
    draft.page.Resources.XObject = {"/I": picture}
    return draft.saved()


def _dicom(frames=1, rows=1, columns=1):
    """It only claims so many."""
    dataset = dicoms.with_pixels(dicoms.instance(), np.zeros((1, 8, 8), np.uint16))
    dataset.NumberOfFrames, dataset.Rows, dataset.Columns = frames, rows, columns
    return dicoms.saved(dataset)


def _nested_gzip(depth):
    return gzip.compress(_nested_gzip(depth - 1)) if depth else b"pallets"


def _growing(times):
    """A gzip file that unpacks to so many times its size. Empty blocks make it as long as that needs."""
    deflater = zlib.compressobj(9, wbits=31)
    body = deflater.compress(b"a" * 4 * _MIB) + deflater.flush(zlib.Z_FULL_FLUSH)
    return body + b"\0\0\0\xff\xff" * ((4 * _MIB // times - len(body)) // 5 - 4) + deflater.flush()


def _nested(opening, closing, depth):
    return opening * depth + closing * depth


PARSER = {
    "visitors.MAX_PARTS": Case(lambda n: zipped(dict.fromkeys(map(str, range(n)), "")), _parser("a.zip"), 20),
    "visitors.MAX_INNER_BYTES": Case(lambda n: gzip.compress(os.urandom(n)), _parser("a.gz"), 5000),
    "expansion.MAX_EXPANDED_BYTES": Case(lambda n: zipped({"a": bytes(n)}), _parser("a.zip"), 5000),
    "expansion._ALWAYS_ALLOWED_BYTES": Case(_gzipped, _parser("a.gz"), _MIB),
    "expansion._MAX_RATIO": Case(_growing, _parser_ratio),
    "zipped._MAX_MEMBER_BYTES": Case(int, _write_member, 5000),
}

FORMATS = {
    "git.history.MAX_COMMITS": Case(_history, _parser("HEAD"), 10),
    "json.tokens.MAX_TOKEN_CHARS": Case(lambda n: f'["{_words(n)}"]', _parser("a.json"), _MIB, 2.1),
    "json.values._MAX_DEPTH": Case(lambda n: _nested("[", "]", n), _parser("a.json")),
    "subtitles._MAX_CHARS": Case(
        lambda n: f"1\n00:00:01,000 --> 00:00:02,000\n{_words(n)}\n", _parser("a.srt"), 5000
    ),
    "mail.boxes.MAX_MESSAGE_BYTES": Case(lambda n: f"{_MAIL}\n{_words(n)}", _parser("a.eml"), 5000),
    "mail.content.MAX_CONTENT_HEADER_BYTES": Case(
        lambda n: f"{_MAIL}Content-Type: text/plain; a={'b' * n}\n\n", _parser("a.eml")
    ),
    "mail.message.MAX_DEPTH": Case(
        lambda n: f"{_MAIL}Content-Type: message/rfc822\n\n" * n, _parser("a.eml")
    ),
    "mail.message.MAX_PARTS": Case(
        lambda n: f"{_MAIL}Content-Type: multipart/mixed; boundary=b\n\n" + "--b\n\na\n" * n + "--b--\n",
        _parser("a.eml"),
        20,
    ),
    "markup.html_walk.MAX_PAGE_CHARS": Case(lambda n: f"<html><p>{_words(n)}", _parser("a.html"), 5000),
    "markup.xml_tokens.MAX_TOKEN_CHARS": Case(
        lambda n: f"{_XML}<r>{_words(n)}</r>", _parser("a.xml"), _MIB, 2.1
    ),
    "markup.xml_walk.MAX_DEPTH": Case(lambda n: _nested("<r>", "</r>", n), _parser("a.xml")),
    "markup.trees.MAX_CHARS": Case(lambda n: clinical.ccda(_words(n)), _parser("a.xml"), 20_000),
    "markup.trees._MAX_DEPTH": Case(lambda n: clinical.ccda(_nested("<r>", "</r>", n)), _parser("a.xml")),
    "cards.components.MAX_BYTES": Case(
        lambda n: f"{_CARD}X-A:{_words(n)}\nEND:VCALENDAR\n", _parser("a.ics"), 5000
    ),
    "cards.components.MAX_DEPTH": Case(
        lambda n: _CARD + _nested("BEGIN:VEVENT\n", "END:VEVENT\n", n) + "END:VCALENDAR\n", _parser("a.ics")
    ),
    "office.elements.MAX_TREE_BYTES": Case(
        lambda n: docx(f"<!--{_words(1000)}-->" * (n // 1000)), _parser("a.docx"), 20_000
    ),
    "office.embedded.MAX_EMBEDDED_BYTES": Case(
        lambda n: docx(_OBJECT, Linked("oleObject", "word/embeddings/a.bin", bytes(n))),
        _parser("a.docx"),
        5000,
    ),
    "pictures.shown.MAX_BYTES": Case(bytes, _shown(View()), 5000),
    "pictures.bitmaps.MAX_PIXELS": Case(_blank, _shown(View(crop=(0.1, 0, 0, 0))), 50_000),
    "pictures.metafiles.MAX_BYTES": Case(_gzipped, metafiles._unzipped, 5000),
    "office.workbook.strings._MAX_SHARED_STRINGS": Case(_with_strings, _parser("a.xlsx"), 20),
    "office.workbook.places.LAST_ROW": Case(lambda n: _with_cell(n, 1), _parser("a.xlsx")),
    "office.workbook.places.LAST_COLUMN": Case(lambda n: _with_cell(2, n), _parser("a.xlsx")),
    "odf.tree.MAX_XML_BYTES": Case(
        lambda n: opendocuments.flat(f"<!--{_words(1000)}-->" * (n // 1000)), _parser("a.fodt"), 20_000
    ),
    "odf.package.MAX_OBJECT_DEPTH": Case(_nested_objects, _parser("a.odt")),
    "legacy.documents.MAX_BYTES": Case(lambda n: _padded(r"{\rtf1 a}", n), _without_converting, 5000),
    "legacy.letter.MAX_RTF_BYTES": Case(
        lambda n: _with_rtf(_stored_rtf(_padded(r"{\rtf1 a}", n))), _parser("winmail.dat"), 5000
    ),
    "legacy.rtf_body._MAX_DEPTH": Case(
        lambda n: _with_rtf(_stored_rtf(rb"{\rtf1 a" + _nested(b"{", b"}", n) + b"}")), _parser("winmail.dat")
    ),
    "legacy.msg.MAX_DEPTH": Case(_nested_winmail, _parser("winmail.dat")),
    "pdf.original.MAX_FILE_BYTES": Case(lambda n: _padded(Draft().saved(), n), _parser("a.pdf"), 5000),
    "pdf.original.MAX_STREAM_BYTES": Case(lambda n: Draft(b" " * n).saved(), _parser("a.pdf"), 5000),
    "pdf.original.MAX_PAGES": Case(_pdf_of_pages, _parser("a.pdf"), 6),
    "pdf.interpreter.MAX_PAGE_OPERATORS": Case(lambda n: Draft("1 w " * n).saved(), _parser("a.pdf"), 500),
    "pdf.interpreter.MAX_FORM_DEPTH": Case(lambda n: nested_forms(n, 1), _parser("a.pdf")),
    "pdf.pixels.MAX_PIXELS": Case(_pdf_with_a_picture, _parser("a.pdf"), 400_000),
    "data.sqlite.schema._MAX_OBJECTS": Case(_database, _parser("a.db"), 20),
    "data.parquet._MAX_VALUES": Case(_parquet, _parser("a.parquet"), 20),
    "data.sql.tokens._MAX_TOKEN_CHARS": Case(
        lambda n: f"{_DUMP}'{_words(n)}');\n", _parser("a.sql"), _MIB, 2.1
    ),
    "data.sql.dump._MAX_STATEMENT_TOKENS": Case(
        lambda n: f"{_DUMP}{'1+' * (n // 2 + 1)}f(1));\n", _parser("a.sql"), 500
    ),
    "data.yaml_files._MAX_DEPTH": Case(lambda n: "a: " + _nested("[", "]", n), _parser("a.yaml")),
    "data.notebook._MAX_CHARS": Case(
        lambda n: _padded('{"cells": [], "metadata": {}, "nbformat": 4}', n), _parser("a.ipynb"), 5000
    ),
    "hl7.syntax.MAX_MESSAGE_CHARS": Case(
        lambda n: f"MSH|^~\\&|||||||ADT^A01|1|P|2.5\rNTE|1||{_words(n)}\r", _parser("a.hl7"), 5000
    ),
    "x12.envelopes.MAX_BYTES": Case(lambda n: _padded(hl7_and_x12.ENROLMENT, n), _parser("a.edi"), 20_000),
    "dicom.frames.MAX_FRAMES": Case(_dicom, _parser("a.dcm")),
    "dicom.frames.MAX_FRAME_PIXELS": Case(lambda n: _dicom(1, 10_000, n // 10_000 + 1), _parser("a.dcm")),
    "dicom.frames.MAX_DECODED_BYTES": Case(
        lambda n: _dicom(n // (2 * 10**6) + 1, 1000, 1000), _parser("a.dcm")
    ),
    "dicom.elements.MAX_DEPTH": Case(lambda n: dicoms.saved(nested_sequences(n)), _parser("a.dcm")),
}

RECHECK = {
    "source.MAX_WHOLE_CHARS": Case(lambda n: f"<html><p>{_words(n)}", _recheck("a.html"), 5000),
    "source.MAX_DEPTH": Case(_nested_gzip, _recheck("a.gz")),
    "compressed._ALWAYS_ALLOWED_BYTES": Case(lambda n: gzip.compress(_gzipped(n)), _recheck("a.gz"), _MIB),
    "compressed._MAX_EXPANSION": Case(_growing, _recheck_ratio(0)),
    "compressed._MAX_INNER_EXPANSION": Case(_growing, _recheck_ratio(1)),
    "mail._MAX_MIME_HEADER_CHARS": Case(
        lambda n: f"{_MAIL}Content-Type: text/plain; a={_words(n)}\n\n", _recheck("a.eml"), 5000
    ),
    "xml_elements._MAX_NESTING": Case(lambda n: _nested("<r>", "</r>", n), _recheck("a.xml")),
    "odf.markup._MAX_NESTING": Case(
        lambda n: _FLAT.format(_nested("<office:text>", "</office:text>", n)), _recheck("a.fodt")
    ),
    "odf._MAX_MANIFEST_BYTES": Case(
        lambda n: zipped({"mimetype": _ODT, "META-INF/manifest.xml": _padded("<a/>", n)}),
        _recheck("a.odt"),
        5000,
    ),
    "pdf.document.MAX_FILE_BYTES": Case(lambda n: _padded(Draft().saved(), n), _recheck("a.pdf"), 5000),
    "picture.MAX_FILE_BYTES": Case(lambda n: _padded(_blank(1), n), _recheck("a.png"), 5000),
    "dicom.elements.MAX_BYTES": Case(lambda n: _padded(_dicom(), n), _recheck("a.dcm"), 50_000),
}

CASES = {
    f"{package}.{name}": case
    for package, cases in {"parser": PARSER, "parser.formats": FORMATS, "recheck.readers": RECHECK}.items()
    for name, case in cases.items()
}
