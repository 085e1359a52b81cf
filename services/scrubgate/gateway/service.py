"""The calls of gateway.proto."""

import sqlite3
import threading
from collections.abc import Iterator
from functools import partial

from grpc import ServicerContext, StatusCode

from scrubgate import transfer
from scrubgate.gateway import deletion
from scrubgate.gateway.admission import admit, require_known_fields
from scrubgate.gateway.allowances import Allowances
from scrubgate.gateway.calls import client_of
from scrubgate.gateway.deal_index import DealIndex
from scrubgate.gateway.job_queue import JobQueue
from scrubgate.gateway.refusal import Refusal
from scrubgate.gateway.store import Store, page_token
from scrubgate.gateway.telemetry import log
from scrubgate.gateway.vault import Unreadable
from scrubgate.v1 import gateway_pb2 as api
from scrubgate.v1.files_pb2 import FileItem
from scrubgate.v1.gateway_pb2_grpc import GatewayServiceServicer

_WATCH_SECONDS = 0.2
_PAGE_BYTES = 2 << 20  # By default a gRPC client takes 4 MiB.


class Gateway(GatewayServiceServicer):
    def __init__(self, store: Store, queue: JobQueue, allowances: Allowances) -> None:
        self._store = store
        self._queue = queue
        self._allowances = allowances
        self._lookups = deletion.Lookups(store)

    def CreateUpload(
        self, request_iterator: Iterator[api.CreateUploadRequest], context: ServicerContext
    ) -> api.CreateUploadResponse:
        def untrusted_items() -> Iterator[FileItem]:
            for request in request_iterator:
                if request.HasField("expected"):
                    self._store.require_fit(client, request.expected)
                require_known_fields(request)
                yield from request.items

        client = client_of(context)
        row = self._store.add_upload(client, untrusted_items())
        if not context.is_active():  # gRPC can end the requests of a cancelled call as if they were whole.
            self._store.delete("uploads", client, row["id"])
            raise Refusal(StatusCode.CANCELLED, "The call was cut short.")
        return api.CreateUploadResponse(upload=_upload(row))

    def ListUploads(
        self, request: api.ListUploadsRequest, context: ServicerContext
    ) -> api.ListUploadsResponse:
        rows, more = self._store.page("uploads", client_of(context), request.page_size, request.page_token)
        return api.ListUploadsResponse(
            uploads=map(_upload, rows), next_page_token=page_token(rows[-1]) if more else ""
        )

    def DeleteUpload(
        self, request: api.DeleteUploadRequest, context: ServicerContext
    ) -> api.DeleteUploadResponse:
        self._store.delete("uploads", client_of(context), request.upload_id)
        log("upload_deleted", upload=request.upload_id, client=client_of(context))
        return api.DeleteUploadResponse()

    def SubmitJob(self, request: api.SubmitJobRequest, context: ServicerContext) -> api.SubmitJobResponse:
        client = client_of(context)
        deals = DealIndex(self._store, client)

        def begin() -> None:
            admit(client, request, self._allowances)
            if request.type == api.JOB_TYPE_SHRED:  # Now, so that neither the queue nor a quota delays it.
                for job_id in deals.shred(request.shred)[1]:
                    self._queue.stop_attempt(job_id)
                    log("job_deleted", job=job_id, client=client)

        row = self._store.add_job(client, request, begin, partial(deals.note_job, request))
        log("job_submitted", job=row["id"], client=client)
        return api.SubmitJobResponse(job=self._queue.described(row))

    def GetJob(self, request: api.GetJobRequest, context: ServicerContext) -> api.GetJobResponse:
        client = client_of(context)
        job_id = request.job_id or self._store.job_id_for(client, request.idempotency_key)
        return api.GetJobResponse(job=self._queue.job(client, job_id))

    def ListJobs(self, request: api.ListJobsRequest, context: ServicerContext) -> api.ListJobsResponse:
        rows, more = self._store.page("jobs", client_of(context), request.page_size, request.page_token)
        jobs: list[api.Job] = []
        size = 0
        for job in map(self._queue.described, rows):
            if (size := size + job.ByteSize()) > _PAGE_BYTES and jobs:
                more = True
                break
            jobs.append(job)
        return api.ListJobsResponse(
            jobs=jobs, next_page_token=page_token(rows[len(jobs) - 1]) if more else ""
        )

    def WatchJob(
        self, request: api.WatchJobRequest, context: ServicerContext
    ) -> Iterator[api.WatchJobResponse]:
        client, sent, ended = client_of(context), None, threading.Event()
        context.add_callback(ended.set)
        while context.is_active():
            if (job := self._queue.job(client, request.job_id)) != sent:
                yield api.WatchJobResponse(job=(sent := job))
            if job.HasField("finish_time"):
                return
            if self._queue.stopping.is_set():
                raise Refusal(StatusCode.UNAVAILABLE, "The gateway is stopping; the job is kept.")
            ended.wait(_WATCH_SECONDS)
        raise Refusal(StatusCode.CANCELLED, "The call was cut short.")

    def CancelJob(self, request: api.CancelJobRequest, context: ServicerContext) -> api.CancelJobResponse:
        self._queue.cancel(client_of(context), request.job_id)
        return api.CancelJobResponse(job=self._queue.job(client_of(context), request.job_id))

    def DeleteJob(self, request: api.DeleteJobRequest, context: ServicerContext) -> api.DeleteJobResponse:
        self._queue.delete(client_of(context), request.job_id)
        log("job_deleted", job=request.job_id, client=client_of(context))
        return api.DeleteJobResponse()

    def DownloadResult(
        self, request: api.DownloadResultRequest, context: ServicerContext
    ) -> Iterator[api.DownloadResultResponse]:
        self._store.require_result(client_of(context), request.job_id)
        try:
            for items in transfer.in_messages(self._store.read_files(request.job_id)):
                yield api.DownloadResultResponse(items=items)
        except Unreadable:
            self._store.require_result(client_of(context), request.job_id)  # It may have just been deleted.
            raise Refusal(StatusCode.DATA_LOSS, "The stored result is damaged: run the job again.") from None

    def Lookup(self, request: api.LookupRequest, context: ServicerContext) -> api.LookupResponse:
        require_known_fields(request)
        return self._lookups.answer(client_of(context), request)

    def Exclude(self, request: api.ExcludeRequest, context: ServicerContext) -> api.ExcludeResponse:
        require_known_fields(request)
        return deletion.exclude(self._store, client_of(context), request)


def _upload(row: sqlite3.Row) -> api.Upload:
    upload = api.Upload(id=row["id"], volume=api.Volume(files=row["files"], bytes=row["bytes"]))
    upload.create_time.FromNanoseconds(row["created"])
    upload.expire_time.FromNanoseconds(row["expires"])
    return upload
