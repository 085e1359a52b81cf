import pytest
from scipy.special import betaincinv

from deid_engine.report import gate
from deid_engine.report.release import consents_needed, percent
from scrubgate.desk.judgement import judged
from scrubgate.desk.review import Mark, Review
from scrubgate.desk.sample import Entry, Queue, Sample
from tests.report.sample import report_with

REPORT = report_with()


def judgement(profile, misses=(), windows=300, population=10_000, queued=(), **more):
    entries = [Entry(id=f"w{number}", queue=Queue.SAMPLE) for number in range(windows)]
    marks = {entry.id: Mark(verdict="clean") for entry in entries}
    marks |= {f"w{number}": Mark(verdict="miss", severity=each) for number, each in enumerate(misses)}
    for queue, severity in queued:
        entries.append(Entry(id=queue, queue=queue))
        marks[queue] = Mark(verdict="miss", severity=severity)
    sample = Sample(report_sha256="", merkle_root="", population=population, entries=entries)
    report = {**REPORT, "profile": {"id": profile}}
    return judged(report, sample, Review(marks=marks, **more))


@pytest.mark.parametrize(("misses", "read"), [(0, 1), (0, 300), (1, 300), (7, 2000), (49, 50), (1000, 2000)])
def test_the_bound_is_scipys(misses, read):
    exact = betaincinv(misses + 1, read - misses, 0.95)
    assert 0 <= gate.upper_bound(misses, read, 10_000) - exact + 1e-11 < 2e-8


def test_300_clean_windows_pass_strict():
    figures, shortfalls = judgement("strict")
    assert (percent(figures["missBound"]["upper"]), shortfalls) == ("0.9936%", [])
    assert figures["bands"]["privacy"] == {"band": "B"}  # A needs a coverage matrix with no open row.
    assert figures["bands"]["quality"]["provisional"] == "precision"


@pytest.mark.parametrize(
    ("profile", "case", "shortfall"),
    [
        ("strict", {"misses": ["high"], "windows": 2000}, "1 high-severity miss"),
        ("strict", {"misses": ["low"]}, "1.5715%, over the limit of 1%"),
        ("strict", {"misses": ["low"], "windows": 500}, None),
        ("strict", {"windows": 299}, "needs 300 windows"),
        ("strict", {"windows": 20, "population": 20}, None),
        ("strict", {"windows": 20, "population": 20, "misses": ["low"]}, "with a miss is 5%"),
        ("strict", {"windows": 0, "population": 0}, "nothing shipped"),
        ("strict", {"queued": [(Queue.NEAR_MISS, "high")]}, "1 high-severity miss"),
        ("strict", {"queued": [(Queue.NEAR_MISS, "low")]}, None),
        ("standard", {"queued": [(Queue.OWNER, "low")]}, "owner-identity item has a miss"),
        ("standard", {"misses": ["medium"]}, None),
        ("b2b", {"misses": ["low", "low"]}, "over the limit of 2%"),
        ("hipaa_safe_harbor", {"misses": ["low"], "windows": 2000}, "1 low-severity miss"),
        ("hipaa_expert", {}, None),
    ],
)
def test_thresholds(profile, case, shortfall):
    shortfalls = judgement(profile, **case).shortfalls
    assert shortfall in shortfalls[0] if shortfall else not shortfalls


def test_a_release_tells_of_a_miss_that_was_taken_back():
    assert judgement("strict", failed=["w7"]).figures["missBound"]["withdrawn"] == 1


@pytest.mark.parametrize(
    ("profile", "flagged", "phi", "needed"),
    [
        ("standard", {"religion": "<11"}, {}, []),
        ("standard", {"health": "<11"}, {}, ["consumer_health"]),
        ("standard", {}, {"over": True, "part2Over": True}, ["part2", "consumer_health"]),
        ("hipaa_safe_harbor", {"health": 40}, {"over": True, "part2Over": True}, ["part2"]),
    ],
)
def test_consents(profile, flagged, phi, needed):
    privacy = {"sensitive": {"flagged": flagged, "released": {}}, "phi": phi}
    assert consents_needed({"profile": {"id": profile}, "privacy": privacy}) == needed
