import json

import pytest

from scrubgate.client import JOB_ERROR_CODE_REFUSED, Deal, Source
from tests.delivery.selling import age_key, table, unpacked
from tests.gateway.serving import RULES_CLAIM, refusal

DEAL = Deal(data_key=bytes(range(32)))
PEOPLE = [("Ilse Varnhagen", "ilse@northfork.example"), ("Corwin Blakeslee", "corwin@tidewater.example")]


def test_a_control_plane_delivers_reconciles_and_traces(s3, bucket, own_gateway, user):
    gateway = own_gateway.borrowing().start("--allow-out-url", bucket)
    key, recipient = age_key(user.home)
    with gateway.client() as client:

        def sent(path):
            return Source(upload_id=client.upload(user.home / path).id)

        def finish(job, folder):
            job = client.wait(job.id)
            assert not job.error.message
            client.download(job.id, user.home / folder)
            return job.finish

        scrub = client.scrub(sent(user.write({"people.csv": table(PEOPLE)})), RULES_CLAIM, deal=DEAL)
        client.wait(scrub.id)
        early = client.wait(
            client.deliver(Source(job_id=scrub.id), DEAL, buyer="Acme", recipient=recipient).id
        )
        assert early.error.code == JOB_ERROR_CODE_REFUSED and "not been released" in early.error.message

        finish(client.sample(Source(job_id=scrub.id), DEAL), "sample")
        windows = map(json.loads, (user.home / "sample/sample.jsonl").read_text().splitlines())
        marks = [{"id": each["id"], "verdict": "clean"} for each in windows]
        released = Source(job_id=client.wait(client.release(Source(job_id=scrub.id), DEAL, marks).id).id)
        job = client.deliver(released, DEAL, buyer="Acme", recipient=recipient, out_url=f"{bucket}/acme")
        delivered = finish(job, "result")
        clean = unpacked(s3.tree(f"{bucket}/acme")["package.tar.age"], key, user.home / "got") / "clean"
        assert user.run("verify", clean, "--public-key", gateway.operator.config / "signing.pub").status == 0
        assert delivered.envelope_json == (clean / "__report__/delivery.json").read_text()
        assert json.loads((user.home / "result/marked.json").read_text())["marked"] == ["people.csv"]

        (clean / "people.csv").write_text("".join((clean / "people.csv").read_text().splitlines(True)[:2]))
        finish(client.reconcile(sent("got"), prove=("people.csv", 1)), "compared")
        compared = json.loads((user.home / "compared/reconciliation.json").read_text())
        assert compared["records"] == {"people.csv": {"missing": [2], "changed": [], "extra": []}}
        assert json.loads((user.home / "compared/proof.json").read_text())["record"] == 1

        records = sent("result/deliveries").upload_id
        traced = client.wait(client.trace(sent(clean / "people.csv"), DEAL, deliveries_upload_id=records).id)
        assert [each["buyer"] for each in json.loads(traced.finish.summary_json)["matches"]] == ["Acme"]

        finish(
            client.deliver(released, DEAL, buyer="Birch", recipient=recipient, deliveries_upload_id=records),
            "next",
        )
        other = unpacked((user.home / "next/package.tar.age").read_bytes(), key, user.home / "birch")
        assert (other / "clean/people.csv").read_text().splitlines()[1] != (
            clean / "people.csv"
        ).read_text().splitlines()[1]
    assert "Acme" not in gateway.log


@pytest.mark.parametrize(
    ("deal", "buyer", "recipient", "said"),
    [
        (Deal(), "Acme", None, "data key"),
        (DEAL, "", None, "buyer's name"),
        (DEAL, "Acme", "age1", "public key"),
    ],
)
def test_a_delivery_that_could_never_run_is_refused(gateway, tmp_path, deal, buyer, recipient, said):
    with gateway.client() as client:
        asked = {"buyer": buyer, "recipient": recipient or age_key(tmp_path)[1]}
        words = refusal(client.deliver, Source(upload_id="0" * 32), deal, **asked)
    assert words.startswith("INVALID_ARGUMENT") and said in words
