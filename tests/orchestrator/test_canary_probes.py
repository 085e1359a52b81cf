import math
from random import Random

import pytest

from deid_engine import data, dates, view
from deid_engine.dates.forms import _SPELLINGS
from deid_engine.dates.numbers import _ROUND_NUMBERS
from deid_engine.hits import Detector
from deid_engine.rules.ruleset import _catalogue
from deid_engine.survey import Settings, Survey
from scrubgate.orchestrator.canaries.probes import fresh_probes
from scrubgate.orchestrator.canaries.templates import draw
from scrubgate.spans import passages_of
from scrubgate.wire import pack

GROUPS = ("hipaa", "year")
PROBES = fresh_probes(Random(0), GROUPS)
RULE_IDS = [
    rule["id"] for name in data.hashes() if name.startswith("patterns_") for rule in data.load(name)["rules"]
]


def silent(probes, models=None):
    survey = Survey(Settings(rule_groups=GROUPS), models or {}, lambda text: "en")
    found = survey.detect(list(passages_of(pack(probe.segment for probe in probes)))).spans
    return [probe for probe, spans in zip(probes, found, strict=True) if not probe.is_answered_by(spans)]


def test_every_rule_date_form_and_scheme_has_a_probe():
    schemes = [scheme["module"] for scheme in data.load("national_ids")["schemes"]]
    expected = {f"detector_a:{name}" for name in RULE_IDS}
    expected |= {f"detector_a:date.{name}" for name, _, _ in _SPELLINGS}
    expected.add(f"detector_a:{dates.CONSTANT}")
    expected |= {f"detector_b:{name}" for name in ["phonenumbers", *schemes]}
    assert {probe.name for probe in PROBES if "+decoded" not in probe.name} == expected


@pytest.mark.parametrize("seed", range(12))
def test_every_probe_fires(seed):
    assert [(probe.name, probe.segment.text) for probe in silent(fresh_probes(Random(seed), GROUPS))] == []


def test_every_probe_fires_in_a_column_too(monkeypatch):
    monkeypatch.setattr("deid_engine.evidence._CELLS_BEFORE_COLUMNS", 0)
    monkeypatch.setattr("deid_engine.evidence._FEWEST_FOR_A_COLUMN", 1)
    assert [probe.name for probe in silent(PROBES)] == []


def test_no_probe_reaches_a_model():
    read = []
    silent(PROBES, {Detector.SPAN_MODEL: lambda texts: read.extend(texts) or [[] for _ in texts]})
    assert read == []


def test_no_other_rule_answers_for_one_that_is_off(monkeypatch):
    for rule in _catalogue().rules:
        own = [probe for probe in PROBES if probe.name == f"detector_a:{rule.id}"]
        with monkeypatch.context() as patch:
            patch.setattr(rule, "spans", lambda text, shape: ())
            assert silent(own) == own != []


@pytest.mark.parametrize("off", range(len(view._DECODERS)))
def test_each_decoder_has_a_probe_that_needs_it(off, monkeypatch):
    monkeypatch.setattr(view, "_DECODERS", view._DECODERS[:off] + view._DECODERS[off + 1 :])
    assert silent([probe for probe in PROBES if "+decoded" in probe.name])


def test_no_bare_epoch_is_drawn_that_the_rule_would_take_for_a_round_size():
    values = (int(draw("detector_a", "date.bare_epoch", Random(seed)).value) for seed in range(50))
    assert all(math.gcd(value, math.prod(_ROUND_NUMBERS)) == 1 for value in values)
