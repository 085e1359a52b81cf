import base64
import binascii
import email
import email.policy
import re
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubgate.parser.formats.mail import looks_like_message, walk_message
from scrubgate.parser.formats.mail.message import MAX_DEPTH
from scrubgate.parser.walk import VOCABULARY, Edit
from scrubgate.v1.common_pb2 import (
    FAILURE_ENCRYPTED,
    FAILURE_LIMIT_DEPTH,
    FAILURE_LIMIT_SIZE,
    FAILURE_UNSUPPORTED_FORMAT,
    ROLE_IDENTIFIER,
    ROLE_PATH,
    ROLE_PROSE,
)
from scrubgate.wire import FileFailure
from tests.parser.visiting import Replacing

NAME = {"Ada Quill": "[NAME_1]"}
STAND_INS = {"email": "user_{}@x.invalid", "message_id": "{}@x.invalid", "domain": "h{}.invalid"}
PICTURE = bytes(range(256)) * 2


class Declaring(Replacing):
    """Also replaces every text of a declared kind, as the orchestrator does."""

    def edits(self, text, hint):
        found = super().edits(text, hint)
        stand_in = STAND_INS.get(hint.kind, "[X_{}]").format(binascii.crc32(text.encode()))
        return [Edit(0, len(text), stand_in)] if hint.kind else found

    def declared(self):
        return [f"{segment.hint.kind}={segment.text}" for segment in self.segments if segment.hint.kind]


def parsed(data):
    message = email.message_from_bytes(data, policy=email.policy.default)
    for part in message.walk():
        assert not part.defects
        assert not [defect for value in part.values() for defect in value.defects]
    assert max(map(len, data.splitlines())) <= 998
    return message


def multipart(*parts, kind="mixed"):
    framed = "".join(f"--host.example-1\n{part}\n" for part in parts)
    return (
        f'Content-Type: multipart/{kind}; boundary="host.example-1"\n\n{framed}--host.example-1--\n'.encode()
    )


def attachment(header):
    return f"{header}\nContent-Transfer-Encoding: base64\n\n{base64.encodebytes(PICTURE).decode()}"


@pytest.mark.parametrize(
    ("header", "declared"),
    [
        ('From: "Quill, Ada" <ada@x.example>', ["name=Quill, Ada", "email=ada@x.example"]),
        ("From: ada@x.example (Ada Quill)", ["name=Ada Quill", "email=ada@x.example"]),
        ("From: ada at x.example (Ada Quill)", ["name=Ada Quill", "email=ada at x.example"]),
        ("From: =?utf-8?q?Quill=2C_Zo=C3=AB?= <z@x.example>", ["name=Quill, Zoë", "email=z@x.example"]),
        ("From: =?utf-8?b?Wm/D?=\n =?utf-8?b?qw==?= <z@x.example>", ["name=Zoë", "email=z@x.example"]),
        ("From: Zoë <zoë@x.example>", ["name=Zoë", "email=zoë@x.example"]),
        ("To: \"'ada@x.example'\" <ada@x.example>", ["email=ada@x.example"] * 2),
        ('To: "Ada Quill (E-mail)" <ada@x.example>', ["name=Ada Quill", "email=ada@x.example"]),
        ("To: Ada Quill [mailto:ada@x.example]", ["name=Ada Quill", "email=ada@x.example"]),
        ("To: ada.quill@, <.quill@x.example>", ["email=ada.quill@", "email=.quill@x.example"]),
        ('To: "ada"@x@y', ['email="ada"@x@y']),
        ("To: ada@x.example bo@x.example;", ["email=ada@x.example", "email=bo@x.example"]),
        ('To: "Ada Quill <ada@x.example>', ["name=Ada Quill", "email=ada@x.example"]),
        ("To: Quills: ada@x.example;, Bo Reed", ["name=Quills", "email=ada@x.example", "name=Bo Reed"]),
        ("To: undisclosed-recipients:;", []),
        ("Return-Path: <>", []),
        ("X-To: Ada Quill, Bo M Reed", ["name=Ada Quill", "name=Bo M Reed"]),
        ("X-To: Quill Jr., Ada B. </O=ACME/CN=AQUILL>", ["name=Quill Jr., Ada B.", "id=/O=ACME/CN=AQUILL"]),
        ("X-cc: Ada Quill/HOU/ACME@ACME", ["name=Ada Quill", "id=Ada Quill/HOU/ACME@ACME"]),
        ("X-From: Ada Quill <ada@x.example>@ACME", ["name=Ada Quill", "email=ada@x.example"]),
        ("X-Origin: Quill-A", ["id=Quill-A"]),
        ("X-FileName: aquill.nsf", ["id=aquill"]),
        ("X-Folder: \\AQUILL (Old)\\Quill, Ada\\Inbox", ["id=AQUILL (Old)", "name=Quill, Ada"]),
        ("References: <1@quill>\n <2@quill>", ["message_id=1@quill", "message_id=2@quill"]),
        ("Message-ID: 1@quill", ["message_id=1@quill"]),
        ("List-Id: Chat <chat.quill.example>", ["domain=chat.quill.example"]),
        ("List-Unsubscribe: <https://quill.example/u?ada>", ["domain=quill.example", "id=u?ada"]),
        (
            "Received: from adapc (a.quill.example [192.0.2.1]) by mx.example with ESMTP id 4Fq9\n"
            " for <ada@x.example>; Mon, 1 Jun 2009 04:28:28 -0000",
            ["domain=adapc", "domain=a.quill.example", "domain=mx.example", "id=4Fq9", "email=ada@x.example"],
        ),
    ],
)
def test_headers_declare_what_they_hold(header, declared):
    visitor = Declaring()
    clean = visitor.run(walk_message, f"{header}\n\nHello\n".encode())
    assert visitor.declared() == declared
    assert not re.search(rb"(?i)ada|quill|reed|acme|zo", clean)
    assert parsed(clean).keys() == [header.partition(":")[0]]


