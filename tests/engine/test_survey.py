"""The survey's decisions, given a model that says what the test tells it to. Jobs test the real ones."""

import re

import pytest

from deid_engine.guesses import DetectorFailed
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from deid_engine.passage import Passage, Role
from deid_engine.stand_ins import StandIns
from deid_engine.survey import Settings, Survey

FINDERS = {"account": Detector.SPAN_MODEL}


def saying(**patterns):
    def model(texts):
        return [
            [
                Hit(*found.span(), Kind(kind), found[0], FINDERS.get(kind, Detector.NAME_MODEL), 0.99)
                for kind, pattern in patterns.items()
                for found in re.finditer(pattern, text)
            ]
            for text in texts
        ]

    return model


def broken(texts):
    raise RuntimeError(texts[0])


def surveyed(passages, model=None, **settings):
    survey = Survey(Settings(**settings), {Detector.NAME_MODEL: model} if model else {}, lambda text: "en")
    passages = [each if isinstance(each, Passage) else Passage(each) for each in passages]
    detected = survey.detect(passages)
    survey.freeze()
    return survey, [
        (each.text, survey.resolve(each, spans).spans)
        for each, spans in zip(passages, detected.spans, strict=True)
    ]


def removed(passages, model=None, **settings):
    return [
        [text[s.start : s.end] for s in spans] for text, spans in surveyed(passages, model, **settings)[1]
    ]


def test_a_name_in_a_later_header_goes_from_an_earlier_text():
    header = Passage("Orla Vantreese", Role.FIELD, "From", declared=Kind.NAME)
    assert removed(["ping vantreese", header]) == [["vantreese"], ["Orla Vantreese"]]


def test_a_column_is_claimed_by_its_header_but_its_placeholders_stay():
    cells = [Passage(text, Role.FIELD, "Last Name", "Last Name") for text in (" Kitchen ", "N/A")]
    assert removed(cells) == [["Kitchen"], []]


@pytest.mark.parametrize(
    ("cell", "is_removed"),
    [
        ("CORWIN BLAKESLEE", True),
        ("Brekke, Oda", True),
        ("Will O'Dunmere", True),
        ("Walnut Desk Lamp", False),
        ("New Zealand", False),
        ("nginx-prod", False),
    ],
)
def test_under_a_bare_name_header_only_what_looks_like_a_person_goes(cell, is_removed):
    assert removed([Passage(cell, Role.FIELD, "name", "name")]) == [[cell] if is_removed else []]


def test_a_column_is_claimed_by_its_samples():
    survey, _ = surveyed([], saying(name="Ines [A-Z]\\w+"))
    people = [
        Passage(text, Role.FIELD) for text in ("Ines Dunmere", "Ines Vantreese", "Ines Okonkwo", "Xq Zed")
    ]
    things = [Passage(text, Role.FIELD) for text in ("bolts", "nuts", "Ines Okonkwo", "rivets")]
    assert survey.classify([people, things]) == [Kind.NAME, None]


@pytest.mark.parametrize(("label", "kind"), [("Primary", Kind.PHONE), ("Order No", None), ("id", None)])
def test_a_column_of_bare_numbers_that_can_all_be_dialled_is_of_phones(label, kind):
    dialled = [Passage(f"608555010{last}", Role.FIELD, label) for last in range(3)]
    mixed = [*dialled, Passage("1000000001", Role.FIELD, label)]
    assert surveyed([])[0].classify([dialled, mixed]) == [kind, None]


def test_a_person_in_a_column_of_a_kept_kind_still_goes():
    cells = [Passage(text, Role.FIELD, "city", "city") for text in ("c/o Ines Dunmere", "Charlotte")]
    model = saying(name="Ines Dunmere|Charlotte")
    assert removed(cells, model, kept_kinds=[Kind.LOCATION]) == [["Ines Dunmere"], []]


@pytest.mark.parametrize("path", ["dob.date", "birthDate.$date"])
def test_a_date_inside_a_birth_date_is_a_birth_date(path):
    ((_, spans),) = surveyed([Passage("1931-07-22", Role.FIELD, path.partition(".")[2], path)])[1]
    assert [span.kind for span in spans] == [Kind.DOB]


def test_a_defined_alias_gets_the_stand_in_of_its_company_and_a_role_stays():
    texts = ['Aldermoor Holdings Inc. ("AHI" or the "Distributor") agrees.', "AHI pays the Distributor."]
    (_, defining), (_, using) = surveyed(texts)[1]
    stand_ins = StandIns(bytes(16))
    assert len(using) == 1
    assert len({stand_ins.text(span.kind, span.value) for span in (*defining, *using)}) == 1


@pytest.mark.parametrize(
    ("text", "patterns", "expected"),
    [
        ("Regards,\nOrla", {"name": "Regards|Orla"}, ["Orla"]),
        ("From: Finch, Orla\nSent: today", {"name": "Finch, Orla\nSent"}, ["Finch, Orla"]),
        ("To: Port, Ines\nThanks, Ines", {"name": "Ines"}, ["Port, Ines", "Ines"]),
        ("Mrs Vantreese's desk", {"name": "Mrs Vantreese's"}, ["Vantreese"]),
        ("thanks, holden", {"name": "Holden"}, ["holden"]),
        ("BOLTS 4\nParcel sent", {"org": "BOLTS|Parcel"}, []),
        ("From Dunmere, Texas, to France", {"location": "Dunmere|Texas|France"}, ["Dunmere"]),
    ],
)
def test_which_guesses_are_believed(text, patterns, expected):
    assert removed([text], saying(**patterns)) == [expected]


