"""The files beside `clean/`, which stay with the operator: exact counts, timings and holds."""

import dataclasses
import gzip
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from deid_engine.hits import Detector
from deid_engine.report import facts
from deid_engine.report.payload import malware_scan
from deid_engine.report.people import overall
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.credentials import by_provider
from scrubgate.orchestrator.items import SourceFile, holds_in
from scrubgate.orchestrator.logbook import Logbook
from scrubgate.orchestrator.pipeline import Pipeline
from scrubgate.source_tree import keyed_hash

FORMAT_VERSION = 1
_PLACES_LISTED = 100_000


def scrub_report(context: Context, known: facts.Facts, pipeline: Pipeline, log: Logbook) -> dict[str, object]:
    return {
        "job_id": known.job_id,
        "profile": known.profile.name,
        "detectors": known.engine.mode,
        "fell_back": known.engine.fell_back,
        "failed_detectors": known.engine.failed_detectors,
        **{name: dataclasses.asdict(getattr(known, name)) for name in ("source", "shipped", "held")},
        "holds": {"files": known.held_files, "parts": known.held_parts, "records": known.held_records},
        "removed": dict(Counter(known.removed).most_common()),
        "owner": {"terms": known.owner_terms, "removed": known.hits.get(Detector.OWNER, 0)},
        "formats": known.formats,
        "media": dataclasses.asdict(known.media),
        "concealed": dict(sum((item.concealed for item in pipeline.live_items()), Counter())),
        "sensitive_flagged": known.sensitive_flagged,
        "sensitive_released": known.sensitive_released,
        **_people_summary(known.people),
        "phi": known.phi._asdict(),
        "credentials": dict(by_provider(log.credentials).most_common()),
        "malware_scan": malware_scan(known.malware_scan),
        "launcher": known.launcher,
        "image_digests": known.image_digests,
        "confinement": {service: dataclasses.asdict(each) for service, each in known.confinement.items()},
        "characters": {
            "read": context.tally.figures["surveyed_characters"],
            "reused": context.tally.figures["reused_characters"],
        },
        "seconds": {phase: round(spent, 2) for phase, spent in log.seconds.items()},
    }


def _people_summary(people: facts.PeopleFacts) -> dict[str, object]:
    linkage, spread = people.linkage, overall(people)
    cost = {"generalised_cells": people.generalised_cells, "suppressed_rows": people.suppressed_rows}
    return {
        "earlier_runs": {"recalled": people.recalled, "lifted": people.lifted},
        "linkage": linkage and {**linkage._asdict(), "spread": linkage.spread and linkage.spread._asdict()},
        "k_anonymity": {
            "k": people.k,
            "tables": len(people.tables),
            "spread": spread and spread._asdict(),
            "enforced": cost if people.is_k_enforced else None,
        },
        "surrogates": people.surrogates and people.surrogates._asdict(),
    }


def forensics(
    context: Context, known: facts.Facts, held_items: Mapping[str, object], path_key_id: str
) -> dict[str, object]:
    return {
        "job_id": known.job_id,
        "hits_by_detector": known.hits,
        **context.tally.figures,
        "gate_hits": known.gate_hits,
        "characters_by_language": context.tally.languages,
        "canaries": {kind: dataclasses.asdict(count) for kind, count in known.canaries.items()},
        "path_key_id": path_key_id,
        "held_items": held_items,
    }


def write_holds(out: Path, files: Sequence[SourceFile], path_key: bytes) -> dict[str, dict[str, object]]:
    """Gives, by item hash, where each held part or record lies in its file."""
    places: dict[str, dict[str, object]] = {}
    with gzip.GzipFile(out / "held.jsonl.gz", "wb", mtime=0) as listing:
        for file in files:
            for number, hold in enumerate(holds_in(file.item)):
                item_hash = keyed_hash(path_key, file.path, hold.place, hold.record or -number)
                line = [keyed_hash(path_key, file.path), hold.code, hold.size, item_hash]
                listing.write(json.dumps(line).encode() + b"\n")
                if len(places) < _PLACES_LISTED:
                    places[item_hash] = {"unit": hold.unit, "part": hold.place, "record": hold.record}
    return places


def write_json(path: Path, content: Mapping[str, object]) -> None:
    path.write_text(json.dumps({"version": FORMAT_VERSION, **content}, indent=2) + "\n")
