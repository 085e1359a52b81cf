"""One job under `dates: year`, over each format that has dates of its own type."""

import email
import io
import json
import os
import re
import sqlite3
import tomllib
import zipfile
from contextlib import closing
from datetime import UTC, date, datetime

import icalendar
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pymupdf
import pytest
import yaml

from tests.jobs.running import RULES, mbox, message
from tests.jobs.test_faults import BROKEN_APPLY, BROKEN_REWRITE
from tests.jobs.test_slack import EXPORT
from tests.parser import opendocuments as odf
from tests.parser.packing import commit, git

# Whole weeks after New Year, so the cut looks like a shift.
MOMENT, NEW_YEAR = datetime(2024, 3, 11, 10, 30), datetime(2024, 1, 1)
FLAGS = (*RULES, "--policy", "year.yaml")
POLICY = {"year.yaml": "profile: {dates: year}"}

TEXTS = {
    "prose.txt": (
        "Seen Monday, March 11, 2024 at 10:30 PST, on May 3rd, in June 2023, on 3-5 May 2022, "
        "Dec 28 - Jan 3, 2024 and last October. Born in 1901, aged ninety-two. "
        "Scan IMG_20240311_1030 and 2024-03-11_02.",
        "Seen 2024, on [DATE], in 2023, on 2022, 2023-2024 and last [DATE]. "
        f"Born in {date.today().year - 90}, aged 90+. Scan IMG_2024 and [2024]_02.",
    ),
    "visits.csv": (
        "admitted,month,serial date,noted\n03/11/2024,3,45362.5,2024-01-01\n",
        "admitted,month,serial date,noted\n2024,1,45292,2024\n",
    ),
    "lone.csv": ("month,total\n3,10\n4,12\n", "month,total\n1,10\n1,12\n"),
    "event.json": (
        '{"created":1710153000,"updated_ms":1710153000123,"start_ts":1704067200,"date":20240311}',
        '{"created":1704067200,"updated_ms":1704067200000,"start_ts":1704067200,"date":20240101}',
    ),
    "app.log": (
        "2024-03-11T10:30:00Z INFO up\nMar 11 10:30:00 db cron: up\n",
        "2024 INFO up\n[DATE] db cron: up\n",
    ),
}
DUMP = """CREATE TABLE visits (seen date, at timestamptz, other datetime, old date);
INSERT INTO visits VALUES ('2024-03-11', '2024-03-11 10:30:00-07', '2024/3/11', '11-MAR-24');
"""
CALENDAR = """BEGIN:VCALENDAR
VERSION:2.0
BEGIN:VEVENT
UID:a1
DTSTAMP:20240301T091500Z
DTSTART:20240311T103000Z
DTEND:20240311T113000Z
RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=2MO;UNTIL=20260401T000000Z
EXDATE:20240311T103000Z
SUMMARY:Review
END:VEVENT
END:VCALENDAR
"""
RECEIVED = "Received: by mx.northfork.example; Mon, 11 Mar 2024 10:30:00 -0700 (PDT)\n"


def write_typed_files(source):
    book = openpyxl.Workbook()
    book.active.append(["seen", date(2024, 3, 11), date(2024, 3, 12)])
    book.active.append([MOMENT, "=DATE(2024,3,11)", 120314])
    book.properties.created = MOMENT
    book.save(source / "book.xlsx")
    pq.write_table(pa.table({"seen": [MOMENT], "on": [MOMENT.date()]}), source / "visits.parquet")
    with pymupdf.open() as pdf:
        pdf.new_page().insert_text((72, 72), "Signed on March 11, 2024.")
        pdf.save(source / "form.pdf")
    with closing(sqlite3.connect(source / "days.sqlite")) as database, database:
        database.execute("CREATE TABLE days (seen DATE PRIMARY KEY, at TEXT, created REAL)")
        rows = [(f"2024-03-{day}", str(MOMENT), 2460380.9375) for day in (11, 12)]
        database.executemany("INSERT INTO days VALUES (?, ?, ?)", rows)
    with zipfile.ZipFile(source / "old.zip", "w") as archive:
        archive.writestr(zipfile.ZipInfo("2024/03/11/a.txt", MOMENT.timetuple()[:6]), "a")
    commit(source / "repo", "Start", {"a.txt": "a"})
    os.utime(source / "prose.txt", (MOMENT.timestamp(),) * 2)


@pytest.fixture(scope="module")
def output(new_user):
    user = new_user()
    user.write(POLICY, ".")
    source = user.write(
        {
            **{name: old for name, (old, _) in TEXTS.items()},
            **{f"slack/{path}": json.dumps(content) for path, content in EXPORT.items()},
            **{f"daily/2024-03-{day}.txt": f"entry {day - 9}x" for day in range(10, 31)},
            "totals.json": '{"2024-03-11": 1, "2024-03-12": 2}',
            "dump.sql": DUMP,
            "set.yaml": "since: 2024-03-11\nat: 2024-03-11T10:30:00-07:00\n",
            "set.toml": "since = 2024-03-11\nat = 2024-03-11T10:30:00-07:00\n",
            "review.ics": CALENDAR,
            "note.eml": f"{RECEIVED}Delivery-Date: Mon, 11 Mar 2024 10:30:00 -0700\n{message('Hello')}",
            "box.mbox": mbox("One", "Two"),
            "book.fods": odf.WORKBOOK,
        }
    )
    write_typed_files(source)
    output = user.scrub(source, *FLAGS)
    assert not output.holds
    return output


