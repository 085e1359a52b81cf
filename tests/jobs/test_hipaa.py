"""A real job under each HIPAA profile, with every model."""

import json
import re
from datetime import date, datetime

import pytest

from scrubgate.claim import Certificate
from tests.jobs.running import tree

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


CERTIFICATE = {"id": "ED-14", "expert": "Dr Tobias Quill", "scope": "Charts", "expiresAt": "2999-06-30"}
CHART = """Chief complaint: relapse. Diagnosed with opioid use disorder, ICD-10 F11.20, E11.9, I50.22, J44.1.
MRN: 7730418. MRN: 7730419. MRN: 7730420. CPT 99213. CPT 80305. Discharge summary of March 14, 2024.
Methadone maintenance continues, under 42 CFR Part 2.
Vital signs and lab results are in the medication list.
3/14 0700 alert. Apgars 8/9.
"""


@pytest.fixture(scope="module")
def determined(new_user, model_folder):
    user = new_user()
    claim = user.write({"claim.json": json.dumps({"expertCert": CERTIFICATE})}, "claims") / "claim.json"
    return user.scrub(user.write({"chart.txt": CHART}), "--profile", "hipaa_expert", "--claim", claim)


def test_the_report_binds_the_certificate_and_names_no_expert(determined, output):
    stated = determined.report["profile"]["expertCert"]
    assert stated["sha256"] == Certificate.model_validate(CERTIFICATE).sha256
    assert stated["expiresAt"].startswith("2999-06-30T23:59:59")
    assert b"Quill" not in b"".join(tree(determined.folder).values())
    assert determined.user.run("verify", determined.folder).status == 0
    assert not output.report["profile"].get("expertCert")


def test_the_report_has_the_phi_signal_and_the_part_2_count(determined, output):
    chart, note = (each.report["privacy"]["phi"] for each in (determined, output))
    assert (chart["over"], chart["part2Over"], note["over"], note["part2Over"]) == (True, True, False, False)
    assert chart["score"] >= 25 > note["score"] > 0


def test_a_code_after_a_record_number_stays(determined):
    assert "]. CPT 99213. CPT 80305." in determined.text("chart.txt")


def test_a_day_with_no_year_moves_with_the_others(determined):
    text = determined.text("chart.txt")
    moved = datetime.strptime(re.search(r"summary of (.*)\.", text)[1], "%B %d, %Y")
    assert (moved.month, moved.day) != (3, 14)
    assert text.endswith(f"\n{moved.month}/{moved.day} 0700 alert. Apgars 8/9.\n")
