"""Ties each row of the coverage matrix to rules that exist and to cases that pass."""

import string

import pytest

from deid_engine import data
from deid_engine.kinds import Kind
from deid_engine.report import coverage
from deid_engine.sensitive import Category
from scrubgate.media import faces
from tests.cases import coverage_page, running
from tests.media.test_faces import scene

CASES = {case["id"]: case for case in running.load("coverage")}
ROWS = {row["id"]: row for framework in coverage.matrix()["frameworks"] for row in framework["rows"]}
PATTERNS = [data.load(name) for name in data.hashes() if name.startswith("patterns_")]
RULES = {
    *(rule["id"] for file in PATTERNS for rule in file["rules"]),
    *(f"library:{scheme['module']}" for scheme in data.load("national_ids")["schemes"]),
    *(f"column:{kind}" for kind in data.load("columns")["terms"]),
    *(f"sensitive:{category}" for category in Category),
    *("library:phonenumbers", "dates", "known", "faces"),
}


def run(case):
    """A case with a `face` is a portrait of that many pixels a side."""
    if "face" not in case:
        return running.run(case)
    pixels, uncovered = scene(800, 600, case["face"])
    for box in faces.find(pixels):
        uncovered[box.top : box.bottom, box.left : box.right] = False
    return running.Outcome(not uncovered.any(), {"faces"})


def faults(row):
    cited = {name: CASES[name] for name in (*row["cases"], *row["gaps"]) if name in CASES}
    proofs = [case for name, case in cited.items() if name in row["cases"]]
    is_true = {
        "unknown status": row["status"] not in ("covered", "partial", "planned"),
        "unknown kind": not {*Kind, coverage.FACE}.issuperset(row["kinds"]),
        "unknown rule": not RULES.issuperset(row["rules"]),
        "unknown case": not cited.keys() >= {*row["cases"], *row["gaps"]},
        "no case": not row["gaps" if row["status"] == "planned" else "cases"],
        "a gap as proof": any("gap" in case for case in proofs),
        "a proof as gap": any("gap" not in cited[name] for name in row["gaps"] if name in cited),
        "a case that none of its rules finds": any(
            run(case).rules.isdisjoint(row["rules"]) for case in proofs
        ),
        "covered with a gap": row["status"] == "covered" and bool(row["gaps"]),
        "planned with a proof": row["status"] == "planned" and bool(row["cases"]),
        "open with no note": row["status"] != "covered" and not row.get("note"),
    }
    return [fault for fault, applies in is_true.items() if applies]


@pytest.mark.parametrize("name", ROWS)
def test_the_row_is_backed(name):
    assert faults(ROWS[name]) == []


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"status": "done"}, "unknown status"),
        ({"kinds": ["mail"]}, "unknown kind"),
        ({"rules": ["email", "e_mail"]}, "unknown rule"),
        ({"cases": ["email.absent"]}, "unknown case"),
        ({"cases": []}, "no case"),
        ({"cases": ["ssn.bare"]}, "a gap as proof"),
        ({"gaps": ["ip.v4"]}, "a proof as gap"),
        ({"rules": ["ipv4"]}, "a case that none of its rules finds"),
        ({"gaps": ["ssn.bare"]}, "covered with a gap"),
        ({"status": "planned"}, "planned with a proof"),
        ({"status": "partial"}, "open with no note"),
    ],
)
def test_a_row_that_claims_too_much_fails(change, fault):
    assert fault in faults(ROWS["hipaa.F"] | change)


@pytest.mark.parametrize("name", CASES)
def test_the_case_passes_or_is_still_a_gap(name):
    assert run(CASES[name]).is_caught == ("gap" not in CASES[name])


def test_every_case_is_cited_and_marks_a_value():
    cited = {name for row in ROWS.values() for name in (*row["cases"], *row["gaps"])}
    assert sorted(cited) == sorted(case["id"] for case in running.load("coverage"))
    assert all("face" in case or running.unmarked(case)[1] for case in CASES.values())


def test_safe_harbor_has_its_eighteen_rows():
    letters = [name.removeprefix("hipaa.") for name in ROWS if name.startswith("hipaa.")]
    assert letters == list(string.ascii_uppercase[:18])


def test_the_docs_page_is_the_matrix():
    page = coverage_page.PAGE.read_text(encoding="utf-8")
    assert page == coverage_page.page(), "Run: python -m tests.cases.coverage_page"
