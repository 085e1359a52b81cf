import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from scrubgate import signing_key
from scrubgate.cli.options import (
    HELD_EXIT,
    LOCATION,
    any_launcher_option,
    claim_options,
    deal_options,
    fail_on_hold_option,
    json_option,
    shards_option,
    vault_option,
)
from scrubgate.cli.places import check_places, resolved
from scrubgate.cli.terminal import print_json
from scrubgate.errors import UsageProblem

if TYPE_CHECKING:
    from scrubgate.storage import Place


@click.command()
@click.argument("source", type=LOCATION)
@click.argument("out", type=LOCATION, required=False, metavar="OUT")
@claim_options
@deal_options
@any_launcher_option
@shards_option
@vault_option
@click.option("--dry-run", is_flag=True, help="Show what would go and what would be held; write nothing.")
@fail_on_hold_option
@json_option
def scrub(
    source: "Path | Place",
    out: "Path | Place | None",
    deal_folder: Path | None,
    ephemeral: bool,
    stand_in_digits: int | None,
    kek_file: Path | None,
    launcher: str,
    shards: int,
    vault: str | None,
    dry_run: bool,
    fail_on_hold: bool,
    as_json: bool,
    **claim_flags: Any,
) -> None:
    """Write a de-identified copy of SOURCE, and its signed report, to OUT.

    SOURCE is a file, a folder, a vault or a URL such as s3://BUCKET/PREFIX. OUT is a folder or such a URL,
    and must not exist yet; what may be shared is OUT/clean.
    """
    from scrubgate import custody
    from scrubgate.cli import buckets, summary
    from scrubgate.cli.claim_files import build_claim
    from scrubgate.cli.deals import choose_deal
    from scrubgate.cli.running import run_job
    from scrubgate.cli.sessions import Venue
    from scrubgate.v1.orchestrator_pb2 import MODE_DRY_RUN, MODE_SCRUB

    root = buckets.readable(source)
    if isinstance(root, Path) and resolved(Path(tempfile.gettempdir())).is_relative_to(root):
        raise UsageProblem("The job's temporary files would lie inside SOURCE: set TMPDIR to another folder.")
    order = build_claim(**claim_flags)
    choice = choose_deal(root, order.claim, deal_folder, ephemeral, stand_in_digits, kek_file)
    opened = buckets.opened(root, choice)
    if dry_run:
        result = run_job(MODE_DRY_RUN, order, choice.open_to_look(), opened, venue=Venue.of(launcher))
        summary.warn_of_held_one_pagers(result)
        summary.warn_of_unused_rules(result)
        print_json(result) if as_json else summary.print_preview(result)
        anything_held = bool(result["holds"])
    else:
        if out is None:
            raise UsageProblem("Give an OUT folder after SOURCE, or use --dry-run.")
        check_places(root, out, choice.folder, choice.kek_file)
        venue = Venue.of(launcher, shards, vault)
        custody.check_keys()
        venue.check_places(root, out)
        with buckets.destination(root, out) as (staging, claimed):
            deal = choice.open()
            result = run_job(MODE_SCRUB, order, deal, opened, staging, venue=venue, out=claimed)
        result |= {
            "out": str(out),
            "deal": deal.folder and str(deal.folder),
            "public_key": None if venue.cluster else str(signing_key.public_key_path()),
        }
        summary.warn_of_weaknesses(result)
        summary.warn_of_unused_rules(result)
        print_json(result) if as_json else summary.print_summary(result, source)
        anything_held = any(result["holds"].values())
    if fail_on_hold and anything_held:
        raise click.exceptions.Exit(HELD_EXIT)
