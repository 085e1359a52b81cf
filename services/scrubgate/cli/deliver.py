import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from rich.filesize import decimal

from deid_engine.report.manifest import ENVELOPE_FILE, LEAVES_FILE, REPORT_FOLDER
from scrubgate import kept_exclusions, releases, signing_key, storage, trust, verification
from scrubgate.cli.after_release import existing_deal, finished_job
from scrubgate.cli.options import ANY_PATH, json_option, kek_option, launcher_option
from scrubgate.cli.places import resolved
from scrubgate.cli.terminal import counted, one_line, print_json, warn
from scrubgate.delivery import keeping
from scrubgate.delivery import package as packages
from scrubgate.desk.drawer import Drawer
from scrubgate.errors import JobFailure, UsageProblem
from scrubgate.map_store import MapStore
from scrubgate.v1.orchestrator_pb2 import MODE_DELIVER, DeliveryOrder

_PATHS_SHOWN = 10


@click.command()
@click.argument("out")
@click.argument("package")
@click.option("--deal", "deal_folder", type=ANY_PATH, metavar="DIR", required=True, help="The deal of OUT.")
@click.option("--buyer", metavar="NAME", required=True, help="Use the same name for each refresh.")
@click.option("--recipient", metavar="AGE_KEY", required=True, help="The buyer's public key, age1….")
@kek_option
@launcher_option
@json_option
def deliver(
    out: str,
    package: str,
    deal_folder: Path,
    buyer: str,
    recipient: str,
    kek_file: Path | None,
    launcher: str,
    as_json: bool,
) -> None:
    """Mark a released copy for one buyer, sign it, and encrypt it to their key.

    OUT and PACKAGE are paths or bucket URLs. PACKAGE must not exist.
    """
    keys = signing_key.own_keys()
    order = DeliveryOrder(
        buyer=packages.checked_buyer(buyer),
        recipient=packages.checked_recipient(recipient),
        trust_json=trust.serialize(trust.strictest(keys)),
    )
    copy, (folder, name) = _clean_of(out), _free_place(package, out)
    deal = existing_deal(deal_folder, kek_file)
    if not storage.is_url(out):  # The job checks again, but takes seconds to start.
        releases.deliverable(Path(out), keys, deal_folder)
    kept_exclusions.read(deal_folder)  # A list that is lost must fail now, and not once the package is out.
    order.marked_misses.update(Drawer(deal_folder, deal.data_key).severities())
    keeping.require_current(deal_folder, copy)
    if names := keeping.other_names(deal_folder, order.buyer, order.recipient):
        warn(
            f"This key has had packages as {', '.join(map(repr, names))}. "
            f"{order.buyer!r} gets other marks, so this package will not join with those: "
            "if it is the same buyer, deliver under the earlier name."
        )
    parts = MapStore(deal_folder, deal.data_key).read().parts
    job = finished_job(MODE_DELIVER, storage.items_of(copy), deal, order, launcher=launcher, map_parts=parts)
    with keeping.alone(deal_folder), job as (result, take):
        delivered = packages.split(take, order.recipient)
        result |= {**delivered.paths, "package": package, "package_bytes": 0}

        def then_recorded() -> Iterator[bytes]:
            for chunk in delivered.package:
                result["package_bytes"] += len(chunk)
                yield chunk
            keeping.commit(deal_folder, delivered.record, result["scrubbed_at"])

        if not folder.write_new(name, then_recorded()):
            raise JobFailure(f"{package} has appeared meanwhile, and is never overwritten.")
    _warn_of_weak_marks(result)
    if as_json:
        print_json(result)
    else:
        click.echo("\n".join(map(one_line, _summary(result))))


def _clean_of(out: str) -> storage.Place:
    """Without the operator's files."""
    if not storage.is_url(out):
        if not (out and os.access(out, os.X_OK) and Path(out).is_dir()):
            raise UsageProblem(f"{out} is not a folder: give a job's output folder.")
        return storage.place_at(verification.clean_folder(Path(out)))
    place = storage.place_at(out)
    for clean in (place / "clean", place):
        if clean.get(f"{REPORT_FOLDER}/{ENVELOPE_FILE}"):
            return clean
    raise UsageProblem(f"{place} holds no finished output.")


def _free_place(package: str, out: str) -> tuple[storage.Place, str]:
    if storage.is_url(package):
        is_taken = any(storage.place_at(package).entries())
        parent, _, name = package.rpartition("/")
    else:
        is_taken, parent, name = os.path.lexists(package), str(Path(package).parent), Path(package).name
    if is_taken:
        raise UsageProblem(f"{package} already exists and is never overwritten: choose another PACKAGE.")
    if not name or package.endswith("/") or parent.endswith(":/"):
        raise UsageProblem("PACKAGE must name a file, such as acme.tar.age.")
    if resolved(Path(package)).is_relative_to(resolved(Path(out))):
        raise UsageProblem("PACKAGE lies inside OUT: choose a place outside it.")
    return storage.place_at(parent), name


def _warn_of_weak_marks(result: dict[str, Any]) -> None:
    if not result["marked_stand_ins"]:
        warn("No stand-in could be marked, so a leak of this package cannot be traced.")
    if split := result["split_stand_ins"]:
        warn(
            f"{counted(split, 'stand-in')} that this buyer has in a marked spelling could not be marked "
            "in every file: there, only the start of the digits matches."
        )


def _summary(result: dict[str, Any]) -> Iterator[str]:
    files, unmarked = counted(result["files"], "file"), result["unmarked"]
    package = f"{result['package']} ({decimal(result['package_bytes'])})"
    yield f"Delivered version {result['copy_version']} to {result['buyer']}: {package}"
    yield f"Signed: {files} and {counted(result['records'], 'record')}, Merkle root {result['merkle_root']}"
    stand_ins = f"{result['marked_stand_ins']:,} of {counted(result['stand_ins'], 'stand-in')}"
    yield f"Marked: {stand_ins}, in {result['marked_files']:,} of {files}"
    if unmarked:
        yield "These carry no mark, and cannot be traced alone:"
        yield from (f"  {path}" for path in unmarked[:_PATHS_SHOWN])
    if len(unmarked) > _PATHS_SHOWN:
        yield f"  and {len(unmarked) - _PATHS_SHOWN:,} more, as {REPORT_FOLDER}/{LEAVES_FILE} says"
    if refused := result["refused_files"]:
        yield f"In {counted(refused, 'file')} the gates refused some marks, so that text is as released."
    yield f"Send the package and, by another route, {signing_key.public_key_path()}"
    yield "The buyer runs: age -d -i KEY PACKAGE | tar x && scrubgate verify clean --public-key signing.pub"
