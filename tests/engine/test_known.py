import itertools

import pytest

from deid_engine.kinds import Kind
from deid_engine.known import Collector
from deid_engine.passage import Passage, Role

FOUND = [
    (Kind.NAME, "Orla Vantreese"),
    (Kind.NAME, "Will Price"),
    (Kind.NAME, "José Quintanar"),
    (Kind.NAME, "Tess Rain"),
    (Kind.EMAIL, "bram.okonkwo@fernhollow.example"),
    (Kind.ORG, "Brightwater Holdings, Inc."),
    (Kind.PHONE, "+44 20 7946 0958"),
    (Kind.ACCOUNT, "48213"),
    (Kind.SECRET, "Maple!58x!"),
]


def known(found=FOUND, kept=(), deny=(), allow=()):
    collector = Collector()
    for kind, value in found:
        collector.learn(kind, value, sure=True)
    return collector.freeze(kept, deny, allow)


def matches(values, text, **options):
    return [text[hit.start : hit.end] for hit in values.find(Passage(text), **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ask ORLA VANTREESE now", "ORLA VANTREESE"),
        ("Vantreese, Orla", "Vantreese, Orla"),
        ("> for Orla\n> Vantreese today", "Orla\n> Vantreese"),
        ("thanks orla", "orla"),
        ("notes_OrlaVantreese_v2", "OrlaVantreese"),
        ("/home/ovantreese/x", "ovantreese"),
        ("box price-w here", "price-w"),
        ("signed W. Price", "W. Price"),
        ("JOSE QUINTANAR", "JOSE QUINTANAR"),
        ("Orla%20Vantreese", "Orla%20Vantreese"),
        ("Van\u200btreese", "Van\u200btreese"),
        ("Okonkwo agreed", "Okonkwo"),
        ("see vpn.fernhollow.example/a", "vpn.fernhollow.example"),
        ("BRIGHTWATERHOLDINGS", "BRIGHTWATERHOLDINGS"),
        ("call 2079460958", "2079460958"),
        ("account no. 48213", "48213"),
        ("try Maple!58x! again", "Maple!58x!"),
        ("Dear Will, hello", "Will"),
        ("I spoke with Price yesterday", "Price"),
    ],
)
def test_a_value_is_found_again_in_another_spelling(text, expected):
    assert expected in matches(known(), text)


@pytest.mark.parametrize(
    "text",
    [
        "Will this work? We will price it.",
        "The Price List is the Price of entry",
        "the train was late",
        "we sold 48213 units",
        "commit 0a1orla9f",
        "pi is 3.2079460958",
        "or la",
    ],
)
def test_ordinary_words_and_numbers_stay(text):
    assert matches(known(), text) == []


def test_the_gates_count_only_what_is_unambiguous():
    assert matches(known(), "Dear Will, ask Vantreese", unambiguous_only=True) == ["Vantreese"]


def test_a_dictionary_word_goes_from_a_cell_only_under_a_label_for_people():
    found = {label: known().find(Passage("Will", Role.FIELD, label)) for label in ("owner", "document")}
    assert found["owner"]
    assert not found["document"]


def test_a_reversed_name_is_keyed_as_the_name_itself():
    forward, backward = (known().find(Passage(text))[0] for text in ("Orla Vantreese", "Vantreese, Orla"))
    assert forward.value == backward.value


def test_names_from_two_cells_are_found_fused():
    values = known([(Kind.NAME, "Odile"), (Kind.NAME, "Fenwright")])
    assert matches(values, "odilefenwright.example, ofenwright") == ["odilefenwright", "ofenwright"]


def test_a_short_login_needs_its_separator():
    assert matches(known([(Kind.NAME, "Orla Buy")]), "buy-o_sent, obuy") == ["buy-o"]
    assert matches(known([(Kind.ID, "Price-W")]), "price-w_inbox at price w") == ["price-w"]


def test_a_robot_sender_is_nobody():
    values = known([(Kind.NAME, "Order Confirmation"), (Kind.NAME, "Google")])
    assert matches(values, "from google.cloud import order_confirmation") == []


def test_deny_terms_spread_and_allow_terms_do_not():
    values = known(deny=["blue heron"], allow=["Vantreese"])
    assert matches(values, "Blue-Heron, says Vantreese") == ["Blue-Heron"]


def test_a_town_that_is_kept_is_not_removed_for_being_a_surname_once():
    values = known([(Kind.NAME, "Ines Dunmere"), (Kind.LOCATION, "Dunmere")], kept=[Kind.LOCATION])
    assert matches(values, "Ines Dunmere lives in Dunmere") == ["Ines Dunmere"]


def test_the_order_of_learning_does_not_matter():
    found = [(Kind.NAME, "Orla Dunmere"), (Kind.ORG, "Dunmere"), (Kind.NAME, "Dunmere, Orla B.")]
    passage = Passage("Dunmere and orla dunmere")
    assert len({tuple(known(order).find(passage)) for order in itertools.permutations(found)}) == 1


def with_misses(*marked, found=FOUND):
    collector = Collector()
    for kind, value in found:
        collector.learn(kind, value, sure=True)
    return collector.freeze((), (), (), marked=marked)


@pytest.mark.parametrize("marked", ["Orla Vantreese", "Dr. Orla Vantreese", "VANTREESE, Orla"])
def test_a_marked_miss_keeps_the_stand_in_that_it_has(marked):
    [before] = known().find(Passage("Orla Vantreese"))
    [after] = with_misses(marked).find(Passage(marked))
    assert (after.kind, after.value, after.start, after.end) == (Kind.NAME, before.value, 0, len(marked))


@pytest.mark.parametrize("found", [FOUND, []])
@pytest.mark.parametrize(
    ("marked", "expected"),
    [(["Will"], ["Will"]), (["WILL"], ["Will", "WILL"]), (["will", "Will"], ["Will", "will", "WILL"])],
)
def test_a_marked_ordinary_word_goes_as_it_was_capitalised(found, marked, expected):
    values = with_misses(*marked, found=found)
    assert matches(values, "The Will Report: we will ship. IT WILL DO", unambiguous_only=True) == expected


@pytest.mark.parametrize(
    ("found", "marked", "text"),
    [
        ([], "Quillfeather", "quillfeather"),
        ([], "Blue Heron", "blue heron"),
        (FOUND, "Orla Vantreese", "Orla (Vantreese"),
        ([(Kind.USERNAME, "vq.2291x")], "vq 2291x", "vq 2291x"),
        ([(Kind.NAME, "Tom Rain")], "Train", "Train"),
        (FOUND, "48213", "48213"),
    ],
)
def test_a_marked_miss_goes_where_its_kind_alone_would_not(found, marked, text):
    assert matches(with_misses(marked, found=found), f"see: {text}", unambiguous_only=True) == [text]
