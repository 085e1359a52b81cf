"""Generates mail between invented people, and times the real `corpus prepare` and `corpus verify` on it.

python -m tests.benchmarks.mail_corpus [MESSAGES [jsonl|mbox]]

It needs about 12 KB of TMPDIR for each message.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
import textwrap
import time
from collections import deque
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path
from random import Random

import psutil

from tests.benchmarks.big_workbook import SYLLABLES

FOLDERS = ("inbox", "sent_items", "all_documents", "deleted_items", "projects")


def messages(count):
    """4% repeat a row, 20% are another mailbox's copy, 35% of the rest reply, and 10% are HTML."""
    random = Random(11)

    def word():
        return "".join(random.choices(SYLLABLES, k=random.randint(1, 3)))

    words = [word() for _ in range(20_000)] + ["café", "naïve", "€40"]
    paragraphs = [
        textwrap.fill(" ".join(random.choices(words, k=random.randint(15, 90))).capitalize() + ".", 76)
        for _ in range(5000)
    ]
    people = [f"{word()}.{word()}@{word()}.example" for _ in range(20_000)]
    recent = deque(maxlen=500)
    for number in range(count):
        draw = random.random()
        place = f"owner{random.randrange(150)}-a/{random.choice(FOLDERS)}/{number}."
        if recent and draw < 0.24:
            yield random.choice(recent) | ({} if draw < 0.04 else {"file_name": place})
            continue
        sender, subject = random.choice(people), " ".join(random.choices(words, k=4))
        length = min(1 + int(random.lognormvariate(0.3, 1.0)), 200)
        body = "\n\n".join([f"Order {number}:", *random.choices(paragraphs, k=length), f"-- \n{sender}"])
        if recent and random.random() < 0.35 and "<html>" not in (earlier := random.choice(recent))["body"]:
            subject = f"RE: {earlier['subject']}"
            body += "\n\n" + quoted(earlier, random)
        if random.random() < 0.1:
            inside = body.replace("\n\n", '</p><p class="MsoNormal" style="margin:0">')
            body = f"<html><head><style>p {{color: navy}}</style></head><body><p>{inside}</p></body></html>"
        row = {
            "message_id": f"<{number}.{random.getrandbits(40)}@mail.example>",
            "subject": subject,
            "from": sender,
            "to": random.choices(people, k=min(int(random.paretovariate(1.2)), 300)),
            "cc": random.choices(people, k=random.choice((0, 0, 0, 1, 3))),
            "bcc": [],
            "date": (datetime(1999, 1, 1, tzinfo=UTC) + timedelta(minutes=3 * number)).isoformat(),
            "body": body,
            "file_name": place,
        }
        recent.append(row)
        yield row


def quoted(earlier, random):
    if random.random() < 0.5:
        return f"On Monday, {earlier['from']} wrote:\n" + textwrap.indent(earlier["body"], "> ", bool)
    head = f"From: {earlier['from']}\nSent: {earlier['date']}\nSubject: {earlier['subject']}"
    return f"-----Original Message-----\n{head}\n\n{earlier['body']}"


def in_mbox(row):
    kind = "html" if row["body"].startswith("<html>") else "plain"
    return (
        f"From {row['from']} Mon Jan  4 10:00:00 1999\nMessage-ID: {row['message_id']}\n"
        f"Date: {format_datetime(datetime.fromisoformat(row['date']))}\nFrom: {row['from']}\n"
        f"To: {', '.join(row['to'])}\nCc: {', '.join(row['cc'])}\nSubject: {row['subject']}\n"
        f"X-Folder: {row['file_name']}\nContent-Type: text/{kind}; charset=utf-8\n\n{row['body']}\n\n"
    )


def timed(command, *arguments):
    """Memory is that of all its processes together. CPU time is sampled too, since some are killed."""
    started, peak, seconds = time.monotonic(), 0, {}
    line = [sys.executable, "-m", "scrubgate", "corpus", command, *arguments, "--json"]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                root = psutil.Process(process.pid)
                family = [root, *root.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                seconds[root.pid] = sum(root.cpu_times()[:2])
                seconds |= {each.pid: sum(each.cpu_times()[:4]) for each in family[1:3]}
            time.sleep(0.5)
        if process.returncode:
            sys.exit(f"{command} failed.")
        summary = json.load(process.stdout)
    wall = time.monotonic() - started
    print(f"{command}: {wall:.0f} s, {sum(seconds.values()):.0f} CPU s, {peak / 1e6:.0f} MB at most")
    return summary


def main(count="500000", form="jsonl"):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        with (folder / "source").open("w") as source:
            write = in_mbox if form == "mbox" else lambda row: json.dumps(row) + "\n"
            source.writelines(map(write, messages(int(count))))
        print(f"{int(count):,} messages, {(folder / 'source').stat().st_size / 1e6:.0f} MB of {form}")
        flag = "--input-mail" if form == "mbox" else "--input-jsonl"
        run, scratch = folder / "run", folder
        prepared = timed("prepare", flag, folder / "source", "--output-dir", run, "--expected-rows", count)
        known = prepared["manifest_sha256"]
        timed("verify", "--run-dir", run, "--scratch-dir", scratch, "--manifest-sha256", known)
        size = (run / "prepared.jsonl").stat().st_size
        print(f"{prepared['records']:,} records in {size / 1e6:.0f} MB, {prepared['rejected_rows']} rejected")


if __name__ == "__main__":
    main(*sys.argv[1:])
