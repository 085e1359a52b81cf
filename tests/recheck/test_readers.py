import base64
import gzip
import io
from itertools import pairwise

import pytest

from scrubgate import wire
from scrubgate.recheck.readers import compressed, source
from scrubgate.v1 import common_pb2 as pb
from tests.recheck.checking import findings, readings, responses

ADDRESS = "orla@example.org"
PICTURE = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
HEADERS = "From: Desk\nSubject: Rota\n"


def b64(content):
    return base64.encodebytes(content.encode() if isinstance(content, str) else content).decode()


def attached(content, media_type="application/octet-stream"):
    return (
        f"{HEADERS}Content-Type: multipart/mixed; boundary=Finch\n\n--Finch\n"
        f"Content-Type: {media_type}\nContent-Transfer-Encoding: base64\n\n{b64(content)}--Finch--\n"
    )


def labelled(content, name="file"):
    return [(r.text, r.hint.label, r.hint.path) for r in readings(content, name) if r.hint.path]


def gzip_with_name():
    file = io.BytesIO()
    with gzip.GzipFile("orla.txt", "wb", fileobj=file) as member:
        member.write(b"text")
    return file.getvalue()


def nested(wrap, depth):
    content = b"text"
    for _ in range(depth):
        content = wrap(content)
    return content


HIDING_PLACES = {
    "json key": f'{{"{ADDRESS}": 1}}',
    "repeated json key": f'{{\n"a": "{ADDRESS}",\n"a": "\\ud800"}}',
    "broken json line": f'{{"a": 1}}\n{{"a": "{ADDRESS}\n',
    "broken json": f'{{\n"a": 1 // {ADDRESS}\n}}',
    "text after json": f'{{\n"a": 1\n}}\n{ADDRESS}',
    "extra cell": f"a,b\n1,2\n3,4\n5,6\n7,8,{ADDRESS}\n",
    "inline tags": "<html><p>or<b>la</b>@<span>example</span>.org</p>",
    "html attribute": f'<html><a href="mailto:{ADDRESS}">x</a>',
    "html attribute name": f"<html><p {ADDRESS}>",
    "html comment": f"<html><!-- {ADDRESS} -->",
    "open comment": f"<html><!-- {ADDRESS}",
    "script": f'<html><script>to = "{ADDRESS}"</script>',
    "open script": f'<html><script>to = "{ADDRESS}"',
    "open tag": f"<html><p>x<a title='{ADDRESS}",
    "open reference": f"<html><p>{ADDRESS} &amp",
    "address as tag": f"<html><p>Orla <{ADDRESS}></p>",
    "end tag": f"<html><p>x</p {ADDRESS}>",
    "data url": f'<html><a href="data:application/gzip;base64,{b64(gzip.compress(ADDRESS.encode()))}">',
    "xml attribute": f'<a to="{ADDRESS}"/>',
    "xml cdata": f"<r><![CDATA[{ADDRESS}]]></r>",
    "xml comment": f"<r/><!-- {ADDRESS} -->",
    "xml instruction": f"<?owner {ADDRESS}?><r/>",
    "xml doctype": f'<!DOCTYPE r SYSTEM "mailto:{ADDRESS}"><r/>',
    "xml entity": f'<!DOCTYPE r [<!ENTITY e "{ADDRESS}">]><r>&e;&e;</r>',
    "xml sentence": "<r>to orla@<em>example</em>.org</r>",
    "broken xml": f"<r><to>{ADDRESS}</r>",
    "encoded words": f"{HEADERS}X-Note: =?utf-8?b?b3JsYUA=?=\n =?utf-8?q?example=2Eorg?=\n\n",
    "file name": f"{HEADERS}Content-Disposition: inline; name*0*=utf-8''orla%40; name*1=example.org\n\n",
    "soft break": f"{HEADERS}Content-Transfer-Encoding: quoted-printable\n\nor=\nla@exa=\nmple.org\n",
    "preamble": attached("x").replace("\n\n--Finch\n", f"\n\n{ADDRESS}\n--Finch\n"),
    "epilogue": attached("x") + ADDRESS,
    "list footer": f"{HEADERS}Content-Transfer-Encoding: base64\n\n{b64('Hello')}\n-- \n{ADDRESS}\n",
    "missing boundary": f"{HEADERS}Content-Type: multipart/mixed; boundary=b\n\n{ADDRESS}\n",
    "declared charset": attached(ADDRESS.encode("utf-16-le"), "text/plain; charset=utf-16le"),
    "encoded message": attached(attached(gzip.compress(ADDRESS.encode())), "message/rfc822"),
    "envelope": f"From {ADDRESS}\n{HEADERS}\n",
    "second message": f"From a\n{HEADERS}\nFrom now\n\nFrom b\n{attached(gzip.compress(ADDRESS.encode()))}",
    "second gzip member": gzip.compress(b"to ") + gzip.compress(ADDRESS.encode()),
}


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_value_is_found_wherever_it_hides(place):
    assert findings(HIDING_PLACES[place]) == [("email", ADDRESS)]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "to,n\nZoë,1\n"),
        ("a.json", '{\n"to": "Zoë"\n}'),
        ("a.jsonl", '{"n": 1}\n\n{"to": "Zoë"}\n'),
        ("a.xml", '<?xml version="1.0"?>\n<r><to>Zoë</to></r>'),
        ("a.eml", "from: Desk\nto: Zoë\n\nHello\n"),
    ],
)
def test_encoding_and_line_ending_change_nothing(name, text, encoding, newline):
    content = text.replace("\n", newline).encode(encoding)
    assert ("Zoë", "to") in [field[:2] for field in labelled(content, name)]


