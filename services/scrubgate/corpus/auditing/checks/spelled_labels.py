"""Finds a label that is spelled out inside a file name or another blind field."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from scrubgate.corpus.auditing.checks.verdict import Findings
from scrubgate.corpus.auditing.columns import Columns
from scrubgate.corpus.auditing.fields import as_text, items_of, kinds_of
from scrubgate.corpus.auditing.records import Record, Records

_WORD = re.compile(r"[^\W\d_]+|\d+")
_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
_SHORTEST_LABEL = 3
_LONGEST_VALUE = 2000
_EDGE_OF_A_TEXT = 80
_MOST_LABELS = 50_000
_TIMES_AS_OFTEN = 10
_LIKELIEST_CHANCE = 0.6
_NEARLY_ALWAYS = 0.98
_FEWEST_ROWS = 5

_Spelling = tuple[str, str, str]  # A blind column, a label's column, and one of its values.


def words_of(value: str) -> list[str]:
    return _WORD.findall(_HUMP.sub(" ", value).casefold())


def find_spelled_labels(records: Records, suspects: list[str], findings: Findings) -> set[str]:
    """Returns the columns that it found. A word counts if rows with other labels hardly ever have it.

    One file name is enough. Another column must hold the label nearly always, since a title may well
    mention what its document is. The text may do so always, and gets only a note.
    """
    columns = records.columns
    suspects = [*suspects, columns.text] if columns.labels else suspects
    rows_with: Counter[tuple[str, str]] = Counter()
    rows_with_any: Counter[tuple[str, str]] = Counter()
    for record in records:
        for label, values in _labels(record, columns).items():
            room = len(rows_with) < _MOST_LABELS
            rows_with.update((label, value) for value in values if room or (label, value) in rows_with)
            rows_with_any.update((name, label) for name in suspects if values and name in record.fields)
    vocabulary = {value for _, value in rows_with}
    own: Counter[_Spelling] = Counter()
    foreign: Counter[_Spelling] = Counter()
    for record in records:
        for spelling, is_own in _spellings(record, columns, suspects, vocabulary):
            (own if is_own else foreign)[spelling] += 1
    telling = {
        spelling
        for spelling, count in own.items()
        if _is_telling(count, foreign[spelling], rows_with[spelling[1:]] / len(records))
    }
    told: Counter[tuple[str, str]] = Counter()
    for (name, label, value), count in own.items():
        told[name, label] += count * ((name, label, value) in telling)
    guilty = {
        (name, label)
        for (name, label), count in (+told).items()
        if name in (columns.file_name, columns.id)
        or (
            label in columns.labels
            and count >= max(_FEWEST_ROWS, _NEARLY_ALWAYS * rows_with_any[name, label])
        )
    }
    for _, label in sorted(in_the_text := {each for each in guilty if each[0] == columns.text}):
        findings.notes.append(f"Nearly every text spells out its `{label}` at its start or its end.")
    guilty -= in_the_text
    for record in records if guilty else ():
        spellings = _spellings(record, columns, suspects, vocabulary)
        for name, label in guilty & {each[:2] for each, is_own in spellings if is_own and each in telling}:
            place = (record.blind or record.truth).place
            findings.add("label_spelled", name, f"It spells out the row's `{label}`.", place, record.id)
    return {name for name, _ in guilty}


def _is_telling(own: int, foreign: int, share: float) -> bool:
    """`share` of the rows have the label. If that is nearly all, a stray word will match it."""
    return share**own <= _LIKELIEST_CHANCE and own * (1 - share) >= _TIMES_AS_OFTEN * foreign * share


def _labels(record: Record, columns: Columns) -> dict[str, set[str]]:
    values = {name: list(map(as_text, items_of(record.fields.get(name, "")))) for name in columns.labels}
    values |= {name: kinds_of(record.fields, name, keys) for name, keys in columns.spans.items()}
    return {
        name: {_fused(each) for each in found if len(each) < 100} - {""} for name, found in values.items()
    }


@lru_cache(4096)
def _fused(label: str) -> str:
    """Empty for a label that would turn up in any name, such as 1 or B."""
    fused = "".join(words_of(label))
    return fused if len(fused) >= _SHORTEST_LABEL and not fused.isdigit() else ""


def _spellings(
    record: Record, columns: Columns, suspects: list[str], vocabulary: set[str]
) -> Iterator[tuple[_Spelling, bool]]:
    """Each label that a blind field spells, with whether the row has that label."""
    labels = None
    for name in suspects:
        value = record.blind_fields.get(name, "")
        if name == columns.text:
            value = f"{value[:_EDGE_OF_A_TEXT]} {value[-_EDGE_OF_A_TEXT:]}"
        for phrase in _phrases(value[:_LONGEST_VALUE]) & vocabulary:
            labels = labels or _labels(record, columns)
            for label, values in labels.items():
                yield (name, label, phrase), phrase in values


@lru_cache(256)
def _phrases(value: str) -> frozenset[str]:
    """Every run of up to five words, also without a plural's ending."""
    words = words_of(value)
    runs = {"".join(words[start : start + size]) for start in range(len(words)) for size in range(1, 6)}
    return frozenset(runs | {run[:-1] for run in runs if run.endswith("s")})
