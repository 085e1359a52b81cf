"""Normalized tables in a real job."""

import gzip
import io
import json
import re
from collections import Counter
from datetime import date, datetime, time, timedelta

import pyarrow.json
import pyarrow.parquet as pq
import pytest

from tests.card import tables
from tests.deletion.asking import looked_up
from tests.jobs.running import PINNED_WEEKS, RULES
from tests.jobs.test_shards import archive

PEOPLE = "full name;email;phone;ip;created;seen;dob;zip;amount;secret code\n" + "".join(
    f"Orla Quennell;orla{n}@northfork.example;608-555-01{n:02};10.1.2.{n};2024-03-{n:02};"
    f"2024-04-{n:02}T09:30:00Z;1980-05-{n:02};53703;1.204,{n:02};kept{n}@northfork.example\n"
    for n in range(1, 25)
)
EXCLUDED_ROW = "Maren Quillfeather;maren.q@lindenhof.example;;;;;;;;\n"
VISITS = "id,age,visited,left,billed\n" + "".join(
    f'{n},{20 + n},{n}.03.2024,{n}/3/2024 1:05 PM,"Mar {n}, 2024"\n' for n in range(1, 31)
)
HELD_ROW = "Tobiah Oakhollow;;;;;;;;;She was diagnosed with breast cancer and is in chemotherapy.\n"
POLICY = """
profile: {special_categories: hold}
fields: {people.secret code: keep}
deny_terms: ['7654321.25']
k_anonymity: 5
"""
TABLES = {
    "people.csv": 1,
    "visits.csv": 1,
    "book.xlsx": 2,
    "box.zip/inner/events.jsonl": 1,
    "__normalized__~2/own.csv.gz": 1,
}


@pytest.fixture(scope="module")
def output(new_user):
    user = new_user()
    source = user.write(
        {
            "people.csv": PEOPLE + HELD_ROW + EXCLUDED_ROW,
            "visits.csv": VISITS,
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
    user.write({"policy.yaml": POLICY}, ".")
    user.pinned_deal()
    looked_up(user, "maren.q@lindenhof.example", "--exclude")
    return user.scrub(source, *RULES, "--normalize", "--policy", "policy.yaml", "--deal", "deal")


def people_in(files):
    stem = "__normalized__/people.csv/table-1"
    return pq.read_table(io.BytesIO(files[f"{stem}.parquet"])), pyarrow.json.read_json(
        io.BytesIO(files[f"{stem}.jsonl"])
    )


def visits_in(output):
    stem = "__normalized__/visits.csv/table-1"
    lines = output.text(f"{stem}.jsonl").splitlines()
    return pq.read_table(output.clean / f"{stem}.parquet").to_pylist(), list(map(json.loads, lines))


def test_each_table_ships_in_three_files_and_a_hit_holds_only_those(output):
    assert {place: reason for place, reason in output.holds.items() if "record" not in place} == {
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
    assert output.user.run("verify", "out").status == 0
    assert output.user.run("review", "out", "--export", "-").status == 0


def test_the_copies_hold_the_clean_values(output):
    parquet, jsonl = people_in(output.files)
    emails = [line.split(";")[1] for line in output.text("people.csv").splitlines()[1:]]
    assert parquet["email"].to_pylist() == jsonl["email"].to_pylist() == emails
    assert parquet["created"][0].as_py() == date(2024, 3, 1) + timedelta(weeks=PINNED_WEEKS)
    assert float(parquet["amount"][0].as_py()) == jsonl["amount"][0].as_py() == 1204.01
    assert not re.search("orla|quennell|oakhollow", str(parquet.to_pydict()).lower())
    schema = json.loads(output.text("__normalized__/people.csv/table-1.schema.json"))
    assert schema["columns"][1]["standInRate"] == 1


def test_the_copies_lack_held_and_excluded_rows_and_keep_to_k(output):
    holds = json.loads((output.folder / "scrub-report.json").read_bytes())["holds"]
    assert holds["records"] == {"excluded": 1, "sensitive_held:health": 1}
    assert [each.num_rows for each in people_in(output.files)] == [24, 24]
    for copy in visits_in(output):
        assert min(Counter(row["age"] for row in copy).values()) >= 5


def test_dates_in_other_spellings_pass_the_gates_as_iso(output):
    parquet, _ = visits_in(output)
    days = [date(2024, 3, n) + timedelta(weeks=PINNED_WEEKS) for n in range(1, 31)]
    assert [(row["visited"], row["left"], row["billed"]) for row in parquet] == [
        (day, datetime.combine(day, time(13, 5)), day) for day in days
    ]