@pytest.mark.parametrize(
    ("text", "role", "label", "kind", "is_removed"),
    [
        ("SO-100231", Role.FIELD, "reference", "account", False),
        ("A100231", Role.FIELD, "Invoice No.", "account", False),
        ("A100231", Role.FIELD, "payee", "account", True),
        ("Walnut Desk Lamp", Role.FIELD, "product", "org", False),
        ("Walnut Desk Lamp", Role.FIELD, "bought from", "org", True),
        ("Nachname", Role.KEY, "", "name", False),
        ("Orla Vantreese", Role.KEY, "", "name", True),
    ],
)
def test_a_guess_is_judged_by_its_field(text, role, label, kind, is_removed):
    assert removed([Passage(text, role, label)], saying(**{kind: text})) == [[text] if is_removed else []]


def test_kept_kinds_allow_terms_and_keep_patterns_stay():
    text = "Aldermoor Ltd: help@fernhollow.example, orla@fernhollow.example, 415-555-0134"
    settings = {
        "kept_kinds": [Kind.ORG],
        "allow_terms": ["Help@Fernhollow.example"],
        "keep_patterns": [r"415-\S+"],
    }
    assert removed([text], **settings) == [["orla@fernhollow.example"]]


def test_a_failing_model_is_an_error_without_its_words_unless_there_is_a_fallback():
    with pytest.raises(DetectorFailed) as failure:
        removed(["mail orla@fernhollow.example"], broken)
    assert str(failure.value) == Detector.NAME_MODEL
    assert removed(["mail orla@fernhollow.example"], broken, fallback_allowed=True) == [
        ["orla@fernhollow.example"]
    ]


def test_the_residual_gate_sees_a_known_name_and_no_stand_in():
    survey, _ = surveyed([Passage("Orla Vantreese", declared=Kind.NAME)], deny_terms=["invalid", "name"])
    stand_ins = StandIns(bytes(16))
    clean = f"{stand_ins.text(Kind.NAME, 'x')} <{stand_ins.text(Kind.EMAIL, 'x@y.example')}>"
    assert survey.residual(Passage(clean)) == []
    assert [hit.kind for hit in survey.residual(Passage(f"{clean} Vantreese"))] == [Kind.NAME]


@pytest.mark.parametrize("note", ["Varnhagen was diagnosed with diabetes.", "Ilse Varnhagen has diabetes."])
def test_a_person_known_only_from_another_file_still_makes_a_mention_sensitive(note):
    survey, _ = surveyed([Passage("Ilse Varnhagen", Role.FIELD, "full name")])
    resolved = survey.resolve(Passage(note), [])
    assert [span.kind for span in resolved.spans] == [Kind.NAME]
    assert {mention.category for mention in resolved.sensitive} == {"health"}


def test_a_short_code_in_a_cell_is_a_secret_only_under_a_header_that_says_so():
    def model(texts):
        found = (re.search(r"R1c1|hunter2x", text) for text in texts)
        return [[Hit(*each.span(), Kind.SECRET, each[0], Detector.SPAN_MODEL, 0.99)] for each in found]

    cells = [("R1c1", "Slot"), ("R1c1", "Door code"), ("hunter2x", "Slot")]
    assert [removed([Passage(text, Role.FIELD, label)], model)[0] for text, label in cells] == [
        [],
        ["R1c1"],
        ["hunter2x"],
    ]


def test_an_address_with_an_accent_is_keyed_alike_in_a_cell_and_in_prose():
    _, found = surveyed([Passage("Müller Straße 4", Role.FIELD, "address"), "to Müller Straße 4"])
    assert found[0][1][0].value == found[1][1][0].value


@pytest.mark.parametrize("cap", [65, 90, 100])
@pytest.mark.parametrize("label", ["policy 2024-17", "policy 12 17", "account 14"])
def test_the_residual_gate_takes_no_capped_age_into_the_number_before_it(label, cap):
    survey, _ = surveyed([], age_cap=cap)
    assert survey.residual(Passage(f"{label} {cap}+ and well")) == survey.residual(Passage(label))
    assert survey.residual(Passage(f"{label} {cap}17 and well")) != []


@pytest.mark.parametrize("after", ["90+ days", "120+ days", "30 days", "2024 03"])
@pytest.mark.parametrize(("label", "number"), [("Account", "55012345"), ("MRN", "4471902")])
def test_a_number_is_known_without_the_count_after_it(label, number, after):
    first, second = removed([f"{label} {number} {after} overdue", f"Please chase {number} today"])
    assert second == [number]
    assert first == [number] or "+" not in after


@pytest.mark.parametrize("text", ["password: 90+Xk2mQ7z", "Bearer 90+abcdefghijklmnopqrstuvwxyzABCD"])
def test_the_residual_gate_sees_a_value_that_starts_like_a_capped_age(text):
    assert surveyed([])[0].residual(Passage(text))
