"""The card of a real job describes what shipped."""

import csv
import io
import re
from datetime import date, timedelta

import pytest

from tests.card.writing import edited, sentence
from tests.jobs.running import RULES, STAND_IN

HELD = "She was diagnosed with breast cancer and is in chemotherapy."


def rows():
    """200 ship: 120 English, 40 German, 20 small edits and 20 repeats."""
    notes = [*map(sentence, range(120)), *(sentence(seed, "de") for seed in range(40))]
    notes += map(edited, notes[:20])
    first = date(2022, 1, 3)
    lines = [f"{first + timedelta(3 * n)},531-22-{1000 + n},{note}\n" for n, note in enumerate(notes)]
    return [*lines, *lines[:20], *[f"2009-05-04,531-22-8410,{HELD} {sentence('held', 'de')}\n"] * 60]


@pytest.fixture(scope="module")
def output(new_user):
    user = new_user()
    source = user.write(
        {
            "notes.csv": "created,ssn,note\n" + "".join(rows()),
            # Longer than one window, so its segments overlap.
            "app.log": "".join(f"INFO finished batch b{n} for ssn 531-23-{1000 + n}\n" for n in range(1800)),
            "filler.txt": "lorem ipsum dolor sit amet " * 800,
            "held.txt": f"{HELD} {sentence('held', words=9000)}",
        }
    )
    policy = user.write({"policy.yaml": "profile: {special_categories: hold}"}, ".") / "policy.yaml"
    return user.scrub(source, *RULES, "--policy", policy)


def test_the_figures_are_those_of_the_shipped_text(output):
    assert output.holds.keys() == {("held.txt", "file"), ("notes.csv", "record")}
    _, *table = csv.reader(io.StringIO(output.text("notes.csv")))
    cells = "".join(map("".join, table))
    log, filler = len(output.text("app.log").replace("\n", "")), len(output.text("filler.txt"))
    size = len(cells.encode()) + log + filler

    def of_the_bytes(part):
        return {"basis": "measured", "share": round(part / size, 2), "n": 100_000}

    assert output.report["quality"] == {
        "exactDuplicates": {"basis": "measured", "share": 0.01, "n": 2000},
        "nearDuplicates": {"basis": "measured", "share": round(20 / 181, 2), "n": 100},
        "machineGenerated": of_the_bytes(log),
        "padding": of_the_bytes(filler),
    }
    card = output.report["dataCard"]
    assert card["languageShares"] == {"basis": "measured", "n": 100, "shares": {"en": 0.78, "de": 0.22}}
    assert card["languages"] == ["de", "en"]
    assert card["estimatedTokens"] == size // 4000 * 1000
    assert card["redactionDensity"] == of_the_bytes(
        len("".join(re.findall(STAND_IN, cells + output.text("app.log"))))
    )
    assert card["timeSpan"] == "1 to 2 years"
    assert "normalizedTables" not in card


def test_a_replacement_counts_once_and_only_if_it_ships(output):
    shipped = len(re.findall(r"\[SSN_", output.text("notes.csv") + output.text("app.log")))
    assert output.report["privacy"]["removed"]["ssn"] == shipped == 2000
