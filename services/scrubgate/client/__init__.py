"""A client for the gateway. It needs only grpcio and protobuf.

The names in `__all__` are public. docs/gateway.md describes them.
"""

import contextlib
import json
import os
import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import grpc

from scrubgate.client import _transfers
from scrubgate.client._patience import PAUSE_SECONDS, GatewayError, Patience
from scrubgate.client._transfers import Progress
from scrubgate.deal_keys import deal_id_of, salt_of
from scrubgate.v1 import gateway_pb2 as api
from scrubgate.v1.gateway_pb2 import (
    JOB_ERROR_CODE_DATA_LOSS,
    JOB_ERROR_CODE_INTERNAL,
    JOB_ERROR_CODE_INTERRUPTED,
    JOB_ERROR_CODE_MISCONFIGURED,
    JOB_ERROR_CODE_NOT_ALLOWED,
    JOB_ERROR_CODE_QUOTA_EXCEEDED,
    JOB_ERROR_CODE_REFUSED,
    JOB_ERROR_CODE_SOURCE_UNUSABLE,
    JOB_ERROR_CODE_UNAVAILABLE,
    JOB_STATE_CANCELLED,
    JOB_STATE_FAILED,
    JOB_STATE_QUEUED,
    JOB_STATE_RUNNING,
    JOB_STATE_SUCCEEDED,
    JOB_TYPE_DELIVER,
    JOB_TYPE_MANIFEST,
    JOB_TYPE_PULL,
    JOB_TYPE_QUANTIFY,
    JOB_TYPE_RECONCILE,
    JOB_TYPE_RELEASE,
    JOB_TYPE_SAMPLE,
    JOB_TYPE_SCRUB,
    JOB_TYPE_SHRED,
    JOB_TYPE_TRACE,
    Deal,
    ExcludeResponse,
    Finish,
    Job,
    JobError,
    LookupKey,
    Remote,
    Source,
    SubmitJobRequest,
    Upload,
)
from scrubgate.v1.gateway_pb2_grpc import GatewayServiceStub
from scrubgate.wire import MAX_MESSAGE_BYTES

__all__ = [
    "JOB_ERROR_CODE_DATA_LOSS",
    "JOB_ERROR_CODE_INTERNAL",
    "JOB_ERROR_CODE_INTERRUPTED",
    "JOB_ERROR_CODE_MISCONFIGURED",
    "JOB_ERROR_CODE_NOT_ALLOWED",
    "JOB_ERROR_CODE_QUOTA_EXCEEDED",
    "JOB_ERROR_CODE_REFUSED",
    "JOB_ERROR_CODE_SOURCE_UNUSABLE",
    "JOB_ERROR_CODE_UNAVAILABLE",
    "JOB_STATE_CANCELLED",
    "JOB_STATE_FAILED",
    "JOB_STATE_QUEUED",
    "JOB_STATE_RUNNING",
    "JOB_STATE_SUCCEEDED",
    "JOB_TYPE_DELIVER",
    "JOB_TYPE_MANIFEST",
    "JOB_TYPE_PULL",
    "JOB_TYPE_QUANTIFY",
    "JOB_TYPE_RECONCILE",
    "JOB_TYPE_RELEASE",
    "JOB_TYPE_SAMPLE",
    "JOB_TYPE_SCRUB",
    "JOB_TYPE_SHRED",
    "JOB_TYPE_TRACE",
    "Client",
    "Deal",
    "Finish",
    "GatewayError",
    "Job",
    "JobError",
    "LookupKey",
    "Remote",
    "Source",
    "SubmitJobRequest",
    "Upload",
    "lookup_key_of",
]

_Reply = TypeVar("_Reply")
_Path = str | os.PathLike[str]

_CALL_SECONDS = 60
_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.use_local_subchannel_pool", 1),
]


