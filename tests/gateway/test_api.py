"""One scrub, from upload to delete, as a control plane runs it."""

import base64
import gzip
import hashlib
import hmac
import json
from types import SimpleNamespace

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from scrubgate.client import Deal, Source
from scrubgate.v1 import gateway_pb2 as api
from tests.gateway.serving import RULES_CLAIM, STAFF, refusal, until
from tests.jobs.running import tree

DATA_KEY = hashlib.sha256(b"a deal").digest()
CLAIM = RULES_CLAIM | {"policy": {"deny_terms": ["Quillfeather"]}}
FILES = {
    "roster/staff.csv": STAFF,
    "plan.txt": "Quillfeather ships pallets.\n",
    "blob.bin": b"\0\1\2" * 700_000,
}
SECRETS = [
    *(b"Varnhagen", b"Quillfeather", b"roster", b"pallets", b"order-7731"),
    *(DATA_KEY, DATA_KEY.hex().encode(), base64.b64encode(DATA_KEY)),
]


def on_disk(gateway):
    return b"".join(tree(gateway.store).values())


@pytest.fixture(scope="module")
def done(gateway, new_user):
    user = new_user()
    with gateway.client() as client:
        upload = client.upload(user.write(FILES))

        def submit(claim=CLAIM):
            options = {"deal": Deal(data_key=DATA_KEY), "hosts": ["LocalHost:9"]}
            return client.scrub(Source(upload_id=upload.id), claim, idempotency_key="order-7731", **options)

        job = submit()
        queued = on_disk(gateway)
        updates = list(client.watch(job.id))
        client.download(job.id, out := user.home / "out")
        yield SimpleNamespace(**locals() | {"job": updates[-1]})


def test_the_download_is_clean_and_verifies(done, gateway):
    assert done.job.state == api.JOB_STATE_SUCCEEDED, done.job.error
    clean = tree(done.out / "clean")
    assert b"ships pallets" in clean["plan.txt"] and b"Quillfeather" not in clean["plan.txt"]
    assert b"[NAME_" in clean["roster/staff.csv"] and b"Varnhagen" not in clean["roster/staff.csv"]
    assert (
        done.user.run("verify", done.out, "--public-key", gateway.operator.config / "signing.pub").status == 0
    )


def test_the_finish_message_describes_the_download(done):
    finish, report = done.job.finish, tree(done.out / "clean/__report__")
    assert finish.envelope_json.encode() == report["deid_report.json"]
    assert finish.manifest_sha256 == hashlib.sha256(report["manifest.jsonl"]).hexdigest()
    assert (finish.source, finish.shipped.files, finish.held.files) == (done.upload.volume, 2, 1)
    assert dict(finish.held_files) == {"unsupported_format": 1}
    assert finish.removed["email"] == 1
    assert json.loads(finish.summary_json)["job_id"] == done.job.id


def test_progress_is_reported_on_the_way(done):
    assert len({job.progress.phase for job in done.updates if job.state == api.JOB_STATE_RUNNING}) > 1


def test_the_documented_formula_names_a_held_file(done):
    [line] = gzip.decompress((done.out / "held.jsonl.gz").read_bytes()).splitlines()
    assert json.loads(line)[0] == hmac.new(done.job.finish.path_key, b"blob.bin", "sha256").hexdigest()[:32]


def test_a_key_gives_its_job_again_and_nothing_else(done, gateway):
    assert done.submit() == done.job == done.client.find("order-7731")
    assert refusal(done.submit, RULES_CLAIM).startswith("ALREADY_EXISTS")
    with gateway.client("bob") as bob:
        assert bob.find("order-7731") is None
        upload = bob.upload(done.user.home / "source/plan.txt")
        job = bob.scrub(Source(upload_id=upload.id), idempotency_key="order-7731")
        assert job.id != done.job.id
        bob.delete(job.id)


def test_another_clients_ids_look_unknown(done, gateway, tmp_path):
    with gateway.client("bob") as bob:
        for real_id, call in [
            *((done.job.id, call) for call in (bob.get, bob.wait, bob.cancel, bob.delete)),
            (done.job.id, lambda its_id: bob.download(its_id, tmp_path / "out")),
            (done.job.id, lambda its_id: bob.manifest(Source(job_id=its_id))),
            (done.upload.id, bob.delete_upload),
            (done.upload.id, lambda its_id: bob.scrub(Source(upload_id=its_id))),
        ]:
            assert refusal(call, real_id) == refusal(call, "0" * 32) == refusal(call, "../lock")
            assert refusal(call, real_id).startswith("NOT_FOUND")
        assert not {done.job.id, done.upload.id} & {each.id for each in (*bob.jobs(), *bob.uploads())}
    assert done.client.get(done.job.id) == done.job


