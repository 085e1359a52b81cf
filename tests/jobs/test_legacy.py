"""Legacy files through a real job, with the real LibreOffice and readpst in their confined children."""

import email
import email.policy
import io
import mailbox
import re
import struct
import subprocess
import zipfile
from datetime import UTC, datetime

import olefile
import pytest

from scrubgate.cli.doctor import _programs
from scrubgate.parser.formats.legacy import mapi, ole
from scrubgate.parser.formats.legacy.compound import compound_file
from scrubgate.parser.formats.legacy.documents import flat_odf
from scrubgate.parser.formats.legacy.pst_canary import pst_file
from tests.jobs.running import COMPANY, RULES, STAND_IN, message
from tests.libreoffice import convert
from tests.parser import outlook

EMAIL, PHONE = "ilse.varnhagen@northfork.example", "(415) 555-0132"
SENTENCE = f"Pallets: write to {EMAIL} or ring {PHONE}."
SENDER = {mapi.AUTHOR_NAME: "Ilse Varnhagen", mapi.AUTHOR_ADDRESS: outlook.EXCHANGE}
NOTE = {mapi.CLASS: "IPM.Note", mapi.SUBJECT: "Delivery", **SENDER}
MAILBOX = pst_file(
    "Deleted Items",
    [
        {**NOTE, mapi.BODY: f"{SENTENCE}\nFrom now on", **outlook.rtf_only(rb"{\rtf1 The same again}")},
        {**NOTE, **outlook.rtf_only(rb"{\rtf1 Only RTF: %s}" % EMAIL.encode())},
        {mapi.CLASS: "IPM.Contact", mapi.DISPLAY_NAME: "Corwin Blakeslee", 0x3A1C: PHONE},
    ],
)


def rtf(*fields):
    written = (rf"{{\field{{\*\fldinst {field}}}{{\fldrslt As saved}}}}\par " for field in fields)
    return rf"{{\rtf1\ansi{{\info{{\author Ilse Varnhagen}}}}{SENTENCE}\par {''.join(written)}}}".encode()


def streams_of(path):
    with olefile.OleFileIO(path) as file:
        return {name: file.openstream(name).read() for name, *inner in file.listdir() if not inner}


def markup(data):
    package = zipfile.ZipFile(io.BytesIO(data))
    return "".join(package.read(name).decode(errors="replace") for name in package.namelist())


@pytest.fixture(scope="module")
def job(new_user):
    user = new_user()
    # Children may read the import path, so there only LibreOffice's settings keep a link from being followed.
    linked = user.write(
        {"terms.txt": "Pulled in", "logo.png": (COMPANY / "hr/badge.png").read_bytes()}, "linked"
    )
    user.environment["PYTHONPATH"] = f"{linked}:{user.environment.get('PYTHONPATH', linked)}"
    included = f'INCLUDETEXT "{linked}/terms.txt"'
    cells = f"<table:table-cell><text:p>{SENTENCE}</text:p></table:table-cell>" + "".join(
        f'<table:table-cell table:formula="={formula}"/>' for formula in ("TODAY()", "[.B1]+30")
    )
    frame = f'<draw:frame svg:width="20cm" svg:height="5cm"><draw:text-box><text:p>{SENTENCE}</text:p>'
    sheet = flat_odf("spreadsheet", f"<table:table><table:table-row>{cells}</table:table-row></table:table>")
    slides = flat_odf("presentation", f"<draw:page>{frame}</draw:text-box></draw:frame></draw:page>")
    made = user.write({"a.rtf": rtf("DATE"), "a.fods": sheet, "a.fodp": slides}, "made")
    for old, new in (("rtf", "doc"), ("fods", "xls"), ("fodp", "ppt")):
        convert(made, new, made, f"a.{old}")
    workbook = streams_of(made / "a.xls")["Workbook"]
    password = struct.pack("<5H", 0x2F, 54, 1, 1, 1) + bytes(range(48))
    letter = rtf(included, rf'INCLUDEPICTURE "{linked}/logo.png" \\d', "DATE", r"FILENAME \\p")
    attachments = [outlook.attached("terms.rtf", letter), outlook.nested({mapi.BODY: SENTENCE})]
    source = user.write(
        {
            "macro.doc": compound_file(
                streams_of(made / "a.doc") | {"Macros": {"VBA": {"Module1": b"Sub A"}}}
            ),
            "stock.xls": (made / "a.xls").read_bytes(),
            "slides": (made / "a.ppt").read_bytes(),
            "note.msg": outlook.msg({**NOTE, mapi.BODY: SENTENCE}, attachments=attachments),
            "wrapped.eml": message(
                "Hi", attachment=("winmail.dat", outlook.winmail((1, 0x800C, SENTENCE.encode())))
            ),
            "note.oft": outlook.msg({**NOTE, mapi.BODY: "A template"}),
            "archive.pst": MAILBOX,
            "cut.pst": MAILBOX[:-100],
            "locked.xls": compound_file({"Workbook": workbook[:20] + password + workbook[20:]}),
            "damaged.xls": compound_file({"Workbook": SENTENCE.encode() * 100}),
        }
    )
    return user.scrub(source, *RULES)


