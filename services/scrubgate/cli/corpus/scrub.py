import os
import sys
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import Any

import click

from deid_engine.rows.walking import DEEPEST
from scrubgate.cli.options import ANY_PATH, json_option
from scrubgate.cli.terminal import counted, print_json, warn
from scrubgate.corpus.lines import UnreadableLines
from scrubgate.corpus.scrubbing import Scrubber, scrub_file
from scrubgate.corpus.scrubbing.files import LONGEST_LINE, summary_path
from scrubgate.errors import JobFailure, UsageProblem

_MOST_WORKERS_BY_DEFAULT = 4
_DROPPED_FOR = {
    "doubt": "too many unresolved values",
    "malformed": "not one JSON value in UTF-8",
    "too_deep": f"nested more than {DEEPEST} deep",
    "too_long": f"over {LONGEST_LINE >> 20} MiB",
}


def _usual_workers() -> int:
    return min(len(os.sched_getaffinity(0)), _MOST_WORKERS_BY_DEFAULT) if sys.platform == "linux" else 1


@click.command()
@click.option(
    "--input", "source", type=ANY_PATH, required=True, metavar="FILE", help="JSON Lines, or gzipped."
)
@click.option("--output", type=ANY_PATH, required=True, metavar="FILE", help="Gzipped if it ends in .gz.")
@click.option(
    "--keep", multiple=True, metavar="PATTERN", help="Keep this RE2 pattern's matches; may be repeated."
)
@click.option("--redact", multiple=True, metavar="LABEL=PATTERN", help="Replace these too; may be repeated.")
@click.option(
    "--unresolved-threshold",
    type=click.IntRange(0),
    default=3,
    show_default=True,
    metavar="N",
    help="Drop a row with more values than this that look like identifiers but fit no rule.",
)
@click.option("--keep-doubtful", is_flag=True, help="Drop no row for such values.")
@click.option(
    "--workers",
    type=click.IntRange(1, 64),
    default=_usual_workers,
    metavar="N",
    help=f"Processes that scrub. By default one for each core, up to {_MOST_WORKERS_BY_DEFAULT}.",
)
@json_option
def scrub(
    source: Path,
    output: Path,
    keep: tuple[str, ...],
    redact: tuple[str, ...],
    unresolved_threshold: int,
    keep_doubtful: bool,
    workers: int,
    as_json: bool,
) -> None:
    """Replace credentials and identifiers in JSON Lines with numbered tokens.

    Names of people in text are NOT removed: that takes the models of `scrubgate scrub`.
    """
    if not source.exists() or source.is_dir():
        raise UsageProblem(f"The input {source} is not a file.")
    if not all("=" in each for each in redact):
        raise UsageProblem("--redact takes LABEL=PATTERN, such as 'ORDER_ID=ORD-[0-9]+'.")
    try:
        pairs = [each.partition("=")[::2] for each in redact]
        scrubber = Scrubber(keep=keep, redact=pairs, unresolved_threshold=unresolved_threshold)
        summary = scrub_file(
            source, output, scrubber=scrubber, drop_on_doubt=not keep_doubtful, workers=workers
        )
    except BrokenExecutor:
        raise JobFailure("A worker was killed, perhaps for lack of memory. Try --workers 1.") from None
    except UnreadableLines as problem:
        raise JobFailure(str(problem)) from None
    except ValueError as problem:
        raise UsageProblem(str(problem)) from None
    if summary["dropped_by_reason"]["malformed"] > summary["output_rows"]:
        warn("Most lines are malformed. The input must hold one JSON value on each line.")
    if as_json:
        print_json(summary)
    else:
        _print(summary, output)


def _print(summary: dict[str, Any], output: Path) -> None:
    click.echo(f"Wrote {summary['output_rows']:,} of {counted(summary['input_rows'], 'row')} to {output}.")
    for reason, line in summary["first_dropped_line"].items():
        rows = counted(summary["dropped_by_reason"][reason], "row")
        click.echo(f"Dropped {rows}, first at line {line}: {_DROPPED_FOR[reason]}.")
    replaced = ", ".join(f"{count:,} {label}" for label, count in summary["match_counts"].items())
    click.echo(f"Replaced: {replaced or 'nothing'}.")
    click.echo(f"Left in: {counted(summary['unresolved'], 'unresolved value')}, and any names in text.")
    click.echo(f"Summary: {summary_path(output)}")
