from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from scrubgate import transfer
from scrubgate.cli.after_release import existing_deal, finished_job
from scrubgate.cli.options import ANY_PATH, json_option, kek_option, launcher_option
from scrubgate.cli.places import readable_source
from scrubgate.cli.terminal import counted, one_line, print_json
from scrubgate.v1.orchestrator_pb2 import MODE_TRACE


@click.command()
@click.argument("file", type=ANY_PATH)
@click.option(
    "--deal", "deal_folder", type=ANY_PATH, metavar="DIR", required=True, help="Made the deliveries."
)
@kek_option
@launcher_option
@json_option
def trace(file: Path, deal_folder: Path, kek_file: Path | None, launcher: str, as_json: bool) -> None:
    """Say which buyer a leaked file or folder came from, or that it cannot be told."""
    leak, deal = readable_source(file), existing_deal(deal_folder, kek_file)
    with finished_job(MODE_TRACE, transfer.items_of(leak), deal, launcher=launcher) as (result, _):
        if as_json:
            print_json(result)
        else:
            click.echo("\n".join(map(one_line, _summary(result))))


def _summary(result: dict[str, Any]) -> Iterator[str]:
    if not result["deliveries"]:
        yield "Cannot tell: this deal has made no delivery."
    elif not result["matches"]:
        yield "Cannot tell: it has too few of any buyer's marks to name one."
    elif len(result["matches"]) > 1:
        yield f"It has the marks of {len(result['matches'])} buyers."
    for match in result["matches"]:
        yield f"Buyer: {match['buyer']}"
        yield f"Version: {match['copy_version']}, delivered on {match['delivered_at'][:10]} as {match['id']}"
        if others := match["other_versions"]:
            yield f"  It fits this buyer's version {' and '.join(map(str, others))} equally well."
        marks = f"{match['stand_ins_matching']:,} of {counted(match['stand_ins_compared'], 'stand-in')}"
        chance = f"{match['false_match_probability']:.1e}"
        yield f"Confidence: this buyer's mark on {marks}; the chance of a false match is at most {chance}"
    if result["unread"]:
        yield f"Some of it could not be read: {', '.join(result['unread'])}."
