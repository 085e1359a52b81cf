"""The orchestrator's calls to the other services. Their failures come back as holds, never as prose."""

import contextlib
import functools
import hashlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from deid_engine.report import envelope
from scrubgate import file_formats, rpc
from scrubgate.errors import JobFailure, ScratchFull, TransientFailure
from scrubgate.holds import Reason
from scrubgate.one_pagers import Block
from scrubgate.orchestrator.items import Held, Item
from scrubgate.orchestrator.replies import check_detectors_reply, checked_reading
from scrubgate.v1 import common_pb2, detector_pb2, media_pb2, parser_pb2, recheck_pb2, signer_pb2, worker_pb2
from scrubgate.v1.detector_pb2_grpc import DetectorServiceStub
from scrubgate.v1.media_pb2_grpc import MediaServiceStub
from scrubgate.v1.parser_pb2_grpc import ParserServiceStub
from scrubgate.v1.recheck_pb2_grpc import RecheckServiceStub
from scrubgate.v1.signer_pb2_grpc import SignerServiceStub
from scrubgate.v1.worker_pb2_grpc import WorkerServiceStub
from scrubgate.wire import FileFailure

Reply = TypeVar("Reply", bound=Message)

SERVICES = ("orchestrator", "parser", "detector", "recheck", "media", "signer")
_CALL_SECONDS = 900
_BYTES_FOR_ONE_ALLOWANCE = 64 << 20  # A larger file has `seconds_per_file` once more for each.
_BUNDLE_BYTES, _BUNDLE_REQUESTS = 1 << 18, 256
_REASONS = {
    "FAILURE_UNSUPPORTED_FORMAT": Reason.UNSUPPORTED_FORMAT,
    "FAILURE_ENCRYPTED": Reason.ENCRYPTED,
    "FAILURE_MALFORMED": Reason.MALFORMED,
    "FAILURE_TEXT_ENCODING": Reason.TEXT_ENCODING,
    "FAILURE_LIMIT_TIME": Reason.LIMIT_TIME,
    "FAILURE_LIMIT_MEMORY": Reason.LIMIT_MEMORY,
    "FAILURE_LIMIT_SIZE": Reason.LIMIT_SIZE,
    "FAILURE_LIMIT_DEPTH": Reason.LIMIT_DEPTH,
    "FAILURE_LIMIT_COUNT": Reason.LIMIT_COUNT,
    "FAILURE_LIMIT_PIXELS": Reason.LIMIT_PIXELS,
    "FAILURE_LIMIT_LENGTH": Reason.LIMIT_LENGTH,
    "FAILURE_MISSING_MODEL": Reason.MISSING_MODEL,
    "FAILURE_MACRO": Reason.MACRO,
    "FAILURE_NOT_A_FILE": Reason.NOT_A_FILE,
    "FAILURE_MISSING_PROGRAM": Reason.MISSING_PROGRAM,
}


