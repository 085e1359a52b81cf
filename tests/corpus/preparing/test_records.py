import base64
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrubgate.corpus.preparing.checks import derived_differences, fault_in_record
from scrubgate.corpus.preparing.cleaning import cleaned_body
from scrubgate.corpus.preparing.mailboxes import mailbox_of
from scrubgate.corpus.preparing.segments import core_of, current_of
from scrubgate.mail_rows import Limits
from scrubgate.parser.corpus.visible_html import visible_text
from tests.corpus.preparing.samples import FIRST, LIMITS, REPLYING, line_of

HEAD = "From: Ilse Varnhagen <ilse@northfork.example>\nSubject: =?utf-8?q?Caf=C3=A9?=\n"


def mail(rest):
    return line_of(HEAD.encode() + (rest.encode() if isinstance(rest, str) else rest), file_name="1.eml")


def multipart(subtype, *parts, preamble="", epilogue=""):
    inside = "".join(f"--{subtype}\n{part}\n" for part in parts)
    head = f"Content-Type: multipart/{subtype}; boundary={subtype}\n\n"
    return f"{head}{preamble}{inside}--{subtype}--\n{epilogue}"


def test_the_five_views():
    views = line_of(FIRST | {"body": "Yes.\n-- \nIlse\n\nOn Monday, Corwin wrote:\n> Well?"})["views"]
    headers = views.pop("structured_headers")
    assert views == {
        "full_visible_body": "Yes.\n-- \nIlse\n\nOn Monday, Corwin wrote:\n> Well?",
        "current_body": "Yes.\n-- \nIlse",
        "subject_current_body": "Pallets for Corwin Blakeslee\n\nYes.\n-- \nIlse",
        "current_body_core": "Yes.",
    }
    assert headers["message_id"] == "7001.ilse@northfork.example"
    assert headers["to"] == [
        {"name": "Blakeslee, Corwin", "address": "corwin@tidewater.example"},
        {"name": "", "address": "dock.seven@tidewater.example"},
    ]


@pytest.mark.parametrize(
    ("raw", "clean"),
    [
        ("a\r\nb\rc\u2028d\x85e", "a\nb\nc\nd\ne"),
        ("cafe\u0301 cafe\u200b\u0301", "café café"),
        ("il\u202ese\u00ad@north\u2060fork\ufe0f.ex\x00ample\U000e0041", "ilse@northfork.example"),
        ("555\u200d-01\u200c\u200b\u200d32", "555-0132"),
        ("می\u200cخواهم 👩\u200d🔧", "می\u200cخواهم 👩\u200d🔧"),
        (" \n\n\tindented \n", "\tindented"),
    ],
)
def test_cleaning(raw, clean):
    assert cleaned_body(raw, Counter()) == clean


@pytest.mark.parametrize(
    "history",
    [
        " -----Original Message-----\nFrom: C\n\nOld",
        "---------------------- Forwarded by Corwin Blakeslee/HOU on 01/02/2001\nOld",
        "Begin forwarded message:\n\nOld",
        "________________________________\nFrom: C\nSent: Monday\nTo: I\nSubject: x\n\nOld",
        "\tCorwin Blakeslee\n\t01/02/2001 09:19 AM\n\t\t\n\t\t To: Ilse\n\t\t cc: \n\t\t Subject: x\n\nOld",
        "From: Corwin on 24/10/2000 08:42 CDT\nTo: Ilse\n\nSubject: x\n\nOld",
        ">>> <corwin@tidewater.example> 2/16/01 10:41:43 am >>>\nOld",
        "On Mon, 14 May 2001, Corwin Blakeslee <\ncorwin@tidewater.example> wrote:\n\n> Old",
        "> Old\n> and older",
    ],
)
def test_earlier_messages_are_not_current(history):
    assert current_of(f"New\n\n{history}") == "New"


@pytest.mark.parametrize(
    "body",
    [
        "Margins:\n> 5% is fine",
        "Here is what Corwin wrote:\nnothing",
        "From: the dock\nTo: the yard\nby noon",
        "Lunch\n01/02/2001 12:00 PM\nBring the list",
        "Totals\n--\n" + "row\n" * 30 + "end",
        "This message is confidential, so tell nobody.",
    ],
)
def test_what_is_in_doubt_stays(body):
    assert core_of(current_of(body)) == body