@pytest.mark.parametrize("name", TEXTS)
def test_text_keeps_only_years(output, name):
    assert output.text(name) == TEXTS[name][1]


def test_mail_is_dated_1_january(output):
    note = email.message_from_bytes(output.files["note.eml"])
    written = [note["Date"], note["Delivery-Date"], note["Received"].rpartition(";")[2]]
    assert [email.utils.parsedate_to_datetime(each) for each in written] == [NEW_YEAR] * 3
    assert re.findall(r"(?m)^From \S+ (.*)", output.text("box.mbox")) == [NEW_YEAR.ctime()] * 2


def test_documents_keep_their_types(output):
    book = openpyxl.load_workbook(output.clean / "book.xlsx")
    sheet = book.active
    assert [cell.value for cell in sheet[2]] == [NEW_YEAR, "=DATE(2024,1,1)", 120314]
    assert "03" not in re.sub(r"\[\w+\]", "", str([cell.value for cell in sheet[1]]))
    assert book.properties.created == NEW_YEAR
    assert set(re.findall(r'date-value="\d{4}-([^"]*)', output.text("book.fods"))) == {"01-01"}
    with pymupdf.open(output.clean / "form.pdf") as pdf:
        assert sorted(re.findall(r"\w+", pdf[0].get_text())) == ["2024", "Signed", "on"]


def test_data_keeps_its_types(output):
    assert pq.read_table(output.clean / "visits.parquet").to_pylist() == [
        {"seen": NEW_YEAR, "on": NEW_YEAR.date()}
    ]
    settings = {"since": NEW_YEAR.date(), "at": NEW_YEAR.replace(tzinfo=UTC)}
    assert yaml.safe_load(output.text("set.yaml")) == tomllib.loads(output.text("set.toml")) == settings
    assert "('2024-01-01', '2024-01-01 00:00:00+00', '2024/01/01', '01-JAN-2024')" in output.text("dump.sql")
    with closing(sqlite3.connect(output.clean / "days.sqlite")) as database:
        rows = database.execute("SELECT date(seen), at, datetime(created) FROM days").fetchall()
    assert rows == [("2024-01-01", str(NEW_YEAR), str(NEW_YEAR))] * 2
    assert list(json.loads(output.text("totals.json")).values()) == [1, 2]


def test_a_series_does_not_tell_its_day(output):
    [event] = icalendar.Calendar.from_ical(output.text("review.ics")).walk("VEVENT")
    assert event["DTSTART"].dt == event["DTSTAMP"].dt == NEW_YEAR.replace(tzinfo=UTC)
    assert event["RRULE"].to_ical() == b"FREQ=YEARLY;UNTIL=20260101T000000Z"
    assert not {"DTEND", "EXDATE"} & event.keys()


def test_paths_and_file_times_tell_no_day(output):
    assert (output.clean / "prose.txt").stat().st_mtime == NEW_YEAR.replace(tzinfo=UTC).timestamp()
    [member] = zipfile.ZipFile(io.BytesIO(output.files["old.zip"])).infolist()
    assert (member.filename, member.date_time) == ("2024/_/_/a.txt", (2024, 1, 1, 0, 0, 0))
    days = [output.text(f"daily/2024{f'~n{copy}' * (copy > 1)}.txt") for copy in range(1, 22)]
    in_order = [f"entry {day}x" for day in range(1, 22)]
    assert sorted(days) == sorted(in_order)
    assert days != in_order
    assert "-01-01T00:00:00" in str(git(output.clean / "repo", "log", "--format=%aI"))


def test_slack_messages_keep_keys_of_their_own(output):
    first, reply = json.loads(output.text("slack/shipping/2024.json"))
    assert first["ts"] == reply["thread_ts"] != reply["ts"] == first["latest_reply"]
    assert reply["text"].endswith(f"/p{first['ts'].replace('.', '')}>")
    assert {datetime.fromtimestamp(float(each["ts"]), UTC).date() for each in (first, reply)} == {
        NEW_YEAR.date()
    }


LEFT_IN = ["March 11, 2024", "2024-01-11", "Jan 1, 2024 10:30", "May 3rd", "October"]


@pytest.mark.parametrize(
    ("module", "patch"),
    [("deid_engine/replacements.py", BROKEN_REWRITE), ("scrubgate/parser/visitors.py", BROKEN_APPLY)],
    ids=["value replaced by itself", "edit not applied"],
)
def test_the_gates_still_catch_a_day(user, module, patch):
    with (user.modified_packages() / module).open("a") as code:
        code.write(patch.format(values=set(LEFT_IN)))
    user.write(POLICY, ".")
    files = {f"{'abcde'[at]}.txt": f"Seen on 2 June 2024, and on {day}.\n" for at, day in enumerate(LEFT_IN)}
    job = user.scrub(user.write(files | {"fine.txt": "Seen on 2 June 2024.\n"}), *FLAGS)
    assert job.holds == {(name, "file"): "residual" for name in files}
