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

    def changed_lines(self, margin: int) -> list[tuple[int, int]]:
        """Disjoint runs of whole lines, with at least `margin` characters on each side of every change."""
        changed: list[tuple[int, int]] = []
        for changes in self._passes:
            moved = [(_target_of(changes, start), _target_of(changes, end)) for start, end in changed]
            changed = sorted([*moved, *((change.start, change.end) for change in changes)])
        runs: list[tuple[int, int]] = []
        for start, end in changed:
            if not runs or runs[-1][1] <= end + margin:
                first = self.text.rfind("\n", 0, max(0, start - margin)) + 1
                first = runs.pop()[0] if runs and first <= runs[-1][1] else first
                runs.append((first, self.text.find("\n", end + margin) + 1 or len(self.text) + margin + 1))
        return runs


def decode(text: str) -> Decoded:
    passes: list[list[_Change]] = []
    for _ in range(_ROUNDS):
        passes_before = len(passes)
        for pattern, undo, may_apply in _DECODERS:
            if not may_apply(text):
                continue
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


def _target_of(changes: list[_Change], position: int) -> int:
    index = bisect_right(changes, position, key=lambda change: change.source_start) - 1
    return position if index < 0 else changes[index].end + max(0, position - changes[index].source_end)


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


def _has(sign: str) -> Callable[[str], bool]:
    return lambda text: sign in text


def _has_base64(text: str) -> bool:
    runs = _LONG_RUN.findall(b" " + text.encode("ascii", "replace").translate(_ONLY_BASE64))
    return any(_base64(run) != run for run in map(bytes.decode, set(runs)))


_LONG_RUN = re.compile(rb" ([^ ]{16,})")
_ONLY_BASE64 = bytes(code if re.match(rb"[\w+/-]", bytes([code])) else ord(" ") for code in range(256))
# Each with a quick test that passes any text which it would change.
_DECODERS: tuple[tuple[re.Pattern[str], Callable[[str], str], Callable[[str], bool]], ...] = (
    (
        re.compile(r"%(?:[0-7][0-9a-f]|[c-f][0-9a-f](?:%[89ab][0-9a-f]){1,3})", re.IGNORECASE),
        unquote,
        _has("%"),
    ),
    (re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"), html.unescape, _has("&")),
    # `ip=240.1.2.3` and an empty `KEY=` are not quoted-printable: an escape of two digits must
    # not run on into a number, and a soft break ends a full line.
    (
        re.compile(
            r"=(?:[2-7][A-F]|[2-7]\d(?![\d./:-])|[C-F][0-9A-F](?:=[89AB][0-9A-F]){1,3}|(?<=[^\n\0]{60})\r?\n)"
        ),
        _quoted_printable,
        _has("="),
    ),
    (re.compile(r'\\(?:u[0-9a-fA-F]{4}|x[0-7][0-9a-fA-F]|["/])'), _backslash, _has("\\")),
    (re.compile(r"[\xa0\xad\u0100-\U0010ffff]+"), _compatible, lambda text: not text.isascii()),
    # A full line of wrapped base64 takes its line break along, which joins it to the next.
    (
        re.compile(r"[\w+/-]{16,}(?:={1,2}|(?<=[\w+/]{60})\r?\n(?=[\w+/]))?", re.ASCII),
        _base64,
        _has_base64,
    ),
)
