import pytest

from deid_engine.ensemble import Span
from deid_engine.kinds import Kind
from scrubgate.holds import Reason
from scrubgate.orchestrator.items import Held, Item
from scrubgate.orchestrator.store import Store
from scrubgate.orchestrator.surveyed import surveyed
from scrubgate.spans import pack_found, unpack_found
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_PROSE
from scrubgate.wire import Hint, Segment, pack, unpack

BODY, SENDER = Hint(ROLE_PROSE), Hint(ROLE_FIELD, "From")
ORLA, ILSE = (Span(0, 4, Kind.NAME, name, ("detector_a:name",)) for name in ("Orla", "Ilse"))
MESSAGES = [
    [Segment("Nothing here", BODY, 1)],
    [Segment("Orla", SENDER, 2), Segment("Ilse called", BODY, 2)],
    [Segment("Nothing there", BODY, 3), Segment("Ilse", SENDER, 3)],
]
STREAMS = {"found": [[[]], [[ORLA], []], [[], [ILSE]]], "places": [[[]], [[], [ILSE]], [[], []]]}


@pytest.fixture
def mailbox(tmp_path):
    store, item = Store(tmp_path / "store"), Item(name="inbox", read=list, format="mbox")
    for message, people in zip(MESSAGES, ([], [1, 0], [0, 2]), strict=True):
        (batch := pack(message)).people.extend(people)
        store.append(item.stream("segments"), batch.SerializeToString())
    for stream, batches in STREAMS.items():
        for spans in batches:
            store.append(item.stream(stream), pack_found(spans).SerializeToString())
    return store, item


def test_messages_are_joined_with_each_span_still_on_its_text(mailbox):
    [whole] = surveyed(*mailbox)
    assert unpack(whole.segments) == [segment for message in MESSAGES for segment in message]
    assert (whole.segments.people, whole.segments.clocks) == ([0, 1, 0, 0, 2], [])
    assert unpack_found(whole.found, whole.segments.texts) == [[], [ORLA], [], [], [ILSE]]
    assert unpack_found(whole.places, whole.segments.texts) == [[], [], [ILSE], [], []]


def test_a_message_that_was_not_surveyed_holds_the_mailbox(mailbox):
    store, item = mailbox
    store.append(item.stream("segments"), pack(MESSAGES[1]).SerializeToString())
    with pytest.raises(Held, match=Reason.DETECTOR_FAILED):
        list(surveyed(store, item))
