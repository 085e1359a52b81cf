"""One deal from its vault to its last key, through the real commands."""

import base64
import json
import shutil

import pytest

from scrubgate import sealed_map
from scrubgate.delivery.record import Marks
from scrubgate.desk.sample import Sample
from scrubgate.errors import JobFailure, UsageProblem
from scrubgate.map_store import MapStore
from scrubgate.shelf import findings_in
from scrubgate.storage import place_at, vault
from tests.deletion.asking import looked_up, typing
from tests.delivery.selling import Sale, age_key
from tests.jobs.running import RULES, readable, tree

PERSON = "VARNHAGEN, ilse\n+1 415 555 0134\nIlse.Varnhagen@northfork.example\n"
FILES = {
    "staff.csv": b"name,email,phone\nIlse Varnhagen,ilse.varnhagen@northfork.example,(415) 555-0134\n"
    b"Corwin Blakeslee,corwin@tidewater.example,(503) 555-0168\n",
    "calls.jsonl": b'{"phone": 4155550134, "minutes": 4}\n',
}


class Story:
    def __init__(self, user):
        self.user, self.deal = user, user.pinned_deal()
        self.data_key = base64.b64decode(json.loads((self.deal / "deal.json").read_bytes())["data_key"])
        with vault.replacing_raw(place_at(self.deal / vault.FOLDER), self.data_key) as raw:
            raw.put_many(FILES)
        user.write({"policy.yaml": "profile: {stand_ins: random}"}, ".")
        self.scrub = ("deal/vault", "--deal", "deal", *RULES, "--policy", "policy.yaml")
        user.scrub(*self.scrub)
        assert user.run("review", "out", "--deal", "deal", "--export", "sample.jsonl").status == 0
        ids = (json.loads(line)["id"] for line in (user.home / "sample.jsonl").read_text().splitlines())
        user.write(
            {"marks.jsonl": "\n".join(json.dumps({"id": each, "verdict": "clean"}) for each in ids)}, "."
        )
        assert user.run("review", "out", "--deal", "deal", "--marks", "marks.jsonl").status == 0
        self.sale = Sale(user, "Alder Research")
        self.before = looked_up(user, PERSON)
        shredded = user.run("shred", "--deal", "deal", "--yes")
        assert shredded.status == 0, shredded.stderr


@pytest.fixture(scope="module")
def story(new_user):
    return Story(new_user())


def test_lookup_names_the_buyer_and_the_spellings_in_their_copy(story):
    [delivery] = story.before["deliveries"]
    spellings = {each["as_delivered"] for each in delivery["stand_ins"]}
    theirs = story.sale.text("staff.csv").splitlines()[1].split(",")
    number = str(json.loads(story.sale.text("calls.jsonl"))["phone"])
    assert (delivery["buyer"], spellings) == ("Alder Research", {*theirs, number})
    assert theirs[0] not in (story.user.home / "out/clean/staff.csv").read_text()  # It is watermarked.


def test_nothing_sealed_opens_with_what_is_left(story):
    left = tree(story.deal)
    everything = b"".join(left.values())
    assert not any(each in everything for each in (story.data_key, base64.b64encode(story.data_key)))
    assert not any(word in readable(left).lower() for word in ("varnhagen", "northfork", "5550134"))
    [sample] = (content for path, content in left.items() if path.endswith(".sample"))
    [marks] = (content for path, content in left.items() if path.endswith("marks.bin"))
    blob = b"".join(MapStore(story.deal).read_sealed().parts)
    lookup_key = base64.b64decode(json.loads(left["lookup.json"])["lookup_key"])
    for opening in (
        lambda key: sealed_map.opened([blob], sealed_map.DealKeys(key)),
        lambda key: Sample.opened(sample, key),
        lambda key: Marks.opened(marks, key),
        lambda key: vault.opened(place_at(story.deal / vault.FOLDER), key).get("staff.csv"),
    ):
        assert opening(story.data_key)  # As a backup of the key would.
        with pytest.raises((JobFailure, UsageProblem, ValueError)):
            opening(lookup_key)
    kept = place_at(story.deal / vault.FOLDER)
    assert [any(findings_in(kept, key).entries()) for key in (story.data_key, lookup_key)] == [True, False]


def test_no_command_but_lookup_works(story):
    recipient = age_key(story.user.home)[1]
    for command in (
        ("scrub", story.scrub[0], "out2", *story.scrub[1:]),
        ("review", "out", "--deal", "deal", "--export", "again.jsonl"),
        ("deliver", "out", "again.age", "--deal", "deal", "--buyer", "Birch", "--recipient", recipient),
        ("trace", story.sale.clean / "staff.csv", "--deal", "deal"),
    ):
        run = story.user.run(*command)
        assert (run.status, "was shredded" in run.error) == (1, True), command
    assert not [*story.user.home.glob("again.*"), *story.user.home.glob("out2")]


def test_lookup_works_until_its_own_key_goes(story):
    user = story.user
    shutil.copytree(story.deal, user.home / "last")
    assert looked_up(user, PERSON, deal="last") == story.before
    assert user.run("shred", "--deal", "last", "--lookup-key", "--yes").status == 0
    refused = typing(user, PERSON, "lookup", "--deal", "last")
    assert (refused.returncode, refused.stdout, "was shredded" in refused.stderr) == (1, "", True)
    salt = json.loads((story.deal / "lookup.json").read_bytes())["lookup_key"]
    assert salt.encode() not in b"".join(tree(user.home / "last").values())
    for key in ("data", "lookup"):
        assert (
            user.run("verify", f"last/certificates/{key}-key.json", "--json").json["certificate"]["key"]
            == key
        )
    log = user.run("log", "--deal", "last", "--json").json
    assert log["ok"]
    assert [each["event"] for each in log["entries"]] == [
        "release",
        "delivery",
        "lookup",
        "shred",
        "lookup",
        "shred",
    ]