def test_encoding_is_judged_where_ascii_ends():
    content = b"plain line\n" * 100_000 + "Zoë €\n".encode("cp1252")
    assert readings(content, "a.log")[-1].text.endswith("Zoë €\n")


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("title", ["", "Staff list\n\n", "Staff list,,\n,,\n"])
def test_table_cells_carry_their_header(separator, title):
    table = f'{title}id , name,\n\n 7,"Finch\nOrla",x\n'.replace(",", separator)
    assert labelled(table, "a.csv") == [("7", "id", "id"), ("Finch\nOrla", "name", "name"), ("x", "", "#3")]


def test_stand_in_in_the_first_row_is_not_a_header():
    assert labelled("[NAME_0123456789],paid\nx,due\n", "a.csv")[-1] == ("due", "", "#2")


def test_sentences_with_commas_are_not_a_table():
    text = "Well, yes\nNo, never\nOn March 14, 2021\nThanks, all\n"
    assert readings(text) == [wire.Segment(text, wire.Hint(pb.ROLE_PROSE))]


def test_json_keeps_paths_and_the_spelling_of_numbers():
    assert [(r.text, r.hint.role, r.hint.path) for r in readings('{"a": [{"b": 1.50e3}, "x", null]}')] == [
        ("a", pb.ROLE_KEY, ""),
        ("b", pb.ROLE_KEY, ""),
        ("1.50e3", pb.ROLE_NUMBER, "a.b"),
        ("x", pb.ROLE_FIELD, "a"),
    ]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        (attached("Hello", "text/plain; charset=utf-8"), ["Desk", "Rota", "Hello"]),
        (
            '<!DOCTYPE html><html xmlns="http://www.w3.org/1999/xhtml"><body>'
            '<p align=center style="font-family: Georgia">One</p><font face="Georgia">Two</font></body>',
            ["One", "Two"],
        ),
        ('<shape><path d="M52.5.75.5z"/></shape>', ["shape", "path", "d"]),
    ],
)
def test_syntax_is_not_a_reading(content, texts):
    assert [reading.text for reading in readings(content)] == texts


def test_path_is_one_reading():
    path = "mail/Zoë, 2021-03-14.json"
    assert readings(path, media_type="text/x-path") == [wire.Segment(path, wire.Hint(pb.ROLE_PATH))]


@pytest.mark.parametrize("gap", ["\n", " ", ","])
def test_long_text_is_cut_between_words_with_overlap(gap):
    words = [f"[NAME_{number:016x}]" for number in range(10_000)]
    sent = responses(gap.join(words), "a.md")
    pieces = [text for response in sent for text in response.readings.texts]
    assert len(sent) > 1
    assert max(map(len, pieces)) <= wire.MAX_SEGMENT_CHARS
    assert {word for piece in pieces for word in piece.split(gap) if word} == set(words)
    assert all(later[:512] in earlier for earlier, later in pairwise(pieces))


REFUSED = {
    "cut picture": (PICTURE, pb.FAILURE_MALFORMED),
    "pdf in ascii": (b"%PDF-1.4\n", pb.FAILURE_MALFORMED),
    "picture after text": (b"text\n" * 20_000 + PICTURE, pb.FAILURE_UNSUPPORTED_FORMAT),
    "attached cut picture": (attached(PICTURE), pb.FAILURE_MALFORMED),
    "picture declared as text": (attached(PICTURE, "text/plain"), pb.FAILURE_UNSUPPORTED_FORMAT),
    "cut picture in a page": (
        f'<html><img src="data:image/png;base64,{b64(PICTURE)}">',
        pb.FAILURE_MALFORMED,
    ),
    "header without a name": (f"{HEADERS}: {ADDRESS}\n\n", pb.FAILURE_MALFORMED),
    "bytes after gzip": (gzip.compress(b"text") + b"more text", pb.FAILURE_MALFORMED),
    "cut gzip": (gzip.compress(b"text")[:-3], pb.FAILURE_MALFORMED),
    "named gzip": (gzip_with_name(), pb.FAILURE_MALFORMED),
    "endless parameters": (f"{HEADERS}Content-Type: a/b{';a' * 40_000}\n\n", pb.FAILURE_LIMIT_SIZE),
    "deep gzip": (nested(gzip.compress, 17), pb.FAILURE_LIMIT_DEPTH),
    "deep mail": (nested(attached, 17), pb.FAILURE_LIMIT_DEPTH),
    "deep json": ("[" * 50_000 + "]" * 50_000, pb.FAILURE_LIMIT_DEPTH),
    "deep xml": ("<r>" * 2000 + "</r>" * 2000, pb.FAILURE_LIMIT_DEPTH),
}


def failure_of(content):
    with pytest.raises(wire.FileFailure) as failure:
        responses(content)
    return failure.value.code


@pytest.mark.parametrize("case", REFUSED)
def test_what_cannot_be_accounted_for_is_refused(case):
    content, code = REFUSED[case]
    assert failure_of(content) == code


def test_sizes_are_limited(monkeypatch):
    monkeypatch.setattr(source, "MAX_WHOLE_CHARS", 100)
    monkeypatch.setattr(compressed, "_ALWAYS_ALLOWED_BYTES", 100)
    assert failure_of("<html>" + "x" * 100) == pb.FAILURE_LIMIT_SIZE
    assert failure_of(gzip.compress(gzip.compress(b"x" * 100_000))) == pb.FAILURE_LIMIT_SIZE
