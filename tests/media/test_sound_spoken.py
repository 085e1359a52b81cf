"""From Whisper's words to the text that the detectors get."""

import re

import pytest

from scrubgate.media.sound.addresses import with_addresses
from scrubgate.media.sound.spoken import as_typed
from scrubgate.media.sound.words import Word, overlap, text_of
from scrubgate.recheck.readers.sound.listening import typed
from scrubgate.recheck.search import findings_in
from scrubgate.v1.common_pb2 import ROLE_PROSE
from scrubgate.wire import Hint, Segment


def timed(text):
    """Each word takes a quarter of a second, and each ~ after it as much again."""
    at = 0
    for word in text.split():
        start, at = at, at + 0.25 * (1 + word.count("~"))
        yield Word(" " + word.replace("~", ""), [(start, at)])


def written(text):
    return with_addresses(as_typed(list(timed(text))))


@pytest.mark.parametrize(
    ("said", "expected", "kind"),
    [
        ("Call four one five, five five five, oh one four two.", "Call (415) 555-0142.", "phone"),
        ("It's four one five triple five oh one double two", "It's (415) 555-0122", "phone"),
        ("Try 4-1-5-555-01-42, please", "Try (415) 555-0142, please", "phone"),
        ("Try 415. 555. Okay. 0142.", "Try (415) 555-0142.", "phone"),
        ("Dial plus 44 20 7946 0958", "Dial +442079460958", "phone"),
        ("Es el seis uno dos, tres cuatro cinco, seis ocho ocho", "Es el 612345688", "id"),
        ("My social is 44039-3903.", "My social is 440-39-3903.", "ssn"),
        ("Card 4907-887-85540-8510 and", "Card 4907 8878 5540 8510 and", "card"),
        ("Card 4,907,887,855,408,510.", "Card 4907 8878 5540 8510.", "card"),
        ("The code is forty-two, seventeen, ninety nine.", "The code is 421799.", "id"),
        ("It is S-M-I-T-H.", "It is Smith.", "name"),
        ("It is L. I. N. D. I think", "It is Lind. I think", "name"),
        ("B as in boy, E, double L", "Bell", "name"),
        ("That is THOR~~~~~ and TO~~", "That is Thorto", "name"),
        ("john dot smith at example dot com.", "john.smith@example.com.", "email"),
        (
            "Use Ada underscore Voss at blue river dot co dot uk now",
            "Use ada_voss@blueriver.co.uk now",
            "email",
        ),
        ("Write to j-o-r-e-n at Example.org", "Write to joren@example.org", "email"),
        ("I live at forty-two larch avenue.", "I live at 42 Larch Avenue.", ""),
        ("It costs two thousand five hundred and six dollars", "It costs 2506 dollars", ""),
        ("The last four are 4, 2, 1, 7.", "The last 4 are 4217.", ""),
    ],
)
def test_spoken_forms_are_written_as_typed(said, expected, kind):
    words = written(said)
    assert text_of(words).strip() == expected
    assert {word.kind for word in words if word.kind} == ({kind} if kind else set())


ORDINARY = [
    "Oh, one of them costs $1,250,000 or 2,400,000 euros.",
    "We sold 125,430 units in 2019, 2020, 2021.",
    "It grew from 1500 to 2500, about 12.5 million.",
    "Testing 1, 2, 3, 4, 5, 6.",
    "Sizes are 100, 200, 300 and 400.",
    "Meet at 10:30 on March 3, 2021.",
    "Find us at example.com or visit www.example.org.",
    "UNESCO and the U.S.A. agreed, and I a little.",
    "It is a 20 minute drive.",
    "I will email you, then go to example.com.",
]


@pytest.mark.parametrize("said", ORDINARY)
def test_ordinary_talk_is_left_alone(said):
    words = written(said)
    assert text_of(words).strip() == said
    assert not any(word.kind for word in words)


@pytest.mark.parametrize(
    "said",
    [
        "It is «for 85475151» I believe",
        "That would be «four feet four, nine-five, seven-three-nine-o,» I believe.",
        "Call me on «two three three five five five, a one two six» after lunch.",
        "Yes, that is «THOR~~~~~ and TO~~ and» as written.",
        "Where do we email it? Send it to «Ingrid underscore thaltonetexample.com,» please.",
        "My email address is «pre-adopt link visitor to Northmail.org.» Thanks.",
        "My email is «Helen on the score Whitfield at example.com» as before",
    ],
)
def test_the_misheard_pieces_of_a_value_go_with_it(said):
    bare = re.sub("[«»]", "", said)
    times = [time for word in written(bare) if word.kind for time in word.times]
    going = [word for word in timed(bare) if any(overlap(word.times[0], time) > 0 for time in times)]
    assert text_of(going).strip() == re.search("«(.*)»", said)[1].replace("~", "")


def found(text):
    return [finding.kind for finding in findings_in([Segment(typed(text), Hint(ROLE_PROSE))])]


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ("Call four one five, five five five, zero one four two.", "phone"),
        ("Call 415, triple 5, 01, double two.", "phone"),
        ("Call 41555-501-42.", "phone"),
        ("It is 440-39-3903.", "ssn"),
        ("Use 4111-111-11111-1111.", "card"),
        ("Write to ada dot voss at blueriver dot net", "email"),
    ],
)
def test_the_recheck_knows_spoken_forms_too(said, kind):
    assert found(said) == [kind]


@pytest.mark.parametrize("said", ORDINARY)
def test_the_recheck_passes_ordinary_talk(said):
    assert set(found(said)) <= {"date"}
