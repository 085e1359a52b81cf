import os
import threading

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from scrubgate.client import Source
from scrubgate.gateway.allowances import items_under
from scrubgate.gateway.refusal import Refusal
from scrubgate.transfer import items_of
from scrubgate.v1 import gateway_pb2 as api
from scrubgate.v1.files_pb2 import FileEntry, FileItem
from scrubgate.v1.gateway_pb2_grpc import GatewayServiceStub
from tests.gateway.serving import RULES_CLAIM, STAFF, refusal, until

MIB = FileItem(chunk=bytes(1 << 20))


def entry(path):
    return FileItem(entry=FileEntry(path=path))


def test_only_a_client_of_the_operators_authority_gets_in(gateway, user):
    user.run("certs", "other", "--client", "alice")
    channels = {
        "no certificate": gateway.channel(),
        "another authority's": gateway.channel(user.home / "other/clients/alice"),
        "the gateway's own": gateway.channel(gateway.certs / "gateway"),
        "no TLS": grpc.insecure_channel(gateway.address),
    }
    for name, channel in channels.items():
        assert refusal(GatewayServiceStub(channel).ListJobs, api.ListJobsRequest()).startswith("UNAVAIL"), (
            name
        )


def test_a_client_can_be_added_later(gateway):
    before = {path: path.read_bytes() for path in gateway.certs.rglob("*.*")}
    assert gateway.operator.run("certs", gateway.certs, "--client", "carol").status == 0
    assert {path: path.read_bytes() for path in before} == before
    assert {path.stat().st_mode & 0o777 for path in gateway.certs.rglob("*.key")} == {0o600}
    with gateway.client("carol") as carol:
        assert list(carol.jobs()) == []


@pytest.mark.parametrize(
    ("client", "path", "status"),
    [
        ("alice", "{home}/outside", "PERMISSION_DENIED"),
        ("alice", "{home}/absent", "PERMISSION_DENIED"),
        ("alice", "{home}/shared/../outside", "PERMISSION_DENIED"),
        ("alice", "{home}/shared/link", "PERMISSION_DENIED"),
        ("alice", "{home}/shared/link/staff.csv", "PERMISSION_DENIED"),
        ("alice", "{home}/shared/loop/../link", "PERMISSION_DENIED"),
        ("alice", "{home}/shared-not", "PERMISSION_DENIED"),
        ("bob", "{home}/alice", "PERMISSION_DENIED"),
        ("alice", "{home}/shared/absent", "NOT_FOUND"),
        ("alice", "shared", "INVALID_ARGUMENT"),
        ("alice", "{home}/shared/\0", "INVALID_ARGUMENT"),
    ],
)
def test_a_path_must_lie_under_the_clients_roots(gateway, client, path, status):
    home = gateway.operator.home
    if not (home / "outside").exists():
        (home / "shared/link").symlink_to(gateway.operator.write({"staff.csv": STAFF}, "outside"))
        (home / "shared/loop").symlink_to("loop")
        (home / "shared-not").mkdir()
    with gateway.client(client) as caller:
        assert refusal(caller.scrub, Source(path=path.format(home=home)), RULES_CLAIM).startswith(status)


@pytest.mark.parametrize(("swapped", "after"), [("source", 0), ("source", 2), ("source/inner", 2)])
@pytest.mark.parametrize("theirs", ["a.txt", "b/secret.txt", "inner/b/secret.txt"])
def test_a_folder_that_becomes_a_link_while_it_is_read_is_not_followed(user, swapped, after, theirs):
    items = items_under(user.write({"inner/a.txt": "ours", "inner/b/c.txt": "ours"}))
    for _ in range(after):
        next(items)
    (user.home / swapped).rename(user.home / "moved")
    (user.home / swapped).symlink_to(user.write({theirs: "theirs"}, "outside"))
    with pytest.raises(Refusal, match="moved or replaced"):
        next(items)


def test_a_root_is_read_as_an_upload_is(user):
    source = user.write({"a/b.txt": "text", "empty.txt": ""})
    (source / "folder").mkdir()
    (source / "link").symlink_to("a")
    os.mkfifo(source / "pipe")
    assert list(items_under(source)) == list(items_of(source))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"idempotency_key": ""}, "idempotency key"),
        ({"type": 7}, "type"),
        ({"source": None}, "needs a source"),
        ({"type": api.JOB_TYPE_MANIFEST, "claim_json": "{}"}, "takes no claim"),
        ({"deal": api.Deal(data_key=b"short")}, "data key"),
        (
            {
                "deal": api.Deal(data_key=bytes(32)),
                "claim_json": '{"policy": {"profile": {"surrogates": "realistic"}}}',
            },
            "keeps_map",
        ),
        ({"deal": api.Deal(stand_in_digits=12)}, "digits"),
        ({"path_key": b"short"}, "path key"),
        ({"policy_sha256": "abc"}, "hash"),
        ({"claim_json": " " * (8 << 20) + "{}"}, "larger than 8 MiB"),
        ({"deal": api.Deal(data_key=bytes(32), keeps_map=True, map_upload_ids=["0"] * 9)}, "at most 8 maps"),
        ({"claim_json": "{"}, "not valid JSON"),
        ({"claim_json": "[" * 100_000}, "not valid JSON"),
        ({"claim_json": "[]"}, "claim cannot be used"),
        ({"claim_json": '{"profile": "lax"}'}, "the profiles are"),
        ({"claim_json": '{"detectors": "rules"}'}, "needs every detector"),
        (
            {
                "claim_json": '{"profile": "standard", "detectors": "rules", '
                '"policy": {"profile": {"fallback_allowed": false}}}'
            },
            "the policy sets fallback_allowed",
        ),
        ({"claim_json": '{"polcy": {}}'}, "polcy"),
        ({"claim_json": '{"\\ud800": 1}'}, "claim cannot be used"),
        ({"claim_json": '{"profile": "b2b", "profile": "b2b"}'}, "twice"),
        ({"claim_json": '{"profile": "hipaa_expert"}'}, "certificate"),
        ({"claim_json": '{"version": 2}'}, "only version 1"),
    ],
)
def test_a_request_that_could_never_run_is_refused(gateway, fields, words):
    usual = {"idempotency_key": "k", "type": api.JOB_TYPE_SCRUB, "source": Source(upload_id="0" * 32)}
    said = refusal(gateway.stub().SubmitJob, api.SubmitJobRequest(**usual | fields))
    assert said.startswith("INVALID_ARGUMENT") and words in said


