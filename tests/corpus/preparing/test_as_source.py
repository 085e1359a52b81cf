import json
import re

from scrubgate.cli.corpus.prepare import scrub_command
from scrubgate.corpus.preparing.schemas import INVENTORY
from scrubgate.orchestrator.items import MAX_FILE_BYTES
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
    undated = {"date": {"status": None, "utc": None, "temporal_eligible": None}}
    assert shape(after) == shape([each | undated for each in before])
    for original, record in zip(before, after, strict=True):
        assert record["format"] == original["format"]
        assert record["mailbox"]["folder_role"] == original["mailbox"]["folder_role"]
        assert (
            record["views"]["structured_headers"]["date"][10:]
            == (original["views"]["structured_headers"]["date"][10:])
        )
    one, other = (
        each for each in after if "the pallets left the café today" in each["views"]["current_body"]
    )
    assert one["grouping"] == other["grouping"] and one["document_id"] != other["document_id"]
    dates = json.loads(job.text("profile.json"))["dates"]
    assert [dates["first_eligible_year"], *dates["by_status"].values()] == [None, None, None, 0, 1, 0]
    assert [each["reason"] for each in lines_in(job.clean / "rejections.jsonl")] == [
        each["reason"] for each in lines_in(run / "rejections.jsonl")
    ]


def test_a_large_corpus_is_sent_to_shards_whose_pieces_are_not_held():
    assert scrub_command(700 << 20) == "scrubgate scrub"
    size = MAX_FILE_BYTES + 1
    command, shards = scrub_command(size).split(" --shards ")
    assert command == "scrubgate scrub" and size / int(shards) < MAX_FILE_BYTES
