"""The `process` launcher: each service is a subprocess that confines itself and dies with this one."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from scrubgate import model_store, rpc, signing_key
from scrubgate.errors import JobFailure, ScratchFull, TransientFailure
from scrubgate.full_disk import is_scratch_full
from scrubgate.launcher import clamd
from scrubgate.launcher.plan import JobServices, Plan
from scrubgate.launcher.workspace import scratch_workspace

_START_SECONDS = 600  # Hashing and loading the models from a slow disk takes minutes.
# Nothing else is inherited: an operator's shell often holds credentials.
_INHERITED = ("CUDA_VISIBLE_DEVICES", "LD_LIBRARY_PATH", "OMP_NUM_THREADS", "PATH", "PYTHONPATH")


def launch(job_id: str, plan: Plan, *, signs: bool = True) -> contextlib.AbstractContextManager[JobServices]:
    """The files come and go by stream. Egress is not pinned: the orchestrator gets no network socket."""
    return _for_a_pull(plan) if plan.fetches else _for_a_job(plan, [], signs=signs)


def launch_on(source: Path, out: Path | None, plan: Plan) -> contextlib.AbstractContextManager[JobServices]:
    """The orchestrator reads and writes the folders itself. With no `out`, nothing is signed."""
    return _for_a_job(plan, [source, out] if out else [source], signs=out is not None)


@contextlib.contextmanager
def _for_a_pull(plan: Plan) -> Iterator[JobServices]:
    """Landlock can hold the fetcher to its pins' ports, but not to their addresses."""
    with launched({"fetcher": []}, audit=plan.audit, ports=[pin.port for pin in plan.pins]) as homes:
        yield JobServices("process", homes / "fetcher")


@contextlib.contextmanager
def _for_a_job(plan: Plan, folders: Sequence[Path], *, signs: bool) -> Iterator[JobServices]:
    models = model_store.default_folder()
    services: dict[str, Sequence[str | Path]] = {
        "detector": [models, *plan.models],
        "orchestrator": folders,
        "parser": [],
        "recheck": [models],
        "media": [models],
    }
    if signs:
        services["signer"] = [signing_key.ensure_key().absolute()]
    found = clamd.find()
    scanner = None if isinstance(found, clamd.Absent) else found
    with launched(services, audit=plan.audit, scanner=scanner) as homes:
        yield JobServices("process", homes / "orchestrator", scans_for_malware=scanner is not None)


@contextlib.contextmanager
def launched(
    services: Mapping[str, Sequence[str | Path]],
    *,
    audit: bool = False,
    scanner: clamd.Running | clamd.Installed | None = None,
    ports: Sequence[int] = (),
) -> Iterator[Path]:
    """Start each service with its arguments, and give the folder that holds their homes."""
    with contextlib.ExitStack() as stack:
        with _blaming_a_full_disk():
            folder = stack.enter_context(scratch_workspace("scrubgate-job-"))
            started = {
                name: _start(stack, folder / name, arguments, audit, ports)
                for name, arguments in services.items()
            }
            for process in started.values():
                stack.callback(process.kill)  # All at once, before the first is waited for.
            deadline = time.monotonic() + _START_SECONDS
            if scanner:
                _provide_scanner(stack, folder / "clamd", scanner, deadline)
            for name, process in started.items():
                _await_health(folder / name, process, deadline)
        yield folder


@contextlib.contextmanager
def _blaming_a_full_disk() -> Iterator[None]:
    """A service that cannot start there cannot write down why."""
    try:
        yield
    except (OSError, TransientFailure):
        if is_scratch_full():
            raise ScratchFull from None
        raise


def _provide_scanner(
    stack: contextlib.ExitStack, home: Path, scanner: clamd.Running | clamd.Installed, deadline: float
) -> None:
    from scrubgate.clamd_client import Clamd  # The gateway's image has this module and no clamd package.

    if isinstance(scanner, clamd.Running):
        home.mkdir(mode=0o700)
        (home / "socket").symlink_to(scanner.socket)
        if not Clamd(home).answers():
            raise TransientFailure(f"No clamd answers at {scanner.socket}, which SCRUBGATE_CLAMD names.")
        return
    process = _start(stack, home, scanner, audit=False, package="scrubgate.launcher")
    client = Clamd(home)
    while not client.answers():
        if process.poll() is not None:
            raise JobFailure(
                f"clamd could not start ({_last_words(home, process)}): mend the signatures in "
                f"{scanner.signatures}, or set SCRUBGATE_CLAMD to a running clamd's socket, or to `off`."
            )
        if time.monotonic() > deadline:
            raise TransientFailure(f"clamd did not start within {_START_SECONDS} seconds.")
        time.sleep(0.05)


def inherited_environment() -> dict[str, str]:
    return {name: os.environ[name] for name in _INHERITED if name in os.environ}


def _start(
    stack: contextlib.ExitStack,
    home: Path,
    arguments: Sequence[str | Path],
    audit: bool,
    ports: Sequence[int] = (),
    package: str = "scrubgate",
) -> subprocess.Popen[bytes]:
    home.mkdir(mode=0o700)
    environment = inherited_environment()
    environment |= {"HOME": str(home), "TMPDIR": str(home), "SCRUBGATE_PARENT": str(os.getpid())}
    if audit:
        environment["SCRUBGATE_AUDIT"] = "1"
    if ports:
        environment["SCRUBGATE_PINNED_PORTS"] = ",".join(map(str, ports))
    with (home / "stderr").open("wb") as log:
        process = subprocess.Popen(
            # -P keeps the working folder, which may be the user's data, off the import path.
            [sys.executable, "-P", "-X", "utf8", "-m", f"{package}.{home.name}", home, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log,
            env=environment,
            start_new_session=True,  # No terminal to write to, and Ctrl-C reaches only us.
        )
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process


def _await_health(home: Path, process: subprocess.Popen[bytes], deadline: float) -> None:
    with rpc.connect(home) as channel:
        check = health_pb2_grpc.HealthStub(channel).Check  # type: ignore[attr-defined]
        while process.poll() is None:
            with contextlib.suppress(grpc.RpcError):
                reply = check(health_pb2.HealthCheckRequest(), timeout=0.5, wait_for_ready=True)
                if reply.status == health_pb2.HealthCheckResponse.SERVING:
                    return
            if time.monotonic() > deadline:
                raise TransientFailure(
                    f"The {home.name} service did not start within {_START_SECONDS} seconds."
                )
    last_words = _last_words(home, process)
    if process.returncode == os.EX_CONFIG:
        raise JobFailure(last_words)
    raise TransientFailure(f"The {home.name} service could not start ({last_words}); try `scrubgate doctor`.")


def _last_words(home: Path, process: subprocess.Popen[bytes]) -> str:
    """Safe to show, from a service that has seen no file yet."""
    said = (home / "stderr").read_text(errors="replace").strip().splitlines()
    return said[-1] if said else f"status {process.returncode}"
