import csv
import io
import json
import re
import sqlite3
from collections import Counter
from contextlib import closing
from random import Random

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from tests.jobs.running import RULES
from tests.parser import opendocuments

QUASI = ("age", "zip", "gender", "job_title")
SONGS = "title,language,seconds\n" + "".join(f"Tune {n},en,{n}\n" for n in range(12))


def staff(count, seed):
    random = Random(seed)
    titles = ["Driver"] * 8 + ["Clerk"] * 6 + ["Packer"] * 5 + ["Harbour pilot"]
    return [
        {
            "email": f"worker{number}@northfork.example",
            "age": random.randint(18, 94),
            "zip": random.choice(["94107", "94612", "95814", "10001", "10451", "02139"]),
            "gender": random.choice("FM"),
            "job_title": random.choice(titles) if number else "Founder",
            "hours": number,
        }
        for number in range(count)
    ]


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@pytest.fixture(scope="module")
def job(new_user):
    user, rows, others = new_user(), staff(400, 1), staff(40, 2)
    source = user.write(
        {
            "staff.csv": as_csv(rows),
            "staff.jsonl": "".join(json.dumps(row) + "\n" for row in rows),
            "lists.json": json.dumps({"day": rows, "night": others}),
            "few.csv": as_csv(rows[:3]),
            "songs.csv": SONGS,
        }
    )
    pq.write_table(pa.Table.from_pylist(rows), source / "staff.parquet")
    book = openpyxl.Workbook()
    with closing(sqlite3.connect(source / "staff.db")) as database, database:
        for name, members in (("day", rows), ("night", others)):
            sheet = book.create_sheet(name)
            for row in (rows[0].keys(), *(each.values() for each in members)):
                sheet.append(list(row))
            database.execute(
                f"CREATE TABLE {name} (email, age INTEGER NOT NULL, zip TEXT, gender, job_title, hours)"
            )
            database.executemany(
                f"INSERT INTO {name} VALUES (?,?,?,?,?,?)", [[*each.values()] for each in members]
            )
    book.save(source / "staff.xlsx")
    user.write({"p.yaml": "k_anonymity: 5\n"}, ".")
    return user.scrub(source, *RULES, "--policy", "p.yaml", "--json")


def tables_in(job):
    yield from (list(csv.DictReader(io.StringIO(job.text("staff.csv")))),)
    yield list(map(json.loads, job.text("staff.jsonl").splitlines()))
    yield from json.loads(job.text("lists.json")).values()
    yield pq.read_table(job.clean / "staff.parquet").to_pylist()
    book = openpyxl.load_workbook(job.clean / "staff.xlsx")
    with closing(sqlite3.connect(job.clean / "staff.db")) as database:
        database.row_factory = sqlite3.Row
        for name in ("day", "night"):
            header, *rows = book[name].values
            yield [dict(zip(header, row, strict=True)) for row in rows]
            yield list(map(dict, database.execute(f"SELECT * FROM {name}")))


def test_an_independent_count_finds_no_small_class_and_every_row(job):
    tables = list(tables_in(job))
    assert sorted(map(len, tables)) == [40] * 3 + [400] * 6
    for rows in tables:
        classes = Counter(tuple(row[name] for name in QUASI) for row in rows)
        assert min(classes.values()) >= 5
        assert len(classes) > len(rows) / 25  # It did not get there by emptying everything.
        assert [int(row["hours"]) for row in rows] == list(range(len(rows)))


def test_the_cost_is_reported(job):
    anonymity = job.report["privacy"]["kAnonymity"]
    assert (anonymity["kMin"], anonymity["shareUnderK"], len(anonymity["tables"])) == (5, 0, 9)
    left = {name for table in anonymity["tables"] for name in table["quasiIdentifiers"]}
    assert {"gender", "title", "zip"} <= left <= {"age", "gender", "title", "zip"}
    emptied = sum(not row["gender"] and not row["age"] for rows in tables_in(job) for row in rows)
    assert job.run.json["k_anonymity"]["enforced"]["suppressed_rows"] == emptied > 0
    assert anonymity["enforced"]["generalisedCells"] > 1000


def test_too_short_a_table_is_held_and_one_of_things_is_left_alone(job):
    assert job.holds == {("few.csv", "record"): "small_class"}
    assert job.text("songs.csv") == SONGS