@pytest.mark.parametrize("kind", ["job_id", "upload_id", "path"])
def test_a_manifest_job_finds_the_signed_root(done, gateway, tmp_path, kind):
    if kind == "path":
        done.client.download(done.job.id, place := gateway.operator.home / "alice/finished")
    else:
        place = done.job.id if kind == "job_id" else done.client.upload(done.out / "clean").id
    job = done.client.wait(done.client.manifest(Source(**{kind: str(place)})).id)
    scrubbed = done.job.finish
    assert job.finish == api.Finish(
        shipped=scrubbed.shipped, merkle_root=scrubbed.merkle_root, manifest_sha256=scrubbed.manifest_sha256
    )
    done.client.download(job.id, tmp_path / "out")
    assert tree(tmp_path / "out") == {"manifest.jsonl": tree(done.out)["clean/__report__/manifest.jsonl"]}


def test_health_reflection_and_metrics(done, gateway):
    with gateway.channel(gateway.tls()) as channel:
        request = health_pb2.HealthCheckRequest(service="scrubgate.v1.GatewayService")
        assert (
            health_pb2_grpc.HealthStub(channel).Check(request).status
            == health_pb2.HealthCheckResponse.SERVING
        )
        assert request.service in ProtoReflectionDescriptorDatabase(channel).get_services()
    assert gateway.http("/healthz") == ""
    assert 'scrubgate_gateway_jobs_finished_total{state="succeeded",type="scrub"}' in gateway.http("/metrics")


def test_nothing_of_the_clients_is_stored_or_logged_in_the_clear(done, gateway):
    told = (gateway.log + gateway.http("/metrics")).encode()
    assert len(done.queued) > done.upload.volume.bytes
    assert [secret for secret in SECRETS if secret in done.queued + on_disk(gateway) + told] == []
    assert done.job.id in {json.loads(line).get("job") for line in gateway.log.splitlines()}


def test_the_request_and_its_key_go_when_the_job_finishes(done, gateway):
    assert gateway.objects(done.job.id) == [f"{done.job.id}.files", f"{done.job.id}.finish"]


def test_a_delete_leaves_no_file_or_database_page(gateway, user):
    with gateway.client() as client:
        upload = client.upload(user.write({"staff.csv": STAFF}))
        first, second = (client.scrub(Source(upload_id=upload.id), RULES_CLAIM) for _ in range(2))
        assert refusal(client.delete_upload, upload.id).startswith("FAILED_PRECONDITION")
        assert refusal(client.download, second.id, user.home / "out").startswith("FAILED_PRECONDITION")
        assert client.wait(first.id).state == api.JOB_STATE_SUCCEEDED
        ids = [upload.id, first.id, second.id]
        stored = [(gateway.store / "objects" / name).read_bytes() for i in ids for name in gateway.objects(i)]
        traces = [*(content[4:76] for content in stored), *(each.encode() for each in ids)]
        assert all(trace in on_disk(gateway) for trace in traces)

        client.delete(first.id)
        assert gateway.objects(upload.id)  # The second job names it.
        until(lambda: client.get(second.id).attempts)
        client.delete(second.id)
        assert [trace for trace in traces if trace in on_disk(gateway)] == []
        assert [name for each in ids for name in gateway.objects(each)] == []
        assert {path.name for path in gateway.store.iterdir()} <= {
            "gateway.sqlite",
            "lock",
            "objects",
            "work",
        }
        assert not any((gateway.store / "work").glob("*"))
        assert refusal(client.get, first.id).startswith("NOT_FOUND")
        until(lambda: not any(gateway.operator.scratch.iterdir()))


def test_lists_are_paged_newest_first(gateway, user):
    source, stub = user.write({"a.txt": "a"}), gateway.stub()
    with gateway.client() as client:
        made = [client.upload(source).id for _ in range(101)]
        assert [upload.id for upload in client.uploads()][:101] == made[::-1]
        jobs = [client.scrub(Source(upload_id=made[0])).id for _ in range(3)]
        first = stub.ListJobs(api.ListJobsRequest(page_size=2))
        client.delete(jobs[1])  # The token's own job.
        second = stub.ListJobs(api.ListJobsRequest(page_size=1, page_token=first.next_page_token))
    assert [job.id for job in (*first.jobs, *second.jobs)] == jobs[::-1]
    assert refusal(stub.ListJobs, api.ListJobsRequest(page_token="9" * 40)).startswith("INVALID_ARGUMENT")