def test_answers_between_quotations_stay():
    assert current_of("Corwin wrote:\n> When?\nNoon.\n> Where\n> exactly?\nDock 7.") == "Noon.\nDock 7."


@pytest.mark.parametrize(
    "tail",
    [
        "-- \nIlse\nNorthfork",
        "Sent from my iPhone",
        "**********\nThis e-mail is confidential. If you are not the\nintended recipient, delete it.",
    ],
)
def test_a_tail_is_left_out_of_the_core_alone(tail):
    views = line_of({"body": f"Yes.\n\n{tail}"})["views"]
    assert (views["current_body"], views["current_body_core"]) == (f"Yes.\n\n{tail}", "Yes.")


def test_html_keeps_what_is_seen_or_spoken():
    page = """<html><head><style>.no {}</style><script>no()</script></head><body><!-- no -->
    <p>Il<b>se</b> &amp;&nbsp;<a href="https://no.example/" title="Corwin">co</a></p>
    <img src="cid:no" alt="Her portrait"><img alt="https://no.example/a.png"><br>
    <input value="typed" placeholder="hint"><input type="hidden" value="no">
    <!--[if mso]><p>Outlook</p><![endif]--><!--[if gte mso 9]><xml><w:View>no</w:View></xml><![endif]-->
    <noscript>Plain</noscript><svg><text>Drawn</text></svg><table><tr><td>1</td><td>2</td></tr></table>
    <blockquote type="cite">Old<br>news</blockquote><pre>a  b\n c</pre>"""
    assert list(filter(None, visible_text(page).split("\n"))) == [
        *("Ilse & Corwin co", "Her portrait", "hint typed", "Outlook", "Plain", "Drawn", "1 2"),
        *("> Old", "> news", "a  b", " c"),
    ]


def test_every_visible_part_of_mime_is_kept_and_the_rest_is_counted():
    html = "Content-Type: text/html\n\n"
    record = mail(
        multipart(
            "mixed",
            multipart("alternative", "\nSame  words", f"{html}<p>Same words</p>", f"{html}Other words"),
            "Content-Type: text/calendar; charset=iso-8859-1\nContent-Transfer-Encoding: base64\n\n"
            + base64.b64encode("Réunion".encode("latin-1")).decode(),
            "Content-Disposition: attachment; filename=a.txt\n\nAttached",
            "Content-Type: image/png\n\nPixels",
            "Content-Type: message/rfc822\n\nFrom: Corwin\nReceived: by relay\nIn-Reply-To: <1@x>\n"
            "Content-Transfer-Encoding: quoted-printable\n\nIn=\nner",
            preamble="Before\n",
            epilogue="After",
        )
    )
    assert record["views"]["full_visible_body"].split("\n\n") == [
        *("Before", "Same  words", "Other words", "Réunion"),
        *("---------- Forwarded message ----------\nFrom: Corwin\nIn-Reply-To: <1@x>", "Inner", "After"),
    ]
    assert record["views"]["structured_headers"]["subject"] == "Café"
    assert record["cleaning"] == {
        "attachments_skipped": 1,
        "equal_alternatives_skipped": 1,
        "html_parts": 2,
        "inline_messages": 1,
        "multiparts": 2,
        "non_text_parts_skipped": 1,
        "transfer_decoded_parts": 2,
    }


def test_an_unencoded_header_is_read_in_the_charset_of_the_body():
    raw = "Subject: Поддоны\nContent-Type: text/plain; charset=koi8-r\n\nЗавтра".encode("koi8-r")
    assert line_of(raw, file_name="")["views"]["subject_current_body"] == "Поддоны\n\nЗавтра"


