"""What a data set is made of: strata, labels and lengths."""

from array import array
from collections import Counter
from typing import Any

import numpy as np

from scrubgate.corpus.auditing.checks.labels import regime_of
from scrubgate.corpus.auditing.fields import count_of, kinds_of
from scrubgate.corpus.auditing.grouping import Grouping
from scrubgate.corpus.auditing.names import shown_names, shown_strata
from scrubgate.corpus.auditing.records import Record, Records
from scrubgate.errors import UsageProblem

Stratum = tuple[str, ...]

_MOST_CATEGORIES = 2000
_SMALL_STRATUM = 10
_CHARACTERS_IN_A_TOKEN = 4
_UNKNOWN_REGIME = "(unknown)"


def stratum_of(record: Record, records: Records) -> Stratum:
    return tuple(record.fields.get(name, "").strip() for name in records.columns.strata)


def refuse_too_many(categories: int, key: str) -> None:
    if categories > _MOST_CATEGORIES:
        raise UsageProblem(f"`{key}` gives more than {_MOST_CATEGORIES:,} categories: name a coarser column.")


def describe(records: Records, grouping: Grouping) -> dict[str, Any]:
    everyone = np.arange(len(records))
    repeated = int((grouping.duplicates != everyone).sum())
    splits = shown_names(grouping.splits, records.columns.split or "")
    return {
        "splits": {splits[name]: rows for name, rows in Counter(grouping.splits).most_common()},
        "duplicates": {
            "repeated_rows": repeated,
            "nearly_repeated_rows": int((grouping.near_duplicates != everyone).sum()) - repeated,
            "largest_group": int(np.bincount(grouping.groups).max()),
        },
        "strata": _strata(records, grouping) if records.columns.strata else None,
        **_labels(records),
        "tokens": _tokens(records),
    }


def _strata(records: Records, grouping: Grouping) -> dict[str, Any]:
    rows: Counter[Stratum] = Counter()
    test_rows: Counter[Stratum] = Counter()
    for record, split in zip(records, grouping.splits, strict=True):
        rows[stratum := stratum_of(record, records)] += 1
        test_rows[stratum] += split == records.columns.test_split.lower()
        refuse_too_many(len(rows), "strata")
    shown = shown_strata(rows, records.columns.strata)
    by_column = {}
    for position, name in enumerate(records.columns.strata):
        sizes: Counter[str] = Counter()
        for stratum, count in rows.items():
            sizes[stratum[position]] += count
        by_column[name] = _imbalance(list(sizes.values()))
    return {
        "columns": list(records.columns.strata),
        "imbalance": _imbalance(list(rows.values())),
        "imbalance_by_column": by_column,
        "without_test_rows": sum(not count for count in test_rows.values()),
        "under_ten_rows": sum(count < _SMALL_STRATUM for count in rows.values()),
        "all": [
            {
                "values": shown[stratum],
                "rows": rows[stratum],
                "test_rows": test_rows[stratum],
            }
            for stratum in sorted(rows, key=lambda each: (-rows[each], each))
        ],
    }


def _imbalance(sizes: list[int]) -> float:
    return round(max(sizes) / min(sizes), 2)


def _labels(records: Records) -> dict[str, Any]:
    columns = records.columns
    present = {name: label for name, label in columns.answers.items() if name in records.present}
    rows: Counter[str] = Counter()
    labelled: Counter[tuple[str, str]] = Counter()
    regimes: dict[str, Counter[str]] = {
        name: Counter()
        for name, label in present.items()
        if label.regime or label.provenance in records.present
    }
    kinds: dict[str, Counter[str]] = {name: Counter() for name, keys in columns.spans.items() if keys.kind}
    for record in records:
        rows[source := record.fields.get(columns.source or "", "")] += 1
        refuse_too_many(len(rows), "source")
        for name, label in present.items():
            if count_of(record.fields, name, columns):
                labelled[source, name] += 1
                if name in regimes:
                    regime = regime_of(record.fields, label)
                    regimes[name][regime if regime in columns.regimes else _UNKNOWN_REGIME] += 1
        for name, counter in kinds.items():
            counter.update(kinds_of(record.fields, name, columns.spans[name]))
            refuse_too_many(len(counter), "kind")
    sources = shown_names(rows, columns.source or "")
    shown = {name: shown_names(counter, columns.spans[name].kind or "") for name, counter in kinds.items()}
    return {
        "coverage": [
            {
                "source": sources[source],
                "rows": count,
                # A label that no row has is missing, which is not the same as a coverage of nothing.
                "labelled": {
                    name: labelled[source, name] if name in present else None for name in columns.answers
                },
            }
            for source, count in rows.most_common()
        ],
        "regimes": {name: dict(counter.most_common()) for name, counter in regimes.items() if counter},
        "span_kinds": {
            name: {shown[name][kind]: count for kind, count in counter.most_common()}
            for name, counter in kinds.items()
            if counter
        },
    }


def _tokens(records: Records) -> dict[str, Any]:
    lengths = np.array(array("q", (len(each.fields.get(records.columns.text, "")) for each in records)))
    tokens = -(-lengths // _CHARACTERS_IN_A_TOKEN)
    doublings = np.ceil(np.log2(np.maximum(tokens, 1))).astype(int)
    return {
        "median": round(float(np.median(tokens))),
        "mean": round(float(tokens.mean())),
        "most": int(tokens.max()),
        "empty_rows": int((tokens == 0).sum()),
        "histogram": [
            {"up_to": 2**power, "rows": int(rows)}
            for power, rows in enumerate(np.bincount(doublings))
            if power >= doublings.min()
        ],
        "context_windows": [
            {"tokens": window, "rows": int((tokens <= window).sum())}
            for window in sorted(set(records.columns.context_windows))
        ],
    }
