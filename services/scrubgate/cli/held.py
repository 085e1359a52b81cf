import gzip
import json
import zlib
from pathlib import Path
from typing import Any

import click

from scrubgate import custody, holds
from scrubgate.cli.options import ANY_PATH, json_option
from scrubgate.cli.scrub import readable_source
from scrubgate.cli.summary import print_holds
from scrubgate.cli.terminal import print_json, warn
from scrubgate.errors import UsageProblem
from scrubgate.source_tree import entries_of, keyed_hash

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
    if listed and not any(hold["file"] for hold in listed):
        warn(
            f"No name matches: {source} is not this job's SOURCE, or the job ran with another config folder."
        )


def _holds(out: Path, source: Path) -> list[dict[str, Any]]:
    try:
        with gzip.open(out / "held.jsonl.gz") as listing:
            rows = [(path, str(reason), size, item) for path, reason, size, item in map(json.loads, listing)]
        places = json.loads((out / "forensics.json").read_bytes())["held_items"]
    except (OSError, EOFError, zlib.error, ValueError, TypeError, KeyError):
        raise UsageProblem(
            f"{out} is not a job's OUT, with held.jsonl.gz and forensics.json whole."
        ) from None
    if not rows:
        return []
    key = custody.path_key(create=False)
    names = {keyed_hash(key, entry.path): entry.path for entry in entries_of(source)}
    return [
        {"file": names.get(path), "reason": reason, "size": size, **places.get(item, _UNLISTED)}
        for path, reason, size, item in rows
    ]
