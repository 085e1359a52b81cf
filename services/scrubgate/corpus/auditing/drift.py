"""What has changed since an earlier revision. Rows are matched by id."""

import heapq
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from scrubgate.corpus.auditing.description import Stratum, refuse_too_many, stratum_of
from scrubgate.corpus.auditing.grouping import Grouping
from scrubgate.corpus.auditing.names import shown_names, shown_strata
from scrubgate.corpus.auditing.records import Records

_MOST_EXAMPLES = 20
_CHANGES = ("added", "removed", "text_changed", "labels_changed", "other_fields_changed", "split_changed")


class _Version(NamedTuple):
    id: str
    is_current: bool
    text: str
    fields: dict[str, str]
    split: str
    stratum: Stratum


def drift(records: Records, grouping: Grouping, earlier: Records) -> dict[str, Any]:
    counts: Counter[str] = Counter()
    examples: dict[str, list[str]] = {change: [] for change in _CHANGES}
    strata: dict[bool, Counter[Stratum]] = {False: Counter(), True: Counter()}
    shared = records.present & earlier.present
    both = heapq.merge(
        _versions(earlier, Grouping(earlier), records),
        _versions(records, grouping, records),
        key=lambda each: each.id,
    )
    for row_id, versions in groupby(both, lambda each: each.id):
        found = {}
        for version in versions:
            found[version.is_current] = version
            strata[version.is_current][version.stratum] += 1
        refuse_too_many(len(strata[False]), "strata")
        changes = list(_changes(found.get(False), found.get(True), records, shared))
        counts.update(changes or ["unchanged"])
        for change in changes:
            if len(examples[change]) < _MOST_EXAMPLES:
                examples[change].append(row_id)
    added, removed = records.present - shared, earlier.present - shared
    shown = shown_names(added | removed)
    can_compare_strata = records.columns.strata and shared.issuperset(records.columns.strata)
    return {
        "earlier_rows": len(earlier),
        **{change: counts[change] for change in ("unchanged", *_CHANGES)},
        "examples": examples,
        "columns_added": [shown[name] for name in sorted(added)],
        "columns_removed": [shown[name] for name in sorted(removed)],
        "strata": _shift(strata[False], strata[True], records.columns.strata) if can_compare_strata else None,
    }


def _versions(revision: Records, grouping: Grouping, current: Records) -> Iterator[_Version]:
    for record, split in zip(revision, grouping.splits, strict=True):
        text = record.fields.get(revision.columns.text, "")
        yield _Version(
            record.id, revision is current, text, record.fields, split, stratum_of(record, current)
        )


def _changes(old: _Version | None, new: _Version | None, records: Records, shared: set[str]) -> Iterator[str]:
    if not (old and new):
        yield "added" if new else "removed"
        return
    columns = records.columns
    changed = {name for name in shared if old.fields.get(name) != new.fields.get(name)}
    if old.text != new.text:
        yield "text_changed"
    if changed & columns.answers.keys():
        yield "labels_changed"
    if changed - {columns.text, columns.content_hash, columns.split, *columns.answers}:
        yield "other_fields_changed"
    if old.split != new.split:
        yield "split_changed"


def _shift(old: Counter[Stratum], new: Counter[Stratum], columns: tuple[str, ...]) -> dict[str, Any]:
    old_total, new_total = old.total(), new.total()
    moves = {each: abs(new[each] / new_total - old[each] / old_total) for each in sorted(old | new)}
    shown = shown_strata(moves, columns)
    return {
        "distance": round(sum(moves.values()) / 2, 4),
        "all": [
            {"values": shown[each], "earlier_rows": old[each], "rows": new[each]}
            for each in sorted(moves, key=lambda each: -moves[each])
        ],
    }
