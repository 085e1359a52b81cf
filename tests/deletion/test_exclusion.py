"""One job over many formats, in a deal that excludes one person."""

import base64
import contextlib
import io
import json
import shutil
import sqlite3
import subprocess
import zipfile

import openpyxl
import pytest

from scrubgate import kept_exclusions
from scrubgate.deletion import exclusion_list
from scrubgate.errors import JobFailure
from tests.deletion.asking import looked_up, typing
from tests.jobs.running import RULES, mbox, message, readable, tree

PERSON = "Quillfeather, Maren\nMAREN.Q@lindenhof.example\n+1 415 555 0134\n"
# Whatever is theirs says THEIRS, and whatever must ship says OTHERS.
ROWS = [
    ("Maren", "Quillfeather", "old@kiln.example", "", "THEIRS"),
    ("Maren", "Oakhurst", "maren.o@lindenhof.example", "215-555-0134", "OTHERS"),
    ("Tobias", "Quillfeather", "tobias@lindenhof.example", "", "OTHERS"),
    ("M.", "Lind", "maren.q@lindenhof.example", "", "THEIRS"),
    ("M.", "Lind", "", "(415) 555-0134", "THEIRS"),
]
HEADER = ("first_name", "last_name", "email", "phone", "note")
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def workbook():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (HEADER, *ROWS):
        book.active.append(row)
    book.save(content)
    return content.getvalue()


def database():
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE people ({', '.join(HEADER)})")
        connection.executemany("INSERT INTO people VALUES (?, ?, ?, ?, ?)", ROWS)
        connection.commit()
        return connection.serialize()


def git(folder, *arguments):
    committer = ("-c", "user.name=Tobias Oakhurst", "-c", "user.email=t.o@lindenhof.example")
    return subprocess.check_output(["git", "-C", folder, *committer, *arguments], text=True)


def commits(folder):
    folder.mkdir()
    git(folder, "init", "-q")
    git(folder, "commit", "--allow-empty", "-m", "THEIRS", "--author", "M. Lind <maren.q@lindenhof.example>")
    git(folder, "commit", "--allow-empty", "-m", "OTHERS")


@pytest.fixture(scope="module")
def output(new_user):
    user = new_user()
    encoded = base64.b64encode(b"reply to maren.q@lindenhof.example today").decode()
    source = user.write(
        {
            "people.csv": "\n".join(map(",".join, (HEADER, *ROWS))),
            "people.json": json.dumps(RECORDS),
            "people.xlsx": workbook(),
            "people.sqlite": database(),
            "tickets.jsonl": "\n".join(
                json.dumps({"text": text})
                for text in (
                    "THEIRS: Maren Quillfeather was diagnosed with diabetes.",
                    f"THEIRS {encoded}",
                    "OTHERS",
                )
            ),
            "box.mbox": mbox("THEIRS: ring Maren Quillfeather.", "OTHERS: ring Maren."),
            "with.eml": message("OTHERS", attachment=("cv.txt", b"THEIRS: Maren Quillfeather")),
            "app.log": "".join(
                f"2024-03-15 10:00:0{number} INFO login {address} {row[4]}\n"
                for number, (row, address) in enumerate((row, row[2]) for row in ROWS[1:4])
            ),
            "cards.vcf": "".join(
                f"BEGIN:VCARD\r\nVERSION:3.0\r\nN:{family};{given};;;\r\nNOTE:{note}\r\nEND:VCARD\r\n"
                for given, family, _, _, note in ROWS[:3]
            ),
            "letter.txt": "THEIRS. Dear Maren Quillfeather, your order has left.\n",
            "Maren Quillfeather/notes.txt": "THEIRS\n",
        }
    )
    commits(source / "code")
    user.pinned_deal()  # As an earlier release left it, with no lookup key.
    assert looked_up(user, PERSON, "--exclude")["exclusion"]["by_name"]
    flags = ("--profile", "standard", "--detectors", "rules", "--linkage", "--policy", "policy.yaml")
    user.write({"policy.yaml": "profile: {special_categories: hold}"}, ".")
    return user.scrub(source, "--deal", "deal", *flags)


