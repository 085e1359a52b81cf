"""The synthetic benchmark: its corpus, its scoring, and the gate that holds the product to the baseline."""

import copy

import pytest

from tests.benchmarks.synthetic import baseline, corpus, marks, readers, scoring, tables
from tests.benchmarks.synthetic.detections import detections
from tests.benchmarks.synthetic.marks import Value
from tests.benchmarks.synthetic.sample import Sample

PARTS = corpus.corpus()
DOCUMENTS = PARTS[baseline.GATED]
RECORD = "Record it again: python -m tests.benchmarks.synthetic record"
NAME, PHONE = "[NAME_0123456789abcdef]", "[PHONE_0123456789abcdef]"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return corpus.write(DOCUMENTS, tmp_path_factory.mktemp("corpus") / "source")


def recorded(mode):
    return baseline.load()["modes"][mode][baseline.GATED]


@pytest.mark.parametrize("mode", baseline.MODES)
def test_the_product_holds_its_baseline(request, user, source, mode):
    if mode != "rules":
        request.getfixturevalue("model_folder")
    output = scoring.scrubbed(user, source, mode)
    assert baseline.regressions(recorded(mode), scoring.score(DOCUMENTS, output).counts(), mode) == []
    assert output.report["privacy"]["benchmark"]["corpus"] == corpus.corpus_hash(PARTS)


def test_a_job_that_leaves_dates_fails_the_gate(user):
    logs = {name: sample for name, sample in DOCUMENTS.items() if sample.modality == "log"}
    policy = user.write({"policy.yaml": "profile:\n  dates: keep\n"}, "policy") / "policy.yaml"
    output = scoring.scrubbed(user, corpus.write(logs, user.home / "source"), "rules", "--policy", policy)
    worse = baseline.regressions(recorded("rules"), scoring.score(logs, output).counts(), "rules")
    for metric in ("recallOverlap", "recallExact", "removed", "leaked"):
        assert any(line.startswith(f"modality log: {metric} went from") for line in worse)
    assert "modality mail: removed was not measured" in worse


ROW = {"files": 100, "values": 100, "leaked": 10, "spans": 100, "touched": 90, "exact": 80}
COUNTS = {"modalities": {"text": ROW | {"detections": 100, "correct": 95}}, "kinds": {"ssn": {"values": 10}}}


@pytest.mark.parametrize(
    ("change", "metrics"),
    [
        ({"touched": 88, "exact": 78, "correct": 93, "leaked": 12, "held": 2, "leaky_files": 2}, set()),
        ({"touched": 100, "leaked": 0}, set()),
        ({"touched": 87}, {"recallOverlap"}),
        ({"exact": 77}, {"recallExact"}),
        ({"detections": 110}, {"precision"}),
        ({"leaked": 13}, {"removed", "leaked"}),
        ({"leaked": 0, "held": 10}, {"held"}),
        ({"leaky_files": 3}, {"fileLeakRate"}),
    ],
)
@pytest.mark.parametrize("mode", baseline.MODES)
def test_each_metric_is_held_to_the_tolerance(change, metrics, mode):
    measured = copy.deepcopy(COUNTS)
    measured["modalities"]["text"] |= change
    assert {
        line.split(": ")[1].split()[0] for line in baseline.regressions(COUNTS, measured, mode)
    } == metrics


@pytest.mark.parametrize(
    ("mode", "leaked", "fails"), [("rules", 1, True), ("ner", 1, False), ("ner", 2, True)]
)
def test_only_a_model_may_lose_one_value_of_a_rare_kind(mode, leaked, fails):
    measured = COUNTS | {"kinds": {"ssn": {"values": 10, "leaked": leaked}}}
    assert bool(baseline.regressions(COUNTS, measured, mode)) == fails


def test_the_baseline_is_of_this_corpus_and_has_every_mode_and_modality():
    stored = baseline.load()
    assert (stored["version"], stored["corpus"]) == (baseline.VERSION, corpus.corpus_hash(PARTS)), RECORD
    expected = {part: {sample.modality for sample in samples.values()} for part, samples in PARTS.items()}
    for mode in baseline.MODES:
        found = {part: set(counts["modalities"]) for part, counts in stored["modes"][mode].items()}
        assert found == expected, RECORD


