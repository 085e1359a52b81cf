"""Shards and findings through the gateway."""

import signal
from pathlib import Path

import psutil

from scrubgate.client import JOB_STATE_SUCCEEDED, Deal, Source
from tests.gateway.serving import RULES_CLAIM, STAFF, refusal, until
from tests.jobs.running import RULES, Output, tree


def test_a_job_in_shards_from_bucket_to_bucket_and_its_refresh(s3, bucket, own_gateway, user):
    s3.put(f"{bucket}/in", {"staff.csv": STAFF.encode(), "note.txt": b"ask ilse varnhagen"})
    urls = (
        "--allow-source-url",
        f"{bucket}/in",
        "--allow-out-url",
        f"{bucket}/out",
        "--vault",
        f"{bucket}/vault",
    )
    own_gateway.borrowing().start(*urls)
    flags = ("--server", own_gateway.address, "--tls", own_gateway.tls(), *RULES, "--deal", "deal", "--json")
    first = user.run("submit", f"{bucket}/in", f"{bucket}/out/1", *flags, "--shards", "2")
    assert first.status == 0, first.stderr
    shipped = s3.tree(f"{bucket}/out/1")
    assert b"varnhagen" not in shipped["clean/note.txt"]
    assert not any(path.startswith("map/") for path in shipped)
    key = own_gateway.operator.config / "signing.pub"
    assert user.run("verify", f"{bucket}/out/1", "--public-key", key).status == 0
    assert {path.partition("/")[0] for path in s3.tree(f"{bucket}/vault")} == {"findings"}

    refresh = user.run("submit", f"{bucket}/in", "out", *flags)
    assert refresh.json["characters"]["reused"] == first.json["characters"]["read"] > 0
    assert Output(user, None, "out", refresh).files["note.txt"] == shipped["clean/note.txt"]


def test_a_second_attempt_goes_on_where_the_first_stopped(own_gateway, user):
    line = "2024-03-15T10:00:00Z session {0} opened for user{0}@northfork.example on the north gate\n"
    source = user.write({"gate.log": "".join(map(line.format, range(15_000)))})
    with own_gateway.start().client() as client:
        upload = Source(upload_id=client.upload(source).id)
        assert "at most 10,000" in refusal(client.scrub, upload, RULES_CLAIM, shards=10_001)
        job = client.scrub(upload, RULES_CLAIM, deal=Deal(data_key=bytes(32)))
        until(lambda: sum(map(Path.is_file, (own_gateway.store / "work").rglob("*"))) > 2)
        for service in psutil.Process(own_gateway.process.pid).children():
            if "scrubgate.orchestrator" in service.cmdline():
                service.send_signal(signal.SIGKILL)
        job = client.wait(job.id)
    assert (job.state, job.attempts) == (JOB_STATE_SUCCEEDED, 2)
    assert '"reused": 0' not in job.finish.summary_json
    until(lambda: not tree(own_gateway.store / "work"))