@pytest.mark.parametrize("eol", ["\n", "\r\n", "\r"])
def test_only_what_changes_is_rewritten(eol):
    source = (
        "To:   bo@x.example,\n\tcy@x.example\nSubject: for Ada Quill\nMime-Version: 1.0\n\nHi Ada Quill \n"
    )
    visitor = Replacing(NAME)
    clean = visitor.run(walk_message, source.replace("\n", eol).encode())
    assert clean == source.replace("Ada Quill", "[NAME_1]").replace("\n", eol).encode()
    assert [(segment.hint.role, segment.hint.label) for segment in visitor.segments[2:]] == [
        (ROLE_PROSE, "Subject"),
        (ROLE_PROSE, ""),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_message_saved_by_an_editor_reads_the_same(encoding):
    visitor = Replacing({"Zoë Quill": "[NAME_1]"})
    source = "\nFrom: Zoë Quill <z@x.example>\n\nWith kind regards, Zoë Quill\n".encode(encoding)
    assert (
        visitor.run(walk_message, source)
        == b'From: "[NAME_1]" <z@x.example>\n\nWith kind regards, [NAME_1]\n'
    )


@pytest.mark.parametrize(
    "header",
    [
        "DKIM-Signature: v=1; d=quill.example",
        "ARC-Seal: i=1",
        "Thread-Index: AcnicSNoBw19cMU8",
        "Autocrypt: addr=ada@x.example",
        "Content-Length: 6",
        "X-OriginalArrivalTime: FILETIME=[257EAB50:01C9E271]",
        f"X-Vendor-Data: {'QWRh' * 20}",
    ],
)
def test_headers_that_encode_originals_are_dropped(header):
    assert Replacing().run(walk_message, f"{header}\nSubject: a\n\nb".encode()) == b"Subject: a\n\nb"


def test_a_vendor_header_name_is_kept_from_the_models():
    visitor = Replacing()
    visitor.run(walk_message, b"From: a@example.com\nX-MS-Exchange-CrossTenant-id: 1\n\nhi")
    assert [each.hint for each in visitor.segments if each.text.startswith("X-MS")] == [VOCABULARY]


def test_an_unusual_header_name_is_read():
    visitor = Replacing({"Quill": "[ORG_1]: x"})
    assert visitor.run(walk_message, b"X-Quill-Desk: 7\n\n") == b"X-ORG_1x-Desk: 7\n\n"
    assert visitor.segments[0].hint.role == ROLE_IDENTIFIER


def test_a_date_cut_to_its_year_is_still_a_date():
    date = "Mon, 4 Dec 2000 00:57:00 -0800"
    clean = Replacing({date: "2000"}).run(walk_message, f"Date: {date}\n\n".encode())
    assert parsed(clean)["Date"].datetime.isoformat() == "2000-01-01T00:00:00"


@pytest.mark.parametrize(
    ("source", "clean"),
    [
        (b"Subject: a\nHi Ada Quill\n", b"Subject: a\n\nHi [NAME_1]\n"),
        (b"Subject: a\nAda Quill\nX-To: \n\nb", b"Subject: a [NAME_1]\nX-To: \n\nb"),
        (b"Subject : a\n\nb", b"Subject: a\n\nb"),
        (b"Content-Type: multipart/mixed\n\nAda Quill", b"Content-Type: text/plain\n\n[NAME_1]"),
        (b"Content-Type: text/plain (Ada Quill)\n\nb", b"Content-Type: text/plain\n\nb"),
        (
            b"Content-Type: multipart/mixed; boundary=b\n\nAda Quill\n--b\n\n--=_part_1_\nAda Quill",
            b'Content-Type: multipart/mixed; boundary="=_part_2_"\n\n'
            b"[NAME_1]\n--=_part_2_\n\n--=_part_1_\n[NAME_1]\n--=_part_2_--\n",
        ),
    ],
)
def test_broken_structure_is_mended(source, clean):
    assert Replacing(NAME).run(walk_message, source) == clean
    parsed(clean)


@pytest.mark.parametrize("transfer", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize(
    ("charset", "text"), [("utf-8", "Grüße"), ("koi8-r", "Привет"), ("iso-2022-jp", "件名")]
)
def test_a_body_is_written_back_in_its_own_encodings(transfer, charset, text):
    message = EmailMessage()
    message.set_content(f"{text} Ada Quill\n", charset=charset, cte=transfer)
    clean = parsed(Replacing(NAME).run(walk_message, bytes(message)))
    assert clean.get_content() == f"{text} [NAME_1]\n"
    assert (clean["Content-Transfer-Encoding"], clean.get_content_charset()) == (transfer, charset)


def test_a_footer_after_base64_is_read():
    source = b"Content-Transfer-Encoding: base64\n\nSGVsbG8K=\nSent by Ada Quill\n"
    assert parsed(Replacing(NAME).run(walk_message, source)).get_content() == "Hello\nSent by [NAME_1]\n"


@pytest.mark.parametrize(
    ("parameter", "body", "clean"),
    [
        ("", "> Hi Ada \n> Quill and \n> all\n", "> Hi [NAME_1] and \n> all\n"),
        ("; delsp=yes", "Hi Ada Qu \nill\n", "Hi [NAME_1]\n"),
        ("", "> Ada \nQuill\n", "> Ada \nQuill\n"),
    ],
)
def test_flowed_paragraphs_are_read_whole(parameter, body, clean):
    head = f"Content-Type: text/plain; format=flowed{parameter}\n\n"
    assert Replacing(NAME).run(walk_message, (head + body).encode()) == (head + clean).encode()


def test_an_inline_picture_stays_linked():
    page = 'Content-Type: text/html\n\n<img src="cid:logo%40quill"><b>Ada</b> Quill'
    source = multipart(page, attachment("Content-Type: image/png\nContent-ID: <logo@quill>"), kind="related")
    clean = Declaring(NAME).run(walk_message, source)
    html, picture = parsed(clean).iter_parts()
    assert html.get_content() == f'<img src="cid:{picture["Content-ID"][1:-1]}"><b>[NAME_1]</b>'
    assert picture.get_content() == PICTURE
    assert b"quill" not in clean
    assert b"host.example" not in clean


@pytest.mark.parametrize(
    ("parameter", "name", "clean_name"),
    [
        ("filename=Ada Quill.pdf", "Ada Quill.pdf", "[NAME_1].pdf"),
        ('filename="Ada Quill (1).tar.gz"', "Ada Quill (1).tar.gz", "[NAME_1] (1).tar.gz"),
        ("filename*0*=utf-8''%C3%A9%20Ada%20Qu; filename*1=ill.pdf", "é Ada Quill.pdf", "é [NAME_1].pdf"),
        ('filename="=?utf-8?q?Ada_Quill.pdf?="', "Ada Quill.pdf", "[NAME_1].pdf"),
        ('filename="à Ada Quill"', "à Ada Quill", "à [NAME_1]"),
    ],
)
def test_attachments_are_parts_with_clean_names(parameter, name, clean_name):
    visitor = Replacing(NAME, clean_part=lambda data: b"clean")
    head = f"Content-Type: application/pdf\nContent-Disposition: attachment; size=512; {parameter}"
    (part,) = parsed(visitor.run(walk_message, multipart(attachment(head)))).iter_parts()
    assert (part.get_filename(), part.get_content()) == (clean_name, b"clean")
    assert visitor.parts == [(name, "application/pdf", PICTURE)]
    assert [segment.hint.role for segment in visitor.segments] == [ROLE_PATH]


def test_a_held_attachment_becomes_a_note_and_changes_nothing_that_is_read():
    source = multipart(attachment('Content-Type: image/png; name="a.png"'), "\nAda Quill")
    holding, shipping = Replacing(clean_part=lambda data: None), Replacing(NAME)
    note, _ = parsed(holding.run(walk_message, source)).iter_parts()
    shipping.run(walk_message, source)
    assert "was removed" in note.get_content()
    assert (holding.segments, holding.parts) == (shipping.segments, shipping.parts)


@pytest.mark.parametrize("quote", ["", "> "])
@pytest.mark.parametrize("scheme", ["uuencode", "headless", "base64"])
def test_files_pasted_into_a_body_are_parts(quote, scheme):
    lines = [
        binascii.b2a_uu(PICTURE[start : start + 45], backtick=True).decode() for start in range(0, 512, 45)
    ]
    block = {
        "uuencode": ["begin 644 Ada Quill.png\n", *lines, "`\n", "end\n"],
        "headless": lines,
        "base64": base64.encodebytes(PICTURE).decode().splitlines(keepends=True),
    }[scheme]
    source = f"Subject: a\n\nSee:\n{''.join(quote + line for line in block)}\nBye\n".encode()
    holding = Replacing(clean_part=lambda data: None)
    assert re.fullmatch(
        rb"Subject: a\n\nSee:\n(> )?\(An attachment .*\)\n\nBye\n", holding.run(walk_message, source)
    )
    assert holding.parts[0][2] == PICTURE
    rereading = Replacing()
    clean = Replacing(NAME, clean_part=lambda data: data[::-1]).run(walk_message, source)
    assert b"Quill" not in rereading.run(walk_message, clean)
    assert rereading.parts[0][2] == PICTURE[::-1]


def test_signatures_are_removed():
    armour = "-----BEGIN PGP SIGNATURE-----\nComment: Ada\n\niQEzBAEB\n=njUN\n-----END PGP SIGNATURE-----"
    source = multipart(
        f"\nHi\n{armour}\nBye", attachment("Content-Type: application/pgp-signature"), kind="signed"
    )
    clean = parsed(Replacing().run(walk_message, source))
    assert clean.get_content_type() == "multipart/mixed"
    assert [part.get_content() for part in clean.iter_parts()] == ["Hi\n\nBye"]


@pytest.mark.parametrize(
    "part",
    [
        "Content-Type: message/rfc822\n\nFrom: ada@quill.example\n\nAda Quill",
        "Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
        + base64.b64encode(b"From: ada@quill.example\n\nAda Quill").decode(),
        "Content-Type: text/rfc822-headers\n\nFrom: ada@quill.example\nSubject: =?utf-8?q?Ada_Quill?=\n",
        "Content-Type: message/delivery-status\n\nReporting-MTA: dns; quill.example\n\n"
        "Final-Recipient: rfc822; ada@quill.example\nStatus: 5.1.1\n",
    ],
)
def test_inner_messages_are_read_as_mail(part):
    visitor = Declaring(NAME)
    clean = visitor.run(walk_message, multipart(part))
    assert "email=ada@quill.example" in visitor.declared()
    assert b"quill" not in clean.lower()
    assert b"@x.invalid" in clean
    parsed(clean)


def test_an_encrypted_inner_message_is_held_alone():
    visitor = Replacing(clean_part=lambda data: None)
    inner = "Content-Type: application/pkcs7-mime\n\nMIAG"
    text, note = parsed(
        visitor.run(walk_message, multipart("\nHi", f"Content-Type: message/rfc822\n\n{inner}"))
    ).iter_parts()
    assert (text.get_content(), note.get_content_type()) == ("Hi", "text/plain")
    assert visitor.parts[0][2] == inner.encode()


@pytest.mark.parametrize(
    ("source", "code"),
    [
        (multipart("\na", kind="encrypted"), FAILURE_ENCRYPTED),
        (b"Content-Type: application/x-pkcs7-mime\n\nMIAG", FAILURE_ENCRYPTED),
        (b"Subject: a\n\n-----BEGIN PGP MESSAGE-----\n", FAILURE_ENCRYPTED),
        (b"Content-Transfer-Encoding: x-gzip64\n\nH4sI", FAILURE_UNSUPPORTED_FORMAT),
        (b"Content-Type: message/rfc822\n\n" * (MAX_DEPTH + 1), FAILURE_LIMIT_DEPTH),
        (b"Content-Type: text/plain" + b";" * 20_000, FAILURE_LIMIT_SIZE),
    ],
    ids=range(6),
)
def test_refusals(source, code):
    with pytest.raises(FileFailure) as failure:
        Replacing().run(walk_message, source)
    assert failure.value.code == code


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("Received: by x\nMessage-ID: <1@x>\n\n", True),
        ("\ufeffFrom: ada@x.example\r\nSubject: a\r\n\r\n", True),
        ("From: Ada\nTo: Bo\nSubject: a memo\n\n", False),
        ("from: ada@x.example\nto: bo@x.example\n", False),
        ("Dear Bo,\nFrom: ada@x.example\nTo: bo@x.example\n", False),
    ],
)
def test_recognition(head, expected):
    assert looks_like_message(head) is expected


