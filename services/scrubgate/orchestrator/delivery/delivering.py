"""One delivery: a released copy goes in, and the buyer's `clean/` and the deal's record come out."""

import hashlib
import json
import secrets
import shutil
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from deid_engine.identity.carried import Carried
from deid_engine.report import leaves, manifest, merkle, schema
from deid_engine.report.manifest import REPORT_FOLDER, ManifestEntry
from deid_engine.watermark.marks import Watermark
from scrubgate import releases, sealed_map, trust
from scrubgate.delivery import layout, record
from scrubgate.errors import JobFailure
from scrubgate.orchestrator import detection, output, proof
from scrubgate.orchestrator.delivery import misses
from scrubgate.orchestrator.delivery.marking import Marking
from scrubgate.orchestrator.delivery.records import records_of
from scrubgate.orchestrator.delivery.task import Task
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.source import Listed, on_disk
from scrubgate.orchestrator.workflow.marking import marked_log
from scrubgate.v1.detector_pb2 import FreezeRequest


class _Shipped(NamedTuple):
    entry: ManifestEntry
    is_marked: bool
    read: Item | None = None  # What the parser made of it. A repository's files have no records.


def deliver(task: Task) -> dict[str, object]:
    order, context, clean = task.request.delivery, task.context, task.out / layout.CLEAN
    task.progress("Checking the release", 0, 0)
    with task.laid_out() as (folder, keys):
        released = releases.deliverable(folder, keys)
        root = released.release["merkleRoot"]
        version, earlier = _history(task, root)
        listed = [each for each in on_disk(released.clean) if not manifest.is_proof(each.path)]
        misses.forbid(context, order, released.release)
        detection.configure(context)
        context.workers.ask(context.workers.detector.Freeze, FreezeRequest())
        misses.check_paths(context, (each.path for each in listed))
        carried = Carried(task.keys.salt, _surrogates(task, released.report))
        # In a copy without the score, a file of that name is the source's own.
        logs = [each for each in listed if each.path == manifest.EVENT_LOG and "workflow" in released.report]
        listed = [each for each in listed if each not in logs]
        marking = Marking(task, listed, carried)
        key = record.watermark_key(task.request.data_key, order.buyer, root)
        watermark = marking.run(key, earlier)
        task.progress("Signing", 0, 0)
        written = chain(_write(clean, listed, marking, watermark), _write_logs(clean, logs, watermark))
        shipped = sorted(written, key=lambda each: each.entry.path_bytes)
        (clean / REPORT_FOLDER).mkdir(exist_ok=True)
        for path in (released.clean / REPORT_FOLDER).iterdir():
            if manifest.is_proof(f"{REPORT_FOLDER}/{path.name}"):
                shutil.copyfile(path, clean / REPORT_FOLDER / path.name)
    listing = proof.write_listing(
        clean / REPORT_FOLDER / manifest.MANIFEST_FILE, (each.entry for each in shipped)
    )
    tree, fingerprints = _write_leaves(task, clean / REPORT_FOLDER / manifest.LEAVES_FILE, shipped)
    marked = [each.entry.path for each in shipped if each.is_marked]
    payload = {
        "schema": schema.DELIVERY,
        "schemaVersion": "1.0.0",
        "id": (delivery_id := task.request.job_id or secrets.token_hex(16)),
        "deliveredAt": (now := trust.spelled(datetime.now(UTC))),
        "parent": released.sha256,
        "buyer": order.buyer,
        "recipient": order.recipient,
        "copyVersion": version,
        "manifest": listing.section(),
        "leaves": {
            "version": leaves.VERSION,
            "files": len(shipped),
            "records": tree.leaves - len(shipped),
            "merkleRoot": tree.root().hex(),
        },
        "watermark": {
            "version": 1,
            "markedFiles": len(marked),
            "refusedFiles": len(marking.refused),
            "standIns": len(watermark.spellings),
            "markedStandIns": (marked_stand_ins := sum(map(watermark.is_marked, watermark.spellings))),
            "splitStandIns": len(watermark.split),
        },
    }
    envelope = proof.signed(schema.serialize(payload), context.workers.sign)
    (clean / REPORT_FOLDER / manifest.DELIVERY_FILE).write_text(envelope)
    facts: dict[str, str | int] = {
        "id": delivery_id,
        "buyer": order.buyer,
        "recipient": order.recipient,
        "copy_version": version,
        "delivered_at": now,
        "merkle_root": tree.root().hex(),
        "released_root": root,
        "report_sha256": released.release["parent"],
    }
    _write_record(task, record.Marks(facts, watermark.spellings, fingerprints), watermark, carried)
    (task.out / layout.RECORD / record.ENVELOPE_FILE).write_text(envelope)
    contents = {
        "sizes": {each.path: each.size for each in on_disk(clean)},
        "marked": marked,
        "unmarked": [each.entry.path for each in shipped if not each.is_marked],
    }
    (task.out / layout.CONTENTS_FILE).write_text(json.dumps(contents))
    return {
        **facts,
        "scrubbed_at": released.report["subject"]["startedAt"],
        "files": len(shipped),
        "bytes": listing.bytes,
        "records": tree.leaves - len(shipped),
        "stand_ins": len(watermark.spellings),
        "marked_stand_ins": marked_stand_ins,
        "split_stand_ins": len(watermark.split),
        "marked_files": len(marked),
        "refused_files": len(marking.refused),
    }


