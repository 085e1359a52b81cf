"""Workers that answer with nothing, too much, wrong offsets or a value from the file."""

import shutil

import pytest

from scrubgate.v1 import detector_pb2, parser_pb2, recheck_pb2
from tests.faults.injected.spoiling import field_cases, mark
from tests.faults.trial import SOURCE
from tests.media.test_picture_files import saved
from tests.media.test_picture_reading import note

REPLIES = {
    "Extract": parser_pb2.ExtractResponse,
    "Detect": detector_pb2.DetectResponse,
    "Resolve": detector_pb2.ResolveResponse,
    "Apply": parser_pb2.ApplyResponse,
    "Check": recheck_pb2.CheckResponse,
    "Residual": detector_pb2.ResidualResponse,
}
HARMS = ("nothing", "blank", "oversized", "prose")
OFFSETS = {
    "Detect": "findings.found.spans",
    "Resolve": "found.spans",
    "Check": "findings",
    "Residual": "hits",
}


def test_a_reply_that_says_nothing_or_too_much_costs_one_file(trial):
    cases = [f"{method} {harm}" for method in REPLIES for harm in HARMS]
    assert trial.shipped_despite([*cases, "Extract none"]) == ["Extract none"]


def test_wrong_offsets_cost_one_file(trial):
    cases = [
        f"{method} {harm} {spans}.{column}"
        for method, spans in OFFSETS.items()
        for harm, column in [
            *(("wrong", column) for column in ("segments", "starts", "ends", "kinds")),
            *(("ragged", column) for column in ("segments", "starts", "ends")),
            ("zero", "ends"),
        ]
    ]
    assert trial.shipped_despite([*cases, "Extract none"]) == ["Extract none"]


@pytest.mark.parametrize("method", REPLIES)
def test_no_field_of_a_reply_lets_a_value_out_or_fails_the_job(trial, method):
    cases = list(field_cases(method, REPLIES[method].DESCRIPTOR))
    assert len(trial.shipped_despite(cases)) < len(cases)


def test_a_wrong_reply_is_not_kept_for_the_next_job(trial):
    cases = [
        "Detect wrong findings.found.spans.ends",
        "Detect wrong findings.found.sources",
        "Detect ragged findings.found.values",
        "Detect wrong findings.lessons.kinds",
    ]
    assert trial.shipped_despite(cases) == []
    shutil.rmtree(trial.out)
    assert len(trial.finish(trial.start(), 0).files) == len(SOURCE) + len(cases)


def test_the_media_service(trial):
    cases = [f"{method} {harm}" for method in ("Read", "Clean") for harm in ("nothing", "oversized", "prose")]
    cases += ["Read ragged segments.hints", "Read wrong facts.classes", "Clean ragged reading.segments.hints"]
    picture = saved(note().image, "PNG")
    # A picture is read only once, however many files have its bytes.
    pictures = [picture + bytes(number) for number in range(len(cases) + 1)]
    trial.user.write({f"{mark(number)}.png": each for number, each in enumerate(pictures)})
    output = trial.finish(trial.start(marked=[*cases, "Read none"]), 0)
    assert output.files.keys() - trial.usual.output.files.keys() == {f"{mark(len(cases))}.png"}


def test_the_normalized_copy_is_held_and_the_table_ships(trial):
    cases = [f"Normalize {harm}" for harm in (*HARMS, "wrong chunk")]
    trial.user.write(
        {f"table-{number}.csv": f"item,count\n{mark(number)},4\n" for number in range(len(cases))}
    )
    output = trial.finish(trial.start("--normalize", marked=cases), 0)
    assert len([name for name in output.files if name.startswith("table-")]) == len(cases)
    assert {name.split("/")[1] for name in output.files if name.startswith("__normalized__")} == {
        "staff.csv",
        "staff.zip",
    }


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("Configure nothing", "detector failed"),
        ("Configure wrong model_hashes", "detector failed"),
        ("Freeze nothing", "detector failed"),
        ("Detect nothing", "canaries failed"),
        ("Residual nothing", "detector_failed"),
        ("Check nothing", "canaries failed"),
        ("Extract garbage", "parser service stopped"),
        ("Resolve garbage", "detector service stopped"),
        ("Apply error", "parser service stopped"),
        ("Plant nothing", "canary failed"),
        ("Describe nothing", "empty reply"),
        ("Describe wrong rule_hashes", "report could not be made"),
        ("Sign nothing", "empty reply"),
        ("Sign oversized", "signer service stopped"),
        ("Sign prose", "signer service stopped"),
        ("Sign wrong envelope_json", "does not verify"),
        ("Sign forged envelope_json", "does not verify"),
    ],
)
def test_a_reply_that_no_file_can_be_held_for_fails_the_job(trial, case, words):
    assert words in trial.finish(trial.start(always=case), 1)


@pytest.mark.parametrize("case", ["Classify wrong kinds", "Reread nothing"])
def test_a_reply_that_the_job_can_do_without(trial, case):
    trial.user.write({"stock.csv": "item,count\npallet,4\ncrate,5\nbox,6\n"})
    assert len(trial.finish(trial.start(always=case), 0).files) == len(SOURCE) + 1
