"""Nothing that a model sees beside the text gives a label away."""

import hashlib
import math
import re
from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from scrubgate.corpus.auditing.checks import dependence
from scrubgate.corpus.auditing.checks.dependence import Column, Rows
from scrubgate.corpus.auditing.checks.spelled_labels import find_spelled_labels, words_of
from scrubgate.corpus.auditing.checks.verdict import Findings, NotSetUp, require, require_under
from scrubgate.corpus.auditing.columns import Columns
from scrubgate.corpus.auditing.fields import Fields, as_text, count_of, is_under, items_of, kinds_of
from scrubgate.corpus.auditing.grouping import Grouping
from scrubgate.corpus.auditing.names import shown_names
from scrubgate.corpus.auditing.records import Records

_SAMPLE = 20_000  # Ids are hashes, so the first rows are a random sample.
_MOST_KINDS = 50
_LARGEST_FAMILY = 10
_FEW_ROWS = 30


class _Aspect(NamedTuple):
    """A column, or something computed from it."""

    column: str
    words: str
    is_a_count: bool = False


class _Sample:
    def __init__(self, size: int) -> None:
        self._size = size
        self._values: dict[_Aspect, tuple[array[int], array[float]]] = {}

    def put(self, row: int, aspect: _Aspect, value: str) -> None:
        if aspect not in self._values:
            absent = _coded("0" if aspect.is_a_count else "")
            self._values[aspect] = array("q", absent[:1]) * self._size, array("d", absent[1:]) * self._size
        hashes, numbers = self._values[aspect]
        hashes[row], numbers[row] = _coded(value)

    def columns(self) -> dict[_Aspect, Column]:
        return {aspect: Column(*values) for aspect, values in self._values.items()}


def check(records: Records, grouping: Grouping, findings: Findings) -> str:
    columns = records.columns
    if not columns.answers:
        raise NotSetUp("The columns file has no `labels` and no `spans`.")
    require(records, columns.answers)
    require_under(records, columns.blind, records.blind_columns)
    blind = records.blind_columns - {columns.text}
    given_away = {name for name in blind if is_under(name, [*columns.answers, *columns.counts])}
    for name in given_away:
        findings.of("label_column", name, "It is itself a label, or the count of one.").count = len(records)
    suspects = sorted(blind - given_away)
    spelling = find_spelled_labels(records, suspects, findings)
    _find_functions(records, grouping, [name for name in suspects if name not in spelling], findings)
    if len(records) < _FEW_ROWS:
        findings.notes.append(f"With fewer than {_FEW_ROWS} rows, a recoded label may pass for chance.")
    sampled = f", in a sample of {_SAMPLE:,} rows" if len(records) > _SAMPLE else ""
    return f"Compared the blind columns beside the text, {len(blind):,} in all, with the labels{sampled}."


def _find_functions(records: Records, grouping: Grouping, suspects: list[str], findings: Findings) -> None:
    columns, size = records.columns, min(len(records), _SAMPLE)
    fields, labels = _Sample(size), _Sample(size)
    kinds = _commonest_kinds(records, size)
    for row, record in enumerate(islice(records, size)):
        for name in suspects:
            value = record.blind_fields.get(name, "")
            for aspect, text in _aspects_of_field(name, value, name in (columns.file_name, columns.id)):
                fields.put(row, aspect, text)
        for aspect, text in _aspects_of_labels(record.fields, columns, kinds):
            labels.put(row, aspect, text)
    independent, label_columns = _independent_rows(grouping, size), labels.columns()
    guilty = set()
    for aspect, field in fields.columns().items():
        if aspect.column not in guilty and (found := _relation(field, label_columns, independent)):
            guilty.add(aspect.column)
            code, words = found
            findings.of(code, aspect.column, f"{aspect.words} {words}.").count = int(field.is_filled.sum())
        elif aspect.words == "It" and (label := _predicted(field, label_columns, independent, columns)):
            name = shown_names([aspect.column])[aspect.column]
            findings.notes.append(f"`{name}` is not derived from `{label}`, but is enough to predict it.")


