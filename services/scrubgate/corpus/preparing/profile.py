"""The aggregates of version 1. `verify` adds them up again and expects the same bytes, so none may change."""

import sqlite3
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import get_args

from scrubgate.corpus.preparing.digests import Commitment
from scrubgate.corpus.preparing.features import people_in
from scrubgate.corpus.preparing.schemas import (
    Artifact,
    Counts,
    DateStatus,
    FolderRole,
    MailboxStatus,
    Manifest,
    Provenance,
    Record,
    RejectedRow,
    Setting,
)

_CHARACTERS = (0, 100, 1000, 10_000, 100_000, 1_000_000)
_THINGS = (0, 1, 2, 5, 10, 100, 1000)
_FEATURES = (
    "exact_content",
    "message_id",
    "thread_subject",
    "participants",
    "near_duplicate",
    "mailbox_owner",
)
_SIZES = {
    "full_visible_body_chars": _CHARACTERS,
    "current_body_chars": _CHARACTERS,
    "subject_current_body_chars": _CHARACTERS,
    "current_body_core_chars": _CHARACTERS,
    "participants": _THINGS,
    "occurrences": _THINGS,
}
_GROUPED_AT_ONCE = 50_000


class Tally:
    """What grows with the corpus is kept in the database, and is only hashes."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.commitment = Commitment()
        self.reasons: Counter[str] = Counter()
        self._totals: Counter[str] = Counter()
        self._by: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._sizes: defaultdict[str, Counter[int]] = defaultdict(Counter)
        self._years: set[int] = set()
        self._database = database
        self._waiting: list[tuple[int, bytes]] = []
        database.execute(
            "CREATE TABLE groups (feature, hash, size, PRIMARY KEY (feature, hash)) WITHOUT ROWID"
        )

    def add_rejection(self, row: RejectedRow) -> None:
        self.commitment.add(row["source_sha256"], row["occurrences"])
        self._totals.update(rejections=1, rejected_rows=row["occurrences"])
        self.reasons[row["reason"]] += row["occurrences"]
        for what in row["truncated"]:
            self._by["truncated_rejections"][what] += row["occurrences"]

    def add_record(self, record: Record) -> None:
        views, by, totals = record["views"], self._by, self._totals
        self.commitment.add(record["source_sha256"], record["occurrences"])
        totals["records"] += 1
        totals["prepared_rows"] += record["occurrences"]
        totals["with_history_removed"] += views["current_body"] != views["full_visible_body"]
        totals["with_tail_removed"] += views["current_body_core"] != views["current_body"]
        by["date"][record["date"]["status"]] += 1
        by["mailbox"][record["mailbox"]["status"]] += 1
        by["role"][record["mailbox"]["folder_role"] or ""] += 1
        for transform, count in record["cleaning"].items():
            by["transforms"][transform] += count
            by["transformed_records"][transform] += 1
        for what in record["truncated"]:
            by["truncated_records"][what] += 1
        if record["date"]["temporal_eligible"] and record["date"]["utc"]:
            self._years.add(int(record["date"]["utc"][:4]))
        sizes = (
            len(views["full_visible_body"]),
            len(views["current_body"]),
            len(views["subject_current_body"]),
            len(views["current_body_core"]),
            len(people_in(views["structured_headers"])),
            record["occurrences"],
        )
        for (name, edges), size in zip(_SIZES.items(), sizes, strict=True):
            self._sizes[name][bisect_left(edges, size)] += 1
        self._group(record)

    def counts(self) -> Counts:
        return Counts(
            source_rows=self.commitment.rows,
            prepared_rows=self._totals["prepared_rows"],
            rejected_rows=self._totals["rejected_rows"],
            records=self._totals["records"],
            rejections=self._totals["rejections"],
        )

    def summary(self, manifest_sha256: str, provenance: Provenance) -> dict[str, object]:
        """What both commands print."""
        return {
            "version": 1,
            "manifest_sha256": manifest_sha256,
            "source_commitment": self.commitment.hexdigest(),
            "max_rows": provenance["max_rows"],
            **self.counts(),
            "rejected_by_reason": _in_order(self.reasons),
            "truncated_records": _in_order(self._by["truncated_records"]),
        }

    def profile(self, setting: Setting) -> dict[str, object]:
        self._store_groups()
        by, totals = self._by, self._totals
        return {
            "format": "scrubgate.corpus.profile.v1",
            "setting": setting,
            "source_commitment": self.commitment.hexdigest(),
            "counts": self.counts(),
            "rejected_rows": {
                "by_reason": _in_order(self.reasons),
                "truncated": _in_order(by["truncated_rejections"]),
            },
            "cleaning": {
                "transforms": _in_order(by["transforms"]),
                "transformed_records": _in_order(by["transformed_records"]),
                "truncated_records": _in_order(by["truncated_records"]),
                "with_history_removed": totals["with_history_removed"],
                "with_tail_removed": totals["with_tail_removed"],
            },
            "sizes": {name: _histogram(edges, self._sizes[name]) for name, edges in _SIZES.items()},
            "dates": {
                "by_status": _each_of(get_args(DateStatus), by["date"]),
                "first_eligible_year": min(self._years, default=None),
                "last_eligible_year": max(self._years, default=None),
            },
            "mailboxes": {
                "by_status": _each_of(get_args(MailboxStatus), by["mailbox"]),
                "by_folder_role": _each_of(get_args(FolderRole), by["role"]),
            },
            "features": {name: self._groups_of(number) for number, name in enumerate(_FEATURES)},
            "with_references": totals["with_references"],
            "near_duplicate_fallbacks": totals["near_duplicate_fallbacks"],
        }

    def manifest(self, setting: Setting, artifacts: dict[str, Artifact]) -> Manifest:
        return Manifest(
            format="scrubgate.corpus.manifest.v1",
            setting=setting,
            source_commitment=self.commitment.hexdigest(),
            counts=self.counts(),
            artifacts=artifacts,
        )

    def _group(self, record: Record) -> None:
        grouping, near = record["grouping"], record["grouping"]["near_duplicate"]
        self._totals["with_references"] += bool(grouping["referenced_ids_sha256"])
        self._totals["near_duplicate_fallbacks"] += bool(near and near["view"] == "current_body")
        hashes = (
            grouping["exact_content_sha256"],
            grouping["message_id_sha256"],
            grouping["thread_subject_sha256"],
            grouping["participants_sha256"],
            near["words_sha256"] if near else None,
            record["mailbox"]["owner_sha256"],
        )
        self._waiting += [(number, bytes.fromhex(each)) for number, each in enumerate(hashes) if each]
        if len(self._waiting) >= _GROUPED_AT_ONCE:
            self._store_groups()

    def _store_groups(self) -> None:
        self._database.executemany(
            "INSERT INTO groups VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET size = size + 1",
            sorted(self._waiting),
        )
        self._waiting.clear()

    def _groups_of(self, feature: int) -> dict[str, object]:
        groups = Counter(self._database.execute("SELECT size FROM groups WHERE feature = ?", [feature]))
        buckets: Counter[int] = Counter()
        for (size,), count in groups.items():
            buckets[bisect_left(_THINGS, size)] += count
        return {
            "records": sum(size * count for (size,), count in groups.items()),
            "groups": groups.total(),
            "group_sizes": _histogram(_THINGS, buckets),
        }


def _in_order(counts: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items()))


def _each_of(keys: Iterable[str], counts: Counter[str]) -> dict[str, int]:
    return {key: counts[key] for key in keys}


def _histogram(edges: tuple[int, ...], buckets: Counter[int]) -> dict[str, int]:
    names = [*(f"up_to_{edge}" for edge in edges), "more"]
    return {name: buckets[index] for index, name in enumerate(names)}
