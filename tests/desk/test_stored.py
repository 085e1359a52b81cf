"""A deal and a released copy as the first release that had a desk wrote them."""

from pathlib import Path

import pytest

from scrubgate import custody, releases, signing_key, trust
from scrubgate.desk.drawer import Drawer
from scrubgate.desk.sample import Sample
from scrubgate.errors import JobFailure

STORED = Path(__file__).parent / "stored-1"
DEAL = STORED / "deal"


def test_its_release_sample_review_and_holds_open():
    key = trust.TrustedKey(signing_key.read_public_key(STORED / "signing.pub"))
    release = releases.deliverable(STORED / "clean", [key], DEAL).release
    drawer = Drawer(DEAL, custody.open_deal(DEAL).data_key)
    sample = drawer.sample_for(release["merkleRoot"], release["parent"])
    assert len(drawer.review_of(sample).marks) == len(sample.entries) == release["missBound"]["n"]
    assert drawer.missed_values() == ["Dock Nine"]
    assert drawer.released_holds() == ["sensitive_held:health"]


def test_a_sample_opens_under_no_other_key():
    [path] = DEAL.glob("samples/*/*.sample")
    with pytest.raises(JobFailure, match="another deal's"):
        Sample.opened(path.read_bytes(), bytes(32))
