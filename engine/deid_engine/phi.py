"""How much a job looks like health records. It is a signal for whoever decides, and removes nothing."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import Any, NamedTuple

import re2

from deid_engine import data
from deid_engine.columns import label_words

_TABLES = data.load("phi")
_WEIGHTS: dict[str, dict[str, int]] = _TABLES["weights"]
_KEYS = tuple(_TABLES["in_text"])
_CELLS = {key: re.compile(column["cell"]) for key, column in _TABLES["columns"].items()}


class Signal(NamedTuple):
    score: int
    over: bool
    part2: int
    part2_over: bool


def count(texts: Sequence[str], labels: Iterable[str]) -> Counter[str]:
    """A batch's hits of `icd`, `cpt`, `terms` and `part2`. Those that score stop at their cap.

    `labels` are the batch's headers and keys. A bare code counts only if one of them names such codes.
    """
    headers = list(map(_spelled, set(labels)))
    joined = "\0".join([*texts, *headers]).encode("ascii", "replace")
    counts = Counter(
        {_KEYS[at]: _capped(_KEYS[at], _pattern(at).finditer(joined)) for at in _present(joined)}
    )
    for key in {key for header in headers for key in _codes_under(header)}:
        counts[key] = max(counts[key], _capped(key, filter(_CELLS[key].fullmatch, texts)))
    return +counts


def signal(counts: Mapping[str, int]) -> Signal:
    """`counts` are the sums of `count`, with `files` in a healthcare format, `mrn` and `npi`."""
    points = [each["points"] * min(counts.get(key, 0), each["cap"]) for key, each in _WEIGHTS.items()]
    score, kinds, part2 = sum(points), sum(map(bool, points)), counts.get("part2", 0)
    over = counts.get("files", 0) > 0 or (score >= _TABLES["threshold"] and kinds >= _TABLES["least_kinds"])
    return Signal(score, over, part2, part2 >= _TABLES["part2_threshold"])


def _capped(key: str, hits: Iterable[object]) -> int:
    return sum(1 for _ in islice(hits, _WEIGHTS[key]["cap"] if key in _WEIGHTS else None))


@lru_cache(4096)
def _spelled(label: str) -> str:
    return " ".join(label_words(label))


@lru_cache(4096)
def _codes_under(header: str) -> list[str]:
    return [key for key, column in _TABLES["columns"].items() if re.search(column["label"], header)]


def _present(joined: bytes) -> Sequence[int]:
    return _any_pattern().Match(joined) or ()


def _source(key: str) -> bytes:
    wrapped = "|".join(_TABLES["in_text"][key]).replace(" ?", r"\s?").replace("[ -]", r"[\s-]")
    return rb"(?i)\b(?:%s)\b" % wrapped.replace(" ", r"\s+").encode()


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.longest_match = options.never_capture = True
    options.max_mem = 32 << 20
    return options


@cache
def _pattern(at: int) -> Any:
    return re2.compile(_source(_KEYS[at]), _options())


@cache
def _any_pattern() -> Any:
    patterns = re2.Set.SearchSet(_options())
    for key in _KEYS:
        patterns.Add(_source(key))
    patterns.Compile()
    return patterns
