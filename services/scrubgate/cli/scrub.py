import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from scrubgate import signing_key
from scrubgate.cli.options import ANY_PATH, claim_options, json_option, launcher_option
from scrubgate.cli.terminal import print_json
from scrubgate.errors import JobFailure, UsageProblem
from scrubgate.launcher.workspace import workspace

_HELD_EXIT = 3
_NAME_BYTES = 255


@click.command()
@click.argument("source", type=ANY_PATH)
@click.argument("out", type=ANY_PATH, required=False, metavar="OUT")
@claim_options
@click.option(
    "--deal", "deal_folder", type=ANY_PATH, metavar="DIR", help="Keeps stand-ins the same between runs."
)
@click.option("--ephemeral", is_flag=True, help="Use a fresh key, and forget it.")
@click.option("--stand-in-digits", type=click.Choice([16, 10]), help="For a new deal.  [default: 16]")
@launcher_option
@click.option("--dry-run", is_flag=True, help="Show what would go and what would be held; write nothing.")
@click.option("--fail-on-hold", is_flag=True, help="Exit with 3 if anything is held.")
@json_option
def scrub(
    source: Path,
    out: Path | None,
    deal_folder: Path | None,
    ephemeral: bool,
    stand_in_digits: int | None,
    launcher: str,
    dry_run: bool,
    fail_on_hold: bool,
    as_json: bool,
    **claim_flags: Any,
) -> None:
    """Write a de-identified copy of SOURCE, and its signed report, to OUT.

    SOURCE is a file or a folder. OUT must not exist yet; what may be shared is OUT/clean.
    """
    from scrubgate import custody
    from scrubgate.cli import summary
    from scrubgate.cli.claim_files import build_claim
    from scrubgate.cli.running import run_job
    from scrubgate.v1.orchestrator_pb2 import MODE_DRY_RUN, MODE_SCRUB

    if ephemeral and deal_folder:
        raise UsageProblem("Give --deal or --ephemeral, not both.")
    root = readable_source(source)
    if _resolved(Path(tempfile.gettempdir())).is_relative_to(root):
        raise UsageProblem("The job's temporary files would lie inside SOURCE: set TMPDIR to another folder.")
    order = build_claim(**claim_flags)
    if dry_run:
        result = run_job(MODE_DRY_RUN, order, custody.ephemeral_deal(), root, launcher=launcher)
        summary.warn_of_unused_rules(result)
        print_json(result) if as_json else summary.print_preview(result)
        anything_held = bool(result["holds"])
    else:
        if out is None:
            raise UsageProblem("Give an OUT folder after SOURCE, or use --dry-run.")
        deal_folder = None if ephemeral else deal_folder or custody.default_deal_folder(root)
        _check_places(root, out, deal_folder)
        custody.check_keys()
        deal = (
            custody.open_deal(deal_folder, stand_in_digits)
            if deal_folder
            else custody.ephemeral_deal(stand_in_digits)
        )
        with _staged(out) as staging:
            result = run_job(MODE_SCRUB, order, deal, root, staging, launcher=launcher)
        result |= {
            "out": str(out),
            "deal": deal_folder and str(deal_folder),
            "public_key": str(signing_key.public_key_path()),
        }
        summary.warn_of_weaknesses(result)
        summary.warn_of_unused_rules(result)
        print_json(result) if as_json else summary.print_summary(result, source)
        anything_held = any(result["holds"].values())
    if fail_on_hold and anything_held:
        raise click.exceptions.Exit(_HELD_EXIT)


def readable_source(source: Path) -> Path:
    try:
        root = source.resolve(strict=True)
        if root.is_dir():
            if not any(root.iterdir()):
                raise UsageProblem(f"The folder {source} is empty.")
        elif root.is_file():
            root.open("rb").close()
        else:
            raise UsageProblem(f"{source} is neither a file nor a folder.")
    except (OSError, RuntimeError) as error:
        raise UsageProblem(
            f"Cannot read {source} ({getattr(error, 'strerror', 'a loop of links')})."
        ) from None
    return root


def _check_places(source: Path, out: Path, deal: Path | None) -> None:
    if os.path.lexists(out):
        raise UsageProblem(f"{out} already exists and is never overwritten: choose another OUT.")
    target = _resolved(out)
    if target.is_relative_to(source):
        raise UsageProblem("OUT lies inside SOURCE: choose a place outside it.")
    if any(len(os.fsencode(name)) > _NAME_BYTES for name in target.parts):
        raise UsageProblem(f"A name in OUT is longer than {_NAME_BYTES} bytes.")
    if not _is_writable(nearest := _nearest_existing(target)):
        raise UsageProblem(f"Cannot make {out}, since {nearest} is not a folder that you can write to.")
    for keys in filter(None, (deal, signing_key.config_folder())):
        if _resolved(keys).is_relative_to(source) or _resolved(keys).is_relative_to(target):
            raise UsageProblem(f"The keys in {keys} would lie inside SOURCE or OUT: keep them apart.")
    config = _resolved(signing_key.config_folder())
    if not (os.path.lexists(signing_key.private_key_path()) or _is_writable(_nearest_existing(config))):
        raise UsageProblem(
            f"Cannot keep keys in {config}: set XDG_CONFIG_HOME to a folder that you can write to."
        )


def _resolved(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links.


def _nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if os.path.lexists(each))


def _is_writable(folder: Path) -> bool:
    return os.access(folder, os.W_OK | os.X_OK) and folder.is_dir()


@contextlib.contextmanager
def _staged(out: Path) -> Iterator[Path]:
    """OUT appears whole or not at all, and so do the folders above it."""
    target = _resolved(out)
    try:
        with workspace(_nearest_existing(target.parent), ".scrubgate-staging-") as folder:
            staging = folder / "out"
            staging.mkdir()
            yield staging
            target.parent.mkdir(parents=True, exist_ok=True)
            staging.rename(target)  # Fails if anything has been put there meanwhile.
    except OSError as error:
        raise JobFailure(
            f"Cannot write {error.filename2 or error.filename or out} ({error.strerror})."
        ) from None
