"""Pull and quantify as jobs of a real gateway."""

import json

import pytest

from scrubgate.client import (
    JOB_ERROR_CODE_SOURCE_UNUSABLE,
    JOB_STATE_SUCCEEDED,
    JOB_TYPE_PULL,
    Remote,
    Source,
    SubmitJobRequest,
)
from tests.gateway.serving import RULES_CLAIM, Gateway, refusal
from tests.jobs.running import readable, tree
from tests.pull.pulling import query
from tests.pull.servers import PASSWORD, free_port

STAFF = "CREATE TABLE staff (name text, team text); INSERT INTO staff VALUES ('Ilse Varnhagen', 'east')"


@pytest.fixture(scope="module")
def gateway(new_user, postgres):
    gateway = Gateway(new_user())
    root = gateway.operator.write({"a.eml": "x" * 70, "b/c.pdf": "x" * 30}, "shared")
    yield gateway.start("--allow-host", f"alice=127.0.0.1:{postgres.port}", "--allow-root", root)
    gateway.kill()


@pytest.fixture(scope="module")
def remote(postgres, certs):
    return Remote(
        url=postgres.database("hr", STAFF), credential=PASSWORD, ca_pem=(certs / "ca.crt").read_text()
    )


def finished(client, job):
    job = client.wait(job.id, timeout=300)
    assert job.state == JOB_STATE_SUCCEEDED, job.error
    return job


def test_a_scrub_takes_what_a_pull_copied(gateway, remote):
    with gateway.client() as client:
        pulled = finished(client, client.pull(remote))
        counted = finished(client, client.quantify(Source(job_id=pulled.id)))
        scrubbed = finished(client, client.scrub(Source(job_id=pulled.id), RULES_CLAIM))
        client.download(scrubbed.id, out := gateway.operator.home / "out")
        assert "but a pull's" in refusal(client.scrub, Source(job_id=scrubbed.id))
    assert pulled.finish.source == counted.finish.source == scrubbed.finish.source
    assert gateway.operator.run("verify", out).status == 0
    [(name, team)] = query((out / "clean/public/staff.sqlite").read_bytes(), "SELECT * FROM staff")
    assert name.startswith("[NAME_") and team == "east"
    assert gateway.objects(pulled.id) == [f"{pulled.id}.files", f"{pulled.id}.finish"]
    kept = readable(tree(gateway.store)) + gateway.log
    assert [word for word in (PASSWORD, "Varnhagen", "reader@") if word in kept] == []


def test_quantify_of_a_remote_and_of_a_path(gateway, remote):
    folder = gateway.operator.home / "shared"
    with gateway.client() as client:
        database, path = (
            json.loads(finished(client, client.quantify(source, RULES_CLAIM, cores=8)).finish.summary_json)
            for source in (Source(remote=remote), Source(path=str(folder)))
        )
    assert list(database["kinds"]) == ["tables"] and database["files"] == 1
    assert (
        path
        == gateway.operator.run("quantify", folder, "--detectors", "rules", "--cores", "8", "--json").json
    )


def test_a_wrong_password_fails_the_job_at_once(gateway, remote):
    with gateway.client() as client:
        job = client.wait(client.pull(Remote(url=remote.url, credential="not it")).id, timeout=300)
    assert (job.error.code, job.attempts) == (JOB_ERROR_CODE_SOURCE_UNUSABLE, 1)
    assert "refused the account" in job.error.message


def test_refusals(gateway, remote):
    with gateway.client() as alice, gateway.client("bob") as bob:
        assert refusal(bob.pull, remote).startswith("PERMISSION_DENIED")
        elsewhere = Remote(url=f"postgresql://reader@127.0.0.1:{free_port()}/hr")
        assert refusal(alice.quantify, Source(remote=elsewhere)).startswith("PERMISSION_DENIED")
        words = refusal(alice.pull, Remote(url=remote.url.replace("@", ":hunter2@")))
        assert words.startswith("INVALID_ARGUMENT") and "hunter2" not in words
        assert "Only a pull or a quantify" in refusal(alice.scrub, Source(remote=remote))
        pull = {"idempotency_key": "a", "type": JOB_TYPE_PULL}
        assert "needs a remote" in refusal(alice.submit, SubmitJobRequest(**pull, source=Source(path="/")))
        claimed = SubmitJobRequest(**pull, source=Source(remote=remote), claim_json="{}")
        assert "only its source" in refusal(alice.submit, claimed)
