import base64
import gzip
import random
import zlib

import pytest

from scrubgate.parser import tasks, visitors
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_LOG, ROLE_PROSE
from scrubgate.wire import FileFailure
from tests.parser.running import apply, extract, scrub

LETTER = "Dear Zoë Müller,\r\nthe café opens at nine – bring €5.\rThanks\n"


@pytest.mark.parametrize(
    ("mark", "codec"),
    [
        ("", "utf-8"),
        ("", "cp1252"),
        *(("\ufeff", codec) for codec in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")),
    ],
)
def test_text_keeps_its_encoding_and_line_endings(mark, codec):
    data = (mark + LETTER).encode(codec)
    assert [segment.text for segment in extract(data).segments] == [LETTER]
    assert scrub(data, {"Zoë Müller": "[N]"}) == (mark + LETTER.replace("Zoë Müller", "[N]")).encode(codec)


@pytest.mark.parametrize("codec", ["utf-8", "cp1252"])
def test_first_accent_may_come_late(codec):
    start = b"the crate is ready\n" * 60_000
    assert scrub(start + "ask Zoë".encode(codec), {"Zoë": "[N]"}) == start + b"ask [N]"


@pytest.mark.parametrize(
    "data",
    [
        "Zoë Müller wrote to the office about the delivery of the crates ".encode() + b"\xe9 today",
        "ask Zoë about it\n".encode() * 70_000 + b"\xff",
        "Иван Петров живёт в Москве, на улице Ленина".encode("cp1251"),
        "name,town\rRené Müller,Ulm\r".encode("mac_roman"),
        "name,town\r\nZoë Jäger,Ulm\r\n".encode("cp850"),
        "started\r\n".encode("utf-16") + b"mail to zoe@example.org\r\n",
    ],
    ids=["mixed", "late", "cyrillic", "mac", "dos", "appended"],
)
def test_an_unknown_or_mixed_encoding_is_named_as_the_cause(data):
    with pytest.raises(FileFailure, match="TEXT_ENCODING"):
        extract(data)


@pytest.mark.parametrize(("name", "role"), [("a.txt", ROLE_PROSE), ("a.log", ROLE_LOG), ("a.py", ROLE_CODE)])
def test_role_follows_the_format(name, role):
    assert extract("hello there", name).segments[0].hint.role == role


@pytest.mark.parametrize(
    "given",
    [
        {"edits": [(1, 0, 1, "x")]},
        {"edits": [(0, 0, 6, "x")]},
        {"edits": [(0, 0, 3, "x"), (0, 2, 4, "y")]},
        {"held_records": [1]},
        {"parts": [b"x"]},
        {"parts": [None]},
    ],
)
def test_apply_fails_on_what_its_walk_cannot_use(given):
    with pytest.raises(FileFailure, match="CRASHED"):
        apply("hello", **given)


@pytest.mark.parametrize("parts", [[], [None]])
def test_apply_fails_without_an_essential_part(parts):
    with pytest.raises(FileFailure, match="CRASHED"):
        apply(gzip.compress(b"hello"), parts=parts)


def test_output_is_limited(monkeypatch):
    monkeypatch.setattr(tasks, "MAX_OUTPUT_BYTES", 8)
    with pytest.raises(FileFailure, match="LIMIT_SIZE"):
        apply("hello", edits=[(0, 0, 1, "longer")])


def test_parts_are_limited(monkeypatch):
    monkeypatch.setattr(visitors, "MAX_PARTS", 0)
    with pytest.raises(FileFailure, match="LIMIT_COUNT"):
        extract(gzip.compress(b"hello"))


@pytest.mark.parametrize(("error", "code"), [(MemoryError, "LIMIT_MEMORY"), (RecursionError, "LIMIT_DEPTH")])
def test_exhaustion_is_a_limit(monkeypatch, error, code):
    def exhausted(source):
        raise error

    monkeypatch.setattr(tasks, "format_of", exhausted)
    with pytest.raises(FileFailure, match=code):
        extract("hello")


def test_gzip_is_one_essential_part_under_a_blank_header():
    second = gzip.compress(b"two\n")
    first = gzip.compress(b"one\n", mtime=1_700_000_000)
    named = first[:3] + b"\x08" + first[4:10] + b"oriel-vance.log\0" + first[10:]
    found = extract(named + second, "logs/app.log.GZ")
    assert (found.format, found.part_bytes) == ("gzip", [b"one\ntwo\n"])
    assert (found.parts[0].file.name, found.parts[0].essential) == ("app.log", True)
    inner = random.Random(1).randbytes(2_200_000)
    clean = apply(named + second, parts=[inner])
    assert gzip.decompress(clean) == inner
    assert clean[3:8] == bytes(5)


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda data: data + b"Oriel Vance", "MALFORMED"),
        (lambda data: data[:-5], "MALFORMED"),
        (lambda data: data[:-8] + bytes(8), "MALFORMED"),
        (lambda data: zlib.compress(bytes(1 << 20), wbits=31) * 500, "LIMIT_SIZE"),
    ],
    ids=["trailing bytes", "cut short", "checksum", "bomb"],
)
def test_bad_gzip_is_refused(spoil, code):
    with pytest.raises(FileFailure, match=code):
        extract(spoil(gzip.compress(b"hello")))


PICTURE = "data:image/png;base64," + base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4).decode()


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("From: orla@example.com\nSubject: Orla\n\nHello\n", 0),
        ("name,town\nOrla,Leeds\nInes,York\n", 0),
        (f"Orla wrote this.\n{PICTURE}\n", 1),
        (f'{{"name": "Orla", "logo": "{PICTURE}"}}', 1),
    ],
)
def test_apply_writes_the_same_when_it_is_told_the_format(text, parts):
    extracted = extract(text)
    assert len(extracted.parts) == parts
    changes = {"edits": [(0, 0, 1, "X")], "parts": [b"clean"] * parts}
    assert apply(text, **changes, known=extracted.format) == apply(text, **changes) != text.encode()
