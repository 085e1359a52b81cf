import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrubgate.parser.escaped import rewrite_escaped
from scrubgate.parser.walk import Edit, edited

MEANINGS = {"&amp;": "&", "&fi;": "fi", "&nil;": "", "&a;": "a"}
ESCAPES = re.compile(r"&\w+;")


def rewrite(raw, edits):
    return rewrite_escaped(
        raw, ESCAPES, MEANINGS.get, lambda text: text.replace("&", "&amp;"), lambda _: edits
    )


def decoded(raw):
    return ESCAPES.sub(lambda found: MEANINGS[found[0]], raw)


@pytest.mark.parametrize(
    ("raw", "edits", "expected"),
    [
        ("&a;b&a;c&a;", [Edit(1, 4, "&")], "&a;&amp;&a;"),
        ("x&nil;a&nil;b&nil;y", [Edit(1, 3, "N")], "x&nil;N&nil;y"),
        ("a&fi;b", [Edit(0, 2, "N")], "Nib"),
        ("a&fi;b", [Edit(0, 2, "N"), Edit(2, 4, "M")], "NM"),
    ],
)
def test_untouched_escapes_stay(raw, edits, expected):
    assert rewrite(raw, edits) == expected


@given(st.lists(st.sampled_from([*MEANINGS, "x", "y"])), st.data())
def test_raw_edits_mean_the_decoded_edits(pieces, data):
    raw = "".join(pieces)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(decoded(raw))), max_size=8)))
    edits = [Edit(start, end, "<&>") for start, end in zip(cuts[::2], cuts[1::2], strict=False)]
    assert decoded(rewrite(raw, edits)) == edited(decoded(raw), edits)
