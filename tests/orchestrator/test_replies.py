"""Wrong replies and a full disk, without a job. tests/faults has them in real ones."""

import pytest

from scrubgate.errors import ScratchFull
from scrubgate.orchestrator.replies import check_detectors_reply, checked_reading
from scrubgate.orchestrator.store import Store
from scrubgate.v1 import detector_pb2 as pb
from scrubgate.v1.media_pb2 import MediaFacts, ReadResponse
from scrubgate.wire import FileFailure

ASKED = pb.DetectRequest(work=[{"segments": {"texts": ["Ask Ilse."]}}])
SPANS = {"segments": [0], "starts": [4], "ends": [8], "kinds": ["name"]}
FOUND = {"spans": SPANS, "values": ["Ilse"], "sources": ["detector_a:name"], "disputed": [False]}


def detected(**changes):
    return pb.DetectResponse(findings=[{"found": FOUND, "languages": {"en": 9}, **changes}])


def test_a_sound_reply_passes_even_if_it_found_nothing():
    for reply in (detected(), detected(found={}), pb.ResolveResponse(found={}), pb.ResidualResponse(hits={})):
        assert check_detectors_reply(ASKED, reply) is None


@pytest.mark.parametrize(
    "reply",
    [
        pb.ResidualResponse(),
        pb.DetectResponse(findings=[{}]),
        pb.DetectResponse(findings=[{"found": {}}] * 2),
        detected(found=FOUND | {"spans": SPANS | {"ends": [10]}}),
        detected(found=FOUND | {"spans": SPANS | {"segments": [1]}}),
        detected(found=FOUND | {"spans": SPANS | {"kinds": ["Ilse"]}}),
        detected(found=FOUND | {"values": []}),
        detected(found=FOUND | {"sources": ["Ilse"]}),
        detected(near_misses=SPANS | {"starts": [8]}),
        detected(failed=["Ilse"]),
        detected(languages={"Ilse": 1}),
        detected(lessons={"kinds": ["name"]}),
        pb.ClassifyResponse(kinds={0: "Ilse"}),
        pb.ConfigureResponse(model_hashes={"Ilse": ""}),
        pb.ResolveResponse(allowed=1),
        pb.ResolveResponse(found={}, sensitive=SPANS),
    ],
)
def test_a_wrong_reply_is_refused(reply):
    with pytest.raises(FileFailure):
        check_detectors_reply(ASKED, reply)


def test_a_picture_that_was_not_read_is_not_one_without_words():
    with pytest.raises(FileFailure):
        list(checked_reading([ReadResponse(facts=MediaFacts(faces=1))]))


def test_a_store_that_has_lost_a_write_gives_nothing_more(tmp_path):
    store = Store(tmp_path / "store")
    store.append("early", b"kept")
    store._database.execute("PRAGMA max_page_count = 8")
    with pytest.raises(ScratchFull):
        store.append("late", bytes(1 << 20))
    with pytest.raises(ScratchFull):
        list(store.read("early"))
