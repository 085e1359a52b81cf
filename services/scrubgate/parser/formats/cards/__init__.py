"""vCard and iCalendar, which share one syntax of folded lines."""

import re
from collections.abc import Iterator

from scrubgate.parser.formats.cards.canary import calendar_canary, card_canary
from scrubgate.parser.formats.cards.lines import in_bytes
from scrubgate.parser.walk import Format, Source, Visitor

_BEGIN = re.compile(rb"\s*BEGIN: ?V(?:(CARD)|CALENDAR)[ \t]*[\r\n]", re.IGNORECASE)


def _walk(source: Source, visitor: Visitor) -> Iterator[bytes]:
    from scrubgate.parser.formats.cards.components import walk_components

    return walk_components(source, visitor)


FORMATS = (Format("vcard", _walk, card_canary), Format("icalendar", _walk, calendar_canary))


def recognise(source: Source, head: bytes) -> str:
    if not (found := _BEGIN.match(in_bytes(head, errors="ignore").content)):
        return ""
    return "vcard" if found[1] else "icalendar"
