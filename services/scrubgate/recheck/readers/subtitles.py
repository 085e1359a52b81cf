"""SubRip and WebVTT files, and the cues of a video."""

import html
import re
from collections.abc import Iterable, Iterator

from scrubgate.recheck.readers.plain import readings
from scrubgate.recheck.readers.source import Source, whole
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_PROSE
from scrubgate.wire import Hint, Segment

_CLOCK = r"(?:\d{1,4}:){1,2}\d\d?(?:[.,]\d{1,3})?"
_TIMING = re.compile(rf"^[ \t]*{_CLOCK}[ \t]*-->[ \t]*{_CLOCK}(.*)", re.MULTILINE)
_OPENING = re.compile(rf"WEBVTT|(?:\d{{1,6}}[ \t]*\n\s*+)?{_TIMING.pattern}", re.MULTILINE)
_NUMBER = re.compile(r"^[ \t\ufeff]*+(\d{1,6})(\s*+)\Z", re.MULTILINE)
_NOTE = r"\n[ \t]*\n(?=(?:NOTE|STYLE|REGION)\s%s)"
_BEFORE_NOTE, _BEFORE_NOTE_OR_NAME = re.compile(_NOTE % ""), re.compile(_NOTE % r"|.++\n\Z")
_MARKUP = re.compile(r"<[^<>\n]*>|\{[^{}\n]*\}")


def resembles(source: Source) -> bool:
    return bool(_OPENING.match(_with_plain_endings(source.head.lstrip())))


def read(source: Source) -> Iterator[Segment]:
    with source.text() as file:
        parts = _TIMING.split(_with_plain_endings(whole(file)))
    (header, _), *blocks = _without_numbers(parts[::2])
    cues, asides, is_vtt = [], [header, *parts[1::2]], header.startswith("WEBVTT")
    for place, (block, had_number) in enumerate(blocks, 1):
        end = _BEFORE_NOTE if had_number or place == len(blocks) else _BEFORE_NOTE_OR_NAME
        cue, *after = end.split(block, 1) if is_vtt else [block]
        cues.append(cue.strip())
        asides += after
    yield from readings_of(cues)
    for aside in dict.fromkeys(asides):
        yield from readings(aside, Hint(ROLE_CODE))


def _with_plain_endings(text: str) -> str:
    return re.sub(r"\r{1,2}\n|\r", "\n", text)


def _without_numbers(blocks: list[str]) -> Iterator[tuple[str, bool]]:
    """Each, and whether it had the next cue's number. Digits before a blank line may be speech instead."""
    last, is_spaced = None, False
    for place, block in enumerate(blocks[:-1]):
        found = _NUMBER.search(block)
        if found and found[2].count("\n") > 1:
            is_spaced |= not place and (int(found[1]) <= 1 or not block[: found.start()].strip())
            found = found if is_spaced or int(found[1]) - 1 == last else None
        last = int(found[1]) if found else None
        yield block[: found.start()] if found else block, bool(found)
    yield blocks[-1], False


def readings_of(cues: Iterable[str]) -> Iterator[Segment]:
    """The words as one text, since a value may run on into the next cue, and then the markup."""
    text = "\n".join(cues).replace("\\N", "\n")
    words = html.unescape(_MARKUP.sub("", text))
    yield from readings(" ".join(re.sub(r"(?<=\w[-@])\s*\n", "", words).split()), Hint(ROLE_PROSE))
    yield from readings("\n".join(dict.fromkeys(_MARKUP.findall(text))), Hint(ROLE_CODE))
