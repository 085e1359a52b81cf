"""The recorded counts, which ship in the engine, and the check of a new run against them."""

import json
from fractions import Fraction
from pathlib import Path

from deid_engine.report.benchmark import FAULTS, fractions, summed

FILE = Path(__file__).parents[3] / "engine/deid_engine/data/benchmark.json"
VERSION = 1
TOLERANCE = 0.02
MODES = ("rules", "ner", "ensemble")
GATED = "documents"


def load():
    return json.loads(FILE.read_bytes())


def save(baseline):
    """A row a line, so that a change reads well in a diff."""
    FILE.write_text(_written(baseline, "") + "\n")


def _written(tree, indent):
    if not isinstance(tree, dict) or not any(isinstance(child, dict) for child in tree.values()):
        return json.dumps(tree)
    lines = (f'{indent}  "{key}": {_written(child, indent + "  ")}' for key, child in tree.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def regressions(recorded, measured, mode):
    """Each metric, in all and for each modality and kind, that is worse by more than the tolerance.

    A model's arithmetic differs between processors, so under a model a row may also lose a single count.
    """
    found, now = [], _rows(measured)
    for row, counts in _rows(recorded).items():
        new = fractions(now.get(row, {}))
        for metric, (part, whole) in fractions(counts).items():
            if metric not in new:
                # A kind that is no longer detected at all has no precision, and shows in the recall.
                found += [] if metric == "precision" else [f"{row}: {metric} was not measured"]
                continue
            before, after = Fraction(part, whole), Fraction(*new[metric])
            loss = after - before if metric in FAULTS else before - after
            if loss > Fraction(str(TOLERANCE)) and (mode == "rules" or loss * new[metric][1] > 1):
                found.append(f"{row}: {metric} went from {float(before):.3f} to {float(after):.3f}")
    return found


def _rows(counts):
    return {
        "all": summed(counts["modalities"].values()),
        **{f"modality {name}": row for name, row in counts["modalities"].items()},
        **{f"kind {name}": row for name, row in counts["kinds"].items()},
    }
