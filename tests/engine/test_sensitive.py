import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deid_engine.sensitive import Category, Mention, find

SENSITIVE = {
    "health": [
        "Diagnosed with a rare condition last May.",
        "My father has cancer, so I will be away.",
        "She is on\n> maternity leave until June.",
        "I saw the doctor about the fever.",
        "HE HAS DIABETES",
        "She has been off work with depression.",
        "pt w/ hx of CHF",
        "Name: A. Quill\nAllergies: penicillin",
        "Frau Quill ist seit Montag krankgeschrieben.",
        "Elle est en arrêt maladie.",
        "La paciente está embarazada.",
        "Mia moglie è incinta.",
        "Ela está grávida.",
        "Hij ligt in het ziekenhuis.",
    ],
    "racial_ethnic": ["He is of Kurdish origin.", "The applicant is a Black woman.", "Ethnicity: Hispanic"],
    "political": ["I voted for the Greens.", "She is a registered Republican.", "Er ist Mitglied der SPD."],
    "religion": ["He is a devout Catholic.", "I’m Jewish.", "Ich bin jüdisch.", "Ich bin juedisch."],
    "trade_union": ["She joined the union in May.", "He is our shop steward.", "Il est délégué syndical."],
    "genetic": ["She carries the BRCA1 variant.", "His paternity test came back."],
    "biometric": ["We stored her fingerprints."],
    "sex_life": ["He is openly gay.", "She was having an affair."],
    "criminal": ["He was arrested on Friday.", "Convicted of wire fraud.", "Er ist vorbestraft."],
    "minor": ["my 7-year-old daughter", "She is 12 years old.", "He is still a minor.", "un niño de 5 años"],
    "sexual_minor": ["He was charged over the sexual abuse of a child.", "Her son, aged 9, was molested."],
}

ORDINARY = [
    "I worry about the health of the market and political risk.",
    "He is a member of the credit union.",
    "I made minor changes; it is a minor issue and is a minor inconvenience.",
    "My child process was killed and the parent is sick of it.",
    "I met Christian and Gay Morrow, then Holli Krebs and Asma Grumulaitis.",
    "We hire without regard to race, religion, sexual orientation, or whether she is pregnant.",
    "We may collect sensitive data such as your medical condition or your fingerprints.",
    "You must not upload child pornography or nude images of children.",
    "Have you ever been convicted of a felony?",
    "Cancer is a leading cause of death.",
    "I gave to cancer research.",
    "I will ask the doctor, as the doctors know.",
    "I am agnostic about the vendor.",
    "He is a member of the Receiving Party.",
    "She was charged with running the project.",
    "The server was diagnosed with a bad disk.",
    "I was sentenced to another meeting; my diagnosis is a race condition.",
    "I am black and blue, but selling is in my DNA.",
    "I replaced my 5-year-old laptop.",
    "My SSH key fingerprint changed.",
    "I paid CHF 200 for visual aids.",
    "Allergies: none\nReligion: N/A",
    "He was molested by mosquitoes and his doctor laughed.",
    "",
]


def categories(*args, **kwargs):
    return {mention.category for mention in find(*args, **kwargs)}


@pytest.mark.parametrize(
    ("text", "category"), [(text, category) for category, texts in SENSITIVE.items() for text in texts]
)
def test_sensitive(text, category):
    assert category in categories(text)
    assert category in categories(unicodedata.normalize("NFD", text))


def test_every_category_has_a_case():
    assert set(SENSITIVE) == set(Category)


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary(text):
    assert find(text) == []


def test_a_detected_name_is_a_cue_within_80_characters():
    assert find("Ada" + " " * 79 + "asthma", people=[(0, 3)]) == [Mention(82, 88, Category.HEALTH)]
    assert find("Ada" + " " * 80 + "asthma", people=[(0, 3)]) == []


def test_weak_terms_need_each_other_and_a_person():
    assert categories("I have a fever and take antibiotics") == {"health"}
    assert not find("Antibiotics do nothing for a fever")
    assert not find("I have a fever" + "." * 300 + " I take antibiotics")


def test_boilerplate_ends_with_its_sentence():
    assert categories("We hire regardless of religion. She has epilepsy.") == {"health"}


@pytest.mark.parametrize(
    ("label", "value", "expected"),
    [
        ("diagnosis", "J45.909", {"health"}),
        ("PrimaryDiagnosisCode", "E11", {"health"}),
        ("Religión", "Zen", {"religion"}),
        ("Race/Ethnicity", "White", {"racial_ethnic"}),
        ("union_member", "yes", {"trade_union"}),
        ("union_member", "No", set()),
        ("pregnant", "0", set()),
        ("religion", "Prefer not to say", set()),
        ("diagnosis", " ", set()),
        ("race_id", "17", set()),
        ("health_check", "ok", set()),
        ("Notes", "Asthma; avoid the paint shop", {"health"}),
        ("product", "Asthma inhaler", set()),
    ],
)
def test_labelled_values(label, value, expected):
    assert categories(value, label) == expected


@given(st.text(st.characters(exclude_categories=()), max_size=40))
def test_offsets_are_code_points(prefix):
    text = prefix + " . She has epilepsy."
    assert Mention(len(text) - 9, len(text) - 1, Category.HEALTH) in find(text)
