"""The unlabelled text that the small model learns from."""

import gzip
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# Characters taken from the top of each genre's file, which is already shuffled.
GENRES = {
    "mail": 1_500_000,
    "chat": 1_000_000,
    "news": 1_000_000,
    "contracts": 350_000,
    "clinical": 250_000,
    "multilingual": 700_000,
}
_WORD = re.compile(r"\w+")
_SHARED_WORDS = 15


@dataclass(frozen=True)
class Text:
    text: str
    language: str
    genre: str
    source: str


def selected(folder: Path, held_out: Path) -> list[Text]:
    """Without any text that shares a run of words with a file under `held_out`: both hold Enron mail."""
    taboo = {run for text in _held_out_texts(held_out) for run in _runs(text)}
    texts = []
    for genre, room in GENRES.items():
        with gzip.open(folder / f"{genre}.jsonl.gz", "rt", encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                if room > 0 and taboo.isdisjoint(_runs(row["text"])):
                    texts.append(Text(row["text"], row["lang"], genre, row["source"]))
                    room -= len(row["text"])
    return texts


def _held_out_texts(folder: Path) -> Iterator[str]:
    for path in filter(Path.is_file, folder.rglob("*")):
        content = path.read_text(encoding="utf-8", errors="replace")
        if path.suffix == ".jsonl":
            yield from (json.loads(line)["text"] for line in content.split("\n") if line)
        else:
            yield content


def _runs(text: str) -> Iterator[int]:
    words = _WORD.findall(text.lower())
    return (hash(tuple(words[at : at + _SHARED_WORDS])) for at in range(len(words) - _SHARED_WORDS + 1))
