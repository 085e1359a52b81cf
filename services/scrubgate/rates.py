"""What a scrub costs. docs/benchmarks.md says which figures were measured, and how."""

from math import inf
from typing import NamedTuple

DETECTORS = ("rules", "ner", "ensemble")
START_SECONDS = {"rules": 3.8, "ner": 4.2, "ensemble": 11.2}


class Rate(NamedTuple):
    """Source kilobytes a second for each core, by detectors, and core-seconds for each file besides."""

    rules: float
    ner: float
    ensemble: float
    seconds_per_file: float = 0


KINDS = {
    "mail": Rate(46, 20.7, 6.75),
    "text": Rate(400, 38, 8.9),
    "logs": Rate(430, 43, 10),
    "tables": Rate(150, 54, 13),
    "documents": Rate(27, 27, 13),
    "pdf": Rate(28, 28, 24),
    "pictures": Rate(inf, inf, inf, seconds_per_file=7.4),
    "sound": Rate(26, 26, 26),
    "video": Rate(14, 14, 14),
    "archives": Rate(130, 13, 3),
    "git": Rate(130, 13, 3),
    "other": Rate(400, 38, 8.9),
}


def core_seconds(kind: str, detectors: str, files: int, size: int) -> float:
    rate = KINDS[kind]
    return files * rate.seconds_per_file + size / 1000 / rate[DETECTORS.index(detectors)]
