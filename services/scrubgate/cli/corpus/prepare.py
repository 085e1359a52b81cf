from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from scrubgate.cli.options import ANY_PATH, Command, json_option
from scrubgate.cli.terminal import counted, print_json, progress_bar, warn
from scrubgate.errors import UsageProblem
from scrubgate.mail_rows import Limits, SourceKind

_ROWS = click.IntRange(1, 2**62)
_BYTES_IN_A_SHARD = 1 << 30  # Half of what clamd scans, which is the lowest limit on one piece.


def _limit_option(flag: str, most: int, help: str) -> Callable[[Command], Command]:
    return click.option(flag, type=click.IntRange(1, most), default=most, metavar="N", help=help)


@click.command()
@click.option("--output-dir", type=ANY_PATH, required=True, metavar="DIR", help="The new run's folder.")
@click.option("--input-jsonl", type=ANY_PATH, metavar="PATH", help="Rows as JSONL(.gz), or a folder of such.")
@click.option("--input-parquet", type=ANY_PATH, metavar="PATH", help="Rows as Parquet, or a folder of such.")
@click.option("--input-mail", type=ANY_PATH, metavar="PATH", help="A maildir, a folder of mail, or an mbox.")
@click.option("--dataset", metavar="NAME", help="A Hugging Face data set, or a public label for the input.")
@click.option("--dataset-revision", metavar="COMMIT", help="Its commit, or a label.")
@click.option("--dataset-split", metavar="NAME", help="Its split.  [default for a download: train]")
@click.option("--expected-rows", type=_ROWS, metavar="N", help="Fail unless the source has this many rows.")
@click.option("--max-rows", type=_ROWS, metavar="N", help="Read only the first rows, for a trial.")
@_limit_option("--max-body-chars", Limits().body_chars, "Cut a longer body.")
@_limit_option("--max-subject-chars", Limits().subject_chars, "Cut a longer subject.")
@_limit_option("--max-recipients", Limits().recipients, "Cut a header with more.")
@click.option("--allow-unignored-output", is_flag=True, help="Write where git would see the run.")
@json_option
def prepare(
    output_dir: Path,
    dataset: str | None,
    dataset_revision: str | None,
    dataset_split: str | None,
    expected_rows: int | None,
    max_rows: int | None,
    max_body_chars: int,
    max_subject_chars: int,
    max_recipients: int,
    allow_unignored_output: bool,
    as_json: bool,
    **inputs: Path | None,
) -> None:
    """Turn mail into deterministic private records, with a profile and a manifest of aggregates."""
    from scrubgate.corpus.preparing import prepare as preparing
    from scrubgate.corpus.preparing.reading import Source
    from scrubgate.corpus.preparing.schemas import PREPARED
    from scrubgate.corpus.preparing.setting import provenance_of

    sources = [Source(kind, path) for kind in SourceKind if (path := inputs[f"input_{kind}"])]
    if len(sources) > 1:
        raise UsageProblem("Give only one of --input-jsonl, --input-parquet and --input-mail.")
    split = dataset_split if sources else dataset_split or "train"
    provenance = provenance_of(dataset, dataset_revision, split, expected_rows, max_rows)
    with progress_bar() as progress:
        summary = preparing.prepare(
            sources[0] if sources else None,
            output_dir,
            provenance,
            Limits(max_body_chars, max_subject_chars, max_recipients),
            allow_unignored=allow_unignored_output,
            progress=progress,
        )
    if not summary["confined"]:
        warn("This kernel could not confine the parser fully: see `scrubgate doctor`.")
    if summary["rejected_rows"] > summary["prepared_rows"]:
        warn("Most rows were rejected: check that the source is of the kind that its flag names.")
    if as_json:
        print_json(summary)
    else:
        print_summary("Prepared", summary)
        command = scrub_command((output_dir / PREPARED).stat().st_size)
        click.echo(f"{output_dir} is not de-identified. Keep it private, or give it to `{command}`.")


def scrub_command(prepared_bytes: int) -> str:
    shards = -(-prepared_bytes // _BYTES_IN_A_SHARD)
    return "scrubgate scrub" + (f" --shards {shards}" if shards > 1 else "")


def print_summary(verb: str, summary: dict[str, Any]) -> None:
    rows = counted(summary["source_rows"], "row") + (" (--max-rows)" if summary["max_rows"] else "")
    repeats = counted(summary["prepared_rows"] - summary["records"], "repeat")
    click.echo(
        f"{verb} {counted(summary['records'], 'record')} from {rows}: "
        f"{repeats} collapsed, {summary['rejected_rows']:,} rejected."
    )
    for title, key in (("Rejected", "rejected_by_reason"), ("Truncated", "truncated_records")):
        if summary[key]:
            click.echo(f"{title}: {', '.join(f'{name} {count:,}' for name, count in summary[key].items())}")
    click.echo(f"Manifest SHA-256: {summary['manifest_sha256']}")
