import os
from pathlib import Path
from typing import Any

import click
from rich.filesize import decimal

from scrubgate import rates
from scrubgate.cli.options import ANY_PATH, LOCATION, json_option, kek_option
from scrubgate.cli.remote_options import remote_options
from scrubgate.cli.terminal import console, counted, print_json, table

_BUCKETS = ("s3://", "s3a://", "gs://", "gcs://", "az://", "abfs://")
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


@click.command()
@click.argument("source")
@click.option(
    "--detectors",
    type=click.Choice(rates.DETECTORS[::-1], case_sensitive=False),
    default="ensemble",
    show_default=True,
    help="Those of the scrub to estimate.",
)
@click.option("--cores", type=click.IntRange(1, 1 << 20), help="Those that it will have.  [default: these]")
@click.option(
    "--deal", "deal_folder", type=ANY_PATH, metavar="DIR", help="For a vault: the deal that pulled it."
)
@kek_option
@remote_options
@json_option
def quantify(
    source: str,
    detectors: str,
    cores: int | None,
    deal_folder: Path | None,
    kek_file: Path | None,
    launcher: str,
    as_json: bool,
    **remote_flags: Any,
) -> None:
    """Count SOURCE's files and bytes by kind, and estimate how long a scrub would take.

    SOURCE is a file, a folder, a bucket, a vault, or a URL that `pull` takes. No name or content is shown.
    """
    from scrubgate.cli import buckets
    from scrubgate.cli.deals import DealChoice
    from scrubgate.cli.fetching import chosen_origin, running_fetcher, warn_of_gaps
    from scrubgate.quantity import Quantity
    from scrubgate.storage import is_url

    is_for_the_fetcher = any(remote_flags.values()) or launcher != "process" or "?" in source
    if is_url(source) and (is_for_the_fetcher or not source.lower().startswith(_BUCKETS)):
        with running_fetcher(chosen_origin(source, **remote_flags), launcher) as session:
            quantity = session.measure()
    else:
        root = buckets.readable(LOCATION.convert(source, None, None))
        files = buckets.opened(root, DealChoice(deal_folder, None, kek_file)).files
        quantity = Quantity(files.entries())
    result = quantity.summary(detectors, cores or len(os.sched_getaffinity(0)))
    warn_of_gaps(result)
    print_json(result) if as_json else _print_summary(result)


def _print_summary(result: dict[str, Any]) -> None:
    output, estimate = console(), result["estimate"]
    output.print(f"{counted(result['files'], 'file')}, {decimal(result['bytes'])}", style="bold")
    kinds = table("Kind", "Files", "Size", "Share of the time")
    for column in kinds.columns[1:]:
        column.justify = "right"
    for kind, facts in result["kinds"].items():
        share = facts["core_seconds"] / (estimate["core_seconds"] or 1)
        kinds.add_row(kind, f"{facts['files']:,}", decimal(facts["bytes"]), f"{share:.0%}")
    output.print(kinds)
    output.print(
        f"\nA scrub with {estimate['detectors']} on {counted(estimate['cores'], 'core')} would take "
        f"about {_duration(estimate['seconds'])}. Kinds go by file names, and rates vary with content."
    )


def _duration(seconds: int) -> str:
    unit, length = next((each for each in _UNITS if seconds >= 2 * each[1]), ("second", 1))
    return counted(round(seconds / length), unit)
