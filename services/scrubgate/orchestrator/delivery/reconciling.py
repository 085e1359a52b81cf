"""A received copy against what was signed: file by file, and in a changed file record by record."""

import json
from collections import defaultdict
from pathlib import Path

from deid_engine.report import leaves, merkle
from deid_engine.report.manifest import DELIVERY_FILE, LEAVES_FILE, REPORT_FOLDER
from scrubgate import verification
from scrubgate.delivery import layout, reconciliation
from scrubgate.errors import JobFailure
from scrubgate.orchestrator.delivery.records import fields_of, forget, records_of
from scrubgate.orchestrator.delivery.task import Task
from scrubgate.orchestrator.extraction import extract
from scrubgate.orchestrator.items import Item, SourceFile
from scrubgate.orchestrator.source import list_source, on_disk


def reconcile(task: Task) -> dict[str, object]:
    order = task.request.delivery
    with task.laid_out() as (folder, keys):
        verdict = verification.verify(folder, [], keys, most_listed=reconciliation.MOST_LISTED)
        result = reconciliation.of_files(verdict)
        wanted = {*result["changed"], order.proved_path}
        listed = [each for each in on_disk(verdict.folder) if each.path in wanted]
        files = {file.path: file for file in list_source(listed, task.context.never_share)[0]}
        if order.proved_path:
            if not verdict.delivery:
                raise JobFailure("Only a delivered copy whose signatures hold has records to prove.")
            (task.out / layout.PROOF_FILE).write_text(
                json.dumps(_proof(task, verdict.folder, files), indent=2) + "\n"
            )
        if verdict.delivery:
            result["records"] = _differences(
                task, verdict.folder, {path: files[path] for path in result["changed"] if path in files}
            )
    (task.out / layout.RECONCILIATION_FILE).write_text(json.dumps(result, indent=2) + "\n")
    return {"ok": verdict.ok, "files": verdict.files, "problem_count": verdict.problem_count}


def _differences(task: Task, copy: Path, changed: dict[str, SourceFile]) -> dict[str, dict[str, list[int]]]:
    delivered: dict[str, list[leaves.Record]] = defaultdict(list)
    with (copy / REPORT_FOLDER / LEAVES_FILE).open("rb") as lines:
        for path, record in leaves.records_in(lines):
            if path in changed:
                delivered[path].append(record)

    def compare(file: SourceFile) -> dict[str, list[int]] | None:
        extract(task.context, file.item, reads_media=False)
        found = leaves.differences(delivered[file.path], records_of(task.store, file.item))
        forget(task.store, file.item)
        return None if file.item.hold else found

    compared = task.each("Reading", [changed[path] for path in delivered], compare)
    return {path: found for path, found in zip(delivered, compared, strict=True) if found}


def _proof(task: Task, copy: Path, files: dict[str, SourceFile]) -> dict[str, object]:
    path, number = task.request.delivery.proved_path, task.request.delivery.proved_record
    if path not in files:
        raise JobFailure("The copy has no such file: give its path as the manifest has it.")
    with (copy / REPORT_FOLDER / LEAVES_FILE).open("rb") as lines:
        records = (each for at, each in leaves.records_in(lines) if (at, each.number) == (path, number))
        if not (delivered := next(records, None)):
            raise JobFailure(f"That file has no record {number}.")
        fields = _fields_of(task, files[path].item, delivered)
        lines.seek(0)
        line, index, count = delivered.line(path), 0, 0
        for count, each in enumerate(lines, 1):
            index = count - 1 if each == line else index
        lines.seek(0)
        beside = merkle.path_of(lines, index, count)
    return {
        "version": 1,
        "path": path,
        "record": number,
        "fields": fields,
        "leaf": index,
        "merkle_path": [each.hex() for each in beside],
        "envelope": (copy / REPORT_FOLDER / DELIVERY_FILE).read_text(),
    }


def _fields_of(task: Task, item: Item, delivered: leaves.Record) -> leaves.Fields:
    """Found by its hash, since a record that was removed or sorted moves the others."""
    extract(task.context, item, reads_media=False)
    present = (fields for _, fields in fields_of(task.store, item))
    found = next((each for each in present if leaves.Record.of(delivered.number, each) == delivered), None)
    forget(task.store, item)
    if found is None:
        raise JobFailure(f"Record {delivered.number} of that file is missing, or is not as it was delivered.")
    return found
