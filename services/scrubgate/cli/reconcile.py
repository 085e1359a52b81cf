import json
import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import click

from deid_engine.report.manifest import REPORT_FOLDER
from scrubgate import trust, verification
from scrubgate.cli.options import ANY_PATH, json_option
from scrubgate.cli.system import NeedsLinux, require_linux
from scrubgate.cli.terminal import counted, one_line, print_json, warn
from scrubgate.cli.verify import failure_reason, trust_options, trusted_keys
from scrubgate.delivery import reconciliation
from scrubgate.errors import JobFailure, UsageProblem

_RECORDS_SHOWN = 20
_PROOF_BYTES = 64 << 20


@click.command()
@click.argument("copy", type=ANY_PATH, required=False)
@click.option(
    "--prove",
    type=(str, click.IntRange(1, 1 << 62)),
    metavar="PATH NUMBER",
    help="Print the proof that this file's record was delivered. Rows and messages count from 1.",
)
@click.option(
    "--proof", "proof_file", type=ANY_PATH, metavar="FILE", help="Check such a proof. Needs no COPY."
)
@trust_options
@json_option
def reconcile(
    copy: Path | None,
    prove: tuple[str, int] | None,
    proof_file: Path | None,
    key_files: tuple[Path, ...],
    trust_files: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Name the files and records of a received copy that are missing, changed or extra.

    COPY is the folder that a package was unpacked into, or its clean/.
    """
    keys = trusted_keys(key_files, trust_files)
    if proof_file and not (copy or prove):
        _check_proof(proof_file, keys, as_json)
        return
    if not copy or proof_file:
        raise UsageProblem("Give COPY, or else --proof alone.")
    if not (os.access(copy, os.X_OK) and copy.is_dir()):
        raise UsageProblem(
            f"{copy} is not a folder: unpack the package with `age -d -i KEY PACKAGE | tar x`."
        )
    verdict = verification.verify(copy, [], keys, most_listed=reconciliation.MOST_LISTED)
    if not prove:
        _compare(verdict, keys, as_json)
    elif verdict.ok or verdict.delivery:
        path = Path(prove[0]).as_posix()
        click.echo(_with_the_parser(verdict.folder, [path], keys, path, prove[1]), nl=False)
    else:
        raise JobFailure(f"Nothing can be proved, since {failure_reason(verdict)}.")


def _compare(verdict: verification.Verdict, keys: list[trust.TrustedKey], as_json: bool) -> None:
    result = reconciliation.of_files(verdict)
    if verdict.delivery and verdict.delivery["leaves"]["records"] and result["changed"]:
        try:
            result["records"] = json.loads(_with_the_parser(verdict.folder, result["changed"], keys))[
                "records"
            ]
        except ModuleNotFoundError:
            warn("To see which records have changed, install Scrubgate with its `all` extra.")
        except NeedsLinux:
            warn("To see which records have changed, run this on Linux.")
    if as_json:
        print_json(result)
    elif verdict.ok:
        records = (
            f" and {counted(verdict.delivery['leaves']['records'], 'record')}" if verdict.delivery else ""
        )
        click.echo(
            f"Reconciled: {counted(verdict.files, 'file')}{records}, as signed by key {verdict.key_id}."
        )
    else:
        for line in _differences(result):
            click.echo(one_line(line))
    if not verdict.ok:
        raise JobFailure(f"The copy is not what was signed: {failure_reason(verdict)}.")


def _differences(result: dict[str, Any]) -> Iterator[str]:
    for state in ("missing", "changed", "extra"):
        for path in result[state]:
            yield f"{state}: {path}"
            records = result["records"].get(path, {})
            if records and not any(records.values()):
                yield "  every record is there, unchanged"
            for what, numbers in records.items():
                if numbers:
                    yield f"  {what} record{'s' * (len(numbers) > 1)}: {_some_of(numbers)}"


def _some_of(numbers: list[int]) -> str:
    more = len(numbers) - _RECORDS_SHOWN
    return ", ".join(map(str, numbers[:_RECORDS_SHOWN])) + f" and {more:,} more" * (more > 0)


def _with_the_parser(
    copy: Path,
    paths: Collection[str],
    keys: list[trust.TrustedKey],
    proved_path: str = "",
    proved_record: int = 0,
) -> str:
    """A job on these files alone. The rest of this command needs no service."""
    require_linux()
    from scrubgate import custody, transfer
    from scrubgate.cli.after_release import finished_job
    from scrubgate.delivery import layout
    from scrubgate.source_tree import entries_of, open_listed
    from scrubgate.storage.streams import files_in
    from scrubgate.v1.orchestrator_pb2 import MODE_RECONCILE, DeliveryOrder

    if not proved_path.isprintable():
        raise UsageProblem("That is not the path of a delivered file.")
    wanted = set(paths)
    entries = (
        each for each in entries_of(copy) if each.path in wanted or each.path.startswith(f"{REPORT_FOLDER}/")
    )
    order = DeliveryOrder(
        trust_json=trust.serialize(trust.strictest(keys)),
        proved_path=proved_path,
        proved_record=proved_record,
    )
    files = transfer.items_for(entries, open_listed)
    with finished_job(MODE_RECONCILE, files, custody.ephemeral_deal(), order) as (_, take):
        written = {entry.path: b"".join(chunks) for entry, chunks in files_in(take())}
    return written[layout.PROOF_FILE if proved_record else layout.RECONCILIATION_FILE].decode()


def _check_proof(path: Path, keys: list[trust.TrustedKey], as_json: bool) -> None:
    try:
        with path.open("rb") as file:
            proved = reconciliation.check_proof(file.read(_PROOF_BYTES), keys)
    except OSError as error:
        raise UsageProblem(f"Cannot read {path} ({error.strerror}).") from None
    if as_json:
        print_json({"version": 1, "ok": True, **proved._asdict()})
        return
    delivery = proved.delivery
    click.echo(
        one_line(
            f"Proved: record {proved.record} of {proved.path} was delivered to {delivery['buyer']} "
            f"on {delivery['deliveredAt'][:10]}, in version {delivery['copyVersion']}."
        )
    )
    for place, text in proved.fields:
        click.echo(one_line(f"  {place}: {text}"))
