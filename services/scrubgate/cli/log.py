import json
from pathlib import Path
from typing import Any

import click

from deid_engine.report import envelope
from scrubgate.cli.options import existing_deal_option, json_option
from scrubgate.cli.terminal import one_line, print_json
from scrubgate.errors import JobFailure, UsageProblem


@click.command()
@existing_deal_option
@click.option("--head", "heads", multiple=True, metavar="SHA256", help="An earlier head that must be in it.")
@json_option
def log(deal_folder: Path, heads: tuple[str, ...], as_json: bool) -> None:
    """Print a deal's releases, deliveries, lookups, exclusions and shreds, and check their chain.

    It needs no key. Whoever can write the folder can write a whole new chain, so keep a head elsewhere.
    """
    from scrubgate import custody, ledger

    if not custody.is_a_deal(deal_folder) and not (deal_folder / ledger.LOG_FILE).exists():
        raise UsageProblem(f"{deal_folder} is not a deal.")
    entries, head, problem = ledger.read(deal_folder)
    known = {ledger.Head().sha256, *(entry["sha256"] for entry in entries)}
    if not known.issuperset(each.strip().lower() for each in heads):
        problem = problem or "a head that was given is not in it"
    if not known.issuperset(_certified_heads(deal_folder)):
        problem = problem or "the head that a certificate names is not in it"
    if as_json:
        print_json(
            {"version": 1, "ok": not problem, "problem": problem, "head": head.sha256, "entries": entries}
        )
    else:
        for entry in entries:
            click.echo(one_line(_line(entry)))
        if not problem:
            click.echo(f"The chain is intact. Its head is {head.sha256}." if entries else "The log is empty.")
    if problem:
        raise JobFailure(f"The log was changed or damaged: {problem}.")


def _line(entry: dict[str, Any]) -> str:
    facts = (f"{name}={json.dumps(fact, ensure_ascii=False)}" for name, fact in entry["facts"].items())
    return f"{entry['number']:>4}  {entry['time']}  {entry['event']!s:<9}  {' '.join(facts)}"


def _certified_heads(deal_folder: Path) -> list[str]:
    """Their signatures are for `verify` to check."""
    from scrubgate.deletion.shredding import CERTIFICATES

    heads = []
    for path in (deal_folder / CERTIFICATES).glob("*-key.json"):
        try:
            heads.append(json.loads(envelope.parse(path.read_text()).payload)["log"]["sha256"])
        except (ValueError, KeyError, TypeError):
            raise JobFailure(f"{path} is damaged: restore it from a backup.") from None
    return heads
