"""MSG and winmail.dat, read back with the standard library's mail parser."""

import email
import email.policy
import gzip
import io
import struct

import olefile
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrubgate.parser.formats.legacy import mapi
from scrubgate.parser.formats.legacy.compound import compound_file
from scrubgate.parser.formats.legacy.rtf_body import body_of, pictures_of
from scrubgate.parser.formats.mail import walk_message
from scrubgate.parser.walk import Cleaned
from scrubgate.wire import FileFailure
from tests.jobs.running import message
from tests.parser import outlook
from tests.parser.outlook import Ansi, attached, msg, nested, rtf_only, winmail
from tests.parser.running import apply, extract
from tests.parser.visiting import Replacing

ILSE = {mapi.DISPLAY_NAME: "Varnhagen, Ilse", mapi.ADDRESS: outlook.EXCHANGE}
CORWIN = {mapi.DISPLAY_NAME: "Corwin Blakeslee", mapi.ADDRESS: "corwin@tidewater.example"}


def parsed(data):
    return email.message_from_bytes(data, policy=email.policy.default)


def converted(data):
    extracted = extract(data)
    [part], [content] = extracted.parts, extracted.part_bytes
    assert part.essential and extract(bytes(content)).format == "eml"
    return parsed(bytes(content))


def test_recipients_go_to_their_headers_and_an_internet_address_is_preferred():
    recipients = [
        {**CORWIN, outlook.RECIPIENT_TYPE: 1},
        {**ILSE, outlook.RECIPIENT_TYPE: 2, outlook.SMTP_ADDRESS: "ilse@northfork.example"},
        {mapi.DISPLAY_NAME: "'odile@tidewater.example'", outlook.RECIPIENT_TYPE: 3},
    ]
    mail = converted(msg({mapi.SUBJECT: "Grüße", outlook.SENT: outlook.MARCH_15}, recipients))
    assert mail["To"] == "Corwin Blakeslee <corwin@tidewater.example>"
    assert mail["Cc"] == '"Varnhagen, Ilse" <ilse@northfork.example>'
    assert mail["Bcc"] == "odile@tidewater.example"
    assert (mail["Subject"], mail["Date"].datetime) == ("Grüße", outlook.MARCH_15)


def test_an_exchange_address_is_handed_over_whole():
    data = msg({mapi.SENDER_NAME: "Varnhagen, Ilse", mapi.SENDER_ADDRESS: outlook.EXCHANGE})
    kinds = {each.text: each.hint.kind for each in extract(bytes(extract(data).part_bytes[0])).segments}
    assert (kinds[outlook.EXCHANGE], kinds["Varnhagen, Ilse"]) == ("email", "name")


def test_the_received_headers_stay_but_not_those_of_the_old_parts():
    headers = (
        "Microsoft Mail Internet Headers Version 2.0\r\nReceived: from a.example\r\n\tby b.example\r\n"
        "Subject: As sent\r\nContent-Type: application/ms-tnef\r\n"
        "Content-Transfer-Encoding: base64\r\n\r\n--old\r\n"
    )
    mail = converted(msg({mapi.HEADERS: headers, mapi.SUBJECT: "As filed", mapi.BODY: "Hello"}, [CORWIN]))
    assert mail.get_all("Subject") == ["As sent"] and "b.example" in mail["Received"] and mail["To"]
    assert mail.get_content() == "Hello"


def test_a_value_cannot_add_a_header():
    hostile = "a\r\nX-Added: yes"
    properties = {
        mapi.SUBJECT: hostile,
        mapi.SENDER_NAME: hostile,
        mapi.SENDER_ADDRESS: hostile,
        0x1035: hostile,
    }
    mail = converted(
        msg(properties, attachments=[{**attached(hostile, b"x"), 0x370E: f"text/plain;{hostile}"}])
    )
    assert [part["X-Added"] for part in mail.walk()] == [None] * 3


def test_bodies_are_decoded_by_their_code_pages_and_pictures_stay_beside_their_html():
    html = '<p>Привет<img src="cid:logo@1"></p>'
    properties = {mapi.BODY: Ansi("Привет".encode("cp1251")), mapi.HTML_BODY: html.encode("koi8_r")}
    pages = {mapi.CODE_PAGE: 1251, mapi.INTERNET_CODE_PAGE: 20866}
    files = [
        {**attached("logo.png", b"logo"), outlook.CONTENT_ID: "logo@1"},
        attached("отчёт.csv", bytes(9000)),
    ]
    mail = converted(msg(properties | pages, attachments=files))
    assert [mail.get_body([kind]).get_content() for kind in ("plain", "html")] == ["Привет", html]
    assert mail.get_body(["related"]).get_payload(1)["Content-ID"] == "<logo@1>"
    assert [(part.get_filename(), part.get_content()) for part in mail.iter_attachments()] == [
        ("отчёт.csv", bytes(9000))
    ]


