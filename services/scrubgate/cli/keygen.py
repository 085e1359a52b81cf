import os
from pathlib import Path

import click

from deid_engine.report.envelope import key_id
from scrubgate import signing_key
from scrubgate.cli.options import ANY_PATH
from scrubgate.errors import UsageProblem


@click.command()
@click.option("--rotate", is_flag=True, help="Retire your key, delete its private half, and make a new one.")
@click.option("--kek", "kek_file", type=ANY_PATH, metavar="FILE", help="Make a key-encryption key instead.")
def keygen(rotate: bool, kek_file: Path | None) -> None:
    """Make the key that signs your reports, or show the one you have."""
    if kek_file:
        if rotate:
            raise UsageProblem(
                "--rotate is for the signing key: `scrubgate rewrap` moves a deal to a new key."
            )
        from scrubgate.key_files import create_kek

        create_kek(kek_file)
        click.echo(f"Made a key-encryption key in {kek_file}. Keep it apart from the deals that it wraps.")
        return
    private_path, public_path = signing_key.private_key_path(), signing_key.public_key_path()
    if rotate:
        click.echo(f"Retired key {signing_key.rotate()}, and made a new signing key.")
    else:
        existed = os.path.lexists(private_path)
        signing_key.ensure_key()
        click.echo(
            "You already have a signing key, and it is unchanged." if existed else "Made a signing key."
        )
    click.echo(f"Key id:      {key_id(signing_key.read_public_key(public_path))}")
    click.echo(f"Public key:  {public_path} (give this to recipients)")
    click.echo(f"Private key: {private_path} (keep this secret)")
    if os.path.lexists(trust_path := signing_key.trust_path()):
        click.echo(f"Trust file:  {trust_path} (give this to recipients, for `verify --trust`)")
