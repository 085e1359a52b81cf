"""Crashes, retries, cancelling, quotas and expiry."""

import shutil
import signal
import sqlite3
from pathlib import Path

import psutil
import pytest

from scrubgate.client import Deal, Source
from scrubgate.transfer import items_of
from scrubgate.v1 import gateway_pb2 as api
from tests.gateway.serving import RULES_CLAIM, STAFF, refusal, until
from tests.jobs.running import tree

STORED = Path(__file__).parent / "store-1"


def submitted(client, user, claim=RULES_CLAIM, **options):
    return client.scrub(
        Source(upload_id=client.upload(user.write({"staff.csv": STAFF})).id), claim, **options
    )


def in_mid_job(client, job, attempt=1):
    before = ("", "Starting the services")
    next(now for now in client.watch(job.id) if now.attempts == attempt and now.progress.phase not in before)


def kill_services(gateway):
    for service in psutil.Process(gateway.process.pid).children():
        service.kill()


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGTERM, 0)])
def test_stopping_the_gateway_in_mid_job_loses_no_job(own_gateway, user, ending, status):
    with own_gateway.start("--attempts", "1").client() as client:
        jobs = [submitted(client, user, deal=Deal(data_key=bytes(32))) for _ in range(2)]
        in_mid_job(client, jobs[0])
        assert client.get(jobs[1].id).state == api.JOB_STATE_QUEUED  # One at a time.
        own_gateway.process.send_signal(ending)
        assert own_gateway.process.wait() == status
        orphan = own_gateway.store / f"objects/{'0' * 32}.files.draft"
        orphan.touch()
        own_gateway.start("--attempts", "1")
        ended = [client.wait(job.id) for job in jobs]
        assert [(job.state, job.attempts) for job in ended] == [(api.JOB_STATE_SUCCEEDED, n) for n in (2, 1)]
        assert ended[0].finish.merkle_root == ended[1].finish.merkle_root
    assert not orphan.exists() and not any(own_gateway.operator.scratch.iterdir())


def test_a_retryable_failure_is_tried_a_bounded_number_of_times(own_gateway, user):
    with own_gateway.start("--attempts", "2").client() as client:
        job = submitted(client, user)
        in_mid_job(client, job)
        kill_services(own_gateway)
        waiting = next(now for now in client.watch(job.id) if now.state != api.JOB_STATE_RUNNING)
        assert (waiting.state, waiting.error.retryable) == (api.JOB_STATE_QUEUED, True)
        in_mid_job(client, job, attempt=2)
        kill_services(own_gateway)
        failed = client.wait(job.id)
    assert (failed.state, failed.attempts, failed.error.retryable) == (api.JOB_STATE_FAILED, 2, True)
    assert failed.error.code == api.JOB_ERROR_CODE_INTERRUPTED
    assert own_gateway.objects(job.id) == [f"{job.id}.error"]


def test_a_permanent_failure_is_not_tried_again(gateway, user):
    with gateway.client() as client:
        strict = submitted(client, user, {})
        manifest = client.manifest(Source(upload_id=client.upload(user.home / "source").id))
        for job, words, code in (
            (strict, "models fetch", api.JOB_ERROR_CODE_MISCONFIGURED),
            (manifest, "not a finished output", api.JOB_ERROR_CODE_REFUSED),
        ):
            failed = client.wait(job.id)
            assert (failed.state, failed.attempts, failed.error.retryable) == (api.JOB_STATE_FAILED, 1, False)
            assert words in failed.error.message and failed.error.code == code


def test_cancelling_stops_the_services_and_a_waiting_path_is_checked_again(own_gateway, user):
    folder = own_gateway.operator.write({"staff.csv": STAFF}, "shared/swapped")
    gateway = own_gateway.start("--allow-root", folder.parent)
    with gateway.client() as client:
        running, queued = submitted(client, user), submitted(client, user)
        swapped = client.scrub(Source(path=str(folder)), RULES_CLAIM)
        shutil.rmtree(folder)
        folder.symlink_to(user.home / "source")
        in_mid_job(client, running)
        assert [client.cancel(job.id).state for job in (queued, running)] == [api.JOB_STATE_CANCELLED] * 2
        assert "outside the roots" in client.wait(swapped.id).error.message
        assert client.get(swapped.id).error.code == api.JOB_ERROR_CODE_NOT_ALLOWED
        assert client.cancel(swapped.id).state == api.JOB_STATE_FAILED
        ended = [client.get(job.id) for job in (running, queued)]
    assert [(job.state, job.attempts) for job in ended] == [(api.JOB_STATE_CANCELLED, n) for n in (1, 0)]
    assert gateway.objects(running.id) + gateway.objects(queued.id) == []
    assert psutil.Process(gateway.process.pid).children() == []


