"""HL7 version 2 messages and batches, in their usual encoding with delimiters."""

import re
from collections.abc import Iterator

from scrubgate.parser.formats.hl7.canary import canary
from scrubgate.parser.formats.positional import opening
from scrubgate.parser.walk import Format, Source, Visitor

_OPENING = re.compile(r"(?:[\s\ufeff]|(?:#|//).*+)*+(?:MSH|FHS|BHS)([^\w\s])[^\w\s]{2,6}(?:amp;)?(?:\1|\n)")
_ANY_SEGMENT = re.compile(r"(?:\A|[\r\n\x0b])[ \t]*(?:MSH|PID|OBX)\|")


def _walk(source: Source, visitor: Visitor) -> Iterator[bytes]:
    from scrubgate.parser.formats.hl7.messages import walk_messages

    return walk_messages(source, visitor)


FORMATS = (Format("hl7", _walk, canary),)


def recognise(source: Source, head: bytes) -> str:
    text = opening(head).decode(errors="replace").replace("\r", "\n")
    is_named_so = source.name.lower().endswith(".hl7") and not text.lstrip().startswith(("<", "{", "["))
    return "hl7" if _OPENING.match(text) or (is_named_so and _ANY_SEGMENT.search(text)) else ""
