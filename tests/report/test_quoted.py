"""What a report quotes of the engine: the benchmark's baseline and the coverage matrix."""

from dataclasses import replace

import pytest

from deid_engine import data
from deid_engine.report import benchmark, coverage
from deid_engine.report.facts import MediaFacts
from scrubgate.orchestrator.report_page import render_page
from tests.report.sample import FACTS, report_with

TEXT = {"files": 3, "leaky_files": 1, "values": 29_999, "leaked": 1, "spans": 3, "touched": 2, "exact": 1}
BASELINE = {"version": 1, "corpus": "0123456789abcdef", "seed": 1, "profile": "standard"} | {
    "modes": {
        "ner": {
            "documents": {"modalities": {"text": TEXT | {"detections": 4, "correct": 3}}},
            "media": {"modalities": {"scan": {"files": 1, "values": 1, "held": 1}}},
        }
    }
}


def report_of(mode):
    return report_with(engine=replace(FACTS.engine, mode=mode))


@pytest.fixture
def small_baseline(monkeypatch):
    load = data.load
    monkeypatch.setattr(data, "load", lambda name: BASELINE if name == "benchmark" else load(name))


@pytest.mark.usefixtures("small_baseline")
def test_figures_are_rounded_against_the_engine():
    report = report_of("ner")
    quoted = report["privacy"]["benchmark"]
    spans = {"recallOverlap": 0.6666, "recallExact": 0.3333, "precision": 0.75}
    values = {"values": 30_000, "removed": 0.9999, "leaked": 0.0001, "held": 0.0001, "fileLeakRate": 0.25}
    assert quoted["overall"] == spans | values
    assert quoted["byModality"]["scan"] == {
        "values": 1,
        "removed": 1,
        "leaked": 0,
        "held": 1,
        "fileLeakRate": 0,
    }
    assert "removed 99.9% of 30,000 invented details" in render_page(report)


@pytest.mark.usefixtures("small_baseline")
def test_a_mode_never_borrows_the_figures_of_another():
    report = report_of("rules")
    assert "benchmark" not in report["privacy"]
    assert "synthetic" not in render_page(report)


@pytest.mark.parametrize("mode", ["rules", "ner", "ensemble"])
def test_the_shipped_baseline_is_quoted_as_synthetic(mode):
    report = report_of(mode)
    quoted, page = report["privacy"]["benchmark"], render_page(report)
    counts = data.load("benchmark")["modes"][mode]["documents"]["modalities"]["text"]
    assert quoted["basis"] == "synthetic"
    assert quoted["byModality"]["text"]["recallOverlap"] == pytest.approx(
        counts["touched"] / counts["spans"], abs=1e-4
    )
    assert quoted == benchmark.quoted(mode)
    assert "measured on synthetic data, not on these files" in page
    assert page.split('id="benchmark"')[1].split("</table>")[0].count("<tr>") == len(quoted["byModality"]) + 1


@pytest.mark.parametrize(
    ("removed", "total", "plus_small_counts", "words"),
    [
        ({}, 0, False, "0"),
        ({"vin": 1200, "plate": 11}, 1211, False, "1,211"),
        ({"vin": 1200, "plate": 3}, 1200, True, "over 1,200"),
        ({"vin": 9, "plate": 9}, 0, True, "a few"),
    ],
)
def test_a_row_adds_up_only_what_the_report_shows(removed, total, plus_small_counts, words):
    report = report_with(removed=removed)
    row = report["privacy"]["coverage"]["rows"]["hipaa.L"]
    assert (row["removed"], row["plusSmallCounts"]) == (total, plus_small_counts)
    assert f">{words}</td>" in render_page(report).split("Vehicle identifiers and")[1].split("</tr>")[0]


def test_every_row_is_quoted_with_its_status():
    report = report_with(media=MediaFacts(pictures=2, faces_blurred=40))
    quoted, page = report["privacy"]["coverage"], render_page(report)
    statuses = {row["id"]: row["status"] for each in coverage.matrix()["frameworks"] for row in each["rows"]}
    assert {name: row["status"] for name, row in quoted["rows"].items()} == statuses
    assert quoted["open"] == page.count("<td>in part</td>") + page.count("<td>not yet</td>")
    assert quoted["rows"]["hipaa.Q"]["removed"] == 40
    assert "removed" not in quoted["rows"]["gdpr.special"]
