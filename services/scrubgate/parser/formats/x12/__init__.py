"""X12 interchanges. Any transaction set is read; those of health care are known best."""

import re
from collections.abc import Iterator

from scrubgate.parser.formats.positional import opening
from scrubgate.parser.formats.x12.canary import canary
from scrubgate.parser.walk import Format, Source, Visitor

_OPENING = re.compile(
    rb"[ \t\r\n]*+(?:ISA([^\w \r\n])[\d ]{0,2}\1.{0,12}\1[\d ]{0,2}\1|GS([*|])[A-Z]{2}\2.{4,40}\2\d{6,8}\2"
    rb"|ST\*\d{3}\*\w{1,9}[*~\r\n])"
)


def _walk(source: Source, visitor: Visitor) -> Iterator[bytes]:
    from scrubgate.parser.formats.x12.envelopes import walk_envelopes

    return walk_envelopes(source, visitor)


FORMATS = (Format("x12", _walk, canary),)


def recognise(source: Source, head: bytes) -> str:
    return "x12" if _OPENING.match(opening(head[:1024])) else ""
