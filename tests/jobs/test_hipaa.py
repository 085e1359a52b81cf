"""One real job under Safe Harbor, with every model."""

import re
from datetime import date

import pytest

NOTE = """Mrs. Marit Ollander, 93yo, born in 1921, was admitted to Fernhollow Medical Center, \
Ward 4B, on March 3, 2024.
She takes lisinopril and apixaban for COPD and asthma. MRN: 7730418. Fax: 503-555-0164.
Her portal page is https://care.example/visit/k77. Specimen no. 44-1029.
"""
PEOPLE = "name,zip,race,religion\nOrla Quenby,03601,Asian,\nDara Quenby,97305,Asian,Catholic\n"


@pytest.fixture(scope="module")
def output(new_user, model_folder):
    user = new_user()
    source = user.write({"note.txt": NOTE, "people.csv": PEOPLE})
    return user.scrub(source, "--profile", "hipaa_safe_harbor", "--linkage")


def test_the_identifiers_go_and_the_medicine_stays(output):
    assert re.sub(r"\[\w+\]", "_", output.text("note.txt")) == (
        f"Mrs. _, 90+yo, born in {date.today().year - 90}, was admitted to _, _, on 2024.\n"
        "She takes lisinopril and apixaban for COPD and asthma. MRN: _. Fax: _.\n"
        "Her portal page is _. Specimen no. _.\n"
    )


def test_a_clinical_row_ships_and_a_faith_is_held(output):
    assert output.text("people.csv").endswith("],000XX,Asian,\n")
    assert output.holds == {("people.csv", "record"): "sensitive_held:religion"}


def test_no_linkage_table_is_made(output):
    assert set(output.files) == {"note.txt", "people.csv"}
