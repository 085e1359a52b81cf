"""Starts a job's services and follows the job to its end."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import grpc

from deid_engine.hits import Detector
from scrubgate import custody, model_store, rpc, signing_key
from scrubgate.claim import MODELS_BY_MODE, Claim
from scrubgate.cli.claim_files import Order
from scrubgate.cli.terminal import progress_bar, warn
from scrubgate.errors import JobFailure
from scrubgate.launcher.process import launched
from scrubgate.v1.orchestrator_pb2 import Explained, Mode, RunRequest
from scrubgate.v1.orchestrator_pb2_grpc import OrchestratorServiceStub


def run_job(
    mode: Mode.ValueType,
    order: Order,
    deal: custody.Deal,
    source: Path,
    staging: Path | None = None,
    on_explained: Callable[[Explained], None] = lambda explained: None,
) -> dict[str, Any]:
    """Without `staging` the job only looks, and needs neither a signer nor the operator's keys."""
    folder = model_store.default_folder()
    services: dict[str, list[str | Path]] = {
        "detector": [folder, *_fetched_models(folder, order.claim)],
        "orchestrator": [source, staging] if staging else [source],
        "parser": [],
        "recheck": [],
        "media": [],
    }
    if staging:
        services["signer"] = [signing_key.ensure_key().absolute()]
    request = RunRequest(
        mode=mode,
        claim_json=order.claim.model_dump_json(exclude_unset=True),
        policy_sha256=order.policy_sha256,
        data_key=deal.data_key,
        stand_in_digits=deal.stand_in_digits,
        ephemeral=deal.folder is None,
        path_key=custody.path_key() if staging else b"",
        launcher="process",
    )
    with progress_bar() as show:
        show("Starting the services", 0, 0)
        with launched(services) as homes, rpc.connect(homes / "orchestrator") as channel:
            try:
                for reply in OrchestratorServiceStub(channel).Run(request):
                    if reply.HasField("progress"):
                        show(reply.progress.phase, reply.progress.done_bytes, reply.progress.total_bytes)
                    elif reply.HasField("explained"):
                        on_explained(reply.explained)
            except grpc.RpcError as error:
                if error.code() is grpc.StatusCode.FAILED_PRECONDITION:
                    raise JobFailure(str(error.details())) from None
                raise JobFailure("The orchestrator stopped unexpectedly; try `scrubgate doctor`.") from None
    result: dict[str, Any] = json.loads(reply.result_json)
    return result


def _fetched_models(folder: Path, claim: Claim) -> list[str]:
    """Downloads happen here, outside the sandbox. Only the span model can be done without."""
    aliases: list[str] = []
    for alias in MODELS_BY_MODE[claim.detectors]:
        try:
            model_store.fetch(folder, [alias])
        except model_store.ModelError as error:
            if alias is Detector.NAME_MODEL or not claim.resolved_profile.fallback_allowed:
                raise JobFailure(str(error)) from None
            warn(f"Going on with the rules and the name model only. {error}")
        else:
            aliases.append(alias)
    return aliases
