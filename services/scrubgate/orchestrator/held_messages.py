"""One message that a gate objects to should not cost a whole mailbox."""

from collections.abc import Mapping
from itertools import count, filterfalse

from scrubgate.orchestrator.items import Item


def source_numbers(mailbox: Item, by_place: Mapping[int, str]) -> dict[int, str]:
    """The re-check numbers the messages that were written, and the parser all that it read.

    A wrong guess leaks nothing: the gates object again, and then the whole mailbox is held.
    """
    absent = mailbox.held_records.keys() | mailbox.unwritten_messages()
    written = zip(range(1, max(by_place) + 1), filterfalse(absent.__contains__, count(1)), strict=False)
    return {number: by_place[place] for place, number in written if place in by_place}