@pytest.mark.parametrize(
    ("rest", "reason"),
    [
        ("Content-Transfer-Encoding: rot13\n\nx", "unsupported_transfer_encoding"),
        ("Content-Transfer-Encoding: base64\n\n%%% not at all", "invalid_transfer_encoding"),
        (f"Content-Transfer-Encoding: base64\n\n{'QUJD' * 19}\n!{'REVG' * 19}", "invalid_transfer_encoding"),
        (b"Content-Type: text/plain; charset=x-klingon\n\n\xe9", "unsupported_charset"),
        (b"Content-Type: text/plain; charset=utf-8\n\n\xc3\xa9 \x81\x8d\xff", "invalid_charset"),
        ("Content-Type: message/rfc822\n\n" * 40, "mime_limit"),
        ("Content-Type: multipart/mixed\n\n--a\nContent-Transfer-Encoding: base64\n\nQUJD", "invalid_mime"),
        ("\ne" + "\u0301\u0323" * 200, "uncleanable"),
    ],
    ids=range(8),
)
def test_mail_that_cannot_be_read_says_why(rest, reason):
    assert mail(rest)["reason"] == reason


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b"", "blank_line"),
        (b'{"body": "\xff"}', "invalid_encoding"),
        (b'{"body": ', "malformed_json"),
        (b"[" * 100_000, "malformed_json"),
        (b'["body"]', "not_an_object"),
        (b'{"note": "x"}', "no_body_column"),
        (b'{"body": "x", "Body": "y"}', "ambiguous_column"),
        (b'{"body": {"text": "x"}}', "wrong_type"),
        (b'{"body": "x", "to": [{"who": "Ilse"}]}', "wrong_type"),
        (b'{"body": null}', "empty"),
    ],
    ids=range(10),
)
def test_a_row_that_cannot_be_read_says_why(line, reason):
    assert line_of(line)["reason"] == reason


def test_a_row_is_the_same_whatever_its_columns_are_called():
    names = {"message_id": "Message-ID", "from": "Sender", "to": "recipients", "body": "TEXT"}
    renamed = {names.get(name, name.title()): value for name, value in reversed(FIRST.items()) if value}
    assert line_of(renamed | {"body": None, "reply_to": float("nan")}) == line_of(FIRST)
    assert line_of(FIRST | {"label": 1})["document_id"] != line_of(FIRST)["document_id"]


@pytest.mark.parametrize(
    "to",
    [
        "a@x.example; b@x.example",
        "['a@x.example', 'b@x.example']",
        [{"email": "a@x.example"}, "", "<b@x.example>"],
    ],
)
def test_recipients_as_exports_write_them(to):
    people = line_of({"body": "x", "to": to})["views"]["structured_headers"]["to"]
    assert [each["address"] for each in people] == ["a@x.example", "b@x.example"]


def test_a_column_may_hold_a_whole_message_or_mime():
    whole = f"{HEAD}X-To: Corwin Blakeslee\nContent-Type: text/plain; charset=koi8-r\n\nCafé"
    views = line_of({"file": "a-b/sent/1.", "message": whole})["views"]
    assert views["subject_current_body"] == "Café\n\nCafé"
    assert views["structured_headers"]["display_names"] == ["Corwin Blakeslee"]
    body = "Content-Transfer-Encoding: quoted-printable\nFrom: Ilse\n\nCaf=C3=A9"
    assert line_of(FIRST | {"body": body})["views"]["full_visible_body"] == "from: Ilse\n\nCafé"


def test_each_cut_is_noted_and_leaves_no_half_word():
    record = line_of(FIRST | {"body": "Write to ilse@northfork.example"}, Limits(20, 9, 1))
    assert record["truncated"] == ["body", "recipients", "subject"]
    assert record["views"]["subject_current_body"] == "Pallets\n\nWrite to"
    assert len(record["views"]["structured_headers"]["to"]) == 1
    rejected = line_of({"body": "\u200b" * 5 + "late"}, Limits(5, 5, 5))
    assert (rejected["reason"], rejected["truncated"]) == ("empty", ["body"])