def _history(task: Task, root: str) -> tuple[int, dict[str, str]]:
    """This copy's version in the deal, and the spellings that this buyer has."""
    versions: dict[object, int] = {}
    spellings: dict[str, str] = {}
    for marks in task.earlier():
        versions[marks.facts["released_root"]] = int(marks.facts["copy_version"])
        if record.buyer_id(str(marks.facts["buyer"])) == record.buyer_id(task.request.delivery.buyer):
            spellings |= marks.spellings
    return versions.get(root) or max(versions.values(), default=0) + 1, spellings


def _surrogates(task: Task, report: schema.Report) -> Iterator[str]:
    if report["profile"]["fields"].get("surrogates") != "realistic":
        return
    if not task.sealed_maps:
        raise JobFailure("A copy with realistic surrogates needs the deal's identity map, for `lookup`.")
    for drawn in sealed_map.opened(task.sealed_maps, task.keys).surrogates.values():
        yield from drawn


def _write(clean: Path, listed: list[Listed], marking: Marking, watermark: Watermark) -> Iterator[_Shipped]:
    clean.mkdir()
    by_path = {file.path: file for file in marking.files if not file.is_repository}
    roots = marking.roots
    rewritten = {roots[file.path]: file for file in marking.marked if file.is_repository}
    for file in rewritten.values():
        file.item.clean_path = watermark.marked(file.path)
        for entry in output.write_shipped(clean, file, marking.marked[file].read(), file.modified):
            yield _Shipped(entry, "objects/" in entry.path)
    for each in listed:
        path = watermark.marked(each.path)
        if each.is_empty_folder:
            (clean / path).mkdir(parents=True, exist_ok=True)
        elif source := by_path.get(each.path):
            item = marking.marked.get(source, source.item)
            yield _Shipped(
                output.write_file(clean, path, item.read(), each.modified), item is not source.item, item
            )
        elif roots[each.path] not in rewritten:
            yield _Shipped(output.write_file(clean, path, each.read(), each.modified), False)


def _write_logs(clean: Path, logs: list[Listed], watermark: Watermark) -> Iterator[_Shipped]:
    for log in logs:
        entry = output.write_file(clean, log.path, marked_log(log.read(), watermark), log.modified)
        released = hashlib.sha256()
        for chunk in log.read():
            released.update(chunk)
        yield _Shipped(entry, entry.sha256 != released.hexdigest())


def _write_leaves(task: Task, path: Path, shipped: Iterable[_Shipped]) -> tuple[merkle.Tree, bytes]:
    tree, fingerprints = merkle.Tree(), bytearray()
    with path.open("wb") as file:

        def add(line: bytes, sha256: str) -> None:
            tree.add(line)
            file.write(line)
            fingerprints.extend(record.fingerprint(sha256))

        for entry, is_marked, item in shipped:
            add(leaves.file_line(entry, is_marked), entry.sha256)
            for each in records_of(task.store, item) if item else ():
                add(each.line(entry.path), each.sha256)
    return tree, bytes(fingerprints)


def _write_record(task: Task, marks: record.Marks, watermark: Watermark, carried: Carried) -> None:
    (folder := task.out / layout.RECORD).mkdir()
    spellings = record.Spellings(task.keys.salt, task.finder.digits)
    spellings.add(watermark)
    (folder / record.FACTS_FILE).write_text(
        json.dumps({"version": record.VERSION, **marks.facts}, indent=2) + "\n"
    )
    (folder / record.CARRIED_FILE).write_bytes(carried.packed())
    (folder / record.SPELLINGS_FILE).write_bytes(spellings.sealed())
    (folder / record.MARKS_FILE).write_bytes(marks.sealed(task.request.data_key))
