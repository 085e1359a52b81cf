"""The flags that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from scrubgate.cli.system import require_linux
from scrubgate.step_names import MOST_SHARDS

Command = TypeVar("Command", bound=Callable[..., None])


class _AnyPath(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":  # An unset shell variable must not mean the current folder.
            self.fail("A path cannot be empty.", param, ctx)
        if _is_url(value):  # As a path it would name a folder `s3:`, and be echoed with any secret in it.
            self.fail("It must be a path on this machine, and not a URL.", param, ctx)
        return super().convert(value, param, ctx)


class _Location(_AnyPath):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not _is_url(value):
            return super().convert(value, param, ctx)
        from scrubgate.storage import place_at

        return place_at(value)


class _PathOrUrl(_AnyPath):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not _is_url(value):
            return super().convert(value, param, ctx)
        from scrubgate.storage.urls import parse_url

        return parse_url(value)


def _is_url(value: object) -> bool:
    if not (isinstance(value, str) and "://" in value):
        return False
    from scrubgate.storage import is_url  # Late, since `verify` reads a folder with no extra installed.

    return is_url(value)


def _usable_launcher(ctx: click.Context, param: click.Parameter, launcher: str) -> str:
    if launcher != "kubernetes":
        require_linux()
    return launcher


ANY_PATH = _AnyPath(path_type=Path, readable=False)
LOCATION = _Location(path_type=Path, readable=False)  # A Path, or a storage.Place for a bucket's URL.
PATH_OR_URL = _PathOrUrl(path_type=Path, readable=False)  # For a bucket that another machine opens.

_CLAIM_OPTIONS = (
    click.option(
        "--profile",
        type=click.Choice(
            ["strict", "standard", "b2b", "hipaa_safe_harbor", "hipaa_expert"], case_sensitive=False
        ),
        help="What is removed, kept and held.  [default: strict]",
    ),
    click.option(
        "--detectors",
        type=click.Choice(["ensemble", "ner", "rules"], case_sensitive=False),
        help="Rules with all models, with the small model, or alone.  [default: ensemble]",
    ),
    click.option("--claim", "claim_file", type=ANY_PATH, metavar="FILE", help="Settings as JSON; flags win."),
    click.option(
        "--policy", "policy_file", type=ANY_PATH, metavar="FILE", help="Your terms and field rules, as YAML."
    ),
    click.option(
        "--owner-terms",
        "owner_terms_file",
        type=ANY_PATH,
        metavar="FILE",
        help="Your company, brands, domains and people, one a line.",
    ),
    click.option(
        "--release",
        multiple=True,
        metavar="REASON",
        help="Ship what this reason would hold; may be repeated.",
    ),
    click.option("--linkage", is_flag=True, help="Also write which stand-ins are one person."),
    click.option("--normalize", is_flag=True, help="Also write each table as typed JSONL and Parquet."),
    click.option(
        "--workflow", is_flag=True, help="Give orders, invoices and tickets ids that join, and score them."
    ),
)


def claim_options(command: Command) -> Command:
    for option in reversed(_CLAIM_OPTIONS):
        command = option(command)
    return command


kek_option = click.option(
    "--kek",
    "kek_file",
    envvar="SCRUBGATE_KEK_FILE",
    type=ANY_PATH,
    metavar="FILE",
    help="The key-encryption key that wraps the deal's data key.",
)


def deal_options(command: Command) -> Command:
    deal = click.option(
        "--deal", "deal_folder", type=ANY_PATH, metavar="DIR", help="Keeps stand-ins the same between runs."
    )
    ephemeral = click.option("--ephemeral", is_flag=True, help="Use a fresh key, and forget it.")
    digits = click.option(
        "--stand-in-digits", type=click.Choice([16, 10]), help="For a new deal.  [default: 16]"
    )
    return deal(ephemeral(digits(kek_option(command))))


existing_deal_option = click.option(
    "--deal", "deal_folder", type=ANY_PATH, required=True, metavar="DIR", help="The deal's folder."
)
HELD_EXIT = 3
fail_on_hold_option = click.option("--fail-on-hold", is_flag=True, help="Exit with 3 if anything is held.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
launcher_option, any_launcher_option = (
    click.option(
        "--launcher",
        type=click.Choice(names, case_sensitive=False),
        default="process",
        callback=_usable_launcher,
        show_default=True,
        help=f"Run the services as confined processes, {others}.",
    )
    for names, others in (
        (["process", "docker"], "or as containers"),
        (["process", "docker", "kubernetes"], "as containers, or in a cluster's pods"),
    )
)
shards_option = click.option(
    "--shards",
    type=click.IntRange(1, MOST_SHARDS),
    default=1,
    show_default=True,
    metavar="N",
    help="Share the source out among this many sets of services.",
)
vault_option = click.option(
    "--vault",
    metavar="DIR|URL",
    help="Keeps what jobs have detected, and the work of shards.  [default: vault in the deal]",
)
