"""python -m tests.benchmarks.tracing FOLDER: whom `trace` names, among 20 buyers of one table."""

import csv
import io
import json
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from deid_engine.kinds import Kind
from deid_engine.stand_ins import StandIns
from tests.benchmarks.company import people_of
from tests.delivery.selling import Sale, table, trace
from tests.jobs.running import RULES, User

ROWS, BUYERS, STRAYS = 10_000, 20, 100


def tenth(text, chance):
    """Shuffled, and saved again with other quotes and line ends."""
    header, *rows = csv.reader(io.StringIO(text))
    file = io.StringIO()
    csv.writer(file, quoting=csv.QUOTE_ALL).writerows([header, *chance.sample(rows, len(rows) // 10)])
    return file.getvalue()


def stray(number, unmarked, source, chance):
    """In turn: of the unmarked copy, of another deal's, of the unmarked copy again, and of the source."""
    if number % 4 != 1:
        return tenth(source if number % 4 == 3 else unmarked, chance)
    other = StandIns(chance.randbytes(32))
    people = people_of(ROWS // 10)
    return table((other.text(Kind.NAME, each.name), other.text(Kind.EMAIL, each.work)) for each in people)


def main(folder):
    folder.mkdir(parents=True)
    user, chance = User(folder.absolute(), SCRUBGATE_CLAMD="off"), random.Random(1)
    source = table((each.name, each.work) for each in people_of(ROWS))
    unmarked = user.scrub(user.write({"people.csv": source}), *RULES, "--deal", "deal").text("people.csv")
    user.run("review", "out", "--deal", "deal", "--export", "sample.jsonl")
    windows = map(json.loads, (folder / "sample.jsonl").read_text().splitlines())
    user.write(
        {"marks.jsonl": "\n".join(json.dumps({"id": each["id"], "verdict": "clean"}) for each in windows)},
        ".",
    )
    assert user.run("review", "out", "--deal", "deal", "--marks", "marks.jsonl").status == 0

    started = time.monotonic()
    sales = {f"Buyer {number}": Sale(user, f"Buyer {number}") for number in range(BUYERS)}
    print(f"{(time.monotonic() - started) / BUYERS:.1f} s a delivery", flush=True)
    leaks = {buyer: tenth(sale.text("people.csv"), chance) for buyer, sale in sales.items()}
    leaks |= {f"Stray {number}": stray(number, unmarked, source, chance) for number in range(STRAYS)}
    user.write(leaks, "leaks")
    with ThreadPoolExecutor(4) as pool:
        for name, traced in zip(
            leaks, pool.map(lambda name: trace(user, f"leaks/{name}"), leaks), strict=True
        ):
            facts = ("buyer", "copy_version", "stand_ins_matching", "false_match_probability")
            print(
                name,
                [[each[fact] for fact in facts] for each in traced["matches"]],
                traced["unread"],
                flush=True,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
