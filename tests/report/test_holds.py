from pathlib import Path

import pytest

from deid_engine.report.schema import InvalidReport
from scrubgate import holds
from tests.report.sample import report_with


def test_docs_show_the_table():
    lines = (Path(__file__).parents[2] / "docs/holds.md").read_text(encoding="utf-8").splitlines()
    expected = [f"| `{code}` | {' | '.join(holds.describe(code))} |" for code in holds.CODES]
    assert [line for line in lines if line.startswith("| `")] == expected


def test_every_reason_has_a_code():
    assert {code.partition(":")[0] for code in holds.CODES} == set(holds.Reason)


@pytest.mark.parametrize("code", holds.CODES)
def test_only_a_releasable_hold_names_its_flag(code):
    assert (f"`--release {code}`" in holds.describe(code).remedy) == (code in holds.RELEASABLE)


@pytest.mark.parametrize("code", ["sensitive_held:sexual_minor", "image_sexual", "voice"])
def test_some_holds_are_never_released(code):
    assert code in set(holds.CODES) - holds.RELEASABLE
    with pytest.raises(InvalidReport):
        report_with(released_reasons=[code])


def test_code_from_a_later_release():
    assert "Upgrade" in holds.describe("from_the_future").remedy