def test_the_span_model_can_be_done_without_where_the_profile_allows(own_gateway, user, model_folder):
    (user.home / "models").mkdir()
    (user.home / "models/ner-a").symlink_to(model_folder / "ner-a")
    own_gateway.operator.environment["SCRUBGATE_MODELS"] = str(user.home / "models")
    with own_gateway.start().client() as client:
        strict, standard = (
            client.wait(submitted(client, user, {"profile": p}).id) for p in ("strict", "standard")
        )
    assert "models fetch" in strict.error.message
    assert '"detectors": "ner", "fell_back": true' in standard.finish.summary_json


def test_each_client_has_a_quota(own_gateway, user):
    source = user.write({"a.txt": "a" * 600_000})
    own_gateway.start("--quota-gib", "0.001")
    with own_gateway.client("alice") as alice, own_gateway.client("bob") as bob:
        first = alice.upload(source)
        assert refusal(alice.upload, source).startswith("RESOURCE_EXHAUSTED")
        undeclared = iter([api.CreateUploadRequest(items=items_of(source))])
        assert refusal(own_gateway.stub().CreateUpload, undeclared).startswith("RESOURCE_EXHAUSTED")
        assert bob.upload(source).volume.bytes == 600_000
        alice.delete_upload(first.id)
        assert [alice.upload(source)] == list(alice.uploads())


def restored(gateway):
    shutil.copytree(STORED / "store", gateway.store)
    shutil.copy(STORED / "storage.key", gateway.certs)
    return gateway


def test_a_store_of_the_first_release_still_works(own_gateway, tmp_path):
    """Its gateway was killed while it ran the second of two jobs of one deal. Never make it again."""
    with restored(own_gateway).borrowing().start().client() as client:
        [upload], [interrupted, finished] = client.uploads(), client.jobs()
        repeat = client.scrub(
            Source(upload_id=upload.id), RULES_CLAIM, deal=Deal(data_key=bytes(32)), idempotency_key="first"
        )
        assert repeat == finished and finished.finish.shipped.files == 1
        assert client.wait(interrupted.id).attempts == 2
        for job in (finished, interrupted):
            client.download(job.id, tmp_path / job.id)
            assert (tmp_path / job.id / "clean/staff.csv").read_bytes() == (STORED / "staff.csv").read_bytes()


def test_everything_expires_but_not_under_a_job(own_gateway):
    database = sqlite3.connect(restored(own_gateway).store / "gateway.sqlite")
    database.executescript("UPDATE uploads SET expires = 1; UPDATE jobs SET expires = 1 WHERE finished")
    database.close()
    with own_gateway.borrowing().start("--keep-hours", "2").client() as client:
        [interrupted] = client.jobs()
        job = client.wait(interrupted.id)
        assert job.state == api.JOB_STATE_SUCCEEDED
        until(lambda: own_gateway.objects() == own_gateway.objects(job.id))
        assert list(client.uploads()) == []
    assert round((job.expire_time - job.finish_time).total_seconds() / 3600) == 2


@pytest.mark.parametrize("damage", [lambda data: data[:-21], lambda data: data[:200] + b"?!" + data[202:]])
def test_a_damaged_file_is_never_passed_off_as_whole(own_gateway, tmp_path, damage):
    for path in restored(own_gateway).store.glob("objects/*.files"):
        path.write_bytes(damage(path.read_bytes()))
    with own_gateway.borrowing().start().client() as client:
        interrupted, finished = client.jobs()
        assert refusal(client.download, finished.id, tmp_path / "out").startswith("DATA_LOSS")
        assert "damaged" in client.wait(interrupted.id).error.message
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("words", ["another storage key", "a later release"])
def test_a_store_that_cannot_be_read_is_left_alone(own_gateway, words):
    shutil.copytree(STORED / "store", own_gateway.store)
    if words == "a later release":
        sqlite3.connect(own_gateway.store / "gateway.sqlite").execute("PRAGMA user_version = 99").close()
    before = tree(own_gateway.store)
    run = own_gateway.operator.run(*own_gateway.arguments, "--listen", "127.0.0.1:0")
    assert run.status == 2 and words in run.error
    assert tree(own_gateway.store) == before | {"lock": b""}
