"""A launcher or a scanner that is away, a full disk, a stalled client, and whose turn it is."""

import contextlib
import sqlite3
import threading
from types import SimpleNamespace

import grpc
import pytest

from scrubgate.client import JOB_ERROR_CODE_UNAVAILABLE, JOB_STATE_QUEUED, Source
from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.gateway import workbench
from scrubgate.gateway.allowances import Allowances
from scrubgate.gateway.job_queue import JobQueue
from scrubgate.gateway.store import Limits, Store
from scrubgate.gateway.telemetry import Metrics
from scrubgate.orchestrator.malware import Scanner
from scrubgate.v1 import gateway_pb2 as api
from scrubgate.v1.files_pb2 import FileEntry, FileItem
from scrubgate.v1.orchestrator_pb2 import RunResponse
from tests.gateway.serving import RULES_CLAIM, STAFF, refusal, until

FILE = [FileItem(entry=FileEntry(path=b"a")), FileItem(chunk=b"text")]


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store", bytes(32), Limits(1 << 30, 100, 1 << 30, keep_seconds=3600))


def queued(store, client="alice", upload_id=None):
    source = Source(upload_id=upload_id or store.add_upload(client, FILE)["id"])
    request = api.SubmitJobRequest(
        idempotency_key=source.upload_id, type=api.JOB_TYPE_MANIFEST, source=source
    )
    return store.add_job(client, request, lambda: None)["id"]


def queue_of(store, launch):
    """Not started: a test takes its turns for it."""
    return JobQueue(workbench.Workbench(store, Allowances([], [], []), launch, None), Metrics(store), 1, 1)


def failing(failure):
    def launch(job_id, plan):
        raise failure("No services.")

    return launch


def test_a_job_outlasts_a_launcher_that_is_away(own_gateway, user):
    (exchange := user.home / "exchange").mkdir()
    own_gateway.start("--attempts", "1", "--launcher", "remote", "--exchange", exchange)
    with own_gateway.client() as client:
        job = client.scrub(Source(upload_id=client.upload(user.write({"staff.csv": STAFF})).id), RULES_CLAIM)
        waiting = next(now for now in client.watch(job.id) if now.attempts > 1 and now.HasField("error"))
        assert (waiting.state, waiting.error.code) == (JOB_STATE_QUEUED, JOB_ERROR_CODE_UNAVAILABLE)
        assert refusal(client.wait, job.id, timeout=0.5).startswith("DEADLINE_EXCEEDED")
        own_gateway.kill()
        assert refusal(client.wait, job.id, timeout=0.5).startswith("DEADLINE_EXCEEDED")
        own_gateway.start("--attempts", "1")
        assert client.wait(job.id).state == api.JOB_STATE_SUCCEEDED


@pytest.mark.parametrize(
    ("failure", "tries", "state", "code"),
    [
        (TransientFailure, 358, api.JOB_STATE_QUEUED, api.JOB_ERROR_CODE_UNAVAILABLE),
        (TransientFailure, 359, api.JOB_STATE_FAILED, api.JOB_ERROR_CODE_UNAVAILABLE),
        (JobFailure, 0, api.JOB_STATE_FAILED, api.JOB_ERROR_CODE_MISCONFIGURED),
    ],
)
def test_the_wait_for_a_launcher_has_an_end(store, failure, tries, state, code):
    job_id, queue = queued(store), queue_of(store, failing(failure))
    store.change("UPDATE jobs SET attempts = ?", tries)
    queue._run_next()
    job = queue.job("alice", job_id)
    assert (job.state, job.error.code) == (state, code)


@pytest.mark.parametrize(("replies", "state"), [(0, api.JOB_STATE_QUEUED), (1, api.JOB_STATE_FAILED)])
def test_a_scanner_costs_an_attempt_only_if_it_goes_in_mid_job(store, tmp_path, monkeypatch, replies, state):
    def run(request, on_reply, shelf):
        for _ in range(replies):
            on_reply(RunResponse())
        Scanner(tmp_path / "absent", 1)

    monkeypatch.setattr(
        workbench, "JobSession", lambda _: contextlib.nullcontext(SimpleNamespace(put=list, run=run))
    )
    job_id, queue = queued(store), queue_of(store, lambda *_: contextlib.nullcontext())
    queue._run_next()
    assert queue.job("alice", job_id).state == state


