import pytest

from deid_engine.report import schema
from deid_engine.report.envelope import key_id, public_key_of
from scrubgate import releases, trust
from scrubgate.errors import JobFailure
from scrubgate.verification import verify
from tests.report.releasing import write_release
from tests.report.sample import HASH, PUBLIC_KEY, SEED, write_copy

RELEASE, PAGE = "__report__/release.json", "__report__/release.html"
KEYS = [trust.TrustedKey(PUBLIC_KEY)]
BOTH = ["part2", "consumer_health"]


@pytest.fixture
def clean(tmp_path):
    write_copy(tmp_path / "clean")
    return tmp_path / "clean"


def test_only_a_released_unchanged_copy_of_this_deal_is_deliverable(clean, tmp_path):
    with pytest.raises(JobFailure, match="has not been released"):
        releases.deliverable(clean, KEYS)
    write_release(clean, SEED, tmp_path, consent=BOTH)
    assert releases.deliverable(clean, KEYS, tmp_path).release["missBound"]["n"] == 300
    with pytest.raises(JobFailure, match="withdrawn"):
        releases.deliverable(clean, KEYS, tmp_path / "another")
    (clean / "mail/1.eml").write_text("changed")
    with pytest.raises(JobFailure, match=r"mail/1\.eml has changed"):
        releases.deliverable(clean, KEYS, tmp_path)


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"parent": HASH}, ("wrong_parent", RELEASE)),
        ({"merkleRoot": HASH}, ("wrong_parent", RELEASE)),
        ({"pageSha256": HASH}, ("changed", PAGE)),
        ({"note": "Ilse Varnhagen"}, ("invalid_report", RELEASE)),
        ({"schemaVersion": "1.9.0"}, ("newer_version", RELEASE)),
    ],
)
def test_a_release_that_does_not_fit(clean, changes, problem):
    write_release(clean, SEED, **changes)
    assert verify(clean, [PUBLIC_KEY]).problems == [problem]


def test_a_release_by_another_key_needs_that_key(clean):
    write_release(clean, seed := bytes(32))
    verdict = verify(clean, [PUBLIC_KEY])
    assert (verdict.problems, verdict.key_id) == ([("untrusted_key", RELEASE)], key_id(public_key_of(seed)))
    assert verify(clean, [PUBLIC_KEY, public_key_of(seed)]).ok


def test_a_report_cannot_pass_for_a_release(clean):
    write_release(clean, SEED)
    assert schema.parse_any(schema.serialize(verify(clean, [PUBLIC_KEY]).release))["schema"] == "deid_release"
    (clean / RELEASE).write_bytes((clean / "__report__/deid_report.json").read_bytes())
    verdict = verify(clean, [PUBLIC_KEY])
    assert not (verdict.ok or verdict.release)
