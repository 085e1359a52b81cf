"""Whose spellings a leaked file has. Only the confined parser and media service open it."""

from collections import defaultdict
from typing import NamedTuple

from deid_engine.watermark.evidence import Evidence, Leak
from scrubgate.delivery import record
from scrubgate.orchestrator.delivery.records import forget, records_of
from scrubgate.orchestrator.delivery.task import Task
from scrubgate.orchestrator.extraction import extract
from scrubgate.orchestrator.items import SourceFile
from scrubgate.orchestrator.source import list_source
from scrubgate.orchestrator.surveyed import batches_of

_LEAST_EXPONENT = -300  # A float holds little less.


class _Fit(NamedTuple):
    facts: dict[str, str | int]
    evidence: Evidence
    identical: int  # Files and records.


def trace(task: Task) -> dict[str, object]:
    stand_ins: set[str] = set()
    fingerprints: set[bytes] = set()

    def read(file: SourceFile) -> None:
        extract(task.context, file.item)
        stand_ins.update(task.finder.anywhere(file.path))
        for item in file.item.live_family():
            for batch in batches_of(task.store, item):
                stand_ins.update(task.finder.anywhere("\n".join([item.path, *batch.texts])))
            fingerprints.add(record.fingerprint(item.digest.hex()))
        fingerprints.update(record.fingerprint(each.sha256) for each in records_of(task.store, file.item))
        forget(task.store, file.item)

    files, _ = list_source(task.files(), task.context.never_share)
    for _ in task.each("Reading", files, read):
        pass
    leak, deliveries = Leak(task.finder, stand_ins), task.count_earlier()
    fits: dict[str, list[_Fit]] = defaultdict(list)
    for marks in task.earlier():
        evidence = leak.against((new for old, new in marks.spellings.items() if new != old), deliveries)
        if evidence.is_enough:
            fit = _Fit(marks.facts, evidence, len(fingerprints.intersection(marks.each_fingerprint())))
            fits[record.buyer_id(str(marks.facts["buyer"]))].append(fit)
    return {
        "deliveries": deliveries,
        "unread": sorted({item.hold for file in files for item in file.item.family() if item.hold}),
        "matches": [_match(each) for each in sorted(fits.values(), key=_strength, reverse=True)],
    }


def _strength(fits: list[_Fit]) -> tuple[int, int]:
    return max((fit.evidence.matching, fit.identical) for fit in fits)


def _match(fits: list[_Fit]) -> dict[str, object]:
    """Of one buyer's deliveries, the first that explains the most."""
    best = [fit for fit in fits if _strength([fit]) == _strength(fits)]
    facts, evidence, _ = min(best, key=lambda fit: (fit.facts["copy_version"], fit.facts["delivered_at"]))
    return {
        **{key: facts[key] for key in ("buyer", "copy_version", "id", "delivered_at", "merkle_root")},
        "other_versions": sorted({int(fit.facts["copy_version"]) for fit in best} - {facts["copy_version"]}),
        "stand_ins_compared": evidence.compared,
        "stand_ins_matching": evidence.matching,
        "false_match_probability": 10 ** max(evidence.log10_chance, _LEAST_EXPONENT),
    }
