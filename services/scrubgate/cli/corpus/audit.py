from pathlib import Path
from typing import Any

import click

from scrubgate.cli.claim_files import settings_in
from scrubgate.cli.options import ANY_PATH, json_option
from scrubgate.cli.terminal import counted, one_line, print_json
from scrubgate.corpus.auditing import run
from scrubgate.corpus.auditing.columns import KEYS, Columns
from scrubgate.corpus.auditing.layouts import data_set_at, earlier_revision_at
from scrubgate.errors import UsageProblem

_STATUS_WORDS = {"passed": "passed", "failed": "FAILED", "error": "ERROR", "not_run": "not run"}
_MOST_FINDINGS = 10
_IDENTIFIERS_LEFT = (
    "Remove the identifiers with `scrubgate corpus scrub` (spans must then be marked again), or allow them "
    "in the columns file: `identifiers` takes `keep: [PATTERN]`, `skip: [COLUMN]` and `check: false`."
)


@click.command()
@click.argument("data", type=ANY_PATH)
@click.argument("out", type=ANY_PATH)
@click.option("--columns", "columns_file", type=ANY_PATH, metavar="FILE", help="Names the columns, as YAML.")
@click.option(
    "--blind", type=ANY_PATH, metavar="PATH", help="The blind configuration, if DATA is its ground truth."
)
@click.option(
    "--earlier", type=ANY_PATH, metavar="PATH", help="An earlier revision, or its audit, to compare with."
)
@click.option(
    "--only",
    type=click.Choice(run.PHASES, case_sensitive=False),
    multiple=True,
    help="Run just this phase, into OUT/partial; may be repeated.",
)
@click.option(
    "--limit", type=click.IntRange(1), metavar="N", help="Read just the first N rows, into OUT/partial."
)
@json_option
def audit(
    data: Path,
    out: Path,
    columns_file: Path | None,
    blind: Path | None,
    earlier: Path | None,
    only: tuple[str, ...],
    limit: int | None,
    as_json: bool,
) -> None:
    """Build, check and describe a labelled JSONL or Parquet data set."""
    phases = only or run.PHASES
    if earlier and (limit or "describe" not in phases):
        raise UsageProblem("--earlier needs every row, and the phase `describe`.")
    columns = settings_in(columns_file, "columns file", Columns, KEYS) if columns_file else None
    data_set = data_set_at(data, columns, blind)
    revision = earlier_revision_at(earlier, data_set.columns) if earlier else None
    run.refuse_as_output(out, filter(None, (data, blind)))
    summary, folder = run.audit(data_set, out, phases, limit, revision)
    if as_json:
        print_json(summary)
    else:
        _print(summary, folder)
    if not summary["ok"]:
        raise click.exceptions.Exit(1)


def _print(summary: dict[str, Any], folder: Path) -> None:
    lines = [f"{'Partly audited' if summary['partial'] else 'Audited'} {counted(summary['rows'], 'row')}."]
    for check in summary["checks"]:
        lines.append(f"  {_STATUS_WORDS[check['status']]:8} {check['title']}")
        if check["status"] in ("error", "not_run"):
            lines.append(f"{'':13}{check['detail']}")
        for finding in check["findings"][:_MOST_FINDINGS]:
            lines.append(f"{'':13}{_in_words(finding, 'span' if check['name'] == 'spans' else 'row')}")
        if more := check["findings"][_MOST_FINDINGS:]:
            lines.append(f"{'':13}The page lists {len(more):,} more.")
        lines += [f"{'':13}Note: {note}" for note in check["notes"]]
    if summary["exported"]:
        faults = "" if summary["ok"] else ", with the same faults"
        lines.append(f"Exports: {folder / 'jsonl'} and {folder / 'parquet'}{faults}")
    elif "build" in summary["phases"]:
        lines.append("Nothing was exported.")
        if any(check["name"] == "identifiers" and check["findings"] for check in summary["checks"]):
            lines.append(_IDENTIFIERS_LEFT)
    lines.append(f"Page: {folder / run.PAGE_FILE}")
    click.echo("\n".join(map(one_line, lines)))


def _in_words(finding: dict[str, Any], unit: str) -> str:
    column = f"`{finding['column']}`, " if finding["column"] else ""
    examples = [f" See row {each['row']:,} of {each['file']}." for each in finding["examples"][:1]]
    return f"{column}{counted(finding['count'], unit)}. {finding['message']}{''.join(examples)}"
