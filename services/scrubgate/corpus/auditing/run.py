"""One audit, from the data set to the folder of results."""

import json
import shutil
from collections.abc import Collection, Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from scrubgate.corpus.auditing.checks import AGREEMENT, CHECKS, IDENTIFIERS
from scrubgate.corpus.auditing.checks.verdict import Status
from scrubgate.corpus.auditing.description import describe
from scrubgate.corpus.auditing.drift import drift
from scrubgate.corpus.auditing.exports import export
from scrubgate.corpus.auditing.grouping import Grouping
from scrubgate.corpus.auditing.layouts import FORMATS, DataSet, overlap
from scrubgate.corpus.auditing.page import page
from scrubgate.corpus.auditing.records import Records
from scrubgate.errors import UsageProblem
from scrubgate.launcher.workspace import workspace

PHASES = ("build", "check", "describe")
SUMMARY_FILE, PAGE_FILE, PARTIAL = "summary.json", "audit.html", "partial"
_MARK = ".corpus-audit"
_DRAFT = ".draft-"
# If one fails, nothing is exported, so a build alone runs them too.
_BEFORE_EXPORTS = (AGREEMENT, IDENTIFIERS)


def refuse_as_output(out: Path, inputs: Iterable[Path]) -> None:
    for path in inputs:
        if overlap(out, path):
            raise UsageProblem(f"{out} and {path} overlap: write the audit to a folder of its own.")
    if out.exists() and not (out / _MARK).is_file() and (not out.is_dir() or any(out.iterdir())):
        raise UsageProblem(f"{out} is not an audit: give a new or empty folder, or an earlier audit.")


def audit(
    data: DataSet, out: Path, phases: Collection[str], limit: int | None, earlier: DataSet | None
) -> tuple[dict[str, Any], Path]:
    """Returns the summary, and the folder that it was written to."""
    with ExitStack() as stack:
        records = stack.enter_context(closing(Records(data, limit)))
        before = stack.enter_context(closing(Records(earlier, is_earlier=True))) if earlier else None
        grouping = Grouping(records)
        chosen = CHECKS if "check" in phases else _BEFORE_EXPORTS if "build" in phases else ()
        checks = [each.run(records, grouping) if each in chosen else each.left_out() for each in CHECKS]
        statuses = [each["status"] for each in checks]
        can_export = Status.ERROR not in statuses and all(
            statuses[CHECKS.index(each)] is not Status.FAILED for each in _BEFORE_EXPORTS
        )
        # The exports that it was compared with may be the only copy of that revision.
        spares_earlier = not can_export and earlier is not None and overlap(out, earlier.path)
        summary: dict[str, Any] = {
            "version": 1,
            "layout": data.layout,
            "files": sum(len(table.files) for table in (data.truth, data.blind) if table),
            "rows": len(records),
            "partial": limit is not None or set(phases) != set(PHASES) or spares_earlier,
            "phases": [phase for phase in PHASES if phase in phases],
            "limit": limit,
            "ok": not {Status.FAILED, Status.ERROR} & set(statuses),
            "exported": "build" in phases and can_export,
            "checks": checks,
            "description": describe(records, grouping) if "describe" in phases else None,
            "drift": drift(records, grouping, before) if before else None,
        }
        out.mkdir(mode=0o700, parents=True, exist_ok=True)
        (out / _MARK).touch()
        draft = stack.enter_context(workspace(out, _DRAFT))
        if summary["exported"]:
            export(records, grouping, draft)
        (draft / PAGE_FILE).write_text(page(summary, data.name), "utf-8")
        (draft / SUMMARY_FILE).write_text(json.dumps(summary, indent=2) + "\n", "utf-8")
        folder = out / PARTIAL if summary["partial"] else out
        _put_in_place(draft, folder)
    return summary, folder


def _put_in_place(draft: Path, folder: Path) -> None:
    """The summary goes first and comes last, so it never stands beside another run's files."""
    folder.mkdir(exist_ok=True)
    (folder / SUMMARY_FILE).unlink(missing_ok=True)
    for name in FORMATS:
        if (folder / name).exists():
            shutil.rmtree(folder / name)
    for name in (*FORMATS, PAGE_FILE, SUMMARY_FILE):
        if (draft / name).exists():
            (draft / name).replace(folder / name)
