"""The parser and the re-check are the real services. The detector runs in this process, to be broken."""

import re
from random import Random

import pytest

from deid_engine import dates
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from deid_engine.replacements import Replacer
from deid_engine.rules.ruleset import _catalogue
from deid_engine.stand_ins import StandIns
from deid_engine.survey import Survey
from scrubgate.claim import Claim
from scrubgate.detector.service import _Detector
from scrubgate.errors import JobFailure
from scrubgate.launcher.process import launched
from scrubgate.orchestrator import rewriting
from scrubgate.orchestrator.canaries import run_canaries, trial
from scrubgate.orchestrator.canaries.shadows import Canary, fresh_shadows
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Held
from scrubgate.orchestrator.workers import SERVICES, Workers


class InProcess(Workers):
    def __init__(self, homes, models):
        super().__init__(homes, 60)
        self.detector = _Detector(models, {}, lambda text: "en")

    def ask(self, method, request):
        return method(request, self)

    def abort(self, code, details):
        raise Held("detector_failed")


@pytest.fixture(scope="module")
def homes():
    with launched({"parser": [], "recheck": []}) as folder:
        for name in SERVICES:
            (folder / name).mkdir(exist_ok=True)
        yield folder


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    monkeypatch.setattr(trial, "Random", lambda entropy: Random(0))


def job(homes, models=None, **claim):
    """It has no store, so a canary that touched the job's would raise."""
    progress = lambda *_: pytest.fail("the canaries reported progress")  # noqa: E731
    return Context(Claim(**claim), StandIns(bytes(32)), InProcess(homes, models or {}), None, progress)


def failure(context):
    with pytest.raises(JobFailure) as raised:
        run_canaries(context)
    return raised.value.message


def erratic_model(random, share):
    """Tags runs of words at random, as anything."""

    def hits(text):
        for run in re.finditer(rf"\w+(?:\W+\w+){{0,{random.randrange(3)}}}", text):
            if random.random() < share:
                kind = random.choice(
                    [Kind.NAME, Kind.ORG, Kind.LOCATION, Kind.ADDRESS, Kind.SECRET, Kind.EMAIL]
                )
                yield Hit(run.start(), run.end(), kind, run[0], random.choice(list(Detector)[2:4]))

    return {Detector.SPAN_MODEL: lambda texts: [list(hits(text)) for text in texts]}


def test_sound_pipeline_passes_whatever_the_policy_keeps(homes):
    policy = {
        "keep_patterns": [".+"],
        "countries": ["de"],
        "fields": {"email": "keep"},
        "profile": {"dates": "keep"},
    }
    context = job(homes, profile="b2b", policy=policy)
    counts = run_canaries(context)
    names = counts.pop("name")
    assert 0 < names.removed < names.planted  # With no model, a name in running text is missed.
    assert all(count.removed == count.planted > 0 for count in counts.values())
    assert {kind for kind, count in counts.items() if count.caught < count.planted} == {"address", "username"}
    counted = vars(context.tally) | {"census": context.tally.census.counts}
    assert not any(counted.values())


def test_erratic_model_cannot_fail_the_job(homes):
    assert run_canaries(job(homes, erratic_model(Random(0), share=0.5)))["email"].removed > 0


def test_broken_model_fails_only_a_job_without_fallback(homes):
    models = {Detector.SPAN_MODEL: lambda texts: 1 / 0}
    assert "detector_failed" in failure(job(homes, models, profile="strict"))
    assert run_canaries(job(homes, models, profile="standard"))


def test_rule_switched_off_fails_the_job(homes, monkeypatch):
    rule = next(rule for rule in _catalogue().rules if rule.id == "ssn_masked")
    monkeypatch.setattr(rule, "spans", lambda text, shape: ())
    assert failure(job(homes)) == "The canaries failed: the rule detector_a:ssn_masked did not fire."


def test_date_finder_switched_off_fails_the_job(homes, monkeypatch):
    monkeypatch.setattr(dates, "find", lambda text, label="": [])
    assert re.search(r"detector_a:date\.\w+ and \d+ more did not fire", failure(job(homes)))


@pytest.fixture
def cards_are_not_rewritten(monkeypatch):
    real = Replacer.replacement

    def replacement(self, text, span, *rest):
        return f"[{span.value}]" if span.kind is Kind.CARD else real(self, text, span, *rest)

    monkeypatch.setattr(Replacer, "replacement", replacement)


def test_held_shadow_fails_the_job(homes, cards_are_not_rewritten):
    assert failure(job(homes)) == "The text canary failed: the file was held (residual, kind card)."


def test_value_that_passes_the_gates_fails_the_job(homes, cards_are_not_rewritten, monkeypatch):
    monkeypatch.setattr(rewriting, "gate_hits", lambda *_: ())
    assert failure(job(homes)) == "The text canary failed: a value of kind card survived the scrub."


def test_blind_recheck_fails_the_job(homes):
    context = job(homes)
    real = context.workers.check

    def check(item, *rest):
        for reply in real(item, *rest):
            if item.name.endswith(".xml"):
                reply.ClearField("findings")
            yield reply

    context.workers.check = check
    assert failure(context) == "The XML canary failed: the re-check is blind to a value of kind email."


def test_blind_residual_gate_fails_the_job(homes, monkeypatch):
    monkeypatch.setattr(Survey, "residual_of_rules", lambda self, passages: [[] for _ in passages])
    assert "the residual gate is blind" in failure(job(homes))


@pytest.mark.parametrize("shadow", fresh_shadows(Random(0)), ids=lambda shadow: shadow.modality)
def test_unscrubbed_shadow_shows_every_canary(homes, shadow):
    text = trial.readable(job(homes), shadow.path, shadow.content)
    assert {canary.shows_in(text) for canary in shadow.canaries} == {True}


@pytest.mark.parametrize(
    ("text", "shows"),
    [("4539-8765-3344-9876", True), ("[CARD_0a] 8765 3344 9876", True), ("[CARD_4539876512]", False)],
)
def test_long_piece_of_a_value_counts_as_the_value(text, shows):
    assert Canary(Kind.CARD, "4539 8765 3344 9876").shows_in(text) is shows


def test_shadows_are_fresh_and_small():
    first, second = (fresh_shadows(Random(seed)) for seed in (1, 2))
    assert all(one.canaries != other.canaries for one, other in zip(first, second, strict=True))
    assert sum(len(shadow.content) for shadow in first) < 3000
