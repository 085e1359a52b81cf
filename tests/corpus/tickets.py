"""An invented set of support tickets in which the audit should find nothing, and ways to audit it."""

import json
import random
from pathlib import Path

import click
import yaml
from click.testing import CliRunner

from deid_engine.surrogates.words import coined
from scrubgate.cli.corpus.audit import audit

EXAMPLE = Path(__file__).parents[2] / "docs/example/audit"
COLUMNS = yaml.safe_load((EXAMPLE / "columns.yaml").read_text())
TOPICS = {"billing": 9, "delivery": 6, "returns": 4, "warranty": 1}
MENTIONS = {
    "product": ["kettle", "lamp", "café grinder", "toaster"],
    "part": ["lid", "cable", "switch"],
    "colour": ["green", "ochre"],
}


def prose(draw, words):
    return " ".join(coined(draw, 0).lower() for _ in range(words))


def ticket(number, draw):
    body, mentions = prose(draw, draw.choice([15, 25, 40, 90])), []
    for kind in draw.choices(list(MENTIONS), [5, 3, 1], k=draw.randrange(4)):
        text = draw.choice(MENTIONS[kind])
        mentions.append(
            {"start": len(body) + 1, "end": len(body) + 1 + len(text), "kind": kind, "text": text}
        )
        body += f" {text} {prose(draw, 4)}"
    meta = {
        "desk": draw.choice(["web", "web", "post", "shop"]),
        "language": draw.choice(["en", "de", "fr"]),
        "priority": draw.randrange(1, 4),
        "labelled_by": draw.choice(["synthetic", "synthetic", "heuristic"]),
        "thread": f"t{number // 2}" if number % 10 < 4 else None,
    }
    topic = draw.choices(list(TOPICS), list(TOPICS.values()))[0]
    fields = {"topic": topic, "mentions": mentions, "mention_count": len(mentions), "meta": meta}
    return {"file": f"ticket-{number:04}.txt", "body": body, **fields}


def tickets(count=120, seed=1):
    draw = random.Random(seed)
    return [ticket(number, draw) for number in range(count)]


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


class Audit:
    """Runs the command in this process. `columns` change those of the example, and None removes a key."""

    def __init__(self, folder, data, *flags, out="out", **columns):
        if isinstance(data, list):
            data = write(folder / "data.jsonl", data)
        settings = {key: value for key, value in (COLUMNS | columns).items() if value is not None}
        (folder / "columns.yaml").write_text(yaml.safe_dump(settings))
        self.out = folder / out
        self.run(data, self.out, "--columns", folder / "columns.yaml", *flags)

    def run(self, *arguments):
        result = CliRunner().invoke(audit, list(map(str, arguments)), catch_exceptions=False)
        self.status, self.output = result.exit_code, click.unstyle(result.output)

    @property
    def summary(self):
        assert self.status in (0, 1), self.output
        return json.loads((self.out / "summary.json").read_text())

    @property
    def checks(self):
        return {check["name"]: check for check in self.summary["checks"]}

    @property
    def unpassed(self):
        return {name: check["status"] for name, check in self.checks.items() if check["status"] != "passed"}

    @property
    def found(self):
        return {
            (each["code"], each["column"]) for check in self.checks.values() for each in check["findings"]
        }

    @property
    def exports(self):
        files = sorted(file for name in ("jsonl", "parquet") for file in (self.out / name).rglob("*.*"))
        return {file.relative_to(self.out).as_posix(): file.read_bytes() for file in files}

    def rows(self, configuration):
        return [row for file in sorted((self.out / "jsonl" / configuration).iterdir()) for row in read(file)]
