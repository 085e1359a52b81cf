"""Runs the four heavy sources under `--detectors rules`.

python -m tests.benchmarks.load [SHARE [files|log|mbox|text-mbox|line ...]]

SHARE 1 is 100,000 small files, a 2 GB log, a 1 GB mbox and a line of 50 MB.
"""

import contextlib
import sys
import tempfile
import textwrap
from base64 import encodebytes
from collections import Counter
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from functools import partial
from itertools import count
from pathlib import Path

import psutil
from faker import Faker

from tests.benchmarks.throughput import family_of, timed_job
from tests.benchmarks.versus import bulk
from tests.benchmarks.versus.runs import print_header, print_row


def small_files(folder, files):
    people = bulk.People(1)
    for number in range(files):
        name, email = people.name_and_email()
        path = folder / f"shelf-{number // 1000}" / f"note-{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"Dear {name},\n\nYour pallets have left. We will write to {email} on arrival.\n")


def log(folder, size):
    bulk.write(folder / "app.log", bulk.log_lines(), size)


def messages(attachment_bytes):
    """Of 1.5 KB on average, among 5,000 people. If wanted, every tenth has a drawing, which is dropped."""
    people, faker = bulk.People(1), Faker("en_US", use_weighting=False)
    faker.seed_instance(1)
    pick, now = people.chance.choice, datetime(2015, 1, 1, tzinfo=UTC)
    everyone = [people.name_and_email() for _ in range(5000)]
    paragraphs = [textwrap.fill(faker.paragraph(8), 76) for _ in range(3000)]
    for number in count():
        (sender, address), (reader, to) = pick(everyone), pick(everyone)
        now += timedelta(seconds=people.chance.randrange(900))
        text = "\n\n".join(people.chance.choices(paragraphs, k=people.chance.randint(1, 7)))
        body = f"Content-Type: text/plain\n\nDear {reader},\n\n{text}\n\nRegards,\n{sender}\n"
        if attachment_bytes and number % 10 == 0:
            content = encodebytes(people.chance.randbytes(attachment_bytes)).decode()
            head = 'Content-Type: image/vnd.dwg; name="plan.dwg"\nContent-Transfer-Encoding: base64'
            body = f"Content-Type: multipart/mixed; boundary=B\n\n--B\n{body}--B\n{head}\n\n{content}--B--\n"
        yield (
            f"From {address} {now.ctime()}\nFrom: {sender} <{address}>\nTo: {reader} <{to}>\n"
            f"Date: {format_datetime(now)}\nMessage-ID: <{number}.{now:%s}@mail.example>\n"
            f"Subject: {pick(paragraphs).partition('.')[0][:50]}\nMIME-Version: 1.0\n{body}\n"
        )


def mailbox(folder, size, attachment_bytes=0):
    bulk.write(folder / "inbox.mbox", messages(attachment_bytes), size)


def single_line(folder, size):
    bulk.write(folder / "line.txt", (line.replace("\n", " ") for line in bulk.log_lines()), size)


SOURCES = {
    "files": (small_files, 100_000),
    "log": (log, 2_000_000_000),
    "mbox": (partial(mailbox, attachment_bytes=150_000), 1_000_000_000),
    "text-mbox": (mailbox, 1_000_000_000),
    "line": (single_line, 50_000_000),
}


class Usage:
    """A job's CPU time, and its memory with each shared page counted once."""

    def __init__(self):
        self.seconds, self.peak, self.by_service = 0, 0, Counter()
        self._turns = count()

    def __call__(self, job):
        is_weighed = next(self._turns) % 4 == 0  # The kernel walks every page for it.
        seconds, now = 0, Counter()
        for process in family_of(job):
            with contextlib.suppress(psutil.Error):
                seconds += sum(process.cpu_times()[:4])
                if is_weighed:
                    service = " ".join(process.cmdline()).partition("-m ")[2].partition(" ")[0]
                    now[service] += process.memory_full_info().pss // 1_000_000
        self.seconds, self.peak = max(self.seconds, seconds), max(self.peak, now.total())
        self.by_service |= now


def measure(name, amount):
    with tempfile.TemporaryDirectory() as folder:
        SOURCES[name][0](Path(folder), amount)
        written = sum(path.is_file() for path in Path(folder).rglob("*"))
        report, wall, peak = timed_job(folder, "--detectors", "rules", also=(usage := Usage()))
    assert report["shipped"]["files"] + report["held"]["files"] == written
    figures = (f"{amount:,}", f"{wall:.0f}", f"{usage.seconds:.0f}", str(usage.peak), f"{peak / 1e6:.0f}")
    print_row(name, *figures, str(report["holds"]), str(dict(usage.by_service.most_common(4))))


def main(share="1", *names):
    print_header("Source", "Amount", "Seconds", "CPU seconds", "MB", "Resident MB", "Holds", "MB by service")
    for name in names or SOURCES:
        measure(name, int(SOURCES[name][1] * float(share)))


if __name__ == "__main__":
    main(*sys.argv[1:])