def test_an_attachment_may_outgrow_the_headers_list_of_sectors():
    large = bytes(range(251)) * 70_000
    [file] = converted(msg({}, attachments=[attached("a.bin", large)])).iter_attachments()
    assert file.get_content() == large


def test_messages_nest():
    innermost = nested({mapi.BODY: "Third"}, [CORWIN], [attached("a.txt", b"Fourth")])
    mail = converted(msg({mapi.BODY: "First"}, attachments=[nested({mapi.BODY: "Second"}, (), [innermost])]))
    leaves = [part.get_payload(decode=True) for part in mail.walk() if not part.is_multipart()]
    assert leaves == [b"First", b"Second", b"Third", b"Fourth"]


def test_a_pasted_object_becomes_a_file():
    objects = [{mapi.ATTACHED_DATA: each} for each in ({"CONTENTS": b"%PDF"}, {"Workbook": b"cells"})]
    pdf, workbook = (part.get_content() for part in converted(msg({}, (), objects)).iter_attachments())
    assert (
        pdf == b"%PDF" and olefile.OleFileIO(io.BytesIO(workbook)).openstream("Workbook").read() == b"cells"
    )


def test_a_body_that_is_only_rtf_is_read():
    assert (
        converted(msg(rtf_only(rb"{\rtf1 Dear Il{\b se},\par Thanks}"))).get_content() == "Dear Ilse,\nThanks"
    )


@pytest.mark.parametrize(
    ("rtf", "expected"),
    [
        (rb"{\rtf1{\fonttbl{\f0 Arial;}}{\*\generator X;}M\'fcller \{a\}\tab b}", ("plain", "Müller {a}\tb")),
        (rb"{\rtf1\uc1 \u321?ukasz \u-10179?\u-8704? {\uc0\u233 e}}", ("plain", "Łukasz 😀 ée")),
        (rb"{\rtf1{\fonttbl{\f1\fcharset128 M;}}\f1\'8e\'52\'93c}", ("plain", "山田")),
        (rb"{\rtf1 a{\pict\bin3 }}} 00ff}{\deleted Ilse}b}", ("plain", "ab")),
        (
            rb"{\rtf1\fromhtml1{\*\htmltag64 <p>}"
            rb"\htmlrtf{\b\htmlrtf0 Ilse{\*\htmltag84 &amp;}\htmlrtf &}\htmlrtf0}",
            ("html", "<p>Ilse&amp;"),
        ),
    ],
)
def test_rtf_bodies(rtf, expected):
    assert body_of(rtf) == expected


def test_the_pictures_of_an_rtf_body_are_those_that_it_shows_whole():
    rtf = (
        rb"{\rtf1{\*\shppict{\pict{\*\picprop{\sp{\sn a}{\sv 1}}}\picw9\piccropl0\pngblip{\*\blipuid 11}ab"
        b"\r\n"
        rb"cd}}{\nonshppict{\pict\wmetafile8 01}}{\deleted{\pict\jpegblip 02}}{\pict\piccropl9\pngblip 03}}"
    )
    assert pictures_of(rtf) == [("png", b"\xab\xcd")]


def test_a_contact_and_an_appointment_get_a_card():
    person = {
        mapi.CLASS: "IPM.Contact",
        mapi.DISPLAY_NAME: "Ilse",
        0x3A1C: "415 555 0132",
        0x8000: "i@x.example",
    }
    [card] = converted(msg(person, named=[0x8084])).iter_attachments()
    assert {"FN:Ilse", "TEL;TYPE=CELL:415 555 0132", "EMAIL:i@x.example"} < set(
        card.get_content().splitlines()
    )
    meeting = {mapi.CLASS: "IPM.Appointment", 0x8000: "Dock 2;\nrear", 0x8001: outlook.MARCH_15}
    [card] = converted(msg(meeting, named=[0x8208, 0x820D])).iter_attachments()
    assert {r"LOCATION:Dock 2\;\nrear", "DTSTART:20240315T100000Z"} < set(card.get_content().splitlines())


