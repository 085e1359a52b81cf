"""Every input with which `make fuzz` has broken a reader, and the inputs that it starts from."""

from pathlib import Path

import pytest

from tests.capped import capped
from tests.fuzz.targets import TARGETS

FINDINGS = sorted(Path(__file__).parent.glob("findings/*/*"))


@pytest.mark.parametrize("path", FINDINGS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_finding_stays_mended(path):
    with capped():
        TARGETS[path.parent.name].check(path.read_bytes())


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_passes_its_first_seed(name):
    TARGETS[name].check(TARGETS[name].seeds[0])
