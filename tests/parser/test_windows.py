import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrubgate.parser.edits import merged
from scrubgate.parser.walk import Edit
from scrubgate.parser.windows import OVERLAP_CHARS, rewritten, windows
from scrubgate.wire import MAX_SEGMENT_CHARS
from tests.parser.running import extract, scrub

FILLERS = ["word ", "a line of text\n", "one\r\ntwo\r\n\r\n", "x"]
KEY_BLOCK = "-----BEGIN KEY-----\n" + "AbCd0123" * 8 + ("\n" + "EfGh4567" * 8) * 98 + "\n-----END KEY-----"


@settings(max_examples=40)
@given(
    filler=st.sampled_from(FILLERS),
    value=st.sampled_from([KEY_BLOCK, "Oriel\n\nVance", "Oriel Vance"]),
    place=st.integers(MAX_SEGMENT_CHARS - 2 * OVERLAP_CHARS, MAX_SEGMENT_CHARS + 10),
    in_json=st.booleans(),
)
def test_value_near_a_cut_is_replaced_once(filler, value, place, in_json):
    padding = (filler * place)[:place]
    wrap = (lambda text: json.dumps({"note": text})) if in_json else str
    data = wrap(padding + value + padding + value)
    assert max(len(segment.text) for segment in extract(data).segments) <= MAX_SEGMENT_CHARS
    assert scrub(data, {value: "[V]"}) == wrap(padding + "[V]" + padding + "[V]")


@pytest.mark.parametrize(
    ("filler", "ending"), [(FILLERS[0], " "), (FILLERS[1], "\n"), (FILLERS[2], "\r\n\r\n")]
)
def test_cuts_fall_on_the_best_break(filler, ending):
    text = filler * 30_000
    *inner, _ = windows(text[start : start + 999] for start in range(0, len(text), 999))
    assert len(inner) >= 2
    for window in inner:
        assert window.text.endswith(ending)
        assert text[: window.next_start].endswith(ending)
        assert window.start + len(window.text) - window.next_start >= OVERLAP_CHARS


def test_overlapping_edits_cover_their_union_with_the_longest_replacement():
    edits = [Edit(0, 4, "cut"), Edit(2, 9, "whole"), Edit(8, 10, "tail"), Edit(10, 11, "next")]
    assert merged(edits) == [Edit(0, 10, "whole"), Edit(10, 11, "next")]


def test_edit_longer_than_a_window_leaves_nothing():
    def edits_of(text):
        return [Edit(text.index("x"), text.rindex("x") + 1, "[V]")]

    assert "".join(rewritten(["a " + "x" * 200_000 + " b"], edits_of)) == "a [V] b"