class Client(contextlib.AbstractContextManager["Client"]):
    def __init__(self, address: str, tls: _Path, *, patience_seconds: float = 300) -> None:
        """`tls` is a folder with ca.crt, tls.crt and tls.key.

        Once the gateway has answered, calls outlast its absence for up to `patience_seconds`. Before that
        they fail at once, since a wrong address or certificate looks the same.
        """
        files = (Path(tls, name).read_bytes() for name in ("ca.crt", "tls.key", "tls.crt"))
        self._channel = grpc.secure_channel(address, grpc.ssl_channel_credentials(*files), _OPTIONS)
        self._gateway = GatewayServiceStub(self._channel)
        self._patiently = Patience(patience_seconds)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()

    def upload(self, source: _Path, on_bytes: Progress = lambda done, total: None) -> Upload:
        """A file or a folder. Links inside a folder are not followed, and the job lists them as held."""
        root = Path(source).resolve(strict=True)
        expected = _transfers.volume_of(root)
        return self._patiently(lambda: _transfers.send(self._gateway, root, expected, on_bytes))

    def scrub(
        self,
        source: Source,
        claim: Mapping[str, object] | None = None,
        *,
        deal: Deal | None = None,
        path_key: bytes = b"",
        hosts: Sequence[str] = (),
        idempotency_key: str = "",
        out_url: str = "",
        shards: int = 0,
    ) -> Job:
        """With `out_url`, OUT is written to that bucket, and `download` gives only the deal's files."""
        return self._submit_as(
            idempotency_key,
            type=api.JOB_TYPE_SCRUB,
            source=source,
            claim_json=json.dumps(dict(claim or {}), sort_keys=True),
            deal=deal,
            path_key=path_key,
            hosts=hosts,
            out_url=out_url,
            shards=shards,
        )

    def manifest(self, source: Source, *, idempotency_key: str = "") -> Job:
        return self._submit_as(idempotency_key, type=api.JOB_TYPE_MANIFEST, source=source)

    def pull(self, remote: Remote, *, idempotency_key: str = "") -> Job:
        """Once it has succeeded, `Source(job_id=job.id)` names what it copied."""
        return self._submit_as(idempotency_key, type=JOB_TYPE_PULL, source=Source(remote=remote))

    def quantify(
        self,
        source: Source,
        claim: Mapping[str, object] | None = None,
        *,
        cores: int = 0,
        deal: Deal | None = None,
        idempotency_key: str = "",
    ) -> Job:
        """The answer is the job's `finish.summary_json`. Only a vault needs `deal`."""
        return self._submit_as(
            idempotency_key,
            type=api.JOB_TYPE_QUANTIFY,
            source=source,
            claim_json=json.dumps(dict(claim or {}), sort_keys=True),
            cores=cores,
            deal=deal,
        )

    def sample(self, source: Source, deal: Deal, *, idempotency_key: str = "") -> Job:
        """The result is sample.jsonl, as `scrubgate review --export` writes it."""
        return self._submit_as(
            idempotency_key, type=JOB_TYPE_SAMPLE, source=source, deal=Deal(data_key=deal.data_key)
        )

    def release(
        self,
        source: Source,
        deal: Deal,
        marks: Iterable[Mapping[str, object]],
        *,
        consent: Sequence[str] = (),
        sample_upload_id: str = "",
        idempotency_key: str = "",
    ) -> Job:
        """Each mark is a line of `scrubgate review --marks`. The job fails if they do not pass the gate."""
        lines = "".join(f"{json.dumps(dict(mark))}\n" for mark in marks).encode()
        review = api.Review(marks_jsonl=lines, consent=_lines(consent), sample_upload_id=sample_upload_id)
        keys = Deal(data_key=deal.data_key)
        return self._submit_as(
            idempotency_key, type=JOB_TYPE_RELEASE, source=source, deal=keys, review=review
        )

    def lookup(
        self,
        key: LookupKey,
        identifiers: Sequence[str],
        *,
        map_upload_ids: Sequence[str] = (),
        deliveries_upload_id: str = "",
    ) -> dict[str, Any]:
        """What `scrubgate lookup --json` prints."""
        request = api.LookupRequest(
            key=key,
            identifiers=_lines(identifiers),
            map_upload_ids=map_upload_ids,
            deliveries_upload_id=deliveries_upload_id,
        )
        result: dict[str, Any] = json.loads(self._call(self._gateway.Lookup, request).result_json)
        return result

    def exclude(self, deal: Deal, identifiers: Sequence[str]) -> ExcludeResponse:
        """Keep the reply's `exclusions`, and set them in the deal of every later job."""
        request = api.ExcludeRequest(
            data_key=deal.data_key, identifiers=_lines(identifiers), exclusions=deal.exclusions
        )
        return self._call(self._gateway.Exclude, request)

    def shred(
        self,
        deal_id: str,
        *,
        lookup_key: bool = False,
        backup_days: int | None = None,
        idempotency_key: str = "",
    ) -> Job:
        """What the gateway stores of the deal is gone when this returns. The job signs the certificate."""
        key = api.SHRED_KEY_LOOKUP if lookup_key else api.SHRED_KEY_DATA
        return self._submit_as(
            idempotency_key,
            type=api.JOB_TYPE_SHRED,
            shred=api.Shred(deal_id=deal_id, key=key, backup_days=backup_days),
        )

    def deliver(
        self,
        source: Source,
        deal: Deal,
        *,
        buyer: str,
        recipient: str,
        deliveries_upload_id: str = "",
        marked_misses: Iterable[str] = (),
        out_url: str = "",
        idempotency_key: str = "",
    ) -> Job:
        """Leave `deliveries_upload_id` out only for a deal's first delivery."""
        asked = api.Delivery(
            buyer=buyer,
            recipient=recipient,
            deliveries_upload_id=deliveries_upload_id,
            marked_misses=marked_misses,
        )
        return self._submit_as(
            idempotency_key, type=JOB_TYPE_DELIVER, source=source, deal=deal, delivery=asked, out_url=out_url
        )

    def reconcile(
        self, source: Source, *, prove: tuple[str, int] = ("", 0), idempotency_key: str = ""
    ) -> Job:
        """`prove` is a file's path and the number of a record in it."""
        asked = api.Delivery(proved_path=prove[0], proved_record=prove[1])
        return self._submit_as(idempotency_key, type=JOB_TYPE_RECONCILE, source=source, delivery=asked)

    def trace(
        self, source: Source, deal: Deal, *, deliveries_upload_id: str, idempotency_key: str = ""
    ) -> Job:
        asked = api.Delivery(deliveries_upload_id=deliveries_upload_id)
        return self._submit_as(idempotency_key, type=JOB_TYPE_TRACE, source=source, deal=deal, delivery=asked)

    def _submit_as(self, idempotency_key: str, **fields: Any) -> Job:
        return self.submit(
            api.SubmitJobRequest(idempotency_key=idempotency_key or secrets.token_hex(16), **fields)
        )

    def submit(self, request: api.SubmitJobRequest) -> Job:
        return self._call(self._gateway.SubmitJob, request).job

    def get(self, job_id: str) -> Job:
        return self._call(self._gateway.GetJob, api.GetJobRequest(job_id=job_id)).job

    def find(self, idempotency_key: str) -> Job | None:
        """The job that was submitted with this key, for as long as it is kept."""
        try:
            return self._call(self._gateway.GetJob, api.GetJobRequest(idempotency_key=idempotency_key)).job
        except GatewayError as error:
            if error.code is grpc.StatusCode.NOT_FOUND:
                return None
            raise

    def watch(self, job_id: str, *, timeout: float | None = None) -> Iterator[Job]:
        """The job now, and whenever it changes. The last one is finished.

        After `timeout` seconds it raises a GatewayError with DEADLINE_EXCEEDED, and the job goes on.
        """
        deadline = None if timeout is None else time.monotonic() + timeout

        def begin() -> tuple[api.WatchJobResponse, "grpc._CallIterator[api.WatchJobResponse]"]:
            left = None if deadline is None else deadline - time.monotonic()
            if left is not None and left <= 0:
                raise GatewayError(grpc.StatusCode.DEADLINE_EXCEEDED, "The job has not finished in time.")
            replies = self._gateway.WatchJob(api.WatchJobRequest(job_id=job_id), timeout=left)
            return next(replies), replies

        while True:
            first, replies = self._patiently(begin)
            try:
                yield first.job
                yield from (reply.job for reply in replies)
                return
            except grpc.RpcError:  # Beginning again tells a gateway that is away from a job that is gone.
                time.sleep(PAUSE_SECONDS)
            finally:
                replies.cancel()

    def wait(self, job_id: str, *, timeout: float | None = None) -> Job:
        """The finished job, which may have failed or been cancelled. `timeout` is as for `watch`."""
        return next(job for job in self.watch(job_id, timeout=timeout) if job.HasField("finish_time"))

    def download(self, job_id: str, out: _Path, on_bytes: Progress = lambda done, total: None) -> None:
        """Into a new folder, which is removed again if the download fails."""
        folder, total = Path(out), self.get(job_id).finish.shipped.bytes
        self._patiently(lambda: _transfers.fetch(self._gateway, job_id, folder, total, on_bytes))

    def cancel(self, job_id: str) -> Job:
        return self._call(self._gateway.CancelJob, api.CancelJobRequest(job_id=job_id)).job

    def delete(self, job_id: str) -> None:
        """Also erases the job's upload, unless another job names it."""
        self._call(self._gateway.DeleteJob, api.DeleteJobRequest(job_id=job_id))

    def delete_upload(self, upload_id: str) -> None:
        self._call(self._gateway.DeleteUpload, api.DeleteUploadRequest(upload_id=upload_id))

    def jobs(self) -> Iterator[Job]:
        """Newest first."""
        request = api.ListJobsRequest()
        while True:
            page = self._call(self._gateway.ListJobs, request)
            yield from page.jobs
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def uploads(self) -> Iterator[Upload]:
        """Newest first."""
        request = api.ListUploadsRequest()
        while True:
            page = self._call(self._gateway.ListUploads, request)
            yield from page.uploads
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def _call(self, method: Callable[..., _Reply], request: object) -> _Reply:
        return self._patiently(lambda: method(request, timeout=_CALL_SECONDS))


def lookup_key_of(deal: Deal) -> LookupKey:
    if not deal.data_key:
        raise ValueError("a deal with no data key has no lookup key")
    return LookupKey(
        salt=salt_of(deal.data_key), deal_id=deal_id_of(deal.data_key), stand_in_digits=deal.stand_in_digits
    )


def _lines(identifiers: Sequence[str]) -> Sequence[str]:
    return [identifiers] if isinstance(identifiers, str) else identifiers
