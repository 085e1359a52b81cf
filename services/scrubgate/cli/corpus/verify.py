import re
from pathlib import Path

import click

from scrubgate.cli.corpus.prepare import print_summary
from scrubgate.cli.options import ANY_PATH, json_option
from scrubgate.cli.terminal import counted, print_json, progress_bar, warn
from scrubgate.errors import UsageProblem


@click.command()
@click.option("--run-dir", type=ANY_PATH, required=True, metavar="DIR", help="What `corpus prepare` wrote.")
@click.option("--scratch-dir", type=ANY_PATH, required=True, metavar="DIR", help="A folder with mode 700.")
@click.option("--manifest-sha256", metavar="HASH", help="Fail unless the manifest has this hash.")
@json_option
def verify(run_dir: Path, scratch_dir: Path, manifest_sha256: str | None, as_json: bool) -> None:
    """Check a prepared corpus by computing its hashes, features and aggregates again."""
    from scrubgate.corpus.preparing import verify as verifying

    known = None if manifest_sha256 is None else manifest_sha256.strip().lower()
    if known is not None and not re.fullmatch("[0-9a-f]{64}", known):
        raise UsageProblem("--manifest-sha256 must be the 64 hex digits that `corpus prepare` printed.")
    with progress_bar() as progress:
        summary = verifying.verify(run_dir, scratch_dir, known, progress)
    if not summary["private"]:
        warn(f"{run_dir} holds raw mail and is not yours alone: `chmod 700` it.")
    for what, count in summary["not_recomputed"].items():
        warn(
            f"The {what} of {counted(count, 'record')} could not be recomputed, only checked by hash: "
            f"the run differs from this installation in {', '.join(summary['differs_in'])}."
        )
    print_json(summary) if as_json else print_summary("Verified", summary)
