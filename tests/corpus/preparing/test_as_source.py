import json
import re

from scrubgate.corpus.preparing.schemas import INVENTORY
from tests.corpus.preparing.samples import lines_in
from tests.jobs.running import RULES, readable

PRIVATE = (
    "ilse",
    "varnhagen",
    "corwin",
    "blakeslee",
    "dock.seven",
    "northfork",
    "tidewater",
    "555-0132",
    "7001.",
)


def shape(value):
    if isinstance(value, dict):
        return {key: shape(each) for key, each in value.items()}
    return (
        list(map(shape, value))
        if isinstance(value, list)
        else bool(value)
        if isinstance(value, str)
        else value
    )


def test_a_prepared_corpus_ships_without_its_people_and_its_hashes(user, run):
    job = user.scrub(run, *RULES, "--deal", user.pinned_deal(), "--fail-on-hold")
    assert sorted(job.files) == sorted(INVENTORY)
    raw, shipped = "".join((run / name).read_text() for name in INVENTORY), readable(job.files).lower()
    hashes = re.findall(r'"([0-9a-f]{16})[0-9a-f]*"', raw)
    assert len(hashes) > 80
    assert [each for each in (*PRIVATE, *hashes, "2001-05-14") if each in shipped] == []

    before, after = lines_in(run / "prepared.jsonl"), lines_in(job.clean / "prepared.jsonl")
    assert shape(after) == shape(before)
    for original, record in zip(before, after, strict=True):
        assert record["format"] == original["format"]
        assert record["mailbox"]["folder_role"] == original["mailbox"]["folder_role"]
        assert record["date"]["utc"] is None or record["date"]["utc"][:19] in str(record["views"])
    one, other = (
        each for each in after if "the pallets left the café today" in each["views"]["current_body"]
    )
    assert one["grouping"] == other["grouping"] and one["document_id"] != other["document_id"]
    assert json.loads(job.text("profile.json"))["dates"]["first_eligible_year"] is None
    assert [each["reason"] for each in lines_in(job.clean / "rejections.jsonl")] == [
        each["reason"] for each in lines_in(run / "rejections.jsonl")
    ]
