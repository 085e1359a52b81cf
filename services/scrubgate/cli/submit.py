import contextlib
import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from scrubgate.cli.options import (
    ANY_PATH,
    HELD_EXIT,
    PATH_OR_URL,
    claim_options,
    deal_options,
    fail_on_hold_option,
    json_option,
    shards_option,
)
from scrubgate.cli.places import check_places, readable_source, staged
from scrubgate.cli.terminal import one_line, print_json, progress_bar, warn
from scrubgate.errors import JobFailure, UsageProblem

if TYPE_CHECKING:
    from scrubgate.client import Client, Job
    from scrubgate.storage.urls import Url

_WRONG_USAGE = ("INVALID_ARGUMENT", "OUT_OF_RANGE", "PERMISSION_DENIED")


@dataclass
class _Stored:
    """What this command has put on the gateway so far."""

    upload_id: str = ""
    map_upload_id: str = ""
    job_id: str = ""
    has_the_only_map: bool = False  # Of an OUT that already counts.


@click.command()
@click.argument("source", type=PATH_OR_URL)
@click.argument("out", type=PATH_OR_URL)
@click.option(
    "--server",
    envvar="SCRUBGATE_SERVER",
    default="localhost:8443",
    show_default=True,
    metavar="HOST:PORT",
    help="The gateway.",
)
@click.option(
    "--tls",
    envvar="SCRUBGATE_TLS",
    type=ANY_PATH,
    required=True,
    metavar="DIR",
    help="Has your tls.crt and tls.key, and ca.crt.",
)
@claim_options
@deal_options
@shards_option
@click.option("--keep", is_flag=True, help="Leave the upload and the job on the gateway until they expire.")
@fail_on_hold_option
@json_option
def submit(
    source: "Path | Url",
    out: "Path | Url",
    server: str,
    tls: Path,
    deal_folder: Path | None,
    ephemeral: bool,
    stand_in_digits: int | None,
    kek_file: Path | None,
    shards: int,
    keep: bool,
    fail_on_hold: bool,
    as_json: bool,
    **claim_flags: Any,
) -> None:
    """As `scrub`, but on a gateway: upload SOURCE, follow the job, and download it to OUT.

    A SOURCE or OUT that is a bucket's URL is opened by the gateway, with its own credentials.
    """
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    from scrubgate import custody, kept_exclusions, map_parts
    from scrubgate.cli import summary
    from scrubgate.cli.claim_files import build_claim
    from scrubgate.cli.deals import choose_deal
    from scrubgate.desk import lessons
    from scrubgate.map_store import MapStore, Stored
    from scrubgate.v1.gateway_pb2 import JOB_TYPE_SCRUB, Deal, SubmitJobRequest

    root = _uploadable(source) if isinstance(source, Path) else source
    order = build_claim(**claim_flags)
    choice = choose_deal(root, order.claim, deal_folder, ephemeral, stand_in_digits, kek_file)
    check_places(root, out, choice.folder, choice.kek_file)
    if isinstance(root, Path) and tls.resolve().is_relative_to(root):
        raise UsageProblem(f"The keys in {tls} would lie inside SOURCE: keep them apart.")
    with _connected(server, tls) as client:
        next(client.uploads(), None)  # A wrong address or certificate must not leave a new deal behind.
        path_key = custody.path_key()  # So that `scrubgate held` works on OUT.
        deal = choice.open()
        maps = MapStore(deal.folder, deal.data_key) if deal.folder else None
        version, parts = maps.read() if maps else Stored()
        request = SubmitJobRequest(
            idempotency_key=secrets.token_hex(16),
            type=JOB_TYPE_SCRUB,
            claim_json=lessons.taught(order.claim, deal).model_dump_json(exclude_unset=True),
            policy_sha256=order.policy_sha256,
            deal=Deal(
                data_key=deal.data_key if maps else b"",
                stand_in_digits=deal.stand_in_digits,
                keeps_map=maps is not None,
                exclusions=kept_exclusions.read(deal.folder),
            ),
            path_key=path_key,
            shards=shards if shards > 1 else 0,
            out_url="" if isinstance(out, Path) else str(out),
        )
        stored = _Stored()
        try:
            with _staging(out) as staging, progress_bar() as show:
                if isinstance(root, Path):
                    upload = client.upload(root, partial(show, "Uploading"))
                    stored.upload_id = request.source.upload_id = upload.id
                else:
                    request.source.url = str(root)
                if parts:
                    map_parts.write_parts(staging / map_parts.FOLDER, parts)
                    stored.map_upload_id = client.upload(staging / map_parts.FOLDER).id
                    request.deal.map_upload_ids.append(stored.map_upload_id)
                stored.job_id = client.submit(request).id
                job = _followed(client, stored.job_id, show)
                stored.has_the_only_map = bool(maps and request.out_url)
                shutil.rmtree(staging)
                client.download(job.id, staging, partial(show, "Downloading"))
                if maps:
                    maps.commit(staging, version)
                    lessons.keep_sample(deal, staging)
                stored.has_the_only_map = False
        finally:
            if stored.has_the_only_map:
                warn(f"OUT is complete, but the deal lacks its map: the gateway keeps job {stored.job_id}.")
            elif stored != _Stored() and not keep:
                _erase(server, tls, stored)
    key_id = json.loads(job.finish.envelope_json)["kid"]
    result = json.loads(job.finish.summary_json) | {"out": str(out), "deal": deal.folder and str(deal.folder)}
    summary.warn_of_weaknesses(result)
    summary.warn_of_unused_rules(result)
    if as_json:
        print_json(result | {"public_key": None, "key_id": key_id})
    else:
        summary.print_summary(result | {"public_key": f"the gateway's signing.pub (key id {key_id})"}, source)
    if fail_on_hold and any(result["holds"].values()):
        raise click.exceptions.Exit(HELD_EXIT)


