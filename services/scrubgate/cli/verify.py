import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from deid_engine.report import certificate, schema
from deid_engine.report.release import stated
from scrubgate import signing_key, trust, verification
from scrubgate.cli.options import LOCATION, Command
from scrubgate.cli.terminal import one_line
from scrubgate.errors import JobFailure, UsageProblem

if TYPE_CHECKING:
    from scrubgate.storage import Place

_PROBLEMS_SHOWN = 20
_CERTIFICATE_BYTES = 4096


def trust_options(command: Command) -> Command:
    keys = click.option(
        "--public-key",
        "key_files",
        type=click.Path(path_type=Path, readable=False),
        multiple=True,
        metavar="FILE",
        help="The sender's signing.pub; may be repeated. Without it or --trust, your own keys are trusted.",
    )
    trusted = click.option(
        "--trust",
        "trust_files",
        type=click.Path(path_type=Path, readable=False),
        multiple=True,
        metavar="FILE",
        help="The sender's trust.json, of active, retired and revoked keys; may be repeated.",
    )
    return keys(trusted(command))


@click.command()
@click.argument("out", type=LOCATION)
@trust_options
@click.option("--json", "as_json", is_flag=True, help="Print the verdict as JSON.")
def verify(
    out: "Path | Place", key_files: tuple[Path, ...], trust_files: tuple[Path, ...], as_json: bool
) -> None:
    """Check that a copy is exactly what was signed.

    OUT is a job's output folder or the clean/ folder from it, here or at a bucket's URL. It may also be the
    certificate of a shred.
    """
    if isinstance(out, Path) and _is_a_certificate(out):
        _verify_certificate(out, trusted_keys(key_files, trust_files), as_json)
        return
    verdict, checked = _verdict(out, trusted_keys(key_files, trust_files))
    if as_json:
        click.echo(json.dumps(_as_json(verdict, checked), indent=2))
    elif verdict.ok:
        _describe(verdict, checked)
    elif verdict.problem_count > 1:
        for problem in verdict.problems[:_PROBLEMS_SHOWN]:
            click.echo(str(problem), err=True)
    if not verdict.ok:
        raise JobFailure(f"Verification failed: {failure_reason(verdict)}.")


def _describe(verdict: verification.Verdict, checked: str) -> None:
    files = "1 file" if verdict.files == 1 else f"{verdict.files:,} files"
    folder = click.format_filename(checked)
    click.echo(f"Verified: {files} and the report in {folder}, signed by key {verdict.key_id}.")
    if verdict.release:
        click.echo(
            f"Released on {verdict.release['releasedAt'][:10]}: {stated(verdict.release['missBound'])}."
        )
    if delivery := verdict.delivery:
        click.echo(
            f"Delivered to {one_line(delivery['buyer'])} on {delivery['deliveredAt'][:10]}, "
            f"as version {delivery['copyVersion']}."
        )
    if retired_at := _retired_at(verdict):
        click.echo(
            f"That key was retired at {retired_at}. The report is dated no later, "
            "but its date is only the word of whoever held the key."
        )


def _is_a_certificate(path: Path) -> bool:
    if not (os.access(path, os.R_OK) and path.is_file()):
        return False
    with path.open("rb") as file:
        return b"dealId" in (start := file.read(_CERTIFICATE_BYTES)) or schema.CERTIFICATE.encode() in start


def _verify_certificate(path: Path, keys: list[trust.TrustedKey], as_json: bool) -> None:
    verdict = verification.verify_certificate(path, keys)
    if as_json:
        click.echo(
            json.dumps(
                _as_json(verdict, str(verdict.folder)) | {"report": None, "certificate": verdict.report},
                indent=2,
            )
        )
    elif verdict.report:
        click.echo(f"Verified: a deletion certificate, signed by key {verdict.key_id}.")
        click.echo("\n".join(certificate.sentences(verdict.report)))
    if not verdict.ok:
        raise JobFailure(f"Verification failed: {failure_reason(verdict)}.")


def _verdict(out: "Path | Place", keys: list[trust.TrustedKey]) -> tuple[verification.Verdict, str]:
    """And the folder or prefix that it is about."""
    if not isinstance(out, Path):
        from scrubgate.cli.first_look import readable_bucket
        from scrubgate.storage.verifying import verify_bucket

        verdict, clean = verify_bucket(readable_bucket(out), keys)
        return verdict, str(clean)
    if not (os.access(out, os.X_OK) and out.is_dir()):
        raise UsageProblem(f"{out} is not a folder: give a job's output folder, or its clean/ folder.")
    verdict = verification.verify(out, [], keys)
    return verdict, str(verdict.folder)


def trusted_keys(key_files: tuple[Path, ...], trust_files: tuple[Path, ...]) -> list[trust.TrustedKey]:
    if not key_files and not trust_files:
        return signing_key.own_keys()
    given = [trust.TrustedKey(signing_key.read_public_key(path)) for path in key_files]
    given += (key for path in trust_files for key in trust.read(path))
    # Your own file then adds no key, but what it has retired or revoked stays so.
    named = {key.public_key for key in given}
    return [*given, *(key for key in signing_key.local_trust() if key.public_key in named)]


def _retired_at(verdict: verification.Verdict) -> str | None:
    return trust.spelled(verdict.key.retired_at) if verdict.key and verdict.key.retired_at else None


def failure_reason(verdict: verification.Verdict) -> str:
    codes = {problem.code for problem in verdict.problems}
    if "revoked_key" in codes:
        return f"key {verdict.key_id} is revoked, so ask the sender for a new copy"
    if "retired_key" in codes:
        return f"the report is dated after key {verdict.key_id} was retired, at {_retired_at(verdict)}"
    if "untrusted_key" in codes:
        return (
            f"the report names key {verdict.key_id}, which you have not trusted, "
            "so ask the sender for their signing.pub and give it with --public-key"
        )
    if verdict.problem_count == 1:
        return str(verdict.problems[0])
    return f"{verdict.problem_count:,} files differ from what was signed"


def _as_json(verdict: verification.Verdict, checked: str) -> dict[str, object]:
    return {
        "version": 1,
        "ok": verdict.ok,
        "folder": checked,
        "key_id": verdict.key_id,
        "key_status": verdict.key.status.name.lower() if verdict.key else None,
        "key_retired_at": _retired_at(verdict),
        "files": verdict.files,
        "problem_count": verdict.problem_count,
        "problems": [problem._asdict() for problem in verdict.problems],
        "report": verdict.report,
        "release": verdict.release,
        "delivery": verdict.delivery,
    }
