"""Normalized tables in a real job, and in what is done with its copy."""

import gzip
import io
import json
import re
from datetime import date, timedelta

import pyarrow.json
import pyarrow.parquet as pq
import pytest

from tests.card import tables
from tests.delivery.selling import Sale, release
from tests.jobs.running import PINNED_WEEKS, RULES
from tests.jobs.test_shards import archive

PEOPLE = "full name;email;phone;ip;created;seen;dob;zip;amount;secret code\n" + "".join(
    f"Orla Quennell;orla{n}@northfork.example;608-555-01{n:02};10.1.2.{n};2024-03-{n:02};"
    f"2024-04-{n:02}T09:30:00Z;1980-05-{n:02};53703;1.204,{n:02};kept{n}@northfork.example\n"
    for n in range(1, 25)
)
HELD_ROW = "Tobiah Oakhollow;;;;;;;;;She was diagnosed with breast cancer and is in chemotherapy.\n"
TABLES = {
    "people.csv": 1,
    "book.xlsx": 2,
    "box.zip/inner/events.jsonl": 1,
    "__normalized__~2/own.csv.gz": 1,
}


@pytest.fixture(scope="module")
def job(new_user):
    user = new_user()
    source = user.write(
        {
            "people.csv": PEOPLE + HELD_ROW,
            "book.xlsx": tables.workbook(),
            "box.zip": archive(
                {"inner/events.jsonl": '{"at": 1710496800, "to": "orla1@northfork.example"}\n' * 2}
            ),
            "__normalized__/own.csv.gz": gzip.compress(b"type,amount\nkettle,4\npot,5\n"),
            # Without its commas, the amount is a term that must not ship.
            "sums.csv": 'type,amount\nkettle,"7,654,321.25"\npot,5\n',
            "wide.jsonl": "".join(f'{{"k{number}": 1}}\n' for number in range(2001)),
            "notes.txt": "No table is here.",
        }
    )
    policy = (
        "profile: {special_categories: hold}\nfields: {people.secret code: keep}\ndeny_terms: ['7654321.25']"
    )
    user.write({"policy.yaml": policy}, ".")
    user.pinned_deal()
    flags = (*RULES, "--normalize", "--policy", "policy.yaml")
    return user, flags, user.scrub(source, *flags, "--deal", "deal")


def people_in(files):
    stem = "__normalized__/people.csv/table-1"
    return pq.read_table(io.BytesIO(files[f"{stem}.parquet"])), pyarrow.json.read_json(
        io.BytesIO(files[f"{stem}.jsonl"])
    )


def test_each_table_ships_in_three_files_and_a_hit_holds_only_those(job):
    user, _, output = job
    assert output.holds == {
        ("people.csv", "record"): "sensitive_held:health",
        ("sums.csv", "part"): "normalize_residual",
        ("wide.jsonl", "part"): "normalize_failed",
    }
    assert {path for path in output.files if path.startswith("__normalized__/")} == {
        f"__normalized__/{path}/table-{number + 1}.{extension}"
        for path, count in TABLES.items()
        for number in range(count)
        for extension in ("jsonl", "parquet", "schema.json")
    }
    assert {"sums.csv", "wide.jsonl"} <= output.files.keys()
    assert output.report["dataCard"]["normalizedTables"]
    assert user.run("verify", "out").status == 0
    assert user.run("review", "out", "--export", "-").status == 0


def test_the_copies_hold_the_clean_values(job):
    *_, output = job
    parquet, jsonl = people_in(output.files)
    emails = [line.split(";")[1] for line in output.text("people.csv").splitlines()[1:]]
    assert parquet["email"].to_pylist() == jsonl["email"].to_pylist() == emails
    assert parquet["created"][0].as_py() == date(2024, 3, 1) + timedelta(weeks=PINNED_WEEKS)
    assert float(parquet["amount"][0].as_py()) == jsonl["amount"][0].as_py() == 1204.01
    assert not re.search("orla|quennell|oakhollow", str(parquet.to_pydict()).lower())
    schema = json.loads(output.text("__normalized__/people.csv/table-1.schema.json"))
    assert schema["columns"][1]["standInRate"] == 1


def test_a_sharded_job_writes_the_same_copies_and_a_delivery_marks_them_like_their_table(job):
    user, flags, whole = job
    source = user.write({"people.csv": PEOPLE + HELD_ROW, "notes.txt": "No table is here. " * 200}, "fewer")
    sharded = user.scrub(source, *flags, "--deal", "deal", "--shards", "2", out="sharded")
    assert "in 2 shards" in sharded.run.stderr
    copies = {path: data for path, data in sharded.files.items() if path.startswith("__normalized__/")}
    assert copies == {path: data for path, data in whole.files.items() if "/people.csv/" in path}
    assert sharded.report["dataCard"]["normalizedTables"]

    release(user, "sharded", consent=["consumer_health"])
    sale = Sale(user, "acme", "sharded")
    parquet, jsonl = people_in(sale.files)
    emails = [line.split(";")[1] for line in sale.text("people.csv").splitlines()[1:]]
    assert parquet["email"].to_pylist() == jsonl["email"].to_pylist() == emails
    assert emails != people_in(copies)[0]["email"].to_pylist()
    assert sale.result["refused_files"] == 0