@pytest.mark.parametrize(
    ("written", "status", "utc"),
    [
        ("Mon, 14 May 2001 16:39:00 -0700 (PDT)", "valid", "2001-05-14T23:39:00Z"),
        ("1990-01-01T01:00:00+01:00", "valid", "1990-01-01T00:00:00Z"),
        ("1989-12-31T23:59:59Z", "out_of_range", "1989-12-31T23:59:59Z"),
        ("2011-01-01T00:00:00Z", "out_of_range", "2011-01-01T00:00:00Z"),
        (989883540000, "valid", "2001-05-14T23:39:00Z"),
        ("2001-05-14 23:39", "ambiguous_timezone", None),
        ("14 May 2001 16:39", "ambiguous_timezone", None),
        ("01/02/2001", "invalid", None),
        ("0001-01-01T00:00:00+14:00", "invalid", None),
        (None, "missing", None),
    ],
)
def test_dates(written, status, utc):
    date = line_of({"body": "x", "date": written})["date"]
    assert date == {"status": status, "utc": utc, "temporal_eligible": status == "valid"}


@pytest.mark.parametrize(
    ("name", "status", "role"),
    [
        ("maildir/Varnhagen-I/_sent_mail/1.", "parsed", "sent"),
        ("varnhagen-i\\deleted_items\\old\\1.", "parsed", "deleted"),
        ("varnhagen-i_all_documents_7.eml", "parsed", "archive"),
        ("varnhagen-i/Maildir/cur/17", "parsed", "inbox"),
        ("varnhagen-i/.Drafts/cur/17", "parsed", "draft"),
        ("varnhagen-i/pallets/1.", "parsed", "other"),
        ("cur/17", "folder_only", "inbox"),
        ("Sent.mbox/message", "folder_only", "sent"),
        ("1.eml", "missing", None),
        ("", "missing", None),
        ("../varnhagen-i/inbox/1.", "invalid", None),
    ],
)
def test_mailboxes(name, status, role):
    owner = mailbox_of(FIRST["file_name"])["owner_sha256"] if status == "parsed" else None
    assert mailbox_of(name) == {"status": status, "owner_sha256": owner, "folder_role": role}


def test_a_numbered_owner_is_read_from_a_flattened_name():
    assert mailbox_of("varnhagen-i3_sent_items_7.eml") == mailbox_of("varnhagen-i3/sent_items/7.")


def test_copies_and_replies_share_features():
    first, copy = line_of(FIRST), line_of(FIRST | {"file_name": "blakeslee-c/inbox/9."})
    assert first["grouping"] == copy["grouping"]
    assert first["document_id"] != copy["document_id"] and first["mailbox"] != copy["mailbox"]
    reply = line_of(REPLYING | {"In-Reply-To": FIRST["message_id"]})["grouping"]
    shared = {name for name, value in reply.items() if value == first["grouping"][name]}
    assert shared == {"thread_subject_sha256", "participants_sha256"}
    assert reply["referenced_ids_sha256"] == [first["grouping"]["message_id_sha256"]]
    assert "varnhagen-i" not in json.dumps(first)


def test_near_duplicates_share_a_band():
    def near(words):
        return line_of({"body": " ".join(words)})["grouping"]["near_duplicate"]

    words = [f"word{number}" for number in range(100)]
    assert set(near(words)["bands"]) & set(near([*words[:50], "café", *words[51:]])["bands"])
    assert not set(near(words)["bands"]) & set(near(words[::-1])["bands"])
    assert near(["A_b", "c"]) == near(["a", "b", "—", "C!"])
    assert (near(words)["view"], near(["Sent from my iPhone"])["view"]) == (
        "current_body_core",
        "current_body",
    )


PIECES = st.sampled_from(
    [
        *"ae1 \t\n\r>:\x00\x1c\x85\u200b\u200d\u0301\u212a\u2000\ud800",
        "-- \n",
        "wrote:\n",
        "<p>",
        "Mon, 1 May",
    ]
)


@given(*[st.lists(PIECES).map("".join)] * 4)
def test_whatever_is_prepared_verifies(body, subject, sender, date):
    record = line_of({"body": body, "subject": subject, "from": sender, "date": date})
    if "reason" in record:
        assert record["reason"] == "empty"
    else:
        assert (fault_in_record(record, LIMITS._asdict()), list(derived_differences(record))) == ("", [])
