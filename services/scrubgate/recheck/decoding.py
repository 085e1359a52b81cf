"""Undoes the encodings that hide a value from a pattern, and maps spans back."""

import base64
import html
import quopri
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote

_ROUNDS = 3
_HYPHENS = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2212", "-"))


class _Change(NamedTuple):
    start: int
    end: int
    source_start: int
    source_end: int


@dataclass(frozen=True)
class Decoded:
    text: str = field(repr=False)
    _passes: list[list[_Change]]

    def source_span(self, start: int, end: int) -> tuple[int, int]:
        """The encoded stretch that a span of the decoded text came from."""
        for changes in reversed(self._passes):
            start, end = _source_of(changes, start)[0], _source_of(changes, end - 1)[1]
        return start, end


def decode(text: str) -> Decoded:
    passes: list[list[_Change]] = []
    for _ in range(_ROUNDS):
        passes_before = len(passes)
        for pattern, undo in _DECODERS:
            text, changes = _substitute(text, pattern, undo)
            if changes:
                passes.append(changes)
        if len(passes) == passes_before:
            break
    return Decoded(text, passes)


def _source_of(changes: list[_Change], position: int) -> tuple[int, int]:
    index = bisect_right(changes, position, key=lambda change: change.start) - 1
    if index >= 0:
        change = changes[index]
        if position < change.end:
            return change.source_start, change.source_end
        position += change.source_end - change.end
    return position, position + 1


def _substitute(text: str, pattern: re.Pattern[str], undo: Callable[[str], str]) -> tuple[str, list[_Change]]:
    changes: list[_Change] = []
    growth = 0

    def replace(match: re.Match[str]) -> str:
        nonlocal growth
        plain = undo(match[0])
        if plain != match[0]:
            start = match.start() + growth
            changes.append(_Change(start, start + len(plain), *match.span()))
            growth += len(plain) - len(match[0])
        return plain

    return pattern.sub(replace, text), changes


def _quoted_printable(escape: str) -> str:
    return quopri.decodestring(escape.encode()).decode(errors="replace")


def _backslash(escape: str) -> str:
    return chr(int(escape[2:], 16)) if len(escape) > 2 else escape[1]


def _compatible(run: str) -> str:
    normal = unicodedata.normalize("NFKC", run).translate(_HYPHENS)
    return "".join(char for char in normal if unicodedata.category(char) not in ("Cf", "Mn"))


def _base64(run: str) -> str:
    digits = run.rstrip("=\r\n")
    try:
        plain = base64.urlsafe_b64decode(digits + "==").decode()
    except ValueError:
        return run
    return plain if "".join(plain.split()).isprintable() else run


_DECODERS: tuple[tuple[re.Pattern[str], Callable[[str], str]], ...] = (
    (re.compile(r"%(?:[0-7][0-9a-f]|[c-f][0-9a-f](?:%[89ab][0-9a-f]){1,3})", re.IGNORECASE), unquote),
    (re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"), html.unescape),
    # `ip=240.1.2.3` and an empty `KEY=` are not quoted-printable: an escape of two digits must
    # not run on into a number, and a soft break ends a full line.
    (
        re.compile(
            r"=(?:[2-7][A-F]|[2-7]\d(?![\d./:-])|[C-F][0-9A-F](?:=[89AB][0-9A-F]){1,3}|(?<=[^\n\0]{60})\r?\n)"
        ),
        _quoted_printable,
    ),
    (re.compile(r'\\(?:u[0-9a-fA-F]{4}|x[0-7][0-9a-fA-F]|["/])'), _backslash),
    (re.compile(r"[\xa0\xad\u0100-\U0010ffff]+"), _compatible),
    # A full line of wrapped base64 takes its line break along, which joins it to the next.
    (re.compile(r"[\w+/-]{16,}(?:={1,2}|(?<=[\w+/]{60})\r?\n(?=[\w+/]))?", re.ASCII), _base64),
)
