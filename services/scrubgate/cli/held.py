import gzip
import io
import json
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from scrubgate import holds
from scrubgate.cli.options import ANY_PATH, LOCATION, json_option, kek_option
from scrubgate.cli.summary import print_holds
from scrubgate.cli.terminal import counted, print_json, warn
from scrubgate.errors import UsageProblem
from scrubgate.source_tree import keyed_hash, path_key_id

if TYPE_CHECKING:
    from scrubgate.storage import Place

_UNLISTED = {"unit": "file", "part": [], "record": 0}


@click.command()
@click.argument("out", type=LOCATION)
@click.argument("source", type=LOCATION)
@click.option("--deal", "deal_folder", type=ANY_PATH, metavar="DIR", help="Opens a SOURCE that is a vault.")
@kek_option
@json_option
def held(
    out: "Path | Place",
    source: "Path | Place",
    deal_folder: Path | None,
    kek_file: Path | None,
    as_json: bool,
) -> None:
    """List what a job held, by real name, with cause and remedy.

    Run it where the job ran: the names are found again with that user's key.
    """
    from scrubgate.cli import buckets
    from scrubgate.cli.deals import DealChoice

    files = buckets.opened(buckets.readable(source), DealChoice(deal_folder, None, kek_file)).files
    listed = _holds(buckets.as_place(out if isinstance(out, Path) else buckets.readable(out)), files)
    if as_json:
        print_json(
            {"version": 1, "holds": [hold | holds.describe(hold["reason"])._asdict() for hold in listed]}
        )
    elif listed:
        print_holds(listed)
    else:
        click.echo("Nothing was held.")


def _holds(out: "Place", source: "Place") -> list[dict[str, Any]]:
    from scrubgate.storage import Unreadable

    try:
        with gzip.open(io.BytesIO(b"".join(out.read("held.jsonl.gz")))) as listing:
            rows = [(str(path), str(code), size, item) for path, code, size, item in map(json.loads, listing)]
        forensics = json.loads(b"".join(out.read("forensics.json")))
        places = [_UNLISTED | forensics["held_items"].get(item, {}) for *_, item in rows]
        key_id = forensics["path_key_id"]
    except (Unreadable, OSError, EOFError, zlib.error, ValueError, TypeError, KeyError, AttributeError):
        raise UsageProblem(
            f"{out} is not a job's OUT, with held.jsonl.gz and forensics.json whole."
        ) from None
    names = _names(source, key_id, {path for path, *_ in rows}) if rows else {}
    return [
        {"file": names.get(path), "reason": code, "size": size, **place}
        for (path, code, size, _), place in zip(rows, places, strict=True)
    ]


def _names(source: "Place", key_id: str, hashes: set[str]) -> dict[str, str]:
    from scrubgate import custody

    key = custody.path_key() if custody.path_key_file().exists() else None
    if key is None or path_key_id(key) != key_id:
        warn(
            f"The names cannot be shown, since the job did not use {custody.path_key_file()}: "
            "run this as the user who ran the job, with the same XDG_CONFIG_HOME."
        )
        return {}
    names = {keyed_hash(key, entry.path): entry.path for entry in source.entries()}
    if lost := hashes - names.keys():
        warn(f"{source} no longer has {counted(len(lost), 'held file')}, or is not this job's SOURCE.")
    return names
