"""Each page's blocks, run in order. A page that needs more than a source has a test that provides it."""

import gzip
import json
import shutil

import pytest

from scrubgate import client as api
from tests.docs.pages import PAGES, RUNNABLE, blocks
from tests.docs.walkthrough.reader import SOURCE
from tests.jobs.running import message
from tests.pull.servers import PASSWORD

WITH_TESTS_OF_THEIR_OWN = {
    *("corpus-prepare", "corpus-scrub", "deletion", "delivery", "extending", "gateway", "hipaa", "models"),
    *("other-systems", "owner-identity", "policy", "pull", "report", "review", "storage", "workflow"),
}
OTHERS = [
    page
    for page in PAGES
    if page.removeprefix("docs/").removesuffix(".md") not in WITH_TESTS_OF_THEIR_OWN
    and any(block.to_run for block in blocks(page, *RUNNABLE))
]
RECIPIENT = "$(age-keygen -y acme.key)"
PERSON = "Ilse Varnhagen\nilse@northfork.example\n"


def shell(name):
    return blocks(f"docs/{name}.md", "sh", "console")


def python(name):
    return blocks(f"docs/{name}.md", "python")


def shown(name, language):
    return blocks(f"docs/{name}.md", language)[0].code


def clean_marks(exported):
    for line in exported.read_text().splitlines():
        yield {"id": json.loads(line)["id"], "verdict": "clean"}


@pytest.fixture(scope="module")
def crm(postgres):
    script = "CREATE TABLE people (email text); INSERT INTO people VALUES ('ilse@northfork.example')"
    return {"postgresql://reader@db.example/crm": postgres.database("crm", script)}


@pytest.fixture(scope="module")
def buckets(s3):
    for name in ("intake", "copies"):
        s3.client.create_bucket(Bucket=name)
    for prefix in ("2024", "acme/2024"):
        s3.put(f"s3://intake/{prefix}", SOURCE)
    return s3


@pytest.mark.parametrize("page", OTHERS)
def test_a_page_that_needs_only_a_source(page, reader):
    reader.follow_all(page)


def test_hipaa(reader):
    # The page's certificate must not expire.
    claim = json.loads(shown("hipaa", "json"))
    claim["expertCert"]["expiresAt"] = "2999-01-01"
    reader.write({"claim.json": json.dumps(claim)}, ".")
    reader.follow_all("docs/hipaa.md")


def test_owner_identity(reader):
    reader.write({"terms.txt": shown("owner-identity", "text"), "FILE": "Quillpay is late."}, ".")
    reader.follow_all("docs/owner-identity.md")


def test_policy(reader):
    reader.write({"policy.yaml": shown("policy", "yaml")}, ".")
    reader.follow_all("docs/policy.md")


def test_models(reader, model_folder):
    (reader.home / "models").symlink_to(model_folder)
    reader.placeholders = dict.fromkeys(("/mnt/models", "~/.cache/scrubgate/models"), str(model_folder))
    reader.follow_all("docs/models.md")


def test_workflow(reader):
    rows = "".join(f"SO-{4100 + number},2024-03-{10 + number},paid\n" for number in range(12))
    reader.write({"orders.csv": f"order_id,date,status\n{rows}"}, "exports")
    reader.follow_all("docs/workflow.md")
    assert len(reader.names["log"].events) > 0


def test_corpus_scrub(reader):
    before, after = shown("corpus-scrub", "json").splitlines()
    reader.write({"traces.jsonl": before}, ".")
    reader.follow_all("docs/corpus-scrub.md")
    assert json.loads(gzip.decompress((reader.home / "traces.scrubbed.jsonl.gz").read_bytes())) == json.loads(after)


def test_corpus_prepare(reader):
    reader.write({"ilse/inbox/1.": message("Ten pallets are ready.")}, "maildir")
    reader.placeholders = {"HASH": "$(sha256sum <private/run/manifest.json | cut -c-64)"}
    reader.follow_all("docs/corpus-prepare.md")


