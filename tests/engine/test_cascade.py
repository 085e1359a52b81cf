"""What each model is shown, given models that say what the test tells them to."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deid_engine.guesses.blocks import blocks_of
from deid_engine.guesses.languages import language_of
from deid_engine.guesses.skimming import skimmed
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from deid_engine.passage import Passage, Role
from deid_engine.survey import Settings, Survey
from scrubgate.detector.cache import cached

SMALL, NAMES, SPANS = Detector.SMALL_MODEL, Detector.NAME_MODEL, Detector.SPAN_MODEL
FILLER = "The pallets were counted twice and the totals were found to agree with the order. " * 4


class Scripted:
    def __init__(self, detector, *claims):
        self.detector, self.claims, self.shown = detector, claims, []

    def __call__(self, texts):
        self.shown += texts
        return [
            [
                Hit(*found.span(), kind, found[0], self.detector, score)
                for pattern, kind, score in self.claims
                for found in re.finditer(pattern, text)
            ]
            for text in texts
        ]


class Job:
    def __init__(self, passages, *small_claims, small=None, **settings):
        self.small = small or Scripted(SMALL, *small_claims)
        self.names = Scripted(NAMES, ("Vantreese", Kind.NAME, 0.99))
        self.spans = Scripted(SPANS)
        models = {SMALL: cached(self.small), NAMES: cached(self.names), SPANS: cached(self.spans)}
        passages = [each if isinstance(each, Passage) else Passage(each) for each in passages]
        self.detected = Survey(Settings(**settings), models, language_of).detect(passages)
        self.removed = [
            [each.text[span.start : span.end] for span in spans]
            for each, spans in zip(passages, self.detected.spans, strict=True)
        ]


def test_what_the_small_model_is_sure_of_goes_no_further():
    job = Job([f"{FILLER}Then Okonkwo signed."], ("Okonkwo", Kind.NAME, 0.999))
    assert (job.removed, job.names.shown, job.spans.shown) == ([["Okonkwo"]], [], [])


def test_a_doubt_goes_to_both_large_models_with_the_words_around_it():
    job = Job([f"{FILLER}After lunch Vantreese signed for them. {FILLER}"], ("Vantreese", Kind.NAME, 0.1))
    assert job.removed == [["Vantreese"]]
    [shown] = job.names.shown
    assert "After lunch Vantreese signed for them." in shown and len(shown) < len(FILLER)
    assert job.spans.shown == [shown]


def test_a_doubt_goes_only_to_a_model_that_knows_its_kind():
    job = Job([f"{FILLER}We asked Fernhollow for more."], ("Fernhollow", Kind.ORG, 0.5))
    assert job.names.shown and not job.spans.shown


@pytest.mark.parametrize(
    ("text", "claim", "settings"),
    [
        ("Please ring 212-555-0142 before noon.", ("555-0142", Kind.PHONE, 0.3), {}),
        ("We asked Fernhollow for more.", ("Fernhollow", Kind.ORG, 0.5), {"kept_kinds": [Kind.ORG]}),
    ],
)
def test_no_doubt_is_followed_up_that_a_rule_or_the_profile_settles(text, claim, settings):
    job = Job([text], claim, **settings)
    assert job.names.shown == job.spans.shown == []


def test_only_the_block_that_is_not_english_is_read_whole():
    german = "Gestern hat Vantreese die Lieferung geprüft, und sie war nach seiner Meinung in Ordnung. " * 3
    job = Job([f"{FILLER}\n\n{german}\n\n{FILLER}"])
    assert job.names.shown == job.spans.shown == [german.strip()]
    assert job.removed == [["Vantreese"] * 3]
    assert set(job.detected.languages) == {"en", "de"}


def test_english_with_a_name_in_another_script_is_read_whole():
    text = f"{FILLER}Then Ольга Воронцова signed."
    assert Job([text]).spans.shown == [text]


def test_a_lone_word_in_a_file_name_is_left_to_the_large_models():
    job = Job([Passage("kunden", Role.PATH)], ("kunden", Kind.NAME, 0.96))
    assert (job.removed, job.spans.shown) == ([[]], ["kunden"])


def test_a_name_that_will_spread_is_asked_about_only_a_few_times():
    job = Job([f"On day {number} Vantreese signed." for number in range(10)], ("Vantreese", Kind.NAME, 0.1))
    assert len(job.names.shown) == 3


def test_no_model_takes_a_file_s_extension():
    job = Job(
        [Passage(name, Role.PATH) for name in ("shop.sqlite", "shop.mbox")], ("sqlite|mbox", Kind.ORG, 0.99)
    )
    assert job.removed == [[], []]


def test_a_full_read_finds_what_the_small_model_never_doubted():
    text = f"{FILLER}Then Vantreese signed."
    assert Job([text]).removed == [[]]
    assert Job([text], full_read=True).removed == [["Vantreese"]]


def test_the_large_models_read_everything_when_the_small_one_fails():
    def broken(texts):
        raise RuntimeError

    job = Job([f"{FILLER}Then Vantreese signed."], small=broken, fallback_allowed=True)
    assert (job.removed, job.detected.failed) == ([["Vantreese"]], {SMALL})


def test_a_quoted_reply_is_read_once_and_removed_twice():
    lines = [
        FILLER[:82],
        FILLER[:82].replace("twice", "again"),
        "After lunch Okonkwo signed for all of them, as agreed.",
    ]
    first, reply = "\n".join(lines), "Agreed.\n\n" + "\n".join(f"> > {line}" for line in lines)
    job = Job([first, reply], ("Okonkwo", Kind.NAME, 0.999))
    assert job.small.shown == [skimmed(first), "Agreed."]
    assert job.removed == [["Okonkwo"]] * 2


def test_a_repeated_line_is_read_once():
    line = "Checked and approved by Okonkwo at the loading dock\n"
    job = Job([line * 50], ("Okonkwo", Kind.NAME, 0.999))
    assert (job.small.shown, job.removed) == ([line.strip()], [["Okonkwo"] * 50])


def test_lines_of_a_log_that_differ_in_digits_are_read_once():
    log = "".join(f"job {number} approved by Okonkwo\n" for number in range(100, 200))
    job = Job([Passage(log, Role.LOG)], ("Okonkwo", Kind.NAME, 0.999))
    assert (len(job.small.shown), job.removed) == (1, [["Okonkwo"] * 100])


def test_a_settled_column_skips_the_models_but_its_odd_values_do_not():
    odd = "ask Okonkwo, who has it"
    cells = [
        Passage(text, Role.FIELD, "Phone", "Phone") for text in ("212-555-0142", "212-555-0187 (home)", odd)
    ]
    job = Job(cells, ("Okonkwo", Kind.NAME, 0.999))
    assert (job.small.shown, job.removed[2]) == ([f"Phone: {odd}"], ["Okonkwo"])


@given(
    st.lists(st.sampled_from(["a", "word " * 30, "\n", "\r\n", "\n\n", "> ", "\t", "é"]), max_size=30),
    st.sampled_from(Role),
)
def test_blocks_hold_every_word_at_its_place(pieces, role):
    text = "".join(pieces)
    places = [
        block.source_of(*word.span())
        for block in blocks_of(text, role)
        for word in re.finditer(r"\w+", block.text)
    ]
    assert places == [word.span() for word in re.finditer(r"\w+", text)]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Please send the signed copy to Rocío Peña Martín.", "en"),
        ("Bitte schicken Sie uns die Rechnung bis morgen.", "de"),
        ("Merci de nous envoyer la facture avant demain.", "fr"),
        ("Por favor, envíe la factura antes del lunes.", "es"),
        ("Si prega di inviare la fattura entro domani.", "it"),
        ("Não recebemos ainda a resposta sobre os pagamentos.", "pt"),
        ("Wij hebben de rekening nog niet ontvangen.", "nl"),
        ("Prosimy o przesłanie faktury najpóźniej jutro przed południem.", "other"),
        ("Ольга Воронцова", "other"),
        ("Orla Vantreese", None),
    ],
)
def test_language(text, language):
    assert language_of(text) == language