def _relation(field: Column, labels: dict[_Aspect, Column], rows: Rows) -> tuple[str, str] | None:
    for aspect, label in labels.items():
        if dependence.is_a_copy(field, label):
            return "label_count" if aspect.is_a_count else "label_copy", f"equals {aspect.words}"
    for aspect, label in labels.items():
        if (
            dependence.follows_from(field, label, rows)
            or dependence.follows_from(field, label, rows & field.is_filled & label.is_filled)
            or dependence.keeps_the_order(field, label, rows)
        ):
            return "label_function", f"is a function of {aspect.words}"
    return None


def _predicted(field: Column, labels: dict[_Aspect, Column], rows: Rows, columns: Columns) -> str | None:
    for name in columns.labels:
        label = labels[_Aspect(name, f"`{name}`")]
        if dependence.follows_from(label, field, rows & field.is_filled & label.is_filled):
            return name
    return None


def _independent_rows(grouping: Grouping, size: int) -> Rows:
    """Copies of one document share everything, so they count once. A large family is a template."""
    near = grouping.near_duplicates
    families = np.where(np.bincount(near)[near] > _LARGEST_FAMILY, grouping.duplicates, near)
    return np.asarray(families[:size] == np.arange(size))


def _commonest_kinds(records: Records, size: int) -> dict[str, list[str]]:
    columns = records.columns
    counts: dict[str, Counter[str]] = {name: Counter() for name in columns.answers}
    for record in islice(records, size):
        for name, counter in counts.items():
            counter.update(_kinds(record.fields, name, columns))
    return {name: [kind for kind, _ in each.most_common(_MOST_KINDS)] for name, each in counts.items()}


def _kinds(fields: Fields, name: str, columns: Columns) -> list[str]:
    if name in columns.spans:
        return kinds_of(fields, name, columns.spans[name])
    value = fields.get(name, "")
    return list(map(as_text, items)) if (items := items_of(value)) != [value] else []


def _aspects_of_labels(
    fields: Fields, columns: Columns, commonest: dict[str, list[str]]
) -> Iterator[tuple[_Aspect, str]]:
    counts = {name: count_of(fields, name, columns) for name in columns.answers}
    for name, count in counts.items():
        yield _Aspect(name, f"`{name}`"), fields.get(name, "")
        yield _Aspect(name, f"the number of items in `{name}`", True), str(count)
        if kinds := _kinds(fields, name, columns):
            yield _Aspect(name, f"the first kind in `{name}`"), kinds[0]
            yield _Aspect(name, f"the kinds in `{name}`"), as_text(sorted(set(kinds)))
            yield _Aspect(name, f"the number of kinds in `{name}`", True), str(len(set(kinds)))
        for kind, number in Counter(kinds).items():
            if kind in commonest[name]:  # The kind is a value, so it only tells the aspects apart.
                yield (
                    _Aspect(f"{name}\0{kind}", f"the number of items of one kind in `{name}`", True),
                    str(number),
                )
    if len(counts) > 1:
        yield _Aspect("", "the number of labels and spans", True), str(sum(counts.values()))
    if len(columns.spans) > 1:
        yield _Aspect("", "the number of all spans", True), str(sum(counts[name] for name in columns.spans))
    if len(columns.labels) > 1:
        yield _Aspect("", "the labels together"), as_text([fields.get(name) for name in columns.labels])


def _aspects_of_field(name: str, value: str, is_a_name: bool) -> Iterator[tuple[_Aspect, str]]:
    yield _Aspect(name, "It"), value
    if is_a_name and (words := words_of(value)):
        stem = words_of(re.sub(r"\.\w{1,5}$", "", value)) or words
        yield _Aspect(name, "Its folder"), value.replace("\\", "/").rpartition("/")[0]
        yield _Aspect(name, "Its ending"), words[-1]
        yield _Aspect(name, "Its last part"), stem[-1]
        for place, word in zip(("first", "second", "third"), words, strict=False):
            yield _Aspect(name, f"Its {place} part"), word


def _coded(value: str) -> tuple[int, float]:
    value = value.strip().casefold()
    if not value:
        return 0, math.nan
    try:
        number = float(value)
    except ValueError:
        number = math.nan
    return int.from_bytes(hashlib.blake2b(value.encode(errors="replace"), digest_size=7).digest()) + 1, number
