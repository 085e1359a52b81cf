import dataclasses
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from rich.filesize import decimal

from scrubgate.cli.options import ANY_PATH, LOCATION, json_option, kek_option
from scrubgate.cli.remote_options import remote_options
from scrubgate.cli.terminal import console, counted, print_json, progress_bar
from scrubgate.errors import UsageProblem

if TYPE_CHECKING:
    from scrubgate.storage import Place


@click.command()
@click.argument("url")
@click.argument("location", type=LOCATION, required=False, metavar="[VAULT]")
@click.option("--deal", "deal_folder", type=ANY_PATH, metavar="DIR", help="Its key encrypts the copy.")
@click.option("--stand-in-digits", type=click.Choice([16, 10]), help="For a new deal.  [default: 16]")
@kek_option
@remote_options
@json_option
def pull(
    url: str,
    location: "Path | Place | None",
    deal_folder: Path | None,
    stand_in_digits: int | None,
    kek_file: Path | None,
    launcher: str,
    as_json: bool,
    **remote_flags: Any,
) -> None:
    """Copy a bucket, a database, a mailbox or a git remote into an encrypted vault, for `scrub`.

    VAULT is a folder or a bucket's prefix; by default it is in the deal. Pulling again refreshes it.

    \b
    s3://BUCKET/PREFIX
    postgresql://USER@HOST/DATABASE
    mysql://USER@HOST/DATABASE
    imaps://USER@HOST
    https://HOST/REPOSITORY.git
    """
    from scrubgate import custody
    from scrubgate.cli.buckets import as_place
    from scrubgate.cli.fetching import chosen_origin, running_fetcher, warn_of_gaps
    from scrubgate.pulling.landing import Landing
    from scrubgate.pulling.origin import name_of
    from scrubgate.storage import vault
    from scrubgate.v1.fetcher_pb2 import ORIGIN_KIND_BUCKET

    origin = chosen_origin(url, **remote_flags)
    folder = deal_folder or custody.default_deal_folder(name_of(origin))
    place = as_place(location or folder / vault.FOLDER)
    if origin.kind == ORIGIN_KIND_BUCKET and f"{place}/".startswith(f"s3://{origin.path}/"):
        raise UsageProblem("VAULT lies inside the source: choose a place outside it.")
    with progress_bar() as show:
        show("Starting the fetcher", 0, 0)
        with running_fetcher(origin, launcher) as session:
            deal = custody.open_deal(folder, stand_in_digits, kek_file)
            landing = Landing(place, deal.data_key, name_of(origin))
            pulled = landing.pull(session, lambda done: show("Pulling", done, 0))
    result = dataclasses.asdict(pulled) | session.facts | {"vault": str(place), "deal": str(folder)}
    warn_of_gaps(result)
    print_json(result) if as_json else _print_summary(result, kek_file)


def _print_summary(result: dict[str, Any], kek_file: Path | None) -> None:
    say = console().print
    kept = f", {result['unchanged_files']:,} of them unchanged" if result["unchanged_files"] else ""
    say(f"Pulled {counted(result['files'], 'file')} ({decimal(result['bytes'])}){kept}.", style="bold")
    say(f"They are encrypted in {result['vault']}, under the key of the deal in {result['deal']}.")
    if not result["egress_pinned"]:
        say("The fetcher was not held to the source's address; with --launcher docker it is.")
    keys = ["--deal", result["deal"], *(["--kek", str(kek_file)] if kek_file else [])]
    say(f"\nNext:\n  {shlex.join(['scrubgate', 'scrub', result['vault'], 'OUT', *keys])}")