def test_an_encrypted_message_is_held():
    data = msg({mapi.CLASS: "IPM.Note.SMIME"}, attachments=[attached("smime.p7m", b"\x30\x80")])
    with pytest.raises(FileFailure, match="ENCRYPTED"):
        extract(bytes(extract(data).part_bytes[0]))


def test_damaged_rtf_costs_nothing_beside_a_plain_body():
    assert (
        converted(msg({mapi.RTF_BODY: b"not compressed RTF at all", mapi.BODY: "Hi"})).get_content() == "Hi"
    )


def test_apply_gives_the_cleaned_message_without_converting_again():
    unreadable = msg({mapi.RTF_BODY: b"not compressed RTF at all"})
    with pytest.raises(FileFailure, match="MALFORMED"):
        extract(unreadable)
    assert apply(unreadable, parts=[b"clean"]) == b"clean"


def test_winmail_gives_up_its_body_and_files():
    name = "A long name.txt\0".encode("utf-16-le")
    long_name = struct.pack("<I2H2I", 1, mapi.UNICODE, mapi.ATTACHED_NAME, 1, len(name)) + name
    data = winmail(
        (1, 0x800C, b"Hi\0"), (2, 0x9002, b""), (2, 0x8010, b"ALONGN~1.TXT\0"), (2, 0x800F, b"text")
    )
    mail = converted(data + winmail((2, 0x9005, long_name))[6:] + b"\r\n")
    [file] = mail.iter_attachments()
    assert (mail.get_body().get_content(), file.get_filename(), file.get_content()) == (
        "Hi",
        "A long name.txt",
        b"text",
    )


WHOLE = (
    msg({mapi.BODY: "Hi", outlook.SENT: outlook.MARCH_15}, [CORWIN], [nested(rtf_only(rb"{\rtf1 Hi}"))]),
    winmail((1, 0x9003, struct.pack("<I2H2I4s", 1, mapi.STRING8, mapi.BODY, 1, 2, b"Hi")), (2, 0x9002, b"")),
)


@given(st.sampled_from(WHOLE), st.randoms(use_true_random=True))
def test_damage_is_a_code_and_never_a_crash(whole, random):
    data = bytearray(whole)
    for place in random.sample([place for place in range(8, len(data)) if data[place] not in (0, 255)], 3):
        data[place] = random.randrange(256)
    try:
        assert extract(bytes(data[: random.choice([None, len(data) // 2])])).format in ("msg", "tnef")
    except FileFailure as failure:
        assert "CRASHED" not in str(failure)


@pytest.mark.parametrize(
    "streams",
    [
        {"EncryptionInfo": b"\4\0\4\0", "EncryptedPackage": bytes(64)},
        {"WordDocument": b"\xec\xa5" + bytes(8) + b"\0\1" + bytes(64)},
        {"PowerPoint Document": bytes(64), "Current User": bytes(12) + b"\xdf\xc4\xd1\xf3"},
    ],
)
def test_an_encrypted_document_is_told_by_its_streams(streams):
    with pytest.raises(FileFailure, match="ENCRYPTED"):
        extract(compound_file(streams), "report.docx")


def test_another_programs_compound_file_is_unsupported():
    with pytest.raises(FileFailure, match="UNSUPPORTED_FORMAT"):
        extract(compound_file({"VisioDocument": bytes(64)}), "plan.doc")


@pytest.mark.parametrize(
    ("name", "extension", "content", "new_name", "media_type"),
    [
        ("Terms.DOC", "docx", b"PK\0", "Terms.docx", "wordprocessingml.document"),
        ("terms.xls.gz", "xlsx", gzip.compress(b"PK", mtime=0), "terms.xlsx.gz", "application/octet-stream"),
        ("winmail.dat", "eml", b"Subject: Hi\n\nHello", "winmail.eml", "message/rfc822"),
    ],
    ids=["doc", "compressed", "winmail"],
)
def test_a_converted_attachment_gets_its_new_name_and_type(name, extension, content, new_name, media_type):
    visitor = Replacing()
    visitor.hand_over = lambda inner: Cleaned(iter([content]), extension=extension)
    [part] = parsed(
        visitor.run(walk_message, message("Hi", attachment=(name, b"old")).encode())
    ).iter_attachments()
    assert (part.get_filename(), part.get_content_type().endswith(media_type)) == (new_name, True)
    assert bytes(part.get_content()) == content