def test_the_seed_alone_decides_the_corpus():
    assert (
        corpus.corpus_hash(corpus.corpus())
        == corpus.corpus_hash(PARTS)
        != corpus.corpus_hash(corpus.corpus(2))
    )


@pytest.mark.parametrize("name", DOCUMENTS)
def test_the_readers_see_each_value_and_mistake_nothing_else_for_it(source, name):
    sample = DOCUMENTS[name]
    assert sample.survivors(source / name) == sample.values != []
    assert [value for value in sample.values if readers.shows(marks.harmless(sample.script), value)] == []


# A recording is checked as it is written.
@pytest.mark.parametrize("name", [name for name in PARTS["media"] if not name.startswith("audio")])
def test_each_value_shows_in_a_picture_that_was_not_scrubbed(tmp_path, name):
    sample = PARTS["media"][name]
    sample.save(tmp_path / name)
    assert sorted(sample.survivors(tmp_path / name)) == sorted(sample.values) != []


@pytest.mark.parametrize(
    ("kind", "value", "text", "shows"),
    [
        ("name", "Ilse Varnhagen", f"Ilse {NAME}", True),
        ("name", "Ilse Varnhagen", "Ilsenburg", False),
        ("address", "12 Tarnfield Road", f"{NAME} Road", False),
        ("email", "ivarnhagen@example.com", "ivarnhagen@0123456789abcdef.invalid", True),
        ("card", "4111 1111 1111 1234", f"{PHONE} 1111 1234", True),
        ("dob", "1980-04-05", "1980", False),
    ],
)
def test_a_telling_part_of_a_value_is_a_leak(kind, value, text, shows):
    assert readers.shows(text, Value(kind, value)) == shows


@pytest.mark.parametrize(
    ("script", "clean", "expected"),
    [
        ("Ask ⟦name¦Ilse Varnhagen⟧ now.", f"Ask {NAME} now.", [("name", "Ilse Varnhagen")]),
        ("Ask ⟦name¦Ilse Varnhagen⟧ now.", f"Ask Ilse {NAME} now.", [("name", "Varnhagen")]),
        ("Part 4402-118, boxed", f"Part {PHONE}, boxed", [("phone", "4402-118")]),
        ("from ⟦ip¦192.0.2.7⟧:22", "from 241.0.2.9:22", [("ip", "192.0.2.7")]),
        ("on ⟦date¦March 5, 2024⟧.", "on July 9, 2024.", [("date", "March 5, 2024")]),
        ("⟦phone¦555 0146⟧ today", f"{PHONE} {NAME}", [("phone", "555 0146"), ("name", "today")]),
        ("ratio 3/4 here", "ratio 7/4 here", [("other", "3")]),
        ("on ⟦date¦March 5, 2024⟧.", "on March 5, 2024.", []),
    ],
)
def test_detections_are_read_off_the_output(script, clean, expected):
    text = marks.plain(script)
    found = detections(text, clean, marks.spans_of(script))
    assert [(span.kind, text[span.start : span.end]) for span in found] == expected


def test_a_shipped_file_and_a_held_one_are_counted(tmp_path):
    sample = Sample(
        "text", "txt", "⟦name¦Ilse Varnhagen⟧ of Sales\nrang ⟦phone¦555-0146⟧ for ⟦org¦Tarnfield⟧\n"
    )
    (tmp_path / "a.txt").write_text(f"Ilse {NAME} of {NAME}\nrang {PHONE} for Tarnfield\n")
    score = scoring.Score()
    score.add("a.txt", sample, tmp_path / "a.txt", is_held=False)
    score.add("b.txt", sample, tmp_path / "b.txt", is_held=True)
    last_line = tables.by_row({"documents": score.counts()}, "modalities").splitlines()[-1]
    assert last_line == "| text | 6 | 0.667 | 0.333 | 0.667 | 0.667 | 0.333 | 0.500 | 0.500 |"
    assert score.kinds["name"]["detections"] == 2