def mail(job, name):
    return email.message_from_bytes(job.files[name], policy=email.policy.default)


def test_each_ships_in_its_modern_form_or_is_held_for_its_reason(job):
    assert set(job.files) == {
        "macro.docx",
        "stock.xlsx",
        "slides.pptx",
        "note.eml",
        "note.oft.eml",
        "wrapped.eml",
        "archive.mbox",
    }
    assert {name: reason for (name, _), reason in job.holds.items()} == {
        "macro.doc": "macro",
        "cut.pst": "malformed",
        "locked.xls": "encrypted",
        "damaged.xls": "malformed",
    }


def test_the_documents_open_with_their_text_and_without_its_values(job):
    folder = job.user.home / "made"
    names = ("macro.docx", "stock.xlsx", "slides.pptx")
    convert(folder, "pdf", folder, *(job.clean / name for name in names))
    for name in names:
        shown = subprocess.check_output(["pdftotext", (folder / name).with_suffix(".pdf"), "-"], text=True)
        assert "Pallets" in shown
        assert not re.search("(?i)varnhagen|555-0132|Sub A", markup(job.files[name]))


def test_no_link_is_followed_and_nothing_tells_when_or_where_it_was_converted(job):
    terms, _ = mail(job, "note.eml").iter_attachments()
    assert terms.get_filename() == "terms.docx"
    letter = markup(terms.get_content())
    assert "As saved" in letter and not re.search(r"Pulled in|document\.rtf|/media/|removed", letter)
    for text in (letter, markup(job.files["macro.docx"])):
        assert not re.search(r"<w:t[^>]*>\d+/\d+/\d+<", text)
    assert not re.search(r"</f>\s*<v>", stock := markup(job.files["stock.xlsx"])) and "TODAY()" in stock
    assert str(datetime.now(UTC).year) not in "".join(re.findall(r"<dcterms:.*?</dcterms", stock + letter))


def test_mail_is_cleaned_in_every_layer(job):
    note, [unwrapped] = mail(job, "note.eml"), mail(job, "wrapped.eml").iter_attachments()
    assert re.fullmatch(STAND_IN, note["From"].addresses[0].display_name)
    for each in (note, note.get_payload(2).get_content(), unwrapped.get_content()):
        assert re.match(rf"Pallets: write to user_\w+@\S+ or ring {STAND_IN}", each.get_body().get_content())
    assert not re.search(rb"(?i)varnhag", job.files["note.eml"] + job.files["archive.mbox"])


def test_a_mailbox_keeps_its_folders_bodies_and_contacts(job):
    both, only_rtf, contact = mailbox.mbox(job.clean / "archive.mbox")
    assert [each["X-Folder"] for each in (both, only_rtf, contact)] == ["Deleted Items"] * 3
    assert both["From"].replace("\n", "") == mail(job, "note.eml")["From"]
    [text], [from_rtf], [card] = (each.get_payload() for each in (both, only_rtf, contact))
    assert text.get_payload().startswith("Pallets") and from_rtf.get_payload().startswith("Only RTF: user_")
    assert re.search(rf"FN:{STAND_IN}", card.get_payload(decode=True).decode())


def test_without_the_programs_only_their_files_are_held(user, tmp_path):
    user.environment["PATH"] = str(tmp_path)
    source = user.write({"a.rtf": rtf(), "a.pst": MAILBOX, "b.msg": outlook.msg({mapi.BODY: SENTENCE})})
    job = user.scrub(source, *RULES)
    assert list(job.files) == ["b.eml"]
    assert job.holds == {("a.rtf", "file"): "missing_program", ("a.pst", "file"): "missing_program"}


def test_doctor_names_what_is_missing_and_how_to_install_it(tmp_path, monkeypatch):
    assert {check.status for check in _programs()} == {"ok"}
    for name in ("soffice", "swriter"):
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    packages = [check.remedy.split()[-1] for check in _programs() if "apt-get install" in check.remedy]
    assert packages == ["libreoffice-calc", "libreoffice-impress", "pst-utils"]


@pytest.mark.parametrize(
    ("kind", "streams", "expected"),
    [
        ("xls", {"Workbook": struct.pack("<2H4x2B", 0x85, 6, 0, 1)}, True),
        ("xls", {"Workbook": struct.pack("<2H4x2B", 0x85, 6, 1, 0)}, False),
        ("doc", {"ObjectPool": {"_1": {"_VBA_PROJECT_CUR": {"VBA": {"dir": b"x"}}}}}, True),
        ("ppt", {"PowerPoint Document": struct.pack("<2H4I", 2, 1024, 12, 5, 1, 2)}, True),
        ("ppt", {"PowerPoint Document": struct.pack("<2H4I", 2, 1024, 12, 0, 0, 1)}, False),
    ],
)
def test_macros_are_seen_where_each_program_keeps_them(kind, streams, expected):
    assert ole.has_macros(io.BytesIO(compound_file(streams)), kind) is expected
