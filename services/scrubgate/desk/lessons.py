"""What a job takes from its deal's desk, and what it leaves there."""

import contextlib
from pathlib import Path

import click
from pydantic import ValidationError

from scrubgate.claim import Claim
from scrubgate.custody import Deal
from scrubgate.desk import sample
from scrubgate.desk.drawer import Drawer
from scrubgate.errors import JobFailure


def taught(claim: Claim, deal: Deal) -> Claim:
    """With the marked misses, and the released holds that its profile lets go."""
    if deal.folder is None:
        return claim
    drawer = Drawer(deal.folder, deal.data_key)
    if missed := drawer.missed_values():
        claim = claim.model_copy(update={"marked_misses": (*claim.marked_misses, *missed)})
    for code in drawer.released_holds():
        with contextlib.suppress(ValidationError):
            fields = claim.model_dump(mode="json", exclude_unset=True)
            claim = Claim.model_validate({**fields, "release": [*claim.release, code]})
            click.echo(f"Releasing {code}, as the deal's desk decided", err=True)
    return claim


def keep_sample(deal: Deal, out: Path) -> None:
    """Takes it out of the job's output."""
    if deal.folder and (path := out / sample.FILE).exists():  # An earlier gateway draws none.
        try:
            Drawer(deal.folder, deal.data_key).keep(path.read_bytes())
        except OSError as error:
            raise JobFailure(f"Cannot keep the review sample in {deal.folder} ({error.strerror}).") from None
        path.unlink()
