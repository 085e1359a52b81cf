"""An Outlook contact as a vCard, and an appointment as iCalendar: their values are in no body or header."""

import re
from collections.abc import Iterator
from datetime import timedelta

from scrubgate.parser.formats.legacy import mapi
from scrubgate.parser.formats.legacy.mapi import NAMED, Item

# Each line's components, with None for one that Outlook lacks.
_CONTACT: tuple[tuple[str, tuple[int | None, ...]], ...] = (
    ("N", (0x3A11, 0x3A06, 0x3A44, 0x3A45, 0x3A05)),
    ("NICKNAME", (0x3A4F,)),
    ("ORG", (0x3A16, 0x3A18)),
    ("TITLE", (0x3A17,)),
    *(("EMAIL", (NAMED + key,)) for key in (0x8084, 0x8094, 0x80A4)),
    *(("TEL;TYPE=WORK", (key,)) for key in (0x3A08, 0x3A1B, 0x3A57)),
    *(("TEL;TYPE=HOME", (key,)) for key in (0x3A09, 0x3A2F)),
    *(("TEL;TYPE=FAX", (key,)) for key in (0x3A23, 0x3A24, 0x3A25)),
    *(("TEL", (key,)) for key in (0x3A1A, 0x3A1F, 0x3A21)),
    ("TEL;TYPE=CELL", (0x3A1C,)),
    ("ADR;TYPE=WORK", (NAMED + 0x804A, None, *(NAMED + key for key in range(0x8045, 0x804A)))),
    ("ADR;TYPE=HOME", (0x3A5E, None, 0x3A5D, 0x3A59, 0x3A5C, 0x3A5B, 0x3A5A)),
    ("ADR", (0x3A64, None, 0x3A63, 0x3A5F, 0x3A62, 0x3A61, 0x3A60)),
    *(("URL", (key,)) for key in (0x3A50, 0x3A51)),
)
_BIRTHDAY = 0x3A42
_PLACE, _START, _END = NAMED + 0x8208, NAMED + 0x820D, NAMED + 0x820E


def card_of(item: Item) -> tuple[str, str, bytes] | None:
    """Its file name, media type and content."""
    kind = item.text(mapi.CLASS).lower()
    if kind.startswith("ipm.contact"):
        return "contact.vcf", "text/vcard", _joined(_contact(item))
    if kind.startswith(("ipm.appointment", "ipm.schedule.meeting")) and item.time(_START):
        return "event.ics", "text/calendar", _joined(_event(item))
    return None


def _contact(item: Item) -> Iterator[str]:
    yield from ("BEGIN:VCARD", "VERSION:3.0", f"FN:{_escaped(item.text(mapi.DISPLAY_NAME, mapi.SUBJECT))}")
    for name, keys in _CONTACT:
        components = [_escaped(item.text(key)) if key else "" for key in keys]
        if any(components):
            yield f"{name}:{';'.join(components)}"
    if birthday := item.time(_BIRTHDAY):
        # It is midnight in the author's time zone.
        yield f"BDAY:{birthday + timedelta(hours=12):%Y-%m-%d}"
    yield "END:VCARD"


def _event(item: Item) -> Iterator[str]:
    yield from ("BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Outlook//EN", "BEGIN:VEVENT")
    for name, key in (("DTSTART", _START), ("DTEND", _END)):
        if time := item.time(key):
            yield f"{name}:{time:%Y%m%dT%H%M%SZ}"
    for name, key in (("SUMMARY", mapi.SUBJECT), ("LOCATION", _PLACE)):
        if text := item.text(key):
            yield f"{name}:{_escaped(text)}"
    yield from ("END:VEVENT", "END:VCALENDAR")


def _escaped(text: str) -> str:
    return re.sub(r"\r\n?|\n", r"\\n", re.sub(r"[\\;,]", r"\\\g<0>", text))


def _joined(lines: Iterator[str]) -> bytes:
    return "".join(f"{line}\r\n" for line in lines).encode()
