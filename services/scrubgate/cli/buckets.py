"""A SOURCE or an OUT that is a bucket or a vault."""

import contextlib
import secrets
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from scrubgate import custody, storage
from scrubgate.cli.deals import DealChoice
from scrubgate.cli.first_look import first_look, readable_bucket
from scrubgate.cli.places import readable_source, staged
from scrubgate.cli.terminal import warn
from scrubgate.errors import UsageProblem
from scrubgate.launcher.workspace import scratch_workspace
from scrubgate.storage import Place, vault
from scrubgate.storage.claims import check_unused, is_claimed
from scrubgate.storage.urls import parse_url
from scrubgate.v1.files_pb2 import FileItem


class Source(NamedTuple):
    location: Path | Place  # As the user gave it.
    files: Place  # A vault's are decrypted.


class ClaimedOut(NamedTuple):
    """An OUT on a bucket."""

    url: str
    job_id: str
    take: Callable[[Iterable[FileItem]], None]


def as_place(location: Path | Place) -> Place:
    return storage.place_at(location) if isinstance(location, Path) else location


def readable(source: Path | Place) -> Path | Place:
    return readable_source(source) if isinstance(source, Path) else readable_bucket(source)


def _check_out(source: Path | Place, out: Place) -> None:
    if isinstance(source, Place) and parse_url(str(source)).holds(parse_url(str(out))):
        raise UsageProblem("OUT lies inside SOURCE: choose a place outside it.")
    with first_look(out) as place:
        check_unused(place)
        if is_claimed(place):
            warn(f"Another job began {out}: waiting to see whether it is still at work.")


def opened(source: Path | Place, choice: DealChoice) -> Source:
    """It makes no deal, so another deal's vault is refused before a new one is left behind."""
    place = as_place(source)
    if not vault.is_a_vault(place):
        return Source(source, place)
    has_a_deal = choice.folder and custody.is_a_deal(choice.folder)
    return Source(source, vault.opened(place, choice.open().data_key if has_a_deal else None))


@contextlib.contextmanager
def destination(source: Path | Place, out: Path | Place) -> Iterator[tuple[Path, ClaimedOut | None]]:
    """A staging folder and, for a bucket, what takes the output: it leaves only the deal's files there.

    OUT counts once the block has ended.
    """
    if isinstance(out, Path):
        with staged(out) as staging:
            yield staging, None
        return
    _check_out(source, out)
    job_id = secrets.token_hex(16)
    envelopes: list[bytes | None] = []

    def take(items: Iterable[FileItem]) -> None:
        withheld = storage.write_files(items, out, job_id)
        storage.place_at(aside).put_many(withheld.for_the_deal)
        envelopes.append(withheld.envelope)

    with storage.claim_out(out, job_id), scratch_workspace("scrubgate-aside-") as aside:
        yield aside, ClaimedOut(str(out), job_id, take)
        [envelope] = envelopes
        storage.finish_out(out, envelope, job_id)
