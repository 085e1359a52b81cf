"""Calls to a running fetcher. It has spoken to a stranger's server, so its replies are checked."""

import contextlib
import re
from collections.abc import Collection, Iterator
from itertools import chain, islice

import grpc

from scrubgate import rpc
from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.launcher.pins import resolve
from scrubgate.launcher.plan import JobServices, Plan
from scrubgate.quantity import Quantity
from scrubgate.rates import KINDS
from scrubgate.storage.addresses import patience
from scrubgate.v1 import fetcher_pb2 as pb
from scrubgate.v1.fetcher_pb2_grpc import FetcherServiceStub

_STAMPS_PER_MESSAGE = 50_000
_TRACE = re.compile(r"\w{1,60} at [\w.-]{0,40}/?[\w.<> -]{1,60}:\d{1,6}", re.ASCII)
_STOPPED = "The fetcher stopped unexpectedly; try again."
_PASSING = (pb.FETCH_FAILURE_UNREACHABLE, pb.FETCH_FAILURE_NO_ROOM)
_SENTENCES = {
    pb.FETCH_FAILURE_UNREACHABLE: "The source did not answer, or broke off: "
    "check its host and port, and try again.",
    pb.FETCH_FAILURE_CERTIFICATE: "The source's TLS certificate is not trusted, or is for another host: "
    "if a private authority signed it, give that with --ca-file.",
    pb.FETCH_FAILURE_NO_TLS: "The source offers no TLS on that port: turn it on there, or give --no-tls.",
    pb.FETCH_FAILURE_CREDENTIAL: "The source refused the account: check its name, its credential, "
    "what it may read, and whether it may connect from here and in this way.",
    pb.FETCH_FAILURE_NOT_FOUND: "The source has no such bucket, database, folder or repository.",
    pb.FETCH_FAILURE_ELSEWHERE: "The source points to another host, which the fetcher does not follow: "
    "give its present address, or a bucket's own region.",
    pb.FETCH_FAILURE_OBJECT_FORMAT: "The repository has SHA-256 ids, which a scrub cannot rewrite.",
    pb.FETCH_FAILURE_NO_ROOM: "The fetcher's scratch folder is full.",
    pb.FETCH_FAILURE_ENCODING: "The database holds text that is not valid in its own encoding.",
}


def plan_for(origin: pb.Origin) -> Plan:
    """The host is resolved once, here, and the fetcher gets only those addresses."""
    pins = resolve([(origin.host, origin.port)])
    origin.addresses[:] = [pin.address for pin in pins]
    origin.patience_seconds = patience()
    return Plan(pins=pins, fetches=True)


class PullSession(contextlib.AbstractContextManager["PullSession"]):
    def __init__(self, services: JobServices, origin: pb.Origin) -> None:
        self._origin = origin
        self._channel = rpc.connect(services.orchestrator)
        self._fetcher = FetcherServiceStub(self._channel)
        self.facts: dict[str, object] = {"egress_pinned": services.egress_pinned}  # Whole after a call.

    def __exit__(self, *_: object) -> None:
        self.cancel()

    def cancel(self) -> None:
        """From any thread. The call in progress ends in a TransientFailure."""
        self._channel.close()

    def fetch(self, known: Collection[bytes] = ()) -> Iterator[pb.Fetched]:
        """The items are the whole source only if no error follows them."""
        stamps = iter(known)
        batches = iter(lambda: list(islice(stamps, _STAMPS_PER_MESSAGE)), [])
        requests = chain([pb.FetchRequest(origin=self._origin)], (pb.FetchRequest(stamps=s) for s in batches))
        reply, is_empty = pb.FetchResponse(), True
        with _as_job_failures():
            for reply in self._fetcher.Fetch(requests):
                is_empty &= not reply.items
                yield from reply.items
        self._end(reply)
        if is_empty:
            raise JobFailure("The source is empty, or the account may read nothing in it.")

    def measure(self) -> Quantity:
        with _as_job_failures():
            reply = self._fetcher.Measure(pb.MeasureRequest(origin=self._origin))
        self._end(reply)
        quantity = Quantity()
        quantity.unreadable = reply.ending.unreadable
        for kind in reply.kinds.keys() & KINDS:
            quantity.add(kind, reply.kinds[kind].bytes, reply.kinds[kind].files)
        return quantity

    def _end(self, untrusted_reply: pb.FetchResponse | pb.MeasureResponse) -> None:
        ending = untrusted_reply.ending
        if not untrusted_reply.HasField("ending"):
            raise TransientFailure(_STOPPED)
        if ending.failure:
            trace = ending.trace if _TRACE.fullmatch(ending.trace) else "no known cause"
            sentence = _SENTENCES.get(ending.failure, f"The fetcher cannot read this source ({trace}).")
            raise (TransientFailure if ending.failure in _PASSING else JobFailure)(sentence)
        self.facts |= {"unreadable": ending.unreadable, "outside_snapshot": ending.outside_snapshot}


@contextlib.contextmanager
def _as_job_failures() -> Iterator[None]:
    try:
        yield
    except (grpc.RpcError, ValueError):  # The second is a closed channel.
        raise TransientFailure(_STOPPED) from None
