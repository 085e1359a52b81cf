"""JSON logs and Prometheus metrics. Neither takes a value, a path or a term from a request."""

import functools
import json
import logging
import socket
import sys
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from http import HTTPStatus
from http.server import ThreadingHTTPServer
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, MetricsHandler, ProcessCollector

from scrubgate.gateway.store import Store
from scrubgate.v1 import gateway_pb2 as api

_PREFIX = "scrubgate_gateway"
_SECONDS = (1, 5, 15, 60, 300, 900, 3600, 4 * 3600, 24 * 3600)


def log(event: str, level: str = "info", **fields: object) -> None:
    time = datetime.now(UTC).isoformat(timespec="milliseconds")
    sys.stderr.write(json.dumps({"time": time, "level": level, "event": event, **fields}) + "\n")


def label(enum: type[api.JobType] | type[api.JobState], number: Any) -> str:
    return enum.Name(number).split("_", 2)[2].lower()


class LibraryLogs(logging.Handler):
    """Says only where a library complained, since its words may quote a request."""

    def emit(self, record: logging.LogRecord) -> None:
        log("library", level=record.levelname.lower(), logger=record.name, line=record.lineno)


class Metrics:
    def __init__(self, store: Store) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        ours: dict[str, Any] = {"namespace": _PREFIX, "registry": self.registry}
        self.calls = Counter("calls", "Calls that ended.", ["method", "code"], **ours)
        self.streams = Gauge("open_streams", "Uploads, downloads and watches in progress.", **ours)
        self.finished = Counter("jobs_finished", "Jobs that finished.", ["type", "state"], **ours)
        self.retries = Counter("retries", "Failed attempts that were queued again.", **ours)
        self.attempt_seconds = Histogram(
            "attempt_seconds", "How long attempts ran.", ["type"], buckets=_SECONDS, **ours
        )

        def figure(statement: str, *values: object) -> float:
            return float(store.query(statement, *values)[0][0])

        jobs = Gauge("jobs", "Jobs in the store.", ["state"], **ours)
        for state in filter(None, api.JobState.values()):
            count = functools.partial(figure, "SELECT count(*) FROM jobs WHERE state = ?", state)
            jobs.labels(label(api.JobState, state)).set_function(count)
        stored = Gauge("stored_bytes", "Encrypted bytes in the store.", ["kind"], **ours)
        for table in ("jobs", "uploads"):
            total = functools.partial(figure, f"SELECT total(stored_bytes) FROM {table}")
            stored.labels(table).set_function(total)

    def serve(self, host: str, port: int, is_serving: Callable[[], bool]) -> int:
        """Answers /healthz, for what cannot show a certificate, and /metrics. Gives the port."""

        class Handler(MetricsHandler):
            registry = self.registry
            timeout = 10

            def do_GET(self) -> None:
                if self.path == "/healthz":
                    self.send_response(HTTPStatus.OK if is_serving() else HTTPStatus.SERVICE_UNAVAILABLE)
                    self.end_headers()
                else:
                    super().do_GET()

        class Server(ThreadingHTTPServer):
            address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

            def handle_error(self, request: object, client_address: object) -> None:
                log("metrics_request_failed", level="warning")

        server = Server((host.strip("[]"), port), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return server.server_port
