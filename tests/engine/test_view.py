import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deid_engine.view import decode

WRAPPED = "A long note for tamsin@example.com, which takes more than one line of base64 to write."

DECODED = [
    ("ｔａｍｓｉｎ ﬁle ٤١٥\u2011５", "tamsin file 415-5"),
    ("ta\u200bm\u202esi\xadn", "tamsin"),
    ("Jose\u0301 José", "Jose Jose"),
    ("Tаmsіn и Иван", "Tamsin и Иван"),
    ("a%40b%20J%C3%B6rg", "a@b Jorg"),
    ("a&#64;b&#x2e;c&amp;d", "a@b.c&d"),
    ("J=C3=B6rg=20Vo=\r\nss a=40b =3D", "Jorg Voss a@b ="),
    (r"a\u0040b \ud83c\udf89 \x41\/", "a@b 🎉 A/"),
    (r"Hi\nJane\r\tsaid \"no\" \\nIvo", 'Hi\nJane\r\tsaid "no" \nIvo'),
    ("a [at] b(dot)c, ivo at example dot org", "a@b.c, ivo@example.org"),
    ("x dGFtc2luQGV4YW1wbGUuY29t y", "x tamsin@example.com y"),
    (base64.encodebytes(WRAPPED.encode()).decode(), WRAPPED + "\n"),
    ("%252540", "@"),
    ("%25252540", "%40"),
    ("&#64;" * 1000, "@" * 1000),
]

UNCHANGED = [
    "",
    "An ordinary sentence, 100% plain & simple.",
    "port=4433 retries=30",
    r"user=DOMAIN\nancy",
    "CACHE_PASSWORD=\nQUEUE_WORKERS=6",
    "key: q7Zk2Lw9Xb4Tn6Vd1Rc=\nhost: x",
    "internationalization AbstractFactoryProvider 0123456789abcdef",
    "대부분의 Иван 名前",
    "\ud800 \\ud800",
]


@pytest.mark.parametrize(("text", "expected"), DECODED)
def test_text_is_decoded(text, expected):
    view = decode(text)
    assert (view.text, view.changed) == (expected, True)


@pytest.mark.parametrize("text", UNCHANGED)
def test_plain_text_is_left_alone(text):
    view = decode(text)
    assert (view.text, view.changed, view.original(0, len(text))) == (text, False, (0, len(text)))


def test_part_of_a_base64_run_maps_to_all_of_it():
    assert decode("x dGFtc2luQGV4YW1wbGUuY29t y").original(4, 6) == (2, 26)


def test_view_never_prints_its_text():
    assert "tamsin" not in repr(decode("tamsin%40example.com"))


DISGUISES = [
    lambda letter: letter,
    lambda letter: f"%{ord(letter):02X}",
    lambda letter: f"%25{ord(letter):02x}",
    lambda letter: f"&#{ord(letter)};",
    lambda letter: f"&amp;#x{ord(letter):x};",
    lambda letter: f"\\u{ord(letter):04x}",
    lambda letter: chr(ord(letter) + 0xFEE0),
    lambda letter: f"{letter}\u0301",
]


@given(st.lists(st.tuples(st.sampled_from("ghkmxyz"), st.sampled_from(DISGUISES)), min_size=1), st.data())
def test_span_maps_to_exactly_its_disguised_letters(letters, draws):
    pieces = [disguise(letter) for letter, disguise in letters]
    view = decode("".join(pieces))
    start = draws.draw(st.integers(0, len(pieces) - 1))
    end = draws.draw(st.integers(start + 1, len(pieces)))
    assert view.text == "".join(letter for letter, _ in letters)
    assert view.original(start, end) == (len("".join(pieces[:start])), len("".join(pieces[:end])))


FRAGMENTS = st.sampled_from([text[:30] for text, _ in DECODED] + [*"%&=\\\n;#4 ", "\u200b"])


@given(st.lists(FRAGMENTS | st.text(max_size=3)).map("".join))
def test_mapping_is_ordered_and_in_bounds(text):
    view = decode(text)
    spans = [view.original(offset, offset + 1) for offset in range(len(view.text))]
    assert all(0 <= start < end <= len(text) for start, end in spans)
    assert spans == sorted(spans)
