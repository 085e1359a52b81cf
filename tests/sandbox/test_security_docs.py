"""The security pages name tests and checks that exist."""

import re
from pathlib import Path

from scrubgate.audit import protections, tries

TESTS = Path(__file__).parents[1]
DOCS = TESTS.parent / "docs"


def test_each_defence_names_a_test_that_exists():
    page = (DOCS / "threat-model.md").read_text()
    rows = [line for line in page.splitlines() if re.match(r"\| (?!Attack|---)", line)]
    assert rows
    assert [row for row in rows if ".py::test_" not in row] == []
    named = re.findall(r"`([\w/]+\.py)::(\w+)`", page)
    assert [test for file, test in named if f"\ndef {test}(" not in (TESTS / file).read_text()] == []


def test_each_check_of_the_audit_is_documented():
    page = (DOCS / "security.md").read_text()
    names = [*tries.TITLES, *protections.OWN_TITLES, *protections.LAUNCHER_TITLES]
    assert [name for name in names if f"`{name}`" not in page] == []
