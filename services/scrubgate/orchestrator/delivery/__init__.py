"""The jobs that follow a release: deliver, reconcile and trace."""

from collections.abc import Callable, Iterable
from pathlib import Path

from scrubgate.orchestrator.delivery.delivering import deliver
from scrubgate.orchestrator.delivery.reconciling import reconcile
from scrubgate.orchestrator.delivery.task import Task
from scrubgate.orchestrator.delivery.tracing import trace
from scrubgate.orchestrator.source import Listed
from scrubgate.orchestrator.store import Store
from scrubgate.v1.orchestrator_pb2 import MODE_DELIVER, MODE_RECONCILE, MODE_TRACE, RunRequest

MODES = {MODE_DELIVER: deliver, MODE_RECONCILE: reconcile, MODE_TRACE: trace}


def run(
    request: RunRequest,
    homes: Path,
    out: Path,
    store: Store,
    source: Iterable[Listed],
    sealed_maps: list[bytes],
    progress: Callable[[str, int, int], None],
) -> dict[str, object]:
    return MODES[request.mode](Task(request, homes, out, store, list(source), sealed_maps, progress))