def test_pull_and_storage(reader, crm, buckets):
    reader.environment |= buckets.environment
    reader.placeholders = crm
    reader.write({"password.txt": PASSWORD}, ".")
    [pulling], [in_a_bucket, in_the_vault] = shell("pull"), blocks("docs/storage.md", *RUNNABLE)
    reader.follow(pulling)
    shutil.rmtree(reader.home / "out")
    reader.follow(in_the_vault)
    reader.follow(in_a_bucket)


def test_a_deal_from_review_to_deletion(reader):
    at_the_desk, without_the_page = shell("review")
    delivering, tracing, reconciling = shell("delivery")
    reader.placeholders = {"--deal acme": "--deal deal", "--deal DIR": "--deal deal", "age1…": RECIPIENT}

    assert "miss" in reader.follow(at_the_desk).partition("Verified")[2]
    reader.type("scrubgate review out --export earlier.jsonl; cp config/scrubgate/signing.pub .; ln -s out OUT")
    marks = "".join(f"{json.dumps(mark)}\n" for mark in clean_marks(reader.home / "earlier.jsonl"))
    reader.write({"marks.jsonl": marks, "person.txt": PERSON}, ".")
    reader.follow(without_the_page)
    reader.follow_all("docs/report.md")

    reader.follow(delivering)
    reader.follow_all("docs/other-systems.md")
    reader.type("head -3 clean/people.csv >leak.csv")
    reader.follow(tracing)
    reader.type("rm clean/prices.csv; echo 1 >clean/costs.csv; sed -i '4d; 8s/user_/usr_/' clean/people.csv")
    reader.follow(reconciling)

    [deleting] = shell("deletion")
    assert "Acme Ltd" in reader.follow(deleting)


def test_a_control_plane(reader, crm, buckets):
    starting, with_buckets, by_grpcurl, of_the_baseline = shell("gateway")
    assert not of_the_baseline.to_run
    reader.environment |= buckets.environment
    [address] = (url.split("@")[1].split("/")[0] for url in crm.values())
    reader.placeholders = crm | {"certs/storage.key\n": f"certs/storage.key --allow-host {address}\n"}
    reader.follow(starting)
    assert "JOB_STATE_SUCCEEDED" in reader.follow(by_grpcurl)
    [scrubbing] = python("gateway")
    reader.follow(scrubbing)
    with api.Client("localhost:8443", reader.home / "certs/clients/control-plane") as client:
        follow_the_other_calls(reader, client)
    reader.close_terminals()
    reader.follow(with_buckets)
    assert "clean/people.csv" in buckets.keys("s3://copies/acme/2024")


def follow_the_other_calls(reader, client):
    home, names = reader.home, reader.names
    [pulling], [reviewing], [deleting] = python("pull"), python("review"), python("deletion")
    delivering, tracing = python("delivery")
    names |= {"client": client, "password": PASSWORD}
    reader.follow(pulling)
    assert client.wait(names["job"].id).state == api.JOB_STATE_SUCCEEDED

    names["deal"].keeps_map = True
    source = api.Source(upload_id=client.upload(home / "exports").id)
    job = client.wait(client.scrub(source, names["claim"], deal=names["deal"]).id)
    client.download(job.id, home / "scrubbed")
    names |= {"job": job, "marks": clean_marks(home / "sample/sample.jsonl")}
    reader.follow(reviewing)

    names["key"] = reader.type(f"age-keygen -o acme.key 2>/dev/null; echo {RECIPIENT}").strip()
    reader.follow(delivering)
    reader.type("age -d -i acme.key delivered/package.tar.age | tar x")
    names |= {"leak": client.upload(home / "clean/people.csv"), "received": client.upload(home / "clean")}
    reader.follow(tracing)
    assert "Acme Ltd" in names["traced"].finish.summary_json
    assert names["proved"].state == api.JOB_STATE_SUCCEEDED

    names["map_upload"] = client.upload(home / "scrubbed/map")
    reader.follow(deleting)
    assert [each["buyer"] for each in names["found"]["deliveries"]] == ["Acme Ltd"]
    assert names["certificate"]
