"""Each short cut gives what the long way gives."""

import base64
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from scrubgate.recheck import decoding, search, standins
from scrubgate.recheck.rules import all_rules
from scrubgate.v1.common_pb2 import ROLE_LOG
from scrubgate.wire import Hint, Segment

FILLER = "queue worker finished a task in 104 ms\n"
PIECES = [
    *(
        "orla@example.org",
        "orla%40example.org",
        "orla%2540example.org",
        "orla&#64;example.org",
        "or\u200bla@ex.org",
    ),
    *("May 14,\n20%301", "2001-05-14", "203.0.113.9", "(202) 555=2D0143", "took=66ms", "version"),
    *("[NAME_0123456789abcdef]", "NAME%5F0123456789", "user_0123456789abcdef@0123456789abcdef.invalid"),
    "-----BEGIN PRIVATE KEY-----" + "\n" * 80 + "A" * 39 + "%41",
    base64.encodebytes(b"Please write to orla@example.org today. " * 3).decode(),
    *(" ", " ", "\n", "\n" + FILLER * 10),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@given(TEXTS)
def test_findings_are_those_of_every_rule_and_decoder_over_all_the_text(text):
    readings = [Segment(text, Hint(ROLE_LOG))]
    found = search.findings_in(readings)
    with (
        patch.object(search, "rules_that_match", lambda _: set(range(len(all_rules())))),
        patch.object(decoding.Decoded, "changed_lines", lambda *_: None),
        patch.object(decoding, "_DECODERS", [(*each[:2], lambda _: True) for each in decoding._DECODERS]),
    ):
        assert found == search.findings_in(readings)


@given(TEXTS)
def test_no_line_with_a_stand_in_is_passed_over(text):
    assert not standins.has_stand_in(standins.blanked(text))