def test_a_field_from_a_later_release_is_refused(gateway):
    request = api.SubmitJobRequest.FromString(b"\xf8\x07\x01")
    assert "does not know" in refusal(gateway.stub().SubmitJob, request)
    for upload in (
        api.CreateUploadRequest.FromString(b"\xf8\x07\x01"),
        api.CreateUploadRequest(items=[entry(b"a"), FileItem.FromString(b"\x1a\x03abc")]),
    ):
        assert "does not know" in refusal(gateway.stub().CreateUpload, iter([upload]))


@pytest.mark.parametrize(
    ("client", "host"), [("bob", "localhost:9"), ("alice", "localhost:10"), ("alice", "")]
)
def test_a_host_must_be_allowed(gateway, client, host):
    with gateway.client(client) as caller:
        assert refusal(caller.scrub, Source(upload_id="0"), hosts=[host]).startswith("PERMISSION_DENIED")


@pytest.mark.parametrize(
    ("items", "status"),
    [
        ([], "INVALID_ARGUMENT"),
        ([entry(b"../a")], "INVALID_ARGUMENT"),
        ([MIB], "INVALID_ARGUMENT"),
        ([entry(b"a"), FileItem()], "INVALID_ARGUMENT"),
        ([entry(b"%d" % number) for number in range(51)], "OUT_OF_RANGE"),
        ([entry(b"a"), *[MIB] * 11], "OUT_OF_RANGE"),
    ],
)
def test_a_refused_upload_leaves_nothing(gateway, items, status):
    before = gateway.objects()
    requests = (api.CreateUploadRequest(items=[item]) for item in items)
    assert refusal(gateway.stub().CreateUpload, requests).startswith(status)
    assert [name for name in gateway.objects() if name not in before and ".files" in name] == []


def test_an_upload_that_says_it_is_too_large_is_refused_at_once(gateway):
    request = api.CreateUploadRequest(items=[entry(b"a")], expected=api.Volume(files=1, bytes=1 << 40))
    assert refusal(gateway.stub().CreateUpload, iter([request])).startswith("OUT_OF_RANGE")


def test_an_upload_that_is_cut_short_leaves_nothing(gateway):
    stub, cut = gateway.stub("bob"), threading.Event()
    before, calls = stub.ListUploads(api.ListUploadsRequest()), gateway.log.count("CreateUpload")

    def requests():
        yield api.CreateUploadRequest(items=[entry(b"a"), MIB])
        cut.wait()

    call = stub.CreateUpload.future(requests())
    until(lambda: any(name.endswith(".files.draft") for name in gateway.objects()))
    [draft] = [name for name in gateway.objects() if name.endswith(".files.draft")]
    call.cancel()
    cut.set()
    until(lambda: gateway.log.count("CreateUpload") > calls)
    assert stub.ListUploads(api.ListUploadsRequest()) == before
    assert gateway.objects(draft[:32]) == []


def test_watchers_cannot_starve_other_calls(gateway):
    with gateway.channel(gateway.tls("bob")) as channel:
        watch = health_pb2_grpc.HealthStub(channel).Watch
        watchers = [watch(health_pb2.HealthCheckRequest()) for _ in range(32)]
        assert {next(watcher).status for watcher in watchers} == {health_pb2.HealthCheckResponse.SERVING}
        assert refusal(next, watch(health_pb2.HealthCheckRequest())).startswith("RESOURCE_EXHAUSTED")
        with gateway.client("bob") as bob, gateway.client("alice") as alice:
            assert refusal(bob.get, "0").startswith("NOT_FOUND")
            assert refusal(alice.wait, "0").startswith("NOT_FOUND")
    until(lambda: "scrubgate_gateway_open_streams 0.0" in gateway.http("/metrics"))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "Another gateway"),
        (["--listen", "8443"], "HOST:PORT"),
        (["--storage-key", "certs/ca.crt"], "64 hex digits"),
        (["--tls", "certs"], "Cannot read certs/tls.key"),
        (["--allow-root", "certs"], "would let a job read"),
        (["--allow-root", "alice="], "takes a folder"),
        (["--allow-host", "localhost"], "a colon and a port"),
        (["--launcher", "remote"], "--exchange"),
    ],
)
def test_serve_refuses_wrong_usage(gateway, flags, words):
    run = gateway.operator.run(*gateway.arguments, "--listen", "127.0.0.1:0", *flags)
    assert run.status == 2 and words in run.error


def test_two_gateways_cannot_share_a_port(gateway, tmp_path):
    run = gateway.operator.run(*gateway.arguments, "--store", tmp_path, "--listen", gateway.address)
    assert run.status == 1 and "Cannot listen" in run.error
