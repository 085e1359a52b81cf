"""One message that a gate objects to should not cost a whole mailbox."""

from bisect import bisect_right
from collections.abc import Mapping

from scrubgate.orchestrator.items import Item


def source_numbers(mailbox: Item, by_place: Mapping[int, str]) -> dict[int, str]:
    """The re-check numbers the messages that were written, and the parser all that it read.

    A wrong guess leaks nothing: the gates object again, and then the whole mailbox is held.
    """
    absent = sorted((mailbox.held_records.keys() | mailbox.unwritten_messages()) - {0})
    next_places = [number - earlier for earlier, number in enumerate(absent)]
    return {place + bisect_right(next_places, place): code for place, code in by_place.items()}
