import os

import click

from deid_engine.report.envelope import key_id
from scrubgate import signing_key


@click.command()
def keygen() -> None:
    """Make the key that signs your reports, or show the one you have."""
    existed = os.path.lexists(signing_key.private_key_path())
    private_path = signing_key.ensure_key()
    public_path = signing_key.public_key_path()
    click.echo("You already have a signing key, and it is unchanged." if existed else "Made a signing key.")
    click.echo(f"Key id:      {key_id(signing_key.read_public_key(public_path))}")
    click.echo(f"Public key:  {public_path} (give this to recipients)")
    click.echo(f"Private key: {private_path} (keep this secret)")
