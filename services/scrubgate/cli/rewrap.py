from pathlib import Path

import click

from scrubgate.cli.options import ANY_PATH, kek_option


@click.command()
@click.argument("deal", type=ANY_PATH, metavar="DEAL")
@kek_option
@click.option(
    "--new-kek", "new_kek_file", type=ANY_PATH, required=True, metavar="FILE", help="Wraps it from now on."
)
def rewrap(deal: Path, kek_file: Path | None, new_kek_file: Path) -> None:
    """Wrap the data key of the deal in the folder DEAL under a new key-encryption key.

    Leave out --kek if it is not wrapped yet. Stand-ins and the identity map stay as they are.
    """
    from scrubgate import custody

    custody.rewrap(deal, kek_file, new_kek_file)
    click.echo(f"The deal now opens only with --kek {new_kek_file}. Its backups still open as before.")
