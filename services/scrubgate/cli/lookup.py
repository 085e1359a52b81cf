import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from scrubgate.cli.options import existing_deal_option, json_option, kek_option
from scrubgate.cli.terminal import one_line, print_json, warn
from scrubgate.errors import UsageProblem

if TYPE_CHECKING:
    from deid_engine.deletion.identifiers import Identifier

_MOST_BYTES = 1 << 20
_ROW = "{:<4}  {:<10}  {:<21}  {}"


@click.command()
@existing_deal_option
@kek_option
@click.option("--exclude", is_flag=True, help="Also keep this person's records out of the deal's later runs.")
@json_option
def lookup(deal_folder: Path, kek_file: Path | None, exclude: bool, as_json: bool) -> None:
    """List a person's stand-ins, and the deliveries that carry them.

    Give their names, addresses and numbers on standard input, one a line. A kind may come first, as in
    `account: 20417`. Only --exclude needs the data key.
    """
    from deid_engine.deletion import identifiers
    from scrubgate import custody, ledger
    from scrubgate.deletion import answers
    from scrubgate.map_store import MapStore

    key = custody.open_lookup_key(deal_folder, kek_file)
    try:
        person = identifiers.read(_typed().splitlines())
        # First, so that a damaged record of a delivery cannot keep anyone in the next copy.
        exclusion = _exclude(deal_folder, kek_file, person) if exclude else None
    except identifiers.UnusableRequest as problem:
        raise UsageProblem(f"The identifiers cannot be used: {problem}.") from None
    parts = MapStore(deal_folder).read_sealed().parts
    result = answers.look_up(person, key, [b"".join(parts)] if parts else [], _records(deal_folder))
    facts = {"identifiers": len(person), "stand_ins": len(result["stand_ins"])}
    ledger.append(
        deal_folder, "lookup", {**facts, "deliveries": [each["id"] for each in result["deliveries"]]}
    )
    if as_json:
        print_json({**result, "exclusion": exclusion})
    else:
        _print(result)
        if exclusion:
            click.echo(
                f"\nExcluded as {exclusion['id']}. Copies made before now still have them: scrub again."
            )


def _typed() -> str:
    if sys.stdin.isatty():
        click.echo("Type one identifier a line, and then Ctrl-D.", err=True)
    if len(content := sys.stdin.buffer.read(_MOST_BYTES + 1)) > _MOST_BYTES:
        raise UsageProblem("Standard input has more than 1 MiB: give one person's identifiers.")
    text = content.decode(json.detect_encoding(content), "replace")
    if "\0" in text or "\ufffd" in text:  # A guess at the encoding could misspell a name, and so miss it.
        raise UsageProblem("The identifiers are not UTF-8 text: save them as UTF-8.")
    return text


def _exclude(folder: Path, kek_file: Path | None, person: "list[Identifier]") -> dict[str, Any]:
    from scrubgate import custody, durable, kept_exclusions, ledger
    from scrubgate.deletion import exclusion_list

    with custody.locked(folder):
        data_key = custody.open_deal(folder, kek_file=kek_file).data_key
        added = exclusion_list.with_a_person(kept_exclusions.read(folder), data_key, person)
        durable.replace(folder / kept_exclusions.FILE, added.content.decode())
        ledger.append(folder, "exclusion", {"id": added.id, "identifiers": len(person)})
    for line in added.entry.unused_lines:
        warn(f"Line {line} has something too common to exclude by, such as a single name or a date.")
    if added.entry.has_a_name:
        warn("Anyone else with the same full name is excluded too.")
    return {"id": added.id, "unused_lines": added.entry.unused_lines, "by_name": added.entry.has_a_name}


def _records(deal_folder: Path) -> Iterator[dict[str, bytes]]:
    from scrubgate.deletion.answers import RECORD_FILES
    from scrubgate.delivery.record import FOLDER

    for folder in sorted(filter(Path.is_dir, (deal_folder / FOLDER).glob("[!.]*"))):
        yield {path.name: path.read_bytes() for path in folder.iterdir() if path.name in RECORD_FILES}


def _print(result: dict[str, Any]) -> None:
    for line in result["lines_without_stand_ins"]:
        warn(f"Line {line} has a date, an age or a postcode, which gets no stand-in.")
    # Not a table that fits the terminal: a stand-in that is folded cannot be copied or searched for.
    heading = _ROW.format("Line", "Kind", "Form", "Stand-in")
    click.echo(heading if result["stand_ins"] else "The deal has no stand-in for these identifiers.")
    for each in result["stand_ins"]:
        form = each["form"].replace("_", " ") + _if_shared(each)
        click.echo(_ROW.format(each["line"], each["kind"], form, one_line(each["stand_in"])))
    for delivery in result["deliveries"]:
        is_sure = not all(each["shared"] for each in delivery["stand_ins"])
        heading = f"Delivery {delivery['id']} to {delivery['buyer']}, {delivery['delivered_at']}"
        click.echo(f"\n{one_line(heading)}, {'carries' if is_sure else 'may carry'} them. Its copy has:")
        for each in delivery["stand_ins"]:
            click.echo(f"  {one_line(each['as_delivered'])}{_if_shared(each)}")
    click.echo(f"\nDeliveries: found in {len(result['deliveries']):,} of {result['deliveries_searched']:,}.")
    if any(each["shared"] for each in result["stand_ins"]):
        click.echo("A shared stand-in is also that of anyone else with that part of a name.")


def _if_shared(stand_in: dict[str, Any]) -> str:
    return " (shared)" if stand_in["shared"] else ""
