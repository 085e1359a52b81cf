"""Each reader of ours: its check, and the well-formed inputs that a fuzzer starts from."""

import hashlib
import json
import struct
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from scrubgate.parser.formats.legacy import mapi
from scrubgate.parser.registry import FORMATS
from scrubgate.parser.walk import Planted
from tests.corpus.preparing import samples
from tests.fuzz import checks, media
from tests.parser import cards, clinical, dicoms, hl7_and_x12, office_files, opendocuments, outlook, pdfs
from tests.parser.running import as_bytes
from tests.parser.test_mail import attachment, multipart
from tests.parser.test_mbox import box
from tests.parser.test_pdf_text import BOX, SECRET, WAYS_TO_DRAW
from tests.parser.test_subtitles import srt, vtt
from tests.parser.test_xml import EVERYWHERE
from tests.workbook import building

_COMPANY = Path(__file__).parents[2] / "docs/example/company"
_PLANTED = Planted("Ada Quill", "ada@x.example", "415-555-0134", "219-09-9999", "GB82WEST12345698765432")
_SHEET = "xl/worksheets/sheet1.xml"
_BOOK = building.members(building.of_rows([["Name", "Born", "Sum"], ["Ada Quill", 41, '=B2&"Quill"']]))
_SPREADSHEET = opendocuments.flat(
    opendocuments.table("Ada", ["Name", "Age"], ["Ada Quill", opendocuments.formula('[.A2]&amp;"Quill"')]),
    "spreadsheet",
)
_CUES = ("ADA: Call <i>Ilse</i>\nVarnhagen.", "<v Ada Quill>On 415-555-0134 {\\an8}&amp; soon</v>")
_RTF = (
    rb"{\rtf1\ansi\ansicpg1252\fromhtml1{\fonttbl{\f1\fcharset128 a;}}{\*\htmltag64 <p>}\htmlrtf x\htmlrtf0 "
    rb"\uc1\u233? \'e9\f1 Ada\par\bin2 ab{\deleted no}{\pict\pngblip\picw1 89504e47}}"
)
_MAILS = (
    multipart("\nAda Quill", attachment("Content-Type: image/png; name*=utf-8''a%20b.png")),
    b'From: "Quill, Ada" <ada@x.example> (Ada)\n'
    b"To: team: a@x.example, =?utf-8?q?=C3=89lise?= <e@x.example>;\n"
    b"Received: from a.example (a [192.0.2.1]) by b.example; Mon, 1 Jun 2009 04:28:28 +0000\n"
    b"Content-Type: text/plain; charset=iso-8859-1; format=flowed\n"
    b"Content-Transfer-Encoding: quoted-printable\n\nAda Qu=\nill =E9 \nmore\n",
    b"Subject: a\nContent-Type: message/rfc822\n\nFrom: a@x.example\n\nbegin 644 a.txt\n#86)C\n`\nend\n",
)
_DUMPS = (
    "CREATE TABLE public.people (id integer, name character varying(9) DEFAULT E'a\\'b', born date);\n"
    "COPY public.people (id, name, born) FROM stdin;\n1\tAda\\tQuill\t\\N\n\\.\n"
    "CREATE FUNCTION f() RETURNS text AS $a$ SELECT 'Ada' $a$;\n",
    "-- MySQL dump 10.13\n/*!40101 SET NAMES utf8 */;\nCREATE TABLE `t` (`name` varchar(9), `b` blob);\n"
    "INSERT INTO `t` VALUES ('Ada \\'Q\\'',0x4164),('Ilse',_binary 'a');\n",
)
_TEXTS = (
    "# Ada\n\n| Name | Age |\n| --- | --: |\n| Ada Quill | 41 |\n\n[a](mailto:a@x.example)\n",
    "+------+-----+\n| Name | Age |\n+------+-----+\n| Ada  |  41 |\n+------+-----+\n",
    "Then: INSERT INTO t (name, age) VALUES ('Ada', 41), ('Ilse', 38);\nurl: data:text/plain;base64,QWRh\n",
)


class Target(NamedTuple):
    check: Callable[[bytes], None]
    seeds: list[bytes]


def _examples(*extensions):
    return [path.read_bytes() for path in sorted(_COMPANY.rglob("*")) if path.suffix[1:] in extensions]


def _canaries(*formats):
    return [FORMATS[name].canary(_PLANTED) for name in formats]


def _file(name, *seeds, wrapped=bytes):
    """`wrapped` puts the bytes into a container, whose checksums no fuzzer would get past."""

    def check(data):
        file = wrapped(data)
        checks.rewrites(file, name)
        checks.rereads(file, name)

    return Target(check, list(map(as_bytes, seeds)))


def _tnef_properties():
    properties = struct.pack("<I2H2I4s", 1, mapi.STRING8, mapi.BODY, 1, 2, b"Hi")
    return outlook.winmail((1, 0x9003, properties), (2, 0x9002, b""), (2, 0x9005, properties))


def _message():
    properties = {mapi.BODY: "Hi", outlook.SENT: outlook.MARCH_15, mapi.CLASS: "IPM.Contact"}
    inner = [outlook.nested(outlook.rtf_only(_RTF)), outlook.attached("a.txt", b"Ada")]
    return outlook.msg(properties, [{mapi.DISPLAY_NAME: "Ada", mapi.ADDRESS: outlook.EXCHANGE}], inner)


