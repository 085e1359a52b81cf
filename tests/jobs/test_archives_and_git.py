"""One job over archives, and over a repository in each of its forms."""

import email
import json
import os
import re
from datetime import UTC, datetime, timedelta

import pytest

from scrubgate.notes import HELD_NOTE
from tests.jobs.running import PINNED_WEEKS, RULES, STAND_IN, message, tree
from tests.parser.packing import (
    COMMITTED,
    EMAIL,
    NAME,
    commit,
    every_object,
    git,
    graph,
    run,
    unzipped,
    write,
    zip_of,
)

CLIENT, PHONE, SSN, SECRET = "Odalys Brightwater", "608-555-0142", "536-22-8471", "Tr0ub4dor-horse-77"
PLANTED = re.compile(f"varnhagen|northfork|odalys|brightwater|{PHONE}|{SSN}|{SECRET}|payroll", re.IGNORECASE)
WRITTEN = datetime(2024, 3, 15, 10, tzinfo=UTC)
SHIFT = timedelta(weeks=PINNED_WEEKS)
ARCHIVES = ["a.zip", "a.7z", "a.tar.bz2", "a.tar.xz", "a.tar.zst"]


def pdf_of(text):
    import pymupdf

    with pymupdf.open() as document:
        document.new_page().insert_text((72, 72), text)
        return document.tobytes()


def make_repository(folder):
    early = {"app.ini": f"[db]\npassword = {SECRET}\n", "private/payroll.txt": "payroll\n"}
    commit(folder, f"Start\n\nRing {PHONE} first.", early)
    git(folder, "rm", "-r", "app.ini", "private")
    git(folder, "switch", "--create", "odalys-brightwater/forms")
    commit(
        folder, f"Add a form for {CLIENT}", {f"{CLIENT}/form.txt": f"SSN {SSN}\n", "run.sh": "#!/bin/sh\n"}
    )
    git(folder, "switch", "main")
    git(folder, "merge", "--no-ff", "--no-edit", "odalys-brightwater/forms")
    git(folder, "tag", "--annotate", "--message", f"Signed off by {EMAIL}", "v1")
    git(folder, "remote", "add", "origin", "https://git.northfork.example/forms.git")
    write(folder, {".git/hooks/pre-push": f"echo {NAME}\n"})


@pytest.fixture(scope="module")
def job(new_user):
    user = new_user()
    nested = b"text"
    for _ in range(10):
        nested = zip_of({"inner.zip": nested})
    letter = zip_of({"letter.pdf": pdf_of(f"The pallets are for {CLIENT} to collect.")})
    source = user.write(
        {
            "clients.csv": f"full name,phone\n{CLIENT},{PHONE}\n",
            "mail.eml": message("See the letter.", attachment=("letters.zip", letter)),
            "deep.zip": nested,
        }
    )
    members = {f"{CLIENT}/2024-03-15.txt": f"Ring {CLIENT}.\n", "payroll.key": "x", "noise": b"\0\1\2" * 50}
    packed = write(user.home / "packed", members)
    os.utime(packed / CLIENT / "2024-03-15.txt", (WRITTEN.timestamp(),) * 2)
    for name in ARCHIVES:
        program = {"a.zip": ("zip", "-r"), "a.7z": ("7z", "a")}.get(name, ("tar", "caf"))
        run(packed, *program, source / name, *sorted(each.name for each in packed.iterdir()))
    make_repository(source / "work")
    git(source / "work", "bundle", "create", "../work.bundle", "--all")
    git(source, "clone", "--bare", "work", "bare.git")
    run(source, "zip", "-r", "work.zip", "work")
    git(source, "init", "--object-format=sha256", "long")
    # The first reaches into the history of `work` by way of its folder.
    policy = user.write({"policy.yaml": "never_share: [work/private, 'payroll.key']\n"}, "policy")
    return user.scrub(source, *RULES, "--deal", user.pinned_deal(), "--policy", policy / "policy.yaml")


def stand_in(job):
    return re.search(STAND_IN, job.text("clients.csv"))[0]


@pytest.mark.parametrize("name", ARCHIVES)
def test_members_are_treated_as_the_files_of_a_folder(job, tmp_path, name):
    run(tmp_path, *{"a.zip": ("unzip",), "a.7z": ("7z", "x")}.get(name, ("tar", "xf")), job.clean / name)
    path = f"{stand_in(job)}/{WRITTEN + SHIFT:%Y-%m-%d}.txt"
    assert tree(tmp_path) == {
        path: f"Ring {stand_in(job)}.\n".encode(),
        "noise.held.txt": f"{HELD_NOTE}\n".encode(),
    }
    assert (tmp_path / path).stat().st_mtime == (WRITTEN + SHIFT).timestamp()
    # Written today, so shifting it would give away the offset.
    assert datetime.fromtimestamp((tmp_path / "noise.held.txt").stat().st_mtime, UTC).year == 2000


def test_a_name_in_a_pdf_in_a_zip_in_a_mail_gets_the_stand_in_of_the_csv(job, tmp_path):
    *_, attachment = email.message_from_bytes(job.files["mail.eml"]).walk()
    write(tmp_path, unzipped(attachment.get_payload(decode=True)))
    text = run(tmp_path, "pdftotext", "letter.pdf", "-").decode()
    assert text.split() == f"The pallets are for {stand_in(job)} to collect.".split()


@pytest.mark.parametrize("form", ["work", "bare.git", "work.bundle", "work.zip"])
def test_a_repository_passes_fsck_and_no_object_holds_a_planted_value(job, tmp_path, form):
    out = job.clean / form
    if form == "work.bundle":
        git(tmp_path, "clone", "--mirror", out, out := tmp_path / "clone")
    elif form == "work.zip":
        run(tmp_path, "unzip", out)
        out = tmp_path / "work"
    assert git(out, "fsck", "--strict", "--full", "--unreachable") == ""
    assert graph(out, "--all") == graph(job.source / "work", "--all")
    everything = every_object(out) + git(out, "for-each-ref") + repr(tree(out))
    assert {found.lower() for found in PLANTED.findall(everything)} == (
        set() if form.removesuffix(".zip") == "work" else {"payroll"}
    )
    assert git(out, "log", "-1", "--format=%s", "main^2") == f"Add a form for {stand_in(job)}"
    times = set(git(out, "log", "--all", "--format=%at %ct").split())
    assert times == {f"{(datetime.fromisoformat(COMMITTED) + SHIFT).timestamp():.0f}"}


def test_the_working_files_match_the_history_and_the_manifest_covers_both(job):
    assert git(job.clean / "work", "status", "--porcelain") == ""
    assert git(job.clean / "work", "ls-files").splitlines() == [f"{stand_in(job)}/form.txt", "run.sh"]
    assert job.user.run("verify", job.folder).status == 0
    report = json.loads((job.folder / "scrub-report.json").read_bytes())
    assert report["shipped"]["files"] + report["held"]["files"] == report["source"]["files"]


def test_holds_are_listed_by_name(job):
    listed = job.user.run("held", job.folder, job.source, "--json").json["holds"]
    assert {(hold["file"], hold["unit"], hold["reason"]) for hold in listed} == {
        *((name, "part", reason) for name in ARCHIVES for reason in ("never_share", "unsupported_format")),
        ("deep.zip", "part", "limit_depth"),
        ("long/.git/HEAD", "file", "unsupported_format"),
        ("work/.git/HEAD", "part", "never_share"),
        ("work.zip", "part", "never_share"),
    }
