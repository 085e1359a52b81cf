"""Speed, memory and drop rate of `corpus scrub`, start-up included.

python tests/benchmarks/corpus_scrub.py [KIND...] [--megabytes 50] [--mail FOLDER] [--rows FILE...]
"""

import argparse
import email
import email.policy
import gzip
import itertools
import json
import os
import random
import string
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

SENTENCES = """\
Could you check why the listing was suppressed last week and what we need to change?
I looked through the catalogue report, and the main image does not meet the size requirement.
The buy box share fell from {n}% to {n}% after the price went up to ${n}.99 on Tuesday.
Thanks, that helps. Please draft a short reply that I can send to the supplier this afternoon.
Inventory for {asin} covers about {n} days at the current rate, so a reorder is due soon.
We upgraded the connector to version 2.{n}.1, and the nightly sync has been stable since then.
Here is a summary of the three campaigns, sorted by their spend over the last thirty days.
If the refund has not arrived by Friday, I would open a case and attach the original invoice.
The request timed out after {n} seconds, so I tried again with a smaller page size.
That’s odd — the dashboard shows {n} units, while the warehouse counted fewer.
You can read more at https://docs.example.com/guides/inventory?page={n} when you have time.
Let me know whether you want the weekly figures as a table or as a chart.""".splitlines()
NAMES = ["orla", "tamsin", "idris", "marit", "joaquin", "wren", "anselm", "priya"]


class Rows:
    """Invented rows. The number of `people` bounds the distinct values."""

    def __init__(self, people):
        self.random = random.Random(11)
        self.people = people

    def code(self, length, letters=string.ascii_uppercase + string.digits):
        return "".join(self.random.choices(letters, k=length))

    def uuid(self):
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def stamp(self):
        moment = time.gmtime(1_750_000_000 + self.random.randrange(10**7))
        return time.strftime("%Y-%m-%dT%H:%M:%S", moment) + f".{self.random.randrange(1000):03}Z"

    def person(self):
        n = self.random.randrange(self.people)
        return {
            "email": f"{NAMES[n % 8]}.{n}@larkfield.example",
            "phone": f"({201 + n % 700}) 555-{n % 9973:04}",
            "ip": f"81.{n % 251}.{n % 241}.{1 + n % 239}",
            "seller": f"A2{n * 7919:08X}KQZ7",
            "key": f"sk-{n * 104729:x}Tq7Lm2Xv9Rb4Nc8Wd1Yf",
        }

    def prose(self, sentences):
        return " ".join(
            each.format(n=self.random.randrange(2, 99), asin="B0" + self.code(8))
            for each in self.random.choices(SENTENCES, k=sentences)
        )

    def mention(self, share):
        forms = (" Write to {email}.", " Call me on {phone}.", " The seller is {seller}.", " My key is {key}")
        return self.random.choice(forms).format(**self.person()) if self.random.random() < share else ""

    def chat(self, share):
        turns = [("user", 2), ("assistant", 5)] * 2
        messages = [{"role": role, "content": self.prose(size) + self.mention(share)} for role, size in turns]
        return {"id": self.uuid(), "created": self.stamp(), "messages": messages}

    def trace(self, share):
        who = self.person() if self.random.random() < share else {}
        arguments = {"asin": "B0" + self.code(8), "marketplace_id": "ATVPDKIKX0DER"}
        arguments |= {"seller_id": who["seller"]} if who else {}
        return {
            "trace_id": self.uuid(),
            "timestamp": self.stamp(),
            "model": "planner-3.1",
            "input": self.prose(3) + self.mention(share),
            "tool_calls": [
                {
                    "id": "call_" + self.code(24, string.ascii_letters + string.digits),
                    "function": {"name": "get_listing", "arguments": json.dumps(arguments)},
                    "result": {
                        "price": self.random.randrange(9999) / 100,
                        "etag": self.code(40, "0123456789abcdef"),
                    }
                    | ({"contact_email": who["email"]} if who else {}),
                }
            ],
            "output": self.prose(6) + self.mention(share),
            "usage": {"input_tokens": self.random.randrange(4000), "latency_ms": self.random.randrange(9000)},
        }

    def log(self):
        who = self.person()
        return {
            "ts": self.stamp(),
            "level": "INFO",
            "request_id": self.uuid(),
            "client_ip": who["ip"],
            "message": f"Sent the receipt to {who['email']} and a text to {who['phone']}",
            "headers": {"Authorization": f"Bearer {who['key']}", "Accept": "application/json"},
        }


def mail(folder):
    """A number in front of each body keeps any cache from answering for it."""
    messages = [
        email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
        for path in folder.glob("*.eml")
    ]
    bodies = [body.get_content() for message in messages if (body := message.get_body(("plain",)))]
    return ({"id": n, "body": f"Message {n}\n{body}"} for n, body in enumerate(itertools.cycle(bodies)))


def makers(people, mail_folder):
    rows = Rows(people)
    kinds = {
        "chat-sparse": lambda: rows.chat(0.03),
        "chat-dense": lambda: rows.chat(0.75),
        "traces-sparse": lambda: rows.trace(0.05),
        "traces-dense": lambda: rows.trace(0.9),
        "logs-dense": rows.log,
    }
    return kinds | ({"mail": mail(mail_folder).__next__} if mail_folder else {})


def write(make, megabytes, source):
    with source.open("wb") as file:
        while file.tell() < megabytes * 1e6:
            file.write(json.dumps(make(), ensure_ascii=False).encode() + b"\n")


def measure(name, source, flags):
    output, megabytes = source.with_name("out.jsonl"), source.stat().st_size / 1e6
    command = [sys.executable, "-m", "scrubgate", "corpus", "scrub", "--json", *flags]
    started = time.monotonic()
    with subprocess.Popen([*command, "--input", source, "--output", output], stdout=subprocess.PIPE) as child:
        summary = json.load(child.stdout)
        usage = os.wait4(child.pid, 0)[2]
    seconds = time.monotonic() - started
    rows, found = summary["input_rows"], sum(summary["match_counts"].values())
    print(
        f"{name:14} {megabytes:5.1f} MB, {megabytes / seconds:4.1f} MB/s, "
        f"{megabytes / (usage.ru_utime + usage.ru_stime):4.1f} MB per CPU second, "
        f"{usage.ru_maxrss // 1024} MiB in the largest process, {found / rows:.1f} values a row, "
        f"{summary['dropped_rows']:,} of {rows:,} rows dropped",
        flush=True,
    )
    output.unlink()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*")
    parser.add_argument("--megabytes", type=float, default=50)
    parser.add_argument("--people", type=int, default=20_000)
    parser.add_argument("--mail", type=Path, help="A folder of .eml files, whose bodies are repeated.")
    parser.add_argument("--rows", type=Path, nargs="+", default=[], help="Gzipped JSON Lines, read once.")
    parser.add_argument("--workers")
    arguments = parser.parse_args()
    flags = ["--workers", arguments.workers] if arguments.workers else []
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "in.jsonl"
        for name, make in makers(arguments.people, arguments.mail).items():
            if name in arguments.kinds or not arguments.kinds:
                write(make, arguments.megabytes, source)
                measure(name, source, flags)
        for path in arguments.rows:
            source.write_bytes(gzip.decompress(path.read_bytes()))
            measure(path.name, source, flags)
