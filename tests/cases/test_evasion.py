"""Disguised values. A known gap is asserted to stay one, so that closing it makes someone strike it off."""

import pytest

from tests.cases.running import load, run, unmarked
from tests.engine import test_rules, test_view

CASES = {case["id"]: case for case in load("evasion")}
GAPS = [name for name, case in CASES.items() if "gap" in case]


@pytest.mark.parametrize("name", [name for name in CASES if name not in GAPS])
def test_the_disguise_is_seen_through(name):
    assert run(CASES[name]).is_caught


@pytest.mark.parametrize("name", GAPS)
def test_the_gap_is_still_open_and_the_disguise_is_its_cause(name):
    case = CASES[name]
    assert not run(case).is_caught, "Closed: take `gap` and `plain` off the case."
    assert run(case | {"text": case["plain"]}).is_caught
    assert case["gap"].endswith(".")


def test_cases_are_well_formed_and_are_not_the_ones_that_the_rules_were_tuned_on():
    assert len(CASES) == len(load("evasion"))
    tuned = "\n".join(text for _, text in test_rules.CASES) + "\n".join(text for text, _ in test_view.DECODED)
    for case in CASES.values():
        assert case.keys() <= {"id", "text", "beside", "plain", "gap"}
        assert unmarked(case)[1]
        assert case["text"].partition("«")[2].rpartition("»")[0] not in tuned
