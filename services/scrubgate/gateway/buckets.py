"""Sources and results in the buckets that the operator lets jobs name. The credentials are the gateway's."""

import contextlib
from collections.abc import Callable, Iterable, Iterator

from grpc import StatusCode

from scrubgate import storage
from scrubgate.errors import JobFailure, TransientFailure, UsageProblem
from scrubgate.gateway.refusal import Refusal
from scrubgate.storage import Place, vault
from scrubgate.storage.urls import Url, parse_url
from scrubgate.transfer import file_of
from scrubgate.v1 import gateway_pb2 as api
from scrubgate.v1.files_pb2 import FileItem

NOT_THIS_DEALS = "The source is a vault that holds no finished pull under this job's data key."
Keep = Callable[[Iterable[FileItem]], None]  # Stores a result.


class AllowedPrefixes:
    def __init__(self, allowances: Iterable[tuple[str | None, str]], verb: str) -> None:
        """Each is a client, or None for all of them, and a URL."""
        self._prefixes = [(client, parse_url(url)) for client, url in allowances]
        self._verb = verb
        for _, prefix in self._prefixes:
            storage.place_at(str(prefix))  # A missing extra shows at the start, and not in a job.

    def url(self, client: str, untrusted_url: str) -> Url:
        """Sends no request, so the answer never shows what exists."""
        try:
            url = parse_url(untrusted_url)
        except UsageProblem as problem:
            raise Refusal(StatusCode.INVALID_ARGUMENT, problem.message) from None
        if not any(prefix.holds(url) for who, prefix in self._prefixes if who in (None, client)):
            message = f"A URL is outside the prefixes that this client may {self._verb}."
            raise Refusal(StatusCode.PERMISSION_DENIED, message)
        return url

    def place(self, client: str, untrusted_url: str) -> Place:
        return storage.place_at(str(self.url(client, untrusted_url)))


def admit_urls(
    client: str, request: api.SubmitJobRequest, read: AllowedPrefixes, write: AllowedPrefixes
) -> None:
    source = read.url(client, request.source.url) if request.source.HasField("url") else None
    if not request.out_url:
        return
    if request.type not in (api.JOB_TYPE_SCRUB, api.JOB_TYPE_DELIVER):
        raise Refusal(StatusCode.INVALID_ARGUMENT, "Only a scrub or deliver job takes an out_url.")
    out = write.url(client, request.out_url)
    if source and source.holds(out):
        raise Refusal(StatusCode.INVALID_ARGUMENT, "The result would lie inside the source.")


def items_at(source: Place, data_key: bytes) -> Iterator[FileItem]:
    with opened(source, data_key) as place:
        yield from storage.items_of(place)


@contextlib.contextmanager
def opened(source: Place, data_key: bytes) -> Iterator[Place]:
    try:
        yield vault.opened(source, data_key or None)
    except TransientFailure:
        raise
    except JobFailure as failure:
        raise Refusal(StatusCode.NOT_FOUND, failure.message) from None
    except UsageProblem:
        raise Refusal(StatusCode.NOT_FOUND, NOT_THIS_DEALS) from None


@contextlib.contextmanager
def keeping(out: Place | None, job_id: str, keep_here: Keep) -> Iterator[Keep]:
    """With a bucket, the gateway keeps only the deal's files, and has them on disk before the report."""
    if out is None:
        yield keep_here
        return

    def keep_for_the_deal(files: dict[str, bytes]) -> None:
        keep_here(item for path, content in files.items() for item in file_of(path, [content]))

    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(storage.claim_out(out, job_id))
        except UsageProblem:  # Its sentence has the URL, which no log may.
            raise JobFailure("The result's prefix is in use, and is never overwritten.") from None
        yield lambda items: storage.write_out(items, out, job_id, keep_for_the_deal)
