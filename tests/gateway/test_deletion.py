"""Lookups, exclusions and shreds for a control plane, which keeps the deal itself."""

import base64
import json
import secrets
import shutil
from pathlib import Path

import pytest

from scrubgate.client import JOB_STATE_SUCCEEDED, Deal, LookupKey, Source, lookup_key_of
from scrubgate.deal_keys import deal_id_of
from scrubgate.gateway.deal_index import DealIndex
from scrubgate.gateway.refusal import Refusal
from scrubgate.gateway.store import Limits, Store
from scrubgate.v1 import gateway_pb2 as api
from tests.deletion.asking import looked_up
from tests.gateway.serving import RULES_CLAIM, STAFF, refusal
from tests.jobs.running import RULES

TWO_ROWS = STAFF + "Corwin Blakeslee,corwin@tidewater.example\n"
RANDOM = {**RULES_CLAIM, "policy": {"profile": {"stand_ins": "random"}}}


def test_a_deal_from_its_exclusion_to_its_last_shred(gateway, user):
    deal = Deal(data_key=secrets.token_bytes(32), keeps_map=True)
    key, source = lookup_key_of(deal), user.write({"staff.csv": TWO_ROWS})
    with gateway.client() as client, gateway.client("bob") as other:
        deal.exclusions = client.exclude(deal, ["Corwin@Tidewater.example"]).exclusions
        upload, unrelated = client.upload(source), client.upload(source)
        done = client.wait(client.scrub(Source(upload_id=upload.id), RANDOM, deal=deal).id)
        assert dict(done.finish.held_records) == {"excluded": 1}
        client.download(done.id, out := user.home / "out")
        maps = [client.upload(out / "map").id]
        found = client.lookup(key, ["varnhagen, ilse"], map_upload_ids=maps)
        assert found["stand_ins"][0]["stand_in"] in (out / "clean/staff.csv").read_text()

        other.cancel(other.shred(key.deal_id).id)  # It reaches only that client's own deals.
        later = [
            client.manifest(Source(job_id=done.id)),
            client.scrub(Source(upload_id=upload.id), RANDOM, deal=deal),
        ]
        shred = client.shred(key.deal_id, backup_days=35)
        for its_id in (done.id, *(job.id for job in later), upload.id, *maps):
            assert not gateway.objects(its_id)
        assert refusal(client.get, done.id).startswith("NOT_FOUND")
        shredded = "FAILED_PRECONDITION: The deal's data key was shredded."
        assert refusal(client.scrub, Source(upload_id=unrelated.id), RANDOM, deal=deal) == shredded
        assert refusal(client.exclude, deal, ["Ilse Varnhagen"]) == shredded

        assert client.wait(shred.id).state == JOB_STATE_SUCCEEDED
        client.download(shred.id, user.home / "shred")
        public_key = gateway.operator.config / "signing.pub"
        signed = user.run("verify", "shred/certificate.json", "--public-key", public_key, "--json").json[
            "certificate"
        ]
        assert (signed["erased"], signed["backupDays"]) == ({"jobs": 3, "uploads": 2}, 35)
        assert {"callers_keys", "backups"} <= set(signed["survives"])

        maps = [client.upload(out / "map").id]
        assert client.lookup(key, "varnhagen, ilse", map_upload_ids=maps) == found
        client.cancel(client.shred(key.deal_id, lookup_key=True).id)
        assert not gateway.objects(maps[0])
        assert "lookup key was shredded" in refusal(client.lookup, key, ["Ilse Varnhagen"])
        client.delete_upload(unrelated.id)
    assert not any(word in gateway.log.lower() for word in ("varnhagen", "tidewater", key.deal_id))


def test_an_upload_that_two_deals_name_goes_with_the_second(gateway, user):
    deals = [Deal(data_key=secrets.token_bytes(32)) for _ in range(2)]
    with gateway.client() as client:
        upload = client.upload(user.write({"staff.csv": STAFF}))
        for deal in deals:
            client.cancel(client.scrub(Source(upload_id=upload.id), RULES_CLAIM, deal=deal).id)
        for deal in deals:
            assert gateway.objects(upload.id)
            client.cancel(client.shred(lookup_key_of(deal).deal_id).id)
        assert not gateway.objects(upload.id)