def _bundle(data):
    """`data` is a commit from its second line on, two NULs, and the names in its tree."""
    commit, _, names = data.partition(b"\0\0")
    pack = [b"PACK\0\0\0\2\0\0\0\3"]

    def stored(number, kind, content):
        size = len(content)  # Always in three bytes.
        head = bytes([0x80 | number << 4 | size & 15, 0x80 | size >> 4 & 0x7F, size >> 11])
        pack.append(head + zlib.compress(content))
        return hashlib.sha1(b"%b %d\0%b" % (kind, size, content)).digest()

    blob = stored(3, b"blob", b"Ada Quill")
    tree = stored(2, b"tree", b"".join(name + b"\0" + blob for name in names.split(b"\0")))
    tip = stored(1, b"commit", b"tree %b\n%b" % (tree.hex().encode(), commit))
    body = b"".join(pack)
    return (
        b"# v2 git bundle\n%b refs/heads/main\n\n" % tip.hex().encode() + body + hashlib.sha1(body).digest()
    )


_COMMIT = (
    "author Ada Quill <ada@x.example> 1710493200 +0100\ncommitter Ilse <i@x.example> 1710493260 -0500\n"
    "encoding latin1\n\nMend it\n\nSigned-off-by: Ada Quill <ada@x.example>\n\0\0"
    "100644 Quill.txt\0"
    "120000 link"
)
_ROWS = [json.dumps(row).encode() for row in samples.ROWS[2:]]

TARGETS = {
    "table": _file("a.csv", *_examples("csv"), 'Staff\r\n\r\nName\tNote\r\n"Ada ""Q"""\t"a\nb"\r\n'),
    "json": _file(
        "a.json", *_examples("json", "jsonl"), '[{"ts":"1.2","user":"U012ABCDE","text":"<@U1|a>"}]'
    ),
    "text": _file("a.md", *_examples("md"), *_TEXTS),
    "log": _file("a", *_examples("log", "ini", "sh")),
    "mail": _file("a.eml", *_examples("eml"), *_MAILS),
    "mbox": _file("a.mbox", *_examples("mbox"), box("Ada\n>From a", "Quill")),
    "html": _file(
        "a.html", *_examples("html"), "<table><tr><th>Name<tr><td>A&#100;a<style>a{}</style><!--A-->"
    ),
    "xml": _file("a.xml", *_examples("xml"), EVERYWHERE),
    "subtitles": _file("a.srt", srt(*_CUES), vtt(*_CUES)),
    "hl7": _file("a.hl7", hl7_and_x12.ADMISSION, hl7_and_x12.LOCAL, hl7_and_x12.OLD),
    "x12": _file("a.edi", hl7_and_x12.INSTITUTIONAL, hl7_and_x12.REMITTANCE, hl7_and_x12.ENROLMENT),
    "fhir": _file("a.json", clinical.as_lines(clinical.PATIENT, clinical.DOCUMENT), clinical.FHIR_XML),
    "ccda": _file("a.xml", clinical.SUMMARY),
    "cards": _file("a.ics", cards.CARDS, cards.INVITATION),
    "sql": _file("a.sql", *_canaries("sql"), *_DUMPS),
    "yaml": _file("a.yaml", *_canaries("yaml"), "a: &x [1, 'Ada', {b: \"Qu\"}]\nc: *x # Ada\nd: |\n  Ada\n"),
    "toml": _file("a.toml", *_canaries("toml"), "[[a.b]]\nc = [1, '''Ada''', {d = 1979-05-27}] # Ada\n"),
    "notebook": _file("a.ipynb", *_canaries("notebook")),
    "tnef": _file("winmail.dat", *_canaries("tnef"), _tnef_properties()),
    "msg": _file("a.msg", _message()),
    "rtf": Target(checks.reads_rtf, [_RTF]),
    "dicom": _file("a.dcm", dicoms.saved(dicoms.instance())),
    "archive": _file("a", *_canaries("zip", "tar", "7z")),
    "pdf": _file(
        "a.pdf",
        *WAYS_TO_DRAW.values(),
        f"q {SECRET} {BOX} W n 1 0 0 rg {BOX} f 2 w 9 9 m 20 9 20 20 9 20 c S Q "
        "/P <</ActualText(a)>> BDC EMC",
        wrapped=lambda content: pdfs.Draft(content).saved(),
    ),
    "docx": _file(
        "a.docx",
        office_files.paragraph("Ada Qu", "ill") + office_files.table(["Name"], ["Ada"]),
        wrapped=lambda body: office_files.docx(body.decode("latin_1")),
    ),
    "xlsx": _file(
        "a.xlsx", _BOOK[_SHEET], wrapped=lambda sheet: office_files.zipped(_BOOK | {_SHEET: sheet})
    ),
    "odf": _file(
        "a.fods",
        opendocuments.flat("<text:p>Ada <text:span>Qu</text:span>ill<text:s/></text:p>"),
        _SPREADSHEET,
    ),
    "git": _file("a.bundle", _COMMIT, wrapped=_bundle),
    "sqlite": _file("a.db", *_canaries("sqlite")),
    "picture": Target(media.reads_picture, list(media.pictures())),
    "sound": Target(media.reads_sound, list(media.sounds())),
    "video": Target(media.reads_video, list(media.videos())),
    "corpus-mail": Target(partial(checks.prepares, file_name="a/b/1."), [*_examples("eml"), *_MAILS]),
    "corpus-row": Target(partial(checks.prepares, file_name=None), _ROWS),
    "corpus-scrub": Target(checks.scrubs_row, _examples("jsonl")[0].splitlines() + _ROWS),
}
