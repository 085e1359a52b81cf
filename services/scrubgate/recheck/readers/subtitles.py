"""SubRip and WebVTT files, and the cues of a video."""

import html
import re
from collections.abc import Iterable, Iterator

from scrubgate.recheck.readers.plain import readings
from scrubgate.recheck.readers.source import Source, whole
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_PROSE
from scrubgate.wire import Hint, Segment

_CLOCK = r"(?:\d{1,4}:){1,2}\d\d?(?:[.,]\d{1,3})?"
_TIMING = re.compile(rf"^(?:\d{{1,6}} *\n)?[ \t]*{_CLOCK}[ \t]*-->[ \t]*{_CLOCK}(.*)\n?", re.MULTILINE)
_MARKUP = re.compile(r"<[^<>\n]*>|\{[^{}\n]*\}")


def resembles(source: Source) -> bool:
    head = source.head.lstrip().replace("\r\n", "\n")
    return head.startswith("WEBVTT") or bool(_TIMING.match(head))


def read(source: Source) -> Iterator[Segment]:
    with source.text() as file:
        header, *rest = _TIMING.split(re.sub(r"\r\n?", "\n", whole(file)))
    blocks = [block.partition("\n\n") for block in rest[1::2]]
    yield from readings_of(cue for cue, _, _ in blocks)
    for aside in dict.fromkeys((header, *rest[::2], *(after for _, _, after in blocks))):
        yield from readings(aside, Hint(ROLE_CODE))


def readings_of(cues: Iterable[str]) -> Iterator[Segment]:
    """The words as one text, since a value may run on into the next cue, and then the markup."""
    text = "\n".join(cues).replace("\\N", "\n")
    words = html.unescape(_MARKUP.sub("", text))
    yield from readings(" ".join(re.sub(r"(?<=\w[-@])\s*\n", "", words).split()), Hint(ROLE_PROSE))
    yield from readings("\n".join(dict.fromkeys(_MARKUP.findall(text))), Hint(ROLE_CODE))
