"""SubRip and WebVTT files. Times and cue numbers are never handed over, so they never change."""

import re
from collections.abc import Iterator

from scrubgate import captions
from scrubgate.parser.encoding import open_text
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, ROLE_CODE, ROLE_PROSE
from scrubgate.wire import FileFailure, Hint

_MAX_CHARS = 16 << 20
_TIME = r"(?:\d{1,4}:)?\d\d?:\d\d?(?:[.,]\d{1,3})?"
_TIMES = rf"[ \t]*{_TIME}[ \t]*-->[ \t]*{_TIME}"
_END = r"(?:\r\n|\n|\r(?!\n))"
_OPENING = re.compile(rf"WEBVTT(?!\S)|\s*(?:\d{{1,6}}[ \t]*{_END})?{_TIMES}")
_NUMBERED_TIMES = rf"(?:\d{{1,6}}[ \t]*{_END})?{_TIMES}"
_CUE = re.compile(
    rf"(?<![^\r\n]){_NUMBERED_TIMES}(?P<settings>[^\r\n]*)"
    rf"(?:{_END}(?P<text>(?:(?!{_NUMBERED_TIMES})[^\r\n]+{_END}?)*))?"
)


def looks_like_subtitles(head: str) -> bool:
    return bool(_OPENING.match(head))


def walk_subtitles(source: Source, visitor: Visitor) -> Iterator[bytes]:
    file = open_text(source)
    text = file.reader.read(_MAX_CHARS + 1)
    if len(text) > _MAX_CHARS:
        raise FileFailure(FAILURE_LIMIT_SIZE)
    cues = list(_CUE.finditer(text))
    spoken = [(cue.start("text"), cue["text"].rstrip()) for cue in cues if cue["text"]]
    clean = captions.rewritten([words for _, words in spoken], visitor.edits)
    changes = [(at, at + len(words), new) for (at, words), new in zip(spoken, clean, strict=True)]
    # Between cues are the header, notes, styles and identifiers.
    gaps = zip([0, *(cue.end() for cue in cues)], [*(cue.start() for cue in cues), len(text)], strict=True)
    for spans, role in ((gaps, ROLE_PROSE), ((cue.span("settings") for cue in cues), ROLE_CODE)):
        for start, end in spans:
            edits = visitor.edits(text[start:end], Hint(role))
            changes += [(start + edit.start, start + edit.end, edit.replacement) for edit in edits]
    return file.encode([captions.edited(text, changes)])
