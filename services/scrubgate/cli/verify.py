import json
import os
from pathlib import Path

import click

from scrubgate import signing_key, verification
from scrubgate.errors import JobFailure, UsageProblem

_PROBLEMS_SHOWN = 20


@click.command()
@click.argument("out", type=click.Path(path_type=Path))
@click.option(
    "--public-key",
    "key_files",
    type=click.Path(path_type=Path, readable=False),
    multiple=True,
    metavar="FILE",
    help="The sender's signing.pub; may be repeated. Without it, your own key is trusted.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
def verify(out: Path, key_files: tuple[Path, ...], as_json: bool) -> None:
    """Check that a copy is exactly what was signed.

    OUT is a job's output folder, or the clean/ folder from it.
    """
    if not (os.access(out, os.X_OK) and out.is_dir()):
        raise UsageProblem(f"{out} is not a folder: give a job's output folder, or its clean/ folder.")
    if not key_files and os.path.lexists(signing_key.public_key_path()):
        key_files = (signing_key.public_key_path(),)
    verdict = verification.verify(out, [signing_key.read_public_key(path) for path in key_files])
    if as_json:
        click.echo(json.dumps(_as_json(verdict), indent=2))
    elif verdict.ok:
        files = "1 file" if verdict.files == 1 else f"{verdict.files:,} files"
        folder = click.format_filename(verdict.folder)
        click.echo(f"Verified: {files} and the report in {folder}, signed by key {verdict.key_id}.")
    elif verdict.problem_count > 1:
        for problem in verdict.problems[:_PROBLEMS_SHOWN]:
            click.echo(str(problem), err=True)
    if not verdict.ok:
        raise JobFailure(f"Verification failed: {_reason(verdict)}.")


def _reason(verdict: verification.Verdict) -> str:
    if any(problem.code == "untrusted_key" for problem in verdict.problems):
        return (
            f"the report names key {verdict.key_id}, which you have not trusted, "
            "so ask the sender for their signing.pub and give it with --public-key"
        )
    if verdict.problem_count == 1:
        return str(verdict.problems[0])
    return f"{verdict.problem_count:,} files differ from what was signed"


def _as_json(verdict: verification.Verdict) -> dict[str, object]:
    return {
        "version": 1,
        "ok": verdict.ok,
        "folder": str(verdict.folder),
        "key_id": verdict.key_id,
        "files": verdict.files,
        "problem_count": verdict.problem_count,
        "problems": [problem._asdict() for problem in verdict.problems],
        "report": verdict.report,
    }
