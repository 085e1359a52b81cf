import os

import click

from deid_engine.report.envelope import key_id
from scrubgate import signing_key


@click.command()
@click.option("--rotate", is_flag=True, help="Retire your key, delete its private half, and make a new one.")
def keygen(rotate: bool) -> None:
    """Make the key that signs your reports, or show the one you have."""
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
