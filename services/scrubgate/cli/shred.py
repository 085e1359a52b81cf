import json
from pathlib import Path

import click

from scrubgate.cli.options import existing_deal_option, json_option, kek_option
from scrubgate.cli.terminal import print_json
from scrubgate.errors import JobFailure, UsageProblem

_QUESTIONS = {
    "data": "No job will run under it, and its map, samples and vault will not open. Destroy the data key",
    "lookup": "No deletion request can be answered afterwards. Destroy the lookup key",
}


@click.command()
@existing_deal_option
@kek_option
@click.option("--lookup-key", is_flag=True, help="Destroy the lookup key, once the data key is gone.")
@click.option(
    "--backup-days",
    type=click.IntRange(0, 36500),
    metavar="N",
    help="How long your backups keep the key, for the certificate.",
)
@click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
@json_option
def shred(
    deal_folder: Path,
    kek_file: Path | None,
    lookup_key: bool,
    backup_days: int | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Destroy a deal's data key for good, and write a signed certificate.

    `lookup` works until the lookup key is destroyed too. If a shred is cut short, run it again.
    """
    from deid_engine.report import certificate, envelope
    from scrubgate.deletion import shredding
    from scrubgate.launcher.signing import confined_signer

    key = certificate.Key.LOOKUP if lookup_key else certificate.Key.DATA
    shredding.check(deal_folder, key, kek_file)
    if not yes and shredding.is_left(deal_folder, key):
        _confirm(f"{_QUESTIONS[key]} of the deal in {click.format_filename(deal_folder)}?")
    with confined_signer() as sign:  # Started first, so that no key goes where nothing can be signed.
        shredding.shred(deal_folder, key, kek_file, backup_days, sign)
    path = shredding.certificate_path(deal_folder, key)
    payload = json.loads(envelope.parse(path.read_text()).payload)
    if as_json:
        print_json({"version": 1, "path": str(path), "certificate": payload})
    else:
        click.echo("\n".join(certificate.sentences(payload)))
        click.echo(f"Certificate: {click.format_filename(path)} (check it with `scrubgate verify`)")


def _confirm(question: str) -> None:
    try:
        is_confirmed = click.confirm(question, err=True)
    except click.Abort as stop:
        if not isinstance(stop.__context__, EOFError):
            raise
        click.echo(err=True)
        raise UsageProblem(
            "Nothing was destroyed, since nobody confirmed it: in a script, give --yes."
        ) from None
    if not is_confirmed:
        raise JobFailure("Nothing was destroyed.")
