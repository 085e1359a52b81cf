from importlib import import_module

import pytest

from deid_engine import data, libraries
from deid_engine.hits import Detector
from deid_engine.kinds import Kind

COUNTRIES = ("us", "uk", "ca", "au", "in")


@pytest.mark.parametrize(
    ("label", "text", "value", "kind"),
    [
        ("", "🎉 +44 20 7946 0958, thanks", "+44 20 7946 0958", Kind.PHONE),
        ("", "ring 02079460958 after 5", "02079460958", Kind.PHONE),
        ("homePhone", "4155550146", "4155550146", Kind.PHONE),
        ("", "mijn BSN is 111222333.", "111222333", Kind.GOV_ID),
        ("", "CPF: 390.533.447-05 em 2020", "390.533.447-05", Kind.GOV_ID),
        ("codice_fiscale", "RCCMNL83S18D969H", "RCCMNL83S18D969H", Kind.GOV_ID),
        ("", "n° de sécurité sociale 2 95 10 99 126 111 93", "2 95 10 99 126 111 93", Kind.GOV_ID),
        ("", "USt-IdNr. DE 136695976", "DE 136695976", Kind.GOV_ID),
        ("", "身份证号360426199101010071", "360426199101010071", Kind.GOV_ID),
        ("", "NHS no 943 476 5919", "943 476 5919", Kind.MRN),
        ("", "her SIN is 130 692 544", "130 692 544", Kind.CA_SIN),
    ],
)
def test_value_is_found(label, text, value, kind):
    hits = libraries.find(text, label, COUNTRIES)
    assert [(text[hit.start : hit.end], hit.value, hit.kind, hit.detector) for hit in hits] == [
        (value, value, kind, Detector.LIBRARIES)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "order 4155550146 and 111222333",
        "BSN 111222334",
        "call on 2024-03-15 or 03/15/2024 10",
        "phone [PHONE_4155550146], BSN GOV_ID_0111222333, tel user_4155550146@0123456789.invalid",
        "contact 240.155.50.146",
    ],
)
def test_nothing_is_found(text):
    assert libraries.find(text, "", COUNTRIES) == []


@pytest.mark.parametrize(("text", "country"), [("Telefon 030 901820", "de"), ("SIN 130 692 544", "ca")])
def test_vague_context_counts_only_in_its_country(text, country):
    assert libraries.find(text, "", ["us"]) == []
    assert len(libraries.find(text, "", [country])) == 1


def test_every_scheme_names_a_module_of_the_library():
    for scheme in data.load("national_ids")["schemes"]:
        assert not import_module(f"stdnum.{scheme['module']}").is_valid("")
