"""The gateway's other jobs, each of which is a pod too."""

import json

from scrubgate.client import JOB_ERROR_CODE_MISCONFIGURED, Client, Deal, Source
from tests.delivery.selling import age_key, table, unpacked
from tests.gateway.serving import RULES_CLAIM

DEAL = Deal(data_key=bytes(range(32)))
PEOPLE = [("Ilse Varnhagen", "ilse@northfork.example"), ("Corwin Blakeslee", "corwin@tidewater.example")]


def client_of(installation):
    return Client(installation.server, installation.environment["SCRUBGATE_TLS"])


def test_a_copy_is_reviewed_released_and_delivered(installation, operator):
    key, recipient = age_key(operator.home)
    with client_of(installation) as client:

        def finished(job):
            job = client.wait(job.id)
            assert not job.error.message
            return job.id

        source = Source(upload_id=client.upload(operator.write({"people.csv": table(PEOPLE)})).id)
        copy = Source(job_id=finished(client.scrub(source, RULES_CLAIM, deal=DEAL)))
        client.download(finished(client.sample(copy, DEAL)), operator.home / "sample")
        windows = map(json.loads, (operator.home / "sample/sample.jsonl").read_text().splitlines())
        marks = [{"id": each["id"], "verdict": "clean"} for each in windows]
        released = Source(job_id=finished(client.release(copy, DEAL, marks)))
        delivery = finished(client.deliver(released, DEAL, buyer="Acme", recipient=recipient))
        client.download(delivery, operator.home / "result")
    got = unpacked((operator.home / "result/package.tar.age").read_bytes(), key, operator.home / "got")
    assert operator.run("verify", got / "clean", "--public-key", installation.public_key).status == 0


def test_more_shards_than_the_chart_allows_start_no_job(installation, operator, upgrade):
    upgrade("jobs.maxShards=1")
    with client_of(installation) as client:
        source = Source(upload_id=client.upload(operator.write({"a.txt": "a", "b.txt": "b"})).id)
        error = client.wait(client.scrub(source, RULES_CLAIM, shards=2).id).error
    assert error.code == JOB_ERROR_CODE_MISCONFIGURED
    assert "jobs.maxShards" in error.message