def test_clients_take_turns_at_one_job_at_a_time(store):
    for client in "aaabbc":
        queued(store, client)
    queue = queue_of(store, failing(JobFailure))
    for _ in range(6):
        queue._run_next()
    assert "".join(row[0] for row in store.query("SELECT client FROM jobs ORDER BY finished")) == "abcaba"


def fill_the_disk(store, until_objects):
    """The database can be written again once only so many objects are left."""
    change = store.change

    def change_if_there_is_room(*arguments):
        if len(store.vault.names()) > until_objects:
            error = sqlite3.OperationalError()
            error.sqlite_errorcode = sqlite3.SQLITE_FULL
            raise error
        change(*arguments)

    store.change = change_if_there_is_room


def test_a_full_disk_orphans_nothing_and_can_be_freed(store):
    upload_id = store.add_upload("alice", FILE)["id"]
    job_id = queued(store)
    before = store.vault.names()
    fill_the_disk(store, until_objects=1)
    for add in (lambda: store.add_upload("alice", FILE), lambda: queued(store, upload_id=upload_id)):
        with pytest.raises(sqlite3.OperationalError):
            add()
    assert store.vault.names() == before
    store.delete("jobs", "alice", job_id)
    assert store.vault.names() == {f"{upload_id}.files"}
    assert [row["id"] for row in store.query("SELECT id FROM jobs UNION SELECT id FROM uploads")] == [
        upload_id
    ]


def test_expiry_goes_on_until_it_has_freed_enough(store):
    for _ in range(3):
        store.add_upload("alice", FILE)
    store.change("UPDATE uploads SET expires = 1")
    fill_the_disk(store, until_objects=0)
    with pytest.raises(sqlite3.OperationalError):
        store.expire()
    store.expire()
    assert (store.vault.names(), store.query("SELECT * FROM uploads")) == (set(), [])


@pytest.fixture
def stalled():
    """Makes a stream of requests that stops after these, and does not end."""
    over = threading.Event()

    def requests(*first):
        yield from first
        over.wait()

    yield requests
    over.set()


def test_calls_without_their_request_cannot_starve_another_client(gateway, stalled):
    with gateway.channel(gateway.tls("bob")) as channel:
        get = channel.stream_unary("/scrubgate.v1.GatewayService/GetJob")
        calls = [get.future(stalled()) for _ in range(200)]
        until(lambda: sum(call.done() for call in calls) >= 200 - 32, seconds=20)
        assert {call.code() for call in calls if call.done()} == {grpc.StatusCode.UNAVAILABLE}
        gateway.stub("alice").ListJobs(api.ListJobsRequest(), timeout=10)


def test_a_stalled_call_is_cut_off_and_leaves_nothing(own_gateway, stalled):
    own_gateway.entry = [
        "-c",
        "import runpy, scrubgate.gateway.calls as calls; calls._REQUEST_SECONDS = calls._SILENCE_SECONDS = 1;"
        "runpy.run_module('scrubgate', run_name='__main__')",
    ]
    own_gateway.operator.environment["GRPC_VERBOSITY"] = "NONE"
    store = Store(own_gateway.store, bytes(32), Limits(1 << 30, 100, 1 << 30, keep_seconds=3600))
    job_id = queued(store)
    store.write_files("alice", job_id, [FILE[0], *[FileItem(chunk=bytes(1 << 20))] * 64])
    store.change("UPDATE jobs SET state = ?", api.JOB_STATE_SUCCEEDED)
    store._lock_file.close()
    (own_gateway.certs / "storage.key").write_text(bytes(32).hex())
    before = own_gateway.start().objects()

    with own_gateway.channel(own_gateway.tls()) as channel:
        get = channel.stream_unary("/scrubgate.v1.GatewayService/GetJob").future(stalled())
        stub = own_gateway.stub()
        upload = stub.CreateUpload.future(stalled(api.CreateUploadRequest(items=FILE)))
        download = stub.DownloadResult(api.DownloadResultRequest(job_id=job_id))
        until(lambda: len(own_gateway.events("call")) == 3)
        assert {event["code"] for event in own_gateway.events("call")} == {"CANCELLED"}
        assert {get.code(), upload.code()} == {grpc.StatusCode.CANCELLED}
        assert refusal(list, download).startswith("CANCELLED")
    assert own_gateway.objects() == before
