"""SubRip and WebVTT files. Times and cue numbers are never handed over, so they never change."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from scrubgate import captions
from scrubgate.parser.encoding import open_text
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, ROLE_CODE, ROLE_PROSE
from scrubgate.wire import FileFailure, Hint

_MAX_CHARS = 16 << 20
_TIME = r"(?:\d{1,4}:)?\d\d?:\d\d?(?:[.,]\d{1,3})?"
_TIMES = rf"[ \t]*{_TIME}[ \t]*-->[ \t]*{_TIME}"
_OPENING = re.compile(rf"WEBVTT(?!\S)|\s*+(?:\d{{1,6}}[ \t]*[\r\n]\s*+)?{_TIMES}")
_TIMING = re.compile(rf"(?<![^\r\n]){_TIMES}(?P<settings>[^\r\n]*)")
_NUMBER = re.compile(r"[ \t\ufeff]*(\d{1,6})")
_END = r"(?>\r{0,2}\n|\r)"  # Converting line endings twice leaves two carriage returns.
_BLANK = re.compile(rf"{_END}[ \t]*{_END}")
_ASIDE = re.compile(rf"{_BLANK.pattern}(?:NOTE|STYLE|REGION)(?!\S)")
_IDENTIFIER = re.compile(rf"{_BLANK.pattern}[^\r\n]++{_END}\Z")


class _Cue(NamedTuple):
    start: int  # Of its number.
    timing: re.Match[str]


def looks_like_subtitles(head: str) -> bool:
    return bool(_OPENING.match(head))


def walk_subtitles(source: Source, visitor: Visitor) -> Iterator[bytes]:
    file = open_text(source)
    text = file.reader.read(_MAX_CHARS + 1)
    if len(text) > _MAX_CHARS:
        raise FileFailure(FAILURE_LIMIT_SIZE)
    cues = list(_cues(text))
    spoken: list[tuple[int, str]] = []
    gaps = [(0, cues[0].start if cues else len(text))]  # The header, notes, styles and identifiers.
    for cue, following in zip_longest(cues, cues[1:]):
        at, end = cue.timing.end(), following.start if following else len(text)
        body = text[at:end]
        # A blank line ends no cue, since stray ones are common and a value may run on past them.
        if text.startswith("WEBVTT") and (aside := _aside(body, following)):
            gaps.append((at + aside.start(), end))
            body = body[: aside.start()]
        if words := body.strip():
            spoken.append((at + len(body) - len(body.lstrip()), words))
    clean = captions.rewritten([words for _, words in spoken], visitor.edits)
    changes = [(at, at + len(words), new) for (at, words), new in zip(spoken, clean, strict=True)]
    for spans, role in ((gaps, ROLE_PROSE), ((cue.timing.span("settings") for cue in cues), ROLE_CODE)):
        for start, end in spans:
            edits = visitor.edits(text[start:end], Hint(role))
            changes += [(start + edit.start, start + edit.end, edit.replacement) for edit in edits]
    return file.encode([captions.edited(text, changes)])


def _cues(text: str) -> Iterator[_Cue]:
    """Digits that a blank line parts from the times may end the last cue, so they must fit the numbering."""
    at, expected, is_spaced = 0, None, False
    for timing in _TIMING.finditer(text):
        before = text[at : timing.start()].rstrip()
        line = max(before.rfind("\n"), before.rfind("\r")) + 1
        number = int(found[1]) if (found := _NUMBER.fullmatch(before, line)) else None
        if number is not None and _BLANK.search(text, at + len(before), timing.start()):
            if not at:
                is_spaced = number <= 1 or not before[:line].strip()
            if not is_spaced and number != expected:
                number = None
        yield _Cue(timing.start() if number is None else at + line, timing)
        at, expected = timing.end(), None if number is None else number + 1


def _aside(body: str, following: _Cue | None) -> re.Match[str] | None:
    may_be_named = following and following.start == following.timing.start()
    return _ASIDE.search(body) or (_IDENTIFIER.search(body) if may_be_named else None)