class Workers:
    def __init__(self, homes: Path, seconds_per_file: int) -> None:
        # On first use, since a job that only looks has no signer.
        self._channel = functools.cache(
            lambda service: rpc.connect(homes / service, reads_in_the_caller=True)
        )
        self._seconds_per_file = seconds_per_file
        self._parser = ParserServiceStub(self._channel("parser"))
        self._recheck = RecheckServiceStub(self._channel("recheck"))
        self._media = MediaServiceStub(self._channel("media"))
        self.detector = DetectorServiceStub(self._channel("detector"))
        self._extract_small = self._of_one_request("parser", "Extract", parser_pb2.ExtractResponse)
        self._apply_small = self._of_one_request("parser", "Apply", parser_pb2.ApplyResponse)
        self._check_small = self._of_one_request("recheck", "Check", recheck_pb2.CheckResponse)
        self.detector_calls = 1  # How many it takes to keep it busy.

    def extract(self, item: Item) -> Iterator[parser_pb2.ExtractResponse]:
        requests = self._file(parser_pb2.ExtractRequest, item, unchanged(item))
        return self._bundled("parser", self._parser.Extract, self._extract_small, requests)

    def apply(self, item: Item, changes: Iterable[parser_pb2.ApplyRequest]) -> Iterator[bytes]:
        def requests() -> Iterator[parser_pb2.ApplyRequest]:
            yield from self._file(parser_pb2.ApplyRequest, item, unchanged(item))
            yield from changes

        replies = self._bundled("parser", self._parser.Apply, self._apply_small, requests())
        return (reply.chunk for reply in replies)

    def normalize(self, item: Item, clean: Iterable[bytes]) -> Iterator[parser_pb2.NormalizeResponse]:
        requests = self._file(parser_pb2.NormalizeRequest, item, clean)
        (first := next(requests)).header.format = item.clean_format
        return self._stream("parser", self._parser.Normalize, itertools.chain([first], requests))

    def plant(self, format_name: str, values: Mapping[str, str]) -> Iterator[bytes]:
        header = common_pb2.FileHeader(time_limit_seconds=_CALL_SECONDS)
        if format_name in file_formats.MEDIA:
            shown = media_pb2.ShowRequest(header=header, format=format_name, values=values)
            return (reply.chunk for reply in self._stream("media", self._media.Show, iter([shown])))
        picture = b"".join(self.plant("picture", values)) if format_name == "scan" else b""
        request = parser_pb2.PlantRequest(header=header, format=format_name, values=values, picture=picture)
        return (reply.chunk for reply in self._stream("parser", self._parser.Plant, iter([request])))

    def lay_out(self, blocks: Iterable[Block]) -> parser_pb2.LayOutResponse:
        request = parser_pb2.LayOutRequest(
            header=common_pb2.FileHeader(time_limit_seconds=_CALL_SECONDS),
            blocks=[parser_pb2.Block(style=style, text=text) for style, text in blocks],
        )
        replies = self._stream("parser", self._parser.LayOut, iter([request]))
        return next(replies, parser_pb2.LayOutResponse())

    def check(
        self, item: Item, clean: Iterable[bytes], owner: recheck_pb2.OwnerTerms | None = None
    ) -> Iterator[recheck_pb2.CheckResponse]:
        last = [recheck_pb2.CheckRequest(owner=owner)] if owner else []
        passed = {part.clean_digest for part in item.live_family() if part is not item}
        last += [recheck_pb2.CheckRequest(passed=digest) for digest in passed if digest]
        requests = itertools.chain(self._file(recheck_pb2.CheckRequest, item, clean), last)
        return self._bundled("recheck", self._recheck.Check, self._check_small, requests)

    def read_media(self, item: Item, settings: media_pb2.MediaSettings) -> Iterator[media_pb2.ReadResponse]:
        requests = self._medium(media_pb2.ReadRequest, item, settings)
        return checked_reading(self._stream("media", self._media.Read, requests))

    def clean_media(
        self, item: Item, settings: media_pb2.MediaSettings, rounds: Iterable[media_pb2.CleanRequest]
    ) -> Iterator[media_pb2.CleanResponse]:
        requests = itertools.chain(self._medium(media_pb2.CleanRequest, item, settings), rounds)
        return self._stream("media", self._media.Clean, requests)

    def ask(self, method: Callable[..., Reply], request: object) -> Reply:
        """One of the detector's calls."""
        try:
            untrusted = method(request, timeout=_CALL_SECONDS)
            check_detectors_reply(request, untrusted)
        except FileFailure:
            raise Held(Reason.DETECTOR_FAILED) from None
        except grpc.RpcError as error:
            if error.code() in (grpc.StatusCode.ABORTED, grpc.StatusCode.RESOURCE_EXHAUSTED):
                raise Held(Reason.DETECTOR_FAILED) from None
            raise _stopped("detector", error) from None
        return untrusted

    def insist(self, method: Callable[..., Reply], request: object) -> Reply:
        """One of the detector's calls that no single file can be held for."""
        try:
            return self.ask(method, request)
        except Held:
            raise JobFailure("The detector failed on the job as a whole; try `scrubgate doctor`.") from None

    def known_values(self) -> Iterator[detector_pb2.Known]:
        header = common_pb2.FileHeader(time_limit_seconds=_CALL_SECONDS)
        replies = self._replies("detector", self.detector.Export, detector_pb2.ExportRequest(), header, [])
        return (reply.known for reply in replies if reply.known.ByteSize())

    def adopt(self, known: Iterable[detector_pb2.Known]) -> None:
        # Drawn here, since grpc would take a failure to fetch them for their end.
        requests = [detector_pb2.AdoptRequest(known=each) for each in known]
        self.insist(self.detector.Adopt, iter(requests))

    def sign(self, report_json: str) -> str:
        method = SignerServiceStub(self._channel("signer")).Sign
        untrusted = _answer_of(
            "signer", method, signer_pb2.SignRequest(report_json=report_json)
        ).envelope_json
        try:
            envelope.open_envelope(untrusted, [self.public_key()])
        except ValueError:
            raise JobFailure("The signer's reply does not verify; try `scrubgate doctor`.") from None
        return untrusted

    def public_key(self) -> bytes:
        method = SignerServiceStub(self._channel("signer")).PublicKey
        return _answer_of("signer", method, signer_pb2.PublicKeyRequest()).public_key

    def describe(self, service: str, *, wants_code_hash: bool = False) -> worker_pb2.DescribeResponse:
        method = WorkerServiceStub(self._channel(service)).Describe
        return _answer_of(service, method, worker_pb2.DescribeRequest(wants_code_hash=wants_code_hash))

    def code_hash(self, service: str) -> str:
        return self.describe(service, wants_code_hash=True).code_hash

    def _file(self, request: Callable[..., Any], item: Item, chunks: Iterable[bytes]) -> Iterator[Any]:
        yield request(
            header=common_pb2.FileHeader(
                name=item.name,
                media_type=item.media_type,
                charset=item.charset,
                time_limit_seconds=self._seconds_per_file * (1 + item.size // _BYTES_FOR_ONE_ALLOWANCE),
                format=item.format if request is parser_pb2.ApplyRequest else "",
            )
        )
        yield from (request(chunk=chunk) for chunk in chunks)

    def _medium(
        self, request: Callable[..., Any], item: Item, settings: media_pb2.MediaSettings
    ) -> Iterator[Any]:
        requests = self._file(request, item, unchanged(item))
        return itertools.chain([next(requests), request(settings=settings)], requests)

    def _of_one_request(self, service: str, method: str, reply: type[Message]) -> Callable[..., Any]:
        """A streaming method, for a stream of one request. The service sees no difference."""
        return self._channel(service).unary_stream(
            f"/scrubgate.v1.{service.title()}Service/{method}",
            lambda request: request.SerializeToString(),
            reply.FromString,
        )

    def _bundled(
        self, service: str, method: Callable[..., Any], small: Callable[..., Any], requests: Iterator[Any]
    ) -> Iterator[Any]:
        """A small file goes as one message, which takes no thread at this end."""
        opening, size = [], 0
        for request in requests:
            opening.append(request)
            size += request.ByteSize()
            if size > _BUNDLE_BYTES or len(opening) > _BUNDLE_REQUESTS:
                yield from self._stream(service, method, itertools.chain(opening, requests))
                return
        yield from self._replies(service, small, type(opening[0])(bundle=opening), opening[0].header, [])

    def _stream(self, service: str, method: Callable[..., Any], requests: Iterator[Any]) -> Iterator[Any]:
        # grpc draws requests in a thread of its own, and would turn an error there into a log line.
        errors: list[Exception] = []
        first = next(requests)

        def guarded() -> Iterator[Any]:
            try:
                yield first
                yield from requests
            except Exception as error:
                errors.append(error)

        return self._replies(service, method, guarded(), first.header, errors)

    def _replies(
        self,
        service: str,
        method: Callable[..., Any],
        sent: object,
        header: common_pb2.FileHeader,
        errors: list[Exception],
    ) -> Iterator[Any]:
        # The worker enforces the time limit. This deadline is for a worker that is itself stuck.
        call = method(sent, timeout=2 * header.time_limit_seconds + 60)
        try:
            has_answered = False
            for untrusted in call:
                has_answered = has_answered or untrusted.ByteSize() > 0
                yield untrusted
            if not has_answered:  # It would read as a file with nothing in it.
                errors.append(Held(Reason.PARSER_CRASHED))
        except grpc.RpcError as error:
            errors.append(_failure_of(service, error))
            error.__traceback__ = None  # It is also the call, so this frame and `sent` would be in a cycle.
        finally:
            call.cancel()
        if errors:
            raise errors.pop(0)  # Left in the list, it would close another.


@contextlib.contextmanager
def holding(item: Item) -> Iterator[None]:
    """Whatever cannot be done to this item costs only the item."""
    try:
        yield
    except Held as held:
        item.hold = held.code
    except FileFailure:
        item.hold = Reason.PARSER_CRASHED


def reason_for(untrusted_failure: str) -> Reason:
    return _REASONS.get(untrusted_failure, Reason.PARSER_CRASHED)


def unchanged(item: Item) -> Iterator[bytes]:
    """Its bytes. Every service is held to those that the first was given."""
    digest = hashlib.sha256()
    for chunk in item.read():
        digest.update(chunk)
        yield chunk
    item.digest = item.digest or digest.digest()
    if item.digest != digest.digest():
        raise Held(Reason.SOURCE_CHANGED)


def _answer_of(service: str, method: Callable[..., Reply], request: Message) -> Reply:
    try:
        untrusted = method(request, timeout=_CALL_SECONDS)
    except grpc.RpcError as error:
        raise _stopped(service, error) from None
    if not untrusted.ByteSize():
        raise TransientFailure(f"The {service} service gave an empty reply; try `scrubgate doctor`.")
    return untrusted


def _failure_of(service: str, error: grpc.RpcError) -> Exception:
    match error.code():
        case grpc.StatusCode.ABORTED if error.details() == "FAILURE_DISK_FULL":
            return ScratchFull()
        case grpc.StatusCode.ABORTED:
            return Held(reason_for(error.details() or ""))
        case grpc.StatusCode.RESOURCE_EXHAUSTED:  # A message that is too large.
            return Held(Reason.PARSER_CRASHED)
        case grpc.StatusCode.DEADLINE_EXCEEDED:
            return Held(Reason.LIMIT_TIME)
    return _stopped(service, error)


def _stopped(service: str, error: grpc.RpcError) -> TransientFailure:
    return TransientFailure(
        f"The {service} service stopped working ({error.code().name}); try `scrubgate doctor`."
    )
