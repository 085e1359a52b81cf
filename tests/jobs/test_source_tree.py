"""One job over a folder with every awkward name, date and kind of file."""

import gzip
import json
import mailbox
import os
import re
import stat
from datetime import UTC, datetime, timedelta

import pytest

from tests.jobs.running import PINNED_WEEKS, RULES, STAND_IN, message, readable

WRITTEN = datetime(2024, 3, 15, 10, tzinfo=UTC)
SHIFTED = WRITTEN + timedelta(weeks=PINNED_WEEKS)
NOTE = "Pallets are in bay four.\n"
SPELLINGS = [
    "%Y-%m-%d",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%B %d, %Y",
    "%d %b %Y",
    "%Y-%m-%dT%H:%M:%SZ",
    "%a, %d %b %Y %H:%M:%S +0000",
    "%d/%b/%Y:%H:%M:%S +0000",
]
DATED_PATHS = [
    "by-name/%Y-%m-%d minutes.txt",
    "by-name/export_%Y%m%d.txt",
    "by-day/%Y/%m/%d/notes.txt",
    "by-file/%Y/%m/%d.txt",
    "by-prefix/%Y/%m/%d_access.txt",
    "by-month-name/%Y/%B/%d/notes.txt",
    "by-month/%Y-%m/%d/notes.txt",
    "by-year/%Y/%m-%d/notes.txt",
    "hive/year=%Y/month=%m/day=%d/part.txt",
]
MAILDIR_NAME = f"{WRITTEN.timestamp():.0f}.M20046P2137.ilses-laptop,S=212,W=219:2,S"
EMPTY = [f"empty{extension}" for extension in ("", ".csv", ".json", ".eml", ".pdf", ".xlsx", ".png")]
PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(64)


def dated_files(moment):
    return {
        "dates/prose.txt": "".join(
            f"It shipped on {moment:{spelling}} as planned.\n" for spelling in SPELLINGS
        ),
        "dates/system.log": f"{moment:%b %e %H:%M:%S} shop cron[7]: report for {moment:%Y-%m-%d} done\n",
        "dates/event.json": json.dumps(
            {"created_at": int(moment.timestamp()), "ship_date": f"{moment:%Y%m%d}"}
        ),
        **{f"{moment:{path}}": NOTE for path in DATED_PATHS},
    }


def gzipped(data, times):
    return gzipped(gzip.compress(data, 1), times - 1) if times else data


# Root would read a locked file all the same.
WITHOUT_PRIVILEGE = () if os.geteuid() else ("setpriv", "--bounding-set", "-all", "--inh-caps", "-all")
HELD = {
    "bomb.txt.gz": (gzip.compress(b"a" * (40 << 20)), "limit_size"),
    "nested.txt.gz": (gzipped(NOTE.encode(), 12), "limit_depth"),
    "nested.json": ("[" * 50_000 + "]" * 50_000, "limit_depth"),
    "d/" * 201 + "deep.txt": (NOTE, "limit_depth"),
    "moscow.txt": ("Иван Петров живёт в Москве".encode("cp1251"), "text_encoding"),
    "cut.txt.gz": (gzip.compress(NOTE.encode())[:-9], "malformed"),
    "report.pdf": (b"%PDF-1.7\n" + bytes(64), "malformed"),
    "Mail/.Photos/cur/1:2,S": (PICTURE, "malformed"),
    # No name alone is a phone number, so only the gates see one.
    "calls/tel 608/555/0199.txt": (NOTE, "residual"),
}


@pytest.fixture(scope="module")
def job(new_user):
    user = new_user()
    source = user.write(
        {
            **dated_files(WRITTEN),
            **{path: content for path, (content, _) in HELD.items()},
            f"Mail/cur/{MAILDIR_NAME}": message("See you there."),
            "people/Ilse Varnhagen.txt": "first\n",
            "people/ilse varnhagen.txt": "second\n",
            "people/Ilse_Varnhagen.txt": "third\n",
            "people/ilse.varnhagen@northfork.example.txt": NOTE,
            "people/Corwin Blakeslee/one.txt": NOTE,
            "people/Corwin Blakeslee/two.txt": NOTE,
            "long/" + "Ilse Varnhagen, " * 15 + ".txt": NOTE,
            "odd/" + os.fsdecode(b"caf\xe9.txt"): NOTE,
            "Users/kbrandt/Desktop/todo.txt": NOTE,
            "app/users/models.txt": NOTE,
            "invoices/2023/1001/copy.txt": NOTE,
            "odd/line\nbreak\x1b.txt": NOTE,
            "__report__/deid_report.json": "[1]\n",
            "odd/cafe\u0301.txt": NOTE,
            "odd/--help": NOTE,
            "Bay/four.txt": NOTE,
            "bay": NOTE,
            "wide.csv": "surname,bay\r\nVarnhagen,4\r\n".encode("utf_16_le"),
            "closed/inside.txt": NOTE,
            **dict.fromkeys(EMPTY, ""),
            "crash.log": NOTE + "\0" * (5 << 20) + NOTE,
            "fresh.txt": NOTE,
            "locked.txt": NOTE,
        }
    )
    for folder in ("Mail/new", "Mail/tmp", "Mail/.Photos/new", "Mail/.Photos/tmp"):
        (source / folder).mkdir()
    outside = user.write({"private.txt": "Behind the link.\n"}, "outside")
    (source / "file-link.txt").symlink_to(outside / "private.txt")
    (source / "folder-link").symlink_to(outside)
    (source / "loop").symlink_to("loop")
    os.mkfifo(source / "pipe")
    os.mknod(source / "socket", stat.S_IFSOCK)
    try:
        os.mknod(source / "device", stat.S_IFCHR | 0o444, os.makedev(1, 5))  # Endless zeros.
    except PermissionError:
        (source / "device").symlink_to("/dev/zero")
    (source / "same.txt").hardlink_to(source / "fresh.txt")
    for locked in ("locked.txt", "closed"):
        (source / locked).chmod(0)
    os.utime(source / "dates/prose.txt", (WRITTEN.timestamp(),) * 2)
    out = os.fsdecode(b"r\xe9sultat")
    yield user.scrub(source, *RULES, "--deal", user.pinned_deal(), out=out, launcher=WITHOUT_PRIVILEGE)
    (source / "closed").chmod(0o700)


