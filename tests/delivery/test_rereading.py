import pytest

from deid_engine.watermark.marks import Finder
from scrubgate.orchestrator.delivery.rereading import words_in

RELEASED = "Ask [NAME_d6ab43e9ba159d23], or user_21b0f3186d7bfeef@ca5309cba73ef353.invalid, today."


@pytest.mark.parametrize(
    ("old", "new", "is_the_same"),
    [
        ("159d23],", "ff1f1f] ,", True),
        ("3ef353.invalid,", "ff1f1f.invalid ,", True),
        ("],", "]Ilse,", False),
        ("d6ab", "d6ac", False),
        ("today", "to day", False),
    ],
)
def test_only_a_mark_and_a_gap_beside_it_leave_the_words_the_same(old, new, is_the_same):
    finder = Finder(16)
    assert (words_in(finder, RELEASED.replace(old, new)) == words_in(finder, RELEASED)) is is_the_same
