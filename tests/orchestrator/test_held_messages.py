from scrubgate.orchestrator.held_messages import source_numbers
from scrubgate.orchestrator.items import Item


def test_places_count_only_written_messages_however_far_the_recheck_puts_them():
    mailbox = Item(name="a.mbox", read=lambda: iter(()))
    mailbox.held_records |= dict.fromkeys((1, 3, 4, 9), "excluded")
    places = {1: "a", 2: "b", 5: "c", 6: "d", 1 << 60: "e"}
    assert source_numbers(mailbox, places) == {2: "a", 5: "b", 8: "c", 10: "d", (1 << 60) + 4: "e"}
