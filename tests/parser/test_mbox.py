import io
import mailbox

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubgate.parser.formats.mail import boxes, looks_like_mbox, walk_mbox
from scrubgate.parser.walk import Source
from scrubgate.v1.common_pb2 import FAILURE_ENCRYPTED, FAILURE_LIMIT_SIZE
from scrubgate.wire import FileFailure
from tests.parser.visiting import Replacing

DATE = "Mon Jun  1 04:28:28 2009"
ENCRYPTED = "-----BEGIN PGP MESSAGE-----\n"


def box(*bodies):
    return "".join(f"From ada@x.example {DATE}\nSubject: a\n\n{body}\n" for body in bodies).encode()


@pytest.mark.parametrize("eol", [b"\n", b"\r\n", b"\r"])
def test_each_message_is_a_record_that_can_be_held_alone(eol):
    visitor = Replacing(held_records=[2])
    clean = visitor.run(walk_mbox, box("one\n", "two\n", "three\n").replace(b"\n", eol))
    assert clean == box("one\n", "three\n").replace(b"\n", eol)
    assert [segment.record for segment in visitor.segments] == [1] * 4 + [2] * 4 + [3] * 4


@pytest.mark.parametrize(
    ("replacements", "line"),
    [
        (
            {"ada@x.example": "user_1@x.invalid", "Jun  1": "May  4"},
            "user_1@x.invalid Mon May  4 04:28:28 2009",
        ),
        ({"ada@x.example": "a b\nc", DATE: "2009"}, "abc Thu Jan  1 00:00:00 2009"),
    ],
)
def test_the_from_line_is_rewritten(replacements, line):
    visitor = Replacing(replacements)
    assert visitor.run(walk_mbox, box("one\n")).splitlines()[0] == f"From {line}".encode()
    assert visitor.segments[0].hint.kind == "email"


def test_from_lines_in_a_body_stay_in_it(tmp_path):
    visitor = Replacing({"Q": "From x"})
    clean = visitor.run(walk_mbox, box(">From a\n>>From b\n\nFrom now on\nQ\n"))
    assert visitor.segments[-1].text == "From a\n>From b\n\nFrom now on\nQ\n"
    assert clean == box(">From a\n>>From b\n\n>From now on\n>From x\n")
    (tmp_path / "box").write_bytes(clean)
    assert len(mailbox.mbox(tmp_path / "box")) == 1


def test_an_encrypted_message_is_held_alone():
    visitor = Replacing(clean_part=lambda data: None)
    assert visitor.run(walk_mbox, box("one\n", ENCRYPTED, "three\n")) == box("one\n", "three\n")
    assert visitor.parts == [("message.eml", "message/rfc822", f"Subject: a\n\n{ENCRYPTED}".encode())]


@pytest.mark.parametrize(
    ("body", "code"), [(ENCRYPTED, FAILURE_ENCRYPTED), ("a\n" * 200, FAILURE_LIMIT_SIZE)]
)
def test_refusals(monkeypatch, body, code):
    monkeypatch.setattr(boxes, "MAX_MESSAGE_BYTES", 200)
    with pytest.raises(FileFailure) as failure:
        Replacing().run(walk_mbox, box(body))
    assert failure.value.code == code


def test_it_streams():
    file = io.BytesIO(box(*["one\n"] * 5000))
    assert next(walk_mbox(Source(file), Replacing())) == box("one\n")
    assert file.tell() < len(file.getvalue()) / 2


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        (f"From - {DATE}\r\nX-Mozilla-Status: 0001\r\n", True),
        (f"From ada at x.example  {DATE}\nFrom: ada at x.example\n", True),
        ("From MAILER-DAEMON\nReceived: by x\n", True),
        ("From the desk of Ada\nNote: none\n", False),
        ("From: ada@x.example\nTo: bo@x.example\n", False),
        ("", False),
    ],
)
def test_recognition(head, expected):
    assert looks_like_mbox(head) is expected


LINES = st.lists(st.sampled_from(["", ">From a", ">>From Quill", "Quill é", "To: b", " "]))


@settings(max_examples=50, deadline=None)
@given(st.lists(LINES.map(lambda lines: "".join(f"{line}\n" for line in lines)), min_size=1, max_size=4))
def test_round_trip(bodies):
    source = box(*bodies)
    assert Replacing({"Quill": "[NAME_1]"}).run(walk_mbox, source) == source.replace(b"Quill", b"[NAME_1]")