def under(job, folder):
    return {path.removeprefix(folder): data for path, data in job.files.items() if path.startswith(folder)}


@pytest.mark.parametrize(("path", "content"), dated_files(SHIFTED).items(), ids=list(dated_files(SHIFTED)))
def test_every_date_moves_by_one_offset(job, path, content):
    folder = path.partition("/")[0] + "/"
    assert under(job, folder).get(path.removeprefix(folder)) == content.encode(), list(under(job, folder))


def test_file_times_move_with_the_dates_unless_that_would_tell_the_offset(job):
    assert (job.clean / "dates/prose.txt").stat().st_mtime == SHIFTED.timestamp()
    assert (job.clean / "fresh.txt").stat().st_mtime == datetime(2000, 1, 1, tzinfo=UTC).timestamp()


def test_maildir_stays_a_maildir(job):
    box = mailbox.Maildir(job.clean / "Mail", create=False)
    [(key, delivered)] = box.items()
    assert re.fullmatch(rf"{SHIFTED.timestamp():.0f}\.M20046P2137\.\w+\.invalid", key)
    assert (delivered.get_flags(), delivered["Date"]) == ("S", f"{SHIFTED:%a, %d %b %Y %H:%M:%S} +0000")
    assert len(box.get_folder("Photos")) == 0
    assert (job.clean / "Mail/tmp").is_dir()


def test_names_that_collide_stay_apart(job):
    copies = {path: data for path, data in under(job, "people/").items() if re.match(f"{STAND_IN}[~.]", path)}
    assert sorted(copies.values()) == [b"first\n", b"second\n", b"third\n"]
    assert len({re.sub(r"~\d", "", path) for path in copies}) == 1


def test_a_folder_stays_one_folder(job):
    [folder] = (path for path in (job.clean / "people").iterdir() if path.is_dir())
    assert re.fullmatch(STAND_IN, folder.name)
    assert sorted(path.name for path in folder.iterdir()) == ["one.txt", "two.txt"]


def test_a_home_folder_loses_its_login_and_lookalikes_stay(job):
    [home] = under(job, "Users/")
    assert re.fullmatch(f"{STAND_IN}/Desktop/todo.txt", home)
    assert {"app/users/models.txt", "invoices/2023/1001/copy.txt"} < set(job.files)


def test_awkward_names(job):
    [long] = under(job, "long/")
    assert re.fullmatch(rf"{STAND_IN}.{{200,228}}\.txt", long)
    assert set(under(job, "odd/")) == {"café.txt", "café~2.txt", "line_break_.txt", "--help"}
    assert {"Bay/four.txt", "bay~2", "same.txt"} < set(job.files)
    assert re.fullmatch(f"surname,bay\r\n{STAND_IN},4\r\n", job.files["wide.csv"].decode("utf_16_le"))
    assert job.files["__report__~2/deid_report.json"] == b"[1]\n"
    assert {job.files[name] for name in EMPTY} == {b""}
    assert job.files["crash.log"] == 2 * NOTE.encode()
    assert any(re.fullmatch(r"user_\w+@\w+\.invalid\.txt", path) for path in under(job, "people/"))


def test_holds(job):
    expected = {path: reason for path, (_, reason) in HELD.items()}
    expected |= dict.fromkeys(
        ["file-link.txt", "folder-link", "loop", "pipe", "socket", "device"], "not_a_file"
    )
    expected |= dict.fromkeys(["locked.txt", "closed"], "unreadable")
    listed = job.user.run("held", job.folder, job.source, "--json", launcher=WITHOUT_PRIVILEGE).json["holds"]
    assert {(hold["file"], hold["unit"]): hold["reason"] for hold in listed} == {
        (path, "file"): reason for path, reason in expected.items()
    }


def test_nothing_leaks_and_the_copy_verifies(job):
    assert not re.search("(?i)ilse|varnhagen|corwin|blakeslee|northfork|behind the link", readable(job.files))
    assert job.user.run("verify", job.folder).status == 0
