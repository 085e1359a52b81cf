"""Puts the gateway together, and runs it until a signal stops it."""

import logging
import os
import re
import signal
import ssl
import tempfile
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from scrubgate import __version__, model_store, signing_key
from scrubgate.errors import JobFailure, UsageProblem
from scrubgate.gateway.admission import CLAIM_BYTES
from scrubgate.gateway.allowances import Allowances
from scrubgate.gateway.calls import THREADS, Calls
from scrubgate.gateway.job_queue import JobQueue
from scrubgate.gateway.service import Gateway
from scrubgate.gateway.store import Limits, Store
from scrubgate.gateway.telemetry import LibraryLogs, Metrics, log
from scrubgate.gateway.vault import read_storage_key
from scrubgate.gateway.workbench import Workbench
from scrubgate.launcher.plan import Launcher, StageRunner
from scrubgate.launcher.remote_stages import RemoteStages
from scrubgate.storage import is_url, place_at
from scrubgate.v1 import gateway_pb2, gateway_pb2_grpc

_SERVICE = gateway_pb2.DESCRIPTOR.services_by_name["GatewayService"].full_name
_GRACE_SECONDS = 6  # Docker kills after 10.
_OPTIONS = [
    ("grpc.max_receive_message_length", CLAIM_BYTES + (1 << 20)),
    ("grpc.so_reuseport", 0),  # Or a second gateway would quietly take half of the calls.
    # A client that vanishes gives back its streams, and one that waits may ask whether we are alive.
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
]


@dataclass(frozen=True)
class Settings:
    """The flags of `scrubgate serve`."""

    listen: str
    tls: Path
    storage_key: Path
    store: Path
    launcher: str
    exchange: Path | None
    launcher_address: str | None
    launcher_tls: Path | None
    vault: str | None
    roots: Sequence[str]
    hosts: Sequence[str]
    source_urls: Sequence[str]
    out_urls: Sequence[str]
    concurrency: int
    attempts: int
    keep_hours: float
    max_source_gib: float
    max_source_files: int
    quota_gib: float
    metrics: str | None


def run(settings: Settings) -> None:
    logging.basicConfig(handlers=[LibraryLogs()], level=logging.WARNING)
    logging.captureWarnings(True)
    host, _ = _address(settings.listen, "--listen")
    metrics_address = settings.metrics and _address(settings.metrics, "--metrics")
    credentials = _credentials(settings.tls)
    bench = _workbench(settings)
    metrics = Metrics(bench.store)
    queue = JobQueue(bench, metrics, settings.concurrency, settings.attempts)

    calls = Calls(metrics)
    server = grpc.server(ThreadPoolExecutor(THREADS), interceptors=[calls], options=_OPTIONS)
    gateway_pb2_grpc.add_GatewayServiceServicer_to_server(
        Gateway(bench.store, queue, bench.allowances), server
    )
    status = health.HealthServicer()
    status.set(_SERVICE, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(status, server)
    reflection.enable_server_reflection([_SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME], server)

    stop = threading.Event()
    for ending in (signal.SIGTERM, signal.SIGINT):
        signal.signal(ending, lambda *_: stop.set())
    try:
        port = server.add_secure_port(settings.listen, credentials)
        metrics_port = metrics.serve(*metrics_address, lambda: not stop.is_set()) if metrics_address else None
    except (RuntimeError, OSError):
        places = " and ".join(filter(None, (settings.listen, settings.metrics)))
        raise JobFailure(f"Cannot listen on {places}: is a port in use?") from None
    queue.start()
    server.start()
    log("serving", address=f"{host}:{port}", metrics_port=metrics_port, version=__version__)
    try:
        while not stop.wait(0.5):  # A signal that reaches another thread does not wake this one.
            calls.cut_off_stalled()
    finally:
        log("stopping")
        status.enter_graceful_shutdown()
        stopped = server.stop(_GRACE_SECONDS)
        queue.stop(_GRACE_SECONDS)
        stopped.wait()
        log("stopped")


def _workbench(settings: Settings) -> Workbench:
    if (settings.launcher == "remote") != (settings.exchange is not None):
        raise UsageProblem("--launcher remote and --exchange go together.")
    stages = _stages(settings)
    private = [settings.store, settings.storage_key, settings.tls / "tls.key"]
    private += [settings.launcher_tls] if settings.launcher_tls else []
    # Where other clients' jobs work, and the key that signs their reports.
    private += [settings.exchange] if settings.exchange else [Path(tempfile.gettempdir())]
    private.append(signing_key.private_key_path())
    private += [Path(settings.vault)] if settings.vault and not is_url(settings.vault) else []
    allowances = Allowances(settings.roots, settings.hosts, private, settings.source_urls, settings.out_urls)
    limits = Limits(
        source_bytes=int(settings.max_source_gib * 2**30),
        source_files=settings.max_source_files,
        quota_bytes=int(settings.quota_gib * 2**30),
        keep_seconds=settings.keep_hours * 3600,
    )
    storage_key, launch = read_storage_key(settings.storage_key), None if stages else _launcher(settings)
    vault = place_at(settings.vault) if settings.vault else None
    sees_models = not (settings.exchange or stages) or "SCRUBGATE_MODELS" in os.environ
    model_folder = model_store.default_folder() if sees_models else None
    return Workbench(
        Store(settings.store, storage_key, limits), allowances, launch, model_folder, vault, stages
    )


def _stages(settings: Settings) -> StageRunner | None:
    address, tls = settings.launcher_address, settings.launcher_tls
    if settings.launcher != "kubernetes":
        if address or tls:
            raise UsageProblem("--launcher-address and --launcher-tls go with --launcher kubernetes.")
        return None
    if not (address and tls and settings.vault and is_url(settings.vault)):
        raise UsageProblem(
            "--launcher kubernetes needs --launcher-address, --launcher-tls, and a bucket as --vault "
            "(the chart's vault.url)."
        )
    _address(address, "--launcher-address")
    return RemoteStages(address, tls)


def _launcher(settings: Settings) -> Launcher:
    """The gateway's image holds only what the remote one imports."""
    if settings.exchange:
        from scrubgate.launcher.remote import RemoteLauncher

        return RemoteLauncher(settings.exchange)
    signing_key.ensure_key()
    if settings.launcher == "docker":
        from scrubgate.launcher.docker import DockerLauncher, DockerSettings

        return DockerLauncher(DockerSettings.from_environment())
    from scrubgate.launcher.process import launch

    return launch


def _address(text: str, flag: str) -> tuple[str, int]:
    match = re.fullmatch(r"([\w.-]+|\[[0-9A-Fa-f:.]+\]):([0-9]{1,5})", text)
    if not match or int(match[2]) >= 1 << 16 or match[1] == "unix":
        raise UsageProblem(f"{flag} takes HOST:PORT, such as 127.0.0.1:8443.")
    return match[1], int(match[2])


def _credentials(folder: Path) -> grpc.ServerCredentials:
    try:
        key, certificate, authority = (
            (folder / name).read_bytes() for name in ("tls.key", "tls.crt", "ca.crt")
        )
        # gRPC would report a bad key as a port that it cannot bind.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(folder / "tls.crt", folder / "tls.key", password="")
        context.load_verify_locations(folder / "ca.crt")
    except ssl.SSLError:
        raise UsageProblem(f"{folder} needs PEM certificates, and tls.crt's own unencrypted key.") from None
    except OSError as error:
        raise UsageProblem(f"Cannot read {error.filename} ({error.strerror}).") from None
    return grpc.ssl_server_credentials([(key, certificate)], authority, require_client_auth=True)