def test_their_records_are_gone_and_the_others_ship(output):
    files = dict(output.files)
    with zipfile.ZipFile(io.BytesIO(files["people.xlsx"])) as book:
        files["people.xlsx"] = b"".join(map(book.read, book.namelist()))
    assert "THEIRS" not in readable(files)
    shipped = {
        path: content.count(b"OTHERS")
        for path, content in files.items()
        if not path.startswith(("__linkage__", "code/"))
    }
    assert shipped.pop("people.xlsx") >= 1
    assert shipped == {
        **dict.fromkeys(("people.csv", "people.json", "people.sqlite", "app.log", "cards.vcf"), 2),
        **dict.fromkeys(("tickets.jsonl", "box.mbox", "with.eml"), 1),
    }


def test_none_of_their_own_stand_ins_is_left(output):
    own = [each["stand_in"] for each in looked_up(output.user, PERSON)["stand_ins"] if not each["shared"]]
    assert len(own) > 3
    assert [each for each in own if each in readable(output.files)] == []


def test_their_commit_keeps_its_place_and_nothing_of_them(output):
    newer, older = git(output.clean / "code", "log", "--format=%an <%ae> %s").splitlines()
    assert (newer.endswith(".invalid> OTHERS"), older.startswith("unknown <> (This message")) == (True, True)


def test_the_linkage_table_does_not_give_them_a_namesakes_first_name(output):
    parts = {each["stand_in"] for each in looked_up(output.user, "Maren\nQuillfeather")["stand_ins"]}
    people = [json.loads(line) for line in output.text("__linkage__/people.jsonl").splitlines()]
    assert people
    assert not any(parts.intersection(person["names"]) for person in people)


def test_they_are_counted_under_a_code_that_cannot_be_released(output):
    holds = json.loads((output.folder / "scrub-report.json").read_bytes())["holds"]
    assert holds == {"files": {"excluded": 2}, "parts": {"excluded": 1}, "records": {"excluded": 18}}
    assert output.user.run("verify", "out").status == 0
    refused = output.user.run("scrub", output.source, "out2", *RULES, "--release", "excluded")
    assert refused.status == 2


def test_the_deal_keeps_no_value_and_one_line_for_a_person(output):
    looked_up(output.user, "+1 415 555 0134\r\nmaren quillfeather\r\nmaren.q@lindenhof.example", "--exclude")
    kept = tree(output.user.home / "deal")
    assert kept["exclusions.jsonl"].count(b"\n") == 1
    assert not any(word in readable(kept).lower() for word in ("quillf", "lindenhof", "5550134"))


def test_one_word_excludes_nobody(output):
    run = typing(output.user, "Quillfeather", "lookup", "--deal", "deal", "--exclude")
    assert (run.returncode, "Quill" in run.stderr, "singles anyone out" in run.stderr) == (2, False, True)


def test_a_list_that_is_lost_damaged_or_another_deals_fails_the_job(output, tmp_path):
    deal = shutil.copytree(output.user.home / "deal", tmp_path / "deal")
    content = kept_exclusions.read(deal)
    data_key = base64.b64decode(json.loads((deal / "deal.json").read_bytes())["data_key"])
    assert exclusion_list.opened(content, data_key)
    for each, key in ((content[:-20], data_key), (content, bytes(32))):
        with pytest.raises(JobFailure, match="damaged or another deal's"):
            exclusion_list.opened(each, key)
    (deal / kept_exclusions.FILE).unlink()
    with pytest.raises(JobFailure, match="is missing"):
        kept_exclusions.read(deal)


def test_the_desk_is_shown_nothing_of_theirs(output):
    shown = output.user.run("review", "out", "--deal", "deal", "--export", "-").stdout
    assert ("OTHERS" in shown, "THEIRS" in shown) == (True, False)
