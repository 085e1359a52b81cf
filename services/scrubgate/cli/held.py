import gzip
import json
import zlib
from pathlib import Path
from typing import Any

import click

from scrubgate import holds
from scrubgate.cli.options import ANY_PATH, json_option
from scrubgate.cli.places import readable_source
from scrubgate.cli.summary import print_holds
from scrubgate.cli.terminal import counted, print_json, warn
from scrubgate.errors import UsageProblem
from scrubgate.source_tree import entries_of, keyed_hash, path_key_id

_UNLISTED = {"unit": "file", "part": [], "record": 0}


@click.command()
@click.argument("out", type=ANY_PATH)
@click.argument("source", type=ANY_PATH)
@json_option
def held(out: Path, source: Path, as_json: bool) -> None:
    """List what a job held, by real name, with cause and remedy.

    Run it where the job ran: the names are found again with that user's key.
    """
    listed = _holds(out, readable_source(source))
    if as_json:
        print_json(
            {"version": 1, "holds": [hold | holds.describe(hold["reason"])._asdict() for hold in listed]}
        )
    elif listed:
        print_holds(listed)
    else:
        click.echo("Nothing was held.")


def _holds(out: Path, source: Path) -> list[dict[str, Any]]:
    try:
        with gzip.open(out / "held.jsonl.gz") as listing:
            rows = [(str(path), str(code), size, item) for path, code, size, item in map(json.loads, listing)]
        forensics = json.loads((out / "forensics.json").read_bytes())
        places = [_UNLISTED | forensics["held_items"].get(item, {}) for *_, item in rows]
        key_id = forensics["path_key_id"]
    except (OSError, EOFError, zlib.error, ValueError, TypeError, KeyError, AttributeError):
        raise UsageProblem(
            f"{out} is not a job's OUT, with held.jsonl.gz and forensics.json whole."
        ) from None
    names = _names(source, key_id, {path for path, *_ in rows}) if rows else {}
    return [
        {"file": names.get(path), "reason": code, "size": size, **place}
        for (path, code, size, _), place in zip(rows, places, strict=True)
    ]


def _names(source: Path, key_id: str, hashes: set[str]) -> dict[str, str]:
    from scrubgate import custody

    key = custody.path_key() if custody.path_key_file().exists() else None
    if key is None or path_key_id(key) != key_id:
        warn(
            f"The names cannot be shown, since the job did not use {custody.path_key_file()}: "
            "run this as the user who ran the job, with the same XDG_CONFIG_HOME."
        )
        return {}
    names = {keyed_hash(key, entry.path): entry.path for entry in entries_of(source)}
    if lost := hashes - names.keys():
        warn(f"{source} no longer has {counted(len(lost), 'held file')}, or is not this job's SOURCE.")
    return names
