import json
import re
from dataclasses import replace
from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from deid_engine import data
from deid_engine.hits import Detector
from deid_engine.kinds import Kind
from deid_engine.report import schema
from deid_engine.report.bounds import miss_upper_bound
from deid_engine.report.facts import CanaryCount, Confinement, MalwareScan, MediaFacts, PolicyFacts, Volume
from scrubgate import file_formats
from tests.report.sample import CONFINED, FACTS, HASH, report_with

VALUE = "Odile Fenwick"
KEEPS_PEOPLE = replace(FACTS.profile, faces="keep", voices="keep")


def nodes(tree):
    yield tree
    if isinstance(tree, dict | list):
        for child in tree.values() if isinstance(tree, dict) else tree:
            yield from nodes(child)


def test_schema_is_closed():
    definition = schema.definition()
    Draft202012Validator.check_schema(definition)
    typed = [node for node in nodes(definition) if isinstance(node, dict) and "type" in node]
    assert {node["additionalProperties"] for node in typed if node["type"] == "object"} == {False}
    patterns = [node["pattern"] for node in typed if node["type"] == "string"]
    patterns += [pattern for node in typed for pattern in node.get("patternProperties", ())]
    assert patterns
    for pattern in patterns:
        assert not re.search(r"[*+]|,}|(?<!\\)\.", pattern), "every pattern is bounded"
        assert not any(re.search(pattern, text) for text in (VALUE, "a@example.com", "536-90-4399", ""))


def test_no_place_in_a_report_takes_free_text():
    report = report_with(policy=PolicyFacts(sha256=HASH), media=MediaFacts(pictures=1))
    validator = Draft202012Validator(schema.definition())
    for node in [node for node in nodes(report) if isinstance(node, dict | list)]:
        original = node.copy()
        if isinstance(node, list):
            node.append(VALUE)
            assert not validator.is_valid(report)
            node.pop()
            continue
        for key in [*original, VALUE]:
            node[key] = 0 if key == VALUE else VALUE
            assert not validator.is_valid(report), key
            node.clear()
            node.update(original)
    assert validator.is_valid(report)


@pytest.mark.parametrize(
    "changes",
    [
        {"job_id": VALUE},
        {"removed": {VALUE: 20}},
        {"held_files": {VALUE: 1}},
        {"released_reasons": [VALUE]},
        {"image_digests": {"parser": VALUE}},
        {"malware_scan": MalwareScan(engine=VALUE)},
    ],
)
def test_a_value_among_the_facts_is_refused_unquoted(changes):
    with pytest.raises(schema.InvalidReport) as refusal:
        report_with(**changes)
    assert "Odile" not in str(refusal.value)
    assert refusal.value.__context__ is None


def test_unknown_formats_and_languages_read_other():
    card = report_with(formats={"csv": 1, "odile": 2}, languages=["de", "odile"])["dataCard"]
    assert (card["formats"], card["languages"]) == (["csv", "other"], ["de", "other"])


def test_every_format_has_its_name_in_the_report():
    assert report_with(formats=dict.fromkeys(file_formats.ALL, 1))["dataCard"]["formats"] == sorted(
        file_formats.ALL
    )


def test_every_kind_detector_and_rule_file_fits():
    engine = replace(FACTS.engine, detectors=list(Detector), rule_hashes=data.hashes())
    report = report_with(removed=dict.fromkeys(Kind, 12), engine=engine)
    assert set(report["privacy"]["removed"]) == set(Kind)
    assert report["engine"]["rules"] == data.hashes()


@pytest.mark.parametrize(("count", "shown"), [(0, None), (1, "<11"), (10, "<11"), (11, 11)])
def test_small_cells(count, shown):
    assert report_with(removed={"ssn": count})["privacy"]["removed"].get("ssn") == shown


def report_of_small_counts(ssns, encrypted, health, residual):
    held = encrypted + health + residual
    return report_with(
        source=Volume(files=200 + held, bytes=9000 + held),
        shipped=Volume(files=200, bytes=9000),
        held=Volume(files=held, bytes=held),
        formats={"eml": 200 - ssns, "csv": ssns},
        held_files={"encrypted": encrypted, "sensitive_held:health": health, "residual": residual},
        held_records={"sensitive_held:health": 40},
        sensitive_held={"health": 40 + health},
        removed={"email": 300, "ssn": ssns},
        media=MediaFacts(pictures=ssns, sounds=health, faces_blurred=encrypted, codes_covered=residual),
        hits={"detector_a": 300 + ssns},
        gate_checked=200 + residual,
        gate_hits={"email": 20 + residual},
    )


@settings(max_examples=20)
@given(st.tuples(*[st.integers(1, 10)] * 4))
def test_nothing_in_the_report_depends_on_a_small_count(counts):
    assert report_of_small_counts(*counts) == report_of_small_counts(1, 1, 1, 1)