def test_submit_takes_the_deals_exclusions_along(gateway, user):
    user.pinned_deal()
    looked_up(user, "Corwin Blakeslee", "--exclude")
    places = ("--deal", "deal", "--server", gateway.address, "--tls", gateway.tls())
    run = user.run("submit", user.write({"staff.csv": TWO_ROWS}), "out", *places, *RULES, "--json")
    assert json.loads(run.stdout)["holds"]["records"] == {"excluded": 1}


DEAL = Deal(data_key=bytes(range(1, 33)))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda client: client.lookup(LookupKey(salt=b"short"), ["Ilse Varnhagen"]), "32 bytes"),
        (lambda client: client.lookup(lookup_key_of(DEAL), []), "there are none"),
        (lambda client: client.lookup(lookup_key_of(DEAL), ["Ilse Varnhagen"] * 201), "more than 200"),
        (lambda client: client.exclude(DEAL, ["Varnhagen"]), "singles anyone out"),
        (
            lambda client: client.exclude(Deal(data_key=DEAL.data_key, exclusions=b"{}"), ["a@b.example"]),
            "damaged",
        ),
        (lambda client: client.scrub(Source(path="/"), deal=Deal(exclusions=b"{}")), "with a data key"),
        (
            lambda client: client.scrub(Source(path="/"), deal=Deal(data_key=bytes(32), exclusions=b"{}")),
            "damaged",
        ),
        (lambda client: client.shred("not an id"), "32 lower-case hex digits"),
        (
            lambda client: client.submit(
                api.SubmitJobRequest(
                    idempotency_key="k", type=api.JOB_TYPE_SHRED, shred=api.Shred(deal_id="0" * 32)
                )
            ),
            "must name",
        ),
    ],
)
def test_a_bad_request_is_refused(gateway, call, words):
    with gateway.client() as client:
        said = refusal(call, client)
    assert said.startswith("INVALID_ARGUMENT")
    assert words in said
    assert "Varnhagen" not in said


def test_a_store_of_version_2_still_knows_its_deals(tmp_path):
    """It has shredded one deal, and holds an upload of another. Never make it again."""
    stored = shutil.copytree(Path(__file__).parent / "store-2", tmp_path / "stored")
    store = Store(stored / "store", bytes.fromhex((stored / "storage.key").read_text()), Limits(1, 1, 1, 1))
    deals, shredded, live = DealIndex(store, "alice"), deal_id_of(b"\1" * 32), deal_id_of(b"\2" * 32)
    with pytest.raises(Refusal):
        deals.require_unshredded(shredded, api.SHRED_KEY_DATA)
    assert len(store.vault.names()) == 1
    deals.shred(api.Shred(deal_id=live, key=api.SHRED_KEY_DATA))
    assert not store.vault.names()


def test_lookup_reads_uploaded_deliveries(gateway):
    stored = Path(__file__).parents[1] / "deletion/stored-1"
    kept = json.loads((stored / "deal/lookup.json").read_bytes())
    key = LookupKey(salt=base64.b64decode(kept["lookup_key"]), deal_id=kept["deal_id"])
    with gateway.client() as client:
        maps, records = (client.upload(stored / "deal" / name).id for name in ("map", "deliveries"))
        found = client.lookup(key, ["Corwin Blakeslee"], map_upload_ids=[maps], deliveries_upload_id=records)
        assert "no record" in refusal(client.lookup, key, ["Corwin Blakeslee"], deliveries_upload_id=maps)
        for upload_id in (maps, records):
            client.delete_upload(upload_id)
    [delivery] = found["deliveries"]
    assert delivery["stand_ins"][0]["as_delivered"] in (stored / "delivered.csv").read_text()
