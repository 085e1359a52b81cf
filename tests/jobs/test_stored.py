"""An OUT in format 1, beside what the same source and keys give today."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from tests.jobs.running import RULES

STORED = Path(__file__).parent / "out-1"
TABLE = "clean/__normalized__/people/orders.csv/table-1"


@pytest.fixture(scope="module")
def operator(new_user):
    user = new_user()
    user.config.mkdir(parents=True)
    shutil.copy(STORED / "path.key", user.config)
    return user


@pytest.fixture(scope="module")
def today(operator):
    return operator.scrub(STORED / "source", *RULES, "--normalize", "--deal", operator.pinned_deal()).folder


def keys_and_types(value, path=""):
    yield path, float if type(value) is int else type(value)
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from keys_and_types(inner, f"{path}/{key}")


def test_its_holds_get_their_names_and_places_back(operator):
    holds = operator.run("held", STORED / "out", STORED / "source", "--json").json["holds"]
    assert [(hold["file"], hold["unit"], hold["part"], hold["size"], hold["reason"]) for hold in holds] == [
        ("note.eml", "part", [1], 64, "unsupported_format"),
        ("private/scan.bin", "file", [], 256, "unsupported_format"),
    ]


def test_a_hold_has_the_hashes_that_it_had(today):
    stored, fresh = (gzip.decompress((out / "held.jsonl.gz").read_bytes()) for out in (STORED / "out", today))
    assert fresh == stored


@pytest.mark.parametrize("name", ["scrub-report.json", "forensics.json", f"{TABLE}.schema.json"])
def test_a_program_written_for_it_finds_every_key_with_its_type(today, name):
    stored, fresh = (json.loads((out / name).read_bytes()) for out in (STORED / "out", today))
    assert fresh["version"] == stored["version"]
    assert set(keys_and_types(stored)) - set(keys_and_types(fresh)) == set()


@pytest.mark.parametrize("name", ["clean/people/orders.csv", f"{TABLE}.jsonl"])
def test_its_stand_ins_and_dates_are_todays(today, name):
    assert (today / name).read_text() == (STORED / "out" / name).read_text()
