import json
from datetime import UTC, datetime, timedelta

import pytest

from deid_engine.profiles import PROFILES
from deid_engine.sensitive import Category
from scrubgate.claim import Claim
from scrubgate.cli.claim_files import build_claim
from scrubgate.errors import JobFailure, UsageProblem
from scrubgate.orchestrator.context import Context

CERTIFICATE = {"id": "ED-7", "expert": "Dr Marit Ollander", "scope": "claims", "expiresAt": "2999-01-01"}
NOW = datetime.now(UTC)


@pytest.fixture
def claim_of(tmp_path):
    def build(profile, **fields):
        (tmp_path / "claim.json").write_text(json.dumps(fields))
        flags = {"detectors": None, "policy_file": None, "release": ()}
        return build_claim(profile=profile, claim_file=tmp_path / "claim.json", **flags).claim

    return build


@pytest.mark.parametrize("key", ["expertCert", "expert_cert"])
@pytest.mark.parametrize(
    "expiry",
    [
        {"expiresAt": str((NOW + timedelta(hours=1)).date())},  # A day lasts to its end.
        {"expires_at": "2999-01-01T00:00:00+02:00"},
        {"expiresAt": "2999-01-01T00:00:00"},
        {"expiresAt": int(NOW.timestamp()) + 10**6},
    ],
)
def test_a_certificate_is_taken_and_survives_the_way_to_the_job(claim_of, key, expiry):
    claim = claim_of("hipaa_expert", **{key: {"id": "ED-7", "expert": "M. O.", "scope": "claims", **expiry}})
    sent = Claim.model_validate_json(claim.model_dump_json(exclude_unset=True))
    assert sent.certificate_problem() is None
    assert sent.expert_cert.sha256 == claim.expert_cert.sha256
    assert sent.expert_cert.sha256 != claim_of("hipaa_expert", expertCert=CERTIFICATE).expert_cert.sha256


@pytest.mark.parametrize(
    ("certificate", "complaint"),
    [
        (None, "needs the expert's certificate"),
        ("ED-7", "expertcert"),
        (CERTIFICATE | {"expiresAt": "2020-05-04"}, "expired on 2020-05-04"),
        (CERTIFICATE | {"expiresAt": "soon"}, "expiresat"),
        (CERTIFICATE | {"expiresAt": "2999-02-30"}, "expiresat"),
        (CERTIFICATE | {"expert": " "}, "expert:"),
        (CERTIFICATE | {"scope": ""}, "scope"),
    ],
)
def test_a_bad_certificate_fails_the_job(claim_of, certificate, complaint):
    with pytest.raises(JobFailure, match=complaint):
        claim_of("hipaa_expert", expertCert=certificate)


def test_the_command_exits_1_and_writes_nothing(user):
    run = user.run("scrub", user.write({"a.txt": "x"}), "out", "--profile", "hipaa_expert")
    assert (run.status, "certificate" in run.error) == (1, True)
    assert not (user.home / "out").exists()
    assert not user.config.exists()


def test_a_job_does_not_start_on_a_certificate_that_expired_in_the_queue():
    claim = Claim(profile="hipaa_expert", expert_cert=CERTIFICATE | {"expiresAt": "2020-05-04"})
    with pytest.raises(JobFailure, match="expired"):
        Context(claim, None, None, None)


LOOSER = {
    "dates": "keep",
    "zip3": False,
    "places": "keep",
    "stand_ins": "keyed",
    "third_party_companies": "keep",
    "special_categories": "flag",
    "fallback_allowed": True,
    "faces": "keep",
    "voices": "keep",
}


@pytest.mark.parametrize("profile", ["hipaa_safe_harbor", "hipaa_expert"])
@pytest.mark.parametrize(
    "fields",
    [
        *(
            {"policy": {"profile": dict([each])}}
            for each in [*LOOSER.items(), ("age_cap", 91), ("age_cap", None)]
        ),
        {"policy": {"fields": {"visits.mrn": "keep"}}},
        {"policy": {"keep_patterns": [r"\d+"]}},
        {"policy": {"countries": ["de"]}},
        {"release": ["biometric"]},
    ],
)
def test_a_hipaa_profile_cannot_be_loosened(claim_of, profile, fields):
    with pytest.raises(UsageProblem, match="cannot be loosened"):
        claim_of(profile, expertCert=CERTIFICATE, **fields)
    assert claim_of("strict", **fields).profile == "strict"


@pytest.mark.parametrize("override", [{"dates": "deal_offset"}, {"linkage_table": "risk_checked"}])
def test_safe_harbor_refuses_what_an_expert_may_allow(claim_of, override):
    with pytest.raises(UsageProblem, match=f"this `{next(iter(override))}`"):
        claim_of("hipaa_safe_harbor", policy={"profile": override})
    assert (
        claim_of("hipaa_expert", expertCert=CERTIFICATE, policy={"profile": override}).overrides == override
    )


def test_it_can_be_tightened_and_a_false_positive_lifted(claim_of):
    tighter = {"dates": "year", "age_cap": 85, "minors": "hold", "special_categories": "hold"}
    policy = {"profile": tighter, "allow_terms": ["Apgar"], "fields": {"notes": "drop"}}
    claim = claim_of("hipaa_expert", expertCert=CERTIFICATE, policy=policy, release=["religion"])
    assert (claim.resolved_profile.dates, claim.resolved_profile.age_cap) == ("year", 85)


def test_what_a_clinical_record_is_made_of_is_not_held():
    shipped = {category for category in Category if not PROFILES["hipaa_safe_harbor"].holds(category)}
    assert shipped == {"health", "genetic", "racial_ethnic", "minor"}