def test_schema_refuses_an_exact_small_count():
    report = report_with()
    report["privacy"]["removed"]["ssn"] = 2
    with pytest.raises(schema.InvalidReport):
        schema.parse(schema.serialize(report))


@pytest.mark.parametrize(
    ("misses", "trials", "bound"),
    # Zero misses: 1 - 0.05^(1/n). The rest are the 95th percentile of Beta(k + 1, n - k).
    [(0, 300, 1 - 0.05 ** (1 / 300)), (1, 10, 0.394163), (5, 100, 0.102253), (7, 7, 1), (0, 0, 1)],
)
def test_miss_upper_bound(misses, trials, bound):
    assert miss_upper_bound(misses, trials) == pytest.approx(bound, abs=1e-6)


def test_names_stay_out_of_the_canary_bound():
    report = report_with(canaries={**FACTS.canaries, "name": CanaryCount(planted=6, removed=4)})
    canaries = report["privacy"]["canaries"]
    assert (canaries["planted"], canaries["missUpper95"], canaries["names"]["removed"]) == (59, 0.0496, 4)
    assert "canary_names_missed" in report["dataCard"]["limitations"]


@pytest.mark.parametrize(
    ("changes", "gates"),
    [
        ({}, {"everyFileChecked": True, "rescanClean": True}),
        ({"gate_checked": 3}, {"everyFileChecked": False, "rescanClean": True}),
        ({"held_parts": {"recheck_hit": 1}}, {"everyFileChecked": True, "rescanClean": False}),
    ],
)
def test_gates(changes, gates):
    assert report_with(**changes)["privacy"]["gates"] == gates


@pytest.mark.parametrize(
    ("changes", "codes"),
    [
        ({"ephemeral": True}, {"stand_ins_linkable"}),
        ({"profile": replace(FACTS.profile, dates="keep")}, {"dates_kept", "date_offset_recoverable"}),
        ({"profile": replace(FACTS.profile, places="keep")}, {"places_kept"}),
        ({"profile": replace(FACTS.profile, third_party_companies="keep")}, {"companies_kept"}),
        ({"engine": replace(FACTS.engine, mode="rules")}, {"no_name_model"}),
        (
            {"engine": replace(FACTS.engine, mode="ner", fell_back=True)},
            {"names_english_only", "detectors_fell_back"},
        ),
        ({"engine": replace(FACTS.engine, failed_detectors=["ner-a"])}, {"detector_failed"}),
        ({"languages": ["en", "ja"]}, {"untested_language"}),
        ({"sensitive_released": {"health": 1}}, {"sensitive_shipped"}),
        ({"profile": KEEPS_PEOPLE}, set()),
        ({"media": MediaFacts(pictures=1)}, {"handwriting_unread", "no_picture_classifier"}),
        (
            {"media": MediaFacts(pictures=1, has_classifier=True), "profile": KEEPS_PEOPLE},
            {"handwriting_unread", "faces_kept"},
        ),
        ({"media": MediaFacts(sounds=1), "profile": KEEPS_PEOPLE}, {"speech_can_be_misheard", "voices_kept"}),
        (
            {"media": MediaFacts(videos=1, has_classifier=True)},
            {"handwriting_unread", "video_sampled", "speech_can_be_misheard"},
        ),
        ({"allowed": 1}, {"policy_kept_values"}),
        ({"confinement": {"parser": replace(CONFINED, landlock_abi=0)}}, {"confinement_partial"}),
        ({"malware_scan": None}, {"no_malware_scan"}),
        ({"confinement": {}}, {"confinement_partial"}),
        (
            {"confinement": {"parser": CONFINED, "orchestrator": Confinement(egress_pinned=True)}},
            {"egress_unpinned"},
        ),
    ],
)
def test_each_fact_switches_its_limitations(changes, codes):
    before, after = (set(report_with(**facts)["dataCard"]["limitations"]) for facts in ({}, changes))
    assert before ^ after == codes


def test_times_are_in_utc():
    started = datetime(2031, 3, 4, 1, 0, 0, 5, tzinfo=timezone(timedelta(hours=2)))
    assert report_with(started=started)["subject"]["startedAt"] == "2031-03-03T23:00:00Z"


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: f'{{"schema":"{VALUE}",{text[1:]}',
        lambda text: json.dumps(json.loads(text), indent=1),
        lambda text: text.replace("0.0496", "NaN"),
        lambda text: text.replace('["en"]', "[" * 900 + "]" * 900),
        lambda text: "[" * 100_000,
        lambda text: "[]",
        lambda text: " " * (schema.MAX_REPORT_CHARS + 1),
    ],
)
def test_parse_refuses(spoil):
    with pytest.raises(schema.InvalidReport):
        schema.parse(spoil(schema.serialize(report_with())))
