from dataclasses import replace

import pytest

from deid_engine import data
from deid_engine.card.facts import CardFacts, Portion
from deid_engine.report.bands import Reviewed, bands
from deid_engine.report.facts import CanaryCount, Confinement
from tests.report.sample import CONFINED, FACTS, report_with

NONE = Portion(0, 1000)
CARD = CardFacts(exact_duplicates=NONE, near_duplicates=NONE, machine_generated=NONE, padding=NONE)
CLEAN = Reviewed(miss_upper=0.01, high_misses=0, precision=0.95)
LOCKED = {"orchestrator": Confinement(egress_pinned=True), "parser": CONFINED}


def with_card(**portions):
    return {"card": replace(CARD, **portions)}


def test_a_report_names_what_only_a_review_can_measure():
    engine = replace(FACTS.engine, rule_hashes=data.hashes())
    report = report_with(card=CARD, engine=engine)
    assert "report_bands" in report["engine"]["rules"]
    assert report["bands"] == {
        "version": "2.0.0",
        "privacy": {
            "band": "C",
            "provisional": "missUpper95",
            "unmeasured": ["missUpper95", "highMisses"],
            "upTo": "B",
        },
        "quality": {"band": "C", "provisional": "precision", "unmeasured": ["precision"], "upTo": "A"},
        "provenance": {"band": "B"},
    }


@pytest.mark.parametrize(
    ("area", "facts", "review", "band", "provisional"),
    [
        ("privacy", {}, {}, "B", None),
        ("privacy", {}, {"miss_upper": 0.0201}, "C", None),
        ("privacy", {}, {"high_misses": 1, "miss_upper": None}, "C", None),
        ("privacy", {"gate_checked": 3}, {}, "D", None),
        ("privacy", {"canaries": {"ssn": CanaryCount(planted=9, removed=8)}}, {}, "D", None),
        ("privacy", {"canaries": {}}, {}, "D", "canaryMisses"),
        ("privacy", {"formats": {}}, {}, "D", "everyFileChecked"),
        ("quality", {}, {}, "A", None),
        ("quality", {}, {"precision": 0.94}, "B", None),
        ("quality", {}, {"precision": 0.84}, "C", None),
        ("quality", with_card(machine_generated=Portion(510, 1000)), {}, "B", None),
        ("quality", with_card(padding=Portion(510, 1000)), {"precision": None}, "D", None),
        ("quality", with_card(near_duplicates=Portion(0, 5)), {}, "B", "nearDuplicates"),
        ("quality", with_card(near_duplicates=Portion()), {}, "A", None),
        ("quality", with_card(exact_duplicates=Portion(1, 100)), {}, "A", None),
        # A withheld count may be ten.
        ("quality", with_card(exact_duplicates=Portion(1, 40)), {}, "B", "exactDuplicates"),
        ("quality", with_card(exact_duplicates=Portion(39, 40)), {}, "D", None),
        ("quality", {"card": CardFacts()}, {}, "D", "exactDuplicates"),
        ("provenance", {"confinement": LOCKED}, {}, "A", None),
        ("provenance", {"confinement": LOCKED, "malware_scan": None}, {}, "B", None),
        ("provenance", {"confinement": {"parser": Confinement()}}, {}, "C", None),
    ],
)
def test_the_best_band_that_is_proven(area, facts, review, band, provisional):
    judged = bands(report_with(**{"card": CARD, **facts}), CLEAN._replace(**review))[area]
    assert (judged["band"], judged.get("provisional")) == (band, provisional)


def test_strong_privacy_needs_every_class_covered():
    report = report_with()
    report["privacy"]["coverage"]["open"] = 0
    assert bands(report, CLEAN)["privacy"] == {"band": "A"}
    assert bands(report, CLEAN._replace(miss_upper=0.0101))["privacy"] == {"band": "B"}