def _uploadable(source: Path) -> Path:
    from scrubgate.storage import place_at, vault

    if vault.is_a_vault(place_at(root := readable_source(source))):
        raise UsageProblem(
            f"{source} is a vault, which a gateway reads only in a bucket: use `scrubgate scrub`."
        )
    return root


@contextlib.contextmanager
def _staging(out: "Path | Url") -> Iterator[Path]:
    if isinstance(out, Path):
        with staged(out) as staging:
            yield staging
    else:
        with tempfile.TemporaryDirectory(prefix="scrubgate-") as folder:
            (staging := Path(folder, "deal")).mkdir()
            yield staging


def _followed(client: "Client", job_id: str, show: Callable[[str, int, int], None]) -> "Job":
    from scrubgate.v1 import gateway_pb2 as api

    for job in client.watch(job_id):
        if job.progress.phase:
            show(one_line(job.progress.phase), job.progress.done_bytes, job.progress.total_bytes)
        elif job.state == api.JOB_STATE_QUEUED:
            show(
                f"Waiting to try again: {one_line(job.error.message)}" if job.error.message else "Queued",
                0,
                0,
            )
    if job.state != api.JOB_STATE_SUCCEEDED:
        raise JobFailure(one_line(job.error.message) or "The job was cancelled on the gateway.")
    return job


@contextlib.contextmanager
def _connected(server: str, tls: Path) -> Iterator["Client"]:
    from scrubgate.client import Client, GatewayError
    from scrubgate.transfer import InvalidStream

    try:
        client = Client(server, tls)
    except OSError as error:
        raise UsageProblem(f"Cannot read {error.filename} ({error.strerror}).") from None
    try:
        with client:
            yield client
    except InvalidStream as problem:
        raise JobFailure(f"The gateway's result cannot be used: {problem}.") from None
    except GatewayError as error:
        if error.code.name == "UNAVAILABLE":
            raise JobFailure(
                f"The gateway at {server} does not answer, or does not accept the certificate in {tls} "
                f"({one_line(str(error))})."
            ) from None
        raise (UsageProblem if error.code.name in _WRONG_USAGE else JobFailure)(
            one_line(str(error))
        ) from None


def _erase(server: str, tls: Path, stored: _Stored) -> None:
    from scrubgate.client import Client, GatewayError

    try:
        with Client(server, tls) as client:  # A new one does not wait for a gateway that is away.
            if stored.job_id:
                client.delete(stored.job_id)  # And with it the upload.
            elif stored.upload_id:
                client.delete_upload(stored.upload_id)
            if stored.map_upload_id:
                client.delete_upload(stored.map_upload_id)
    except GatewayError as error:
        if error.code.name != "NOT_FOUND":
            warn("The gateway could not be told to delete your files, so it keeps them until they expire.")