HOSTILE = st.lists(
    st.sampled_from([*'\r\n"\\<>(),;:@é ', "Bcc: x", "=?", "x" * 1100, "\n--=_part_1_\n"])
).map("".join)


@settings(max_examples=60, deadline=None)
@given(HOSTILE)
def test_no_replacement_changes_the_structure(replacement):
    head = "From: Q <Q@x.example>\nMessage-ID: <Q@x>\nSubject: a Q\nReceived: by Q.example\nX-To: Q, a Q\n"
    source = head.encode() + multipart("\na Q", attachment('Content-Type: image/png; name="Q.png"'))
    clean = parsed(Replacing({"Q": f"a{replacement}"}).run(walk_message, source))
    assert [part.keys()[:1] for part in clean.iter_parts()][1:] == [["Content-Type"]]
    assert clean.keys() == ["From", "Message-ID", "Subject", "Received", "X-To", "Content-Type"]
    assert len(clean["From"].addresses) == 1


WORDS = st.lists(st.sampled_from(["Ada Quill", "é", "語", "=", "From", ">", ".", "a" * 50, "x,"]), min_size=1)


@settings(max_examples=60, deadline=None)
@given(
    WORDS, st.lists(WORDS, max_size=4), st.sampled_from(["base64", "quoted-printable", "8bit"]), st.booleans()
)
def test_round_trip(subject, lines, transfer, crlf):
    message = EmailMessage(email.policy.SMTP if crlf else email.policy.default)
    message["Subject"] = " ".join(subject)
    message.set_content("".join(" ".join(line) + "\n" for line in lines), cte=transfer)
    source = bytes(message)
    original = email.message_from_bytes(source, policy=email.policy.default)
    assert Replacing().run(walk_message, source) == source
    clean = email.message_from_bytes(Replacing(NAME).run(walk_message, source), policy=email.policy.default)
    assert clean["Subject"].strip() == original["Subject"].strip().replace("Ada Quill", "[NAME_1]")
    assert clean.get_content() == original.get_content().replace("Ada Quill", "[NAME_1]")


@settings(max_examples=150, deadline=None)
@given(
    st.sampled_from(["To", "X-cc", "References", "Received", "X-Folder", "List-Post", "Content-Disposition"]),
    st.lists(st.sampled_from([*'"\\<>()[],;:@=/ .', "Quill", "a.example", "from ", "\n "])).map("".join),
)
def test_no_word_of_a_malformed_header_goes_unread(name, value):
    clean = Declaring({"Quill": "[X]", "quill": "[X]"}).run(walk_message, f"{name}: {value}\n\nHi".encode())
    assert b"quill" not in clean.lower()
    assert email.message_from_bytes(clean).get_payload() == "Hi"
