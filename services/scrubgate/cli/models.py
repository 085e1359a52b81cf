from pathlib import Path

import click
from rich.filesize import decimal

from scrubgate import model_store
from scrubgate.cli.options import ANY_PATH
from scrubgate.errors import JobFailure


@click.group()
def models() -> None:
    """Manage the pinned models."""


@models.command()
@click.option("--to", "folder", type=ANY_PATH, metavar="DIR", help="A folder to carry to another machine.")
def fetch(folder: Path | None) -> None:
    """Download what is missing, and check every file's hash.

    Jobs read the folder that SCRUBGATE_MODELS names, or else the user's cache folder.
    """
    folder = folder or model_store.default_folder()
    try:
        model_store.fetch(folder, model_store.LOCKED)
        for alias, model in model_store.LOCKED.items():
            model_store.verify(folder, alias)
            click.echo(f"{model.repository} ({decimal(model.size)}) is in {folder / alias}, as pinned.")
    except model_store.ModelError as error:
        raise JobFailure(str(error)) from None
