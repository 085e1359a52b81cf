"""Rebuilds the engine's lists of ordinary words outside English: python -m training.words TRAIN"""

import gzip
import json
import re
import sys
import textwrap
from collections import Counter, defaultdict
from pathlib import Path

from deid_engine import data
from deid_engine.lexicon import fold

_WORD = re.compile(r"(?<![\w@#./-])[^\W\d_]{2,}(?![\w@/]|\.\w)")
_GERMAN_NOUN = re.compile(
    r"\b(?i:de[mnrs]|die|das|[ksm]?ein(?:e[mnrs]?)?|ihre[mnrs]?|diese[mnrs]?|im|am|zu[mr]|vom|beim|ins)"
    r" (?:[a-zäöüß]+e[mnrs]? )?([A-ZÄÖÜ][a-zäöüß]+)\b(?!-)"
)
_LEAST_SHARE = 0.1  # Of a word's uses. Below it, this is a name that someone once typed carelessly.


def main(train: Path) -> None:
    ordinary: dict[str, Counter[str]] = defaultdict(Counter)
    every: dict[str, Counter[str]] = defaultdict(Counter)
    with gzip.open(train / "multilingual.jsonl.gz", "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            words = _WORD.findall(row["text"])
            nouns = _GERMAN_NOUN.findall(row["text"]) if row["lang"] == "de" else []
            every[row["lang"]].update(map(fold, words))
            ordinary[row["lang"]].update(map(fold, [*filter(str.islower, words), *nouns]))
    for language, counts in ordinary.items():
        kept = sorted(word for word, count in counts.items() if count >= _LEAST_SHARE * every[language][word])
        (Path(data.__file__).parent / f"words_{language}.txt").write_text(
            textwrap.fill(" ".join(kept), 110) + "\n"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
