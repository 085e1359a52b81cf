"""A gateway that reads and writes buckets for its clients."""

import json

import pytest

from scrubgate import client as api
from scrubgate import transfer
from scrubgate.storage import place_at, vault
from scrubgate.storage.streams import files_in, store_files
from tests.gateway.serving import RULES_CLAIM, STAFF, Gateway, refusal
from tests.jobs.running import RULES, readable, tree

KEY = bytes(range(32))


@pytest.fixture(scope="module")
def served(s3, new_user):
    """Everyone may read `shared`. Only alice may read and write `alice`."""
    gateway, bucket = Gateway(new_user(**s3.environment)), s3.new_bucket()
    s3.put(bucket, {"shared/staff.csv": STAFF, "alice/in/staff.csv": STAFF, "alice2/staff.csv": STAFF})
    gateway.borrowing().start(
        *("--allow-source-url", f"{bucket}/shared/", "--allow-source-url", f"alice={bucket}/alice"),
        *("--allow-out-url", f"alice={bucket}/alice"),
    )
    yield gateway, bucket
    gateway.kill()


def test_submit_goes_from_bucket_to_bucket_with_no_credentials_of_its_own(s3, served, user):
    gateway, bucket = served
    flags = ("--server", gateway.address, "--tls", gateway.tls(), "--deal", "deal", *RULES)
    run = user.run("submit", f"{bucket}/alice/in", f"{bucket}/alice/out", *flags)
    assert run.status == 0, run.stderr
    out = s3.tree(f"{bucket}/alice/out")
    assert out["clean/staff.csv"].startswith(b"name,email\n[NAME_")
    assert "Varnhagen" not in readable(out)
    assert not any(path.startswith("map/") for path in out)
    assert json.loads((user.home / "deal/map.json").read_text())["version"] == 1
    assert gateway.operator.run("verify", f"{bucket}/alice/out").status == 0
    assert gateway.objects() == []

    again = user.run("submit", f"{bucket}/alice/in", f"{bucket}/alice/out", *flags)
    assert again.status == 1
    assert again.stderr.endswith("is never overwritten.\n"), again.stderr
    assert s3.tree(f"{bucket}/alice/out") == out
    assert "alice/" not in gateway.log
    assert s3.secret_key not in gateway.log


@pytest.mark.parametrize(
    ("name", "source", "out", "status"),
    [
        ("bob", "{}/alice/in", "", "PERMISSION_DENIED"),
        ("alice", "{}/alice2", "", "PERMISSION_DENIED"),
        ("alice", "{}", "", "PERMISSION_DENIED"),
        ("alice", "{}2/shared", "", "PERMISSION_DENIED"),
        ("alice", "{}/shared", "{}/shared/out", "PERMISSION_DENIED"),
        ("bob", "{}/shared", "{}/alice/new", "PERMISSION_DENIED"),
        ("bob", "{}/shared/../alice/in", "", "INVALID_ARGUMENT"),
        ("alice", "{}/alice/in", "{}/alice/in/out", "INVALID_ARGUMENT"),
        ("alice", "/tmp", "", "INVALID_ARGUMENT"),
    ],
)
def test_a_client_names_only_what_it_is_allowed(served, name, source, out, status):
    gateway, bucket = served
    with gateway.client(name) as client:
        answer = refusal(
            client.scrub, api.Source(url=source.format(bucket)), RULES_CLAIM, out_url=out.format(bucket)
        )
    assert answer.startswith(status)


def test_a_vault_in_a_bucket_opens_only_under_its_data_key(served, bucket, user):
    gateway, own = served
    source = api.Source(url=f"{own}/alice/vault")
    with vault.replacing_raw(place_at(source.url), KEY) as raw:
        store_files(files_in(transfer.items_of(user.write({"staff.csv": STAFF}))), raw)
    with gateway.client() as client:
        refused = client.wait(client.scrub(source, RULES_CLAIM, deal=api.Deal(data_key=bytes(32))).id)
        job = client.wait(client.scrub(source, RULES_CLAIM, deal=api.Deal(data_key=KEY)).id)
        client.download(job.id, user.home / "out")
        for each in (refused, job):
            client.delete(each.id)
    assert (refused.error.code, refused.error.retryable) == (api.JOB_ERROR_CODE_SOURCE_UNUSABLE, False)
    assert tree(user.home / "out")["clean/staff.csv"].startswith(b"name,email\n[NAME_")
