import json
import secrets

import pytest

from scrubgate.client import JOB_STATE_SUCCEEDED, Deal, Source
from tests.delivery.selling import age_key
from tests.desk.reviewing import MISSED, clean, miss, notes
from tests.gateway.serving import RULES_CLAIM, Gateway, refusal


@pytest.fixture
def gateway(new_user):
    gateway = Gateway(new_user())
    yield gateway.borrowing().start()
    gateway.kill()


def test_a_control_plane_samples_and_releases(gateway, user):
    deal, home = Deal(data_key=secrets.token_bytes(32)), user.home
    with gateway.client() as client:
        upload = client.upload(user.write({"notes.txt": notes()}))
        claim = {**RULES_CLAIM, "one_pagers": {"buyer": "Keep it safe."}}
        scrubbed = Source(
            job_id=client.wait(client.scrub(Source(upload_id=upload.id), claim, deal=deal).id).id
        )
        client.download(client.wait(client.sample(scrubbed, deal).id).id, home / "sample")
        windows = list(map(json.loads, (home / "sample/sample.jsonl").read_text().splitlines()))
        assert len(windows) == 300

        assert "data key" in refusal(client.sample, scrubbed, Deal())
        assert "consents are" in refusal(client.release, scrubbed, deal, clean(windows), consent=["all"])
        failed = client.wait(
            client.release(scrubbed, deal, [miss(windows[0], value=MISSED), *clean(windows[1:])]).id
        )
        assert "1 high-severity miss" in failed.error.message

        job = client.wait(client.release(scrubbed, deal, clean(windows), consent=["part2"]).id)
        assert job.state == JOB_STATE_SUCCEEDED, job.error
        client.download(job.id, home / "released")
        assert (home / "released/clean/__report__/buyer.md").read_text() == "Keep it safe.\n"
        key = gateway.operator.config / "signing.pub"
        verdict = user.run("verify", "released", "--public-key", key, "--json").json
        assert verdict["ok"] and verdict["release"]["consent"] == ["part2"]
        assert job.finish.release_json == (home / "released/clean/__report__/release.json").read_text()

        released, buyer = Source(job_id=job.id), {"buyer": "Acme", "recipient": age_key(home)[1]}
        stopped = client.wait(client.deliver(released, deal, **buyer, marked_misses=[MISSED]).id)
        assert "has marked as a miss" in stopped.error.message
        delivery = client.deliver(released, deal, **buyer)
        job = client.wait(delivery.id)
        assert job.state == JOB_STATE_SUCCEEDED, job.error

        client.download(scrubbed.job_id, home / "out")
        sample = client.upload((home / "out/sample.sealed").rename(home / "sample.sealed"))
        (home / "out/clean/notes.txt").write_text("Changed.")
        changed = Source(upload_id=client.upload(home / "out").id)
        job = client.wait(client.release(changed, deal, clean(windows), sample_upload_id=sample.id).id)
        assert "has changed since" in job.error.message
    assert "Vossberg" not in gateway.log