def test_nested_lists_keyed_objects_and_required_numbers(user):
    rows = staff(60, 4)
    nested = [{"profile": row, **({"note": "new"} if row["hours"] == 7 else {})} for row in rows]
    dump = "CREATE TABLE staff (email TEXT, age INTEGER NOT NULL, job_title TEXT);\n" + "".join(
        f"INSERT INTO staff VALUES ('{row['email']}', {30 if row['hours'] else 77}, 'Clerk');\n"
        for row in rows
    )
    settings = json.dumps({"email": "ops@northfork.example", "region": "west", "retries": [{"after": 3}]})
    source = {
        "nested.json": json.dumps({"data": {"users": nested}}),
        "keyed.json": json.dumps({f"u{row['hours']}": row for row in rows}),
        "staff.sql": dump,
        "settings.json": settings,
    }
    user.write({"p.yaml": "k_anonymity: 5\n"}, ".")
    job = user.scrub(user.write(source), *RULES, "--policy", "p.yaml")
    assert job.holds == {}
    nested = [each["profile"] for each in json.loads(job.text("nested.json"))["data"]["users"]]
    assert any(row["gender"] for row in nested)
    for table in (nested, json.loads(job.text("keyed.json")).values()):
        assert min(Counter(tuple(row[name] for name in QUASI) for row in table).values()) >= 5
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(job.text("staff.sql"))
        classes = Counter(database.execute("SELECT age, job_title FROM staff"))
    assert classes == {(30, "Clerk"): 55, (0, ""): 5}
    assert json.loads(job.text("settings.json"))["region"] == "west"


def test_typed_booleans_are_counted_and_dropped(user):
    """Only the first is unmarried, so four more rows lose the column with it."""
    rows = [{"id": n, "email": f"w{n}@northfork.example", "married": n > 0, "vip": True} for n in range(30)]
    values = [[*row.values()] for row in rows]
    flag = '<table:table-cell office:value-type="boolean" office:boolean-value="{}"/>'.format
    cells = [[*row[:2], *(flag(str(each).lower()) for each in row[2:])] for row in values]
    create = "CREATE TABLE staff (id int, email text, married boolean, vip boolean);\n"
    copied = "".join(f"{n}\t{email}\t{'ft'[married]}\tt\n" for n, email, married, _ in values)
    source = user.write(
        {
            "a.json": json.dumps(rows),
            "a.yaml": yaml.safe_dump(rows),
            "a.sql": create + "".join(f"INSERT INTO staff VALUES {tuple(row)};\n" for row in values),
            "b.sql": f"{create}COPY staff (id, email, married, vip) FROM stdin;\n{copied}\\.\n",
            "a.ods": opendocuments.package(opendocuments.table("One", [*rows[0]], *cells), "spreadsheet"),
        }
    )
    pq.write_table(pa.Table.from_pylist(rows), source / "a.parquet")
    book = openpyxl.Workbook()
    for row in ([*rows[0]], *values):
        book.active.append(row)
    book.save(source / "a.xlsx")
    user.write({"p.yaml": "k_anonymity: 5\nfields: {vip: drop}\n"}, ".")
    job = user.scrub(source, *RULES, "--policy", "p.yaml")
    header, *sheet = openpyxl.load_workbook(job.clean / "a.xlsx").active.values
    for table in (
        json.loads(job.text("a.json")),
        yaml.safe_load(job.text("a.yaml")),
        pq.read_table(job.clean / "a.parquet").to_pylist(),
        [dict(zip(header, row, strict=True)) for row in sheet],
    ):
        assert Counter((row["married"], row["vip"]) for row in table) == {(True, None): 25, (None, None): 5}
    assert Counter(re.findall(r", (\w+), NULL\)", job.text("a.sql"))) == {"True": 25, "NULL": 5}
    assert Counter(re.findall(r"\t(\S+)\t\\N\n", job.text("b.sql"))) == {"t": 25, r"\N": 5}
    content = str(opendocuments.members(job.files["a.ods"])["content.xml"])
    assert re.findall('boolean-value="(\\w+)', content) == ["true"] * 25


def test_without_the_policy_k_is_only_measured(user):
    rows = staff(60, 3)
    user.write(
        {"p.yaml": "quasi_identifiers: {age: false, zip: false, job_title: false, hours: true}\n"}, "."
    )
    job = user.scrub(user.write({"staff.csv": as_csv(rows)}), *RULES, "--policy", "p.yaml")
    anonymity = job.report["privacy"]["kAnonymity"]
    assert (anonymity["kMin"], anonymity["shareUnderK"], "enforced" in anonymity) == (1, 1, False)
    assert anonymity["tables"][0]["quasiIdentifiers"] == ["gender", "other"]
    assert "Founder" in job.text("staff.csv")
