"""The decoded view: a text with its encodings and disguises undone, mapped back to the original.

Each decoder makes one linear pass, so no count of escapes can exhaust the view and hide a later one.
The patterns here use `re` for its look-arounds; every repeat in them is possessive or short.
"""

import base64
import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

_NESTINGS = 3
_SHORT_TEXT = 1024

_Edit = tuple[int, int, str]
Stretch = tuple[int, int]


class _Decoder(NamedTuple):
    edits: Callable[[str], Iterator[_Edit]]
    # A quick test, which passes any line that has an edit if it is shown the lines beside it too.
    may_apply: Callable[[str], object]


class _Layer:
    """What one decoder did: its output, and where each replaced stretch came from."""

    def __init__(self, source: str, edits: Iterable[_Edit]) -> None:
        self._starts: list[int] = []
        self._stretches: list[tuple[int, int, int]] = []  # End here, then start and end in the source.
        pieces = []
        copied = length = 0
        for start, end, replacement in edits:
            pieces += [source[copied:start], replacement]
            length += start - copied
            self._starts.append(length)
            length += len(replacement)
            self._stretches.append((length, start, end))
            copied = end
        self.text = "".join(pieces) + source[copied:]

    def source_of(self, offset: int) -> tuple[int, int]:
        """The stretch of the source that gave the character at `offset`."""
        index = bisect_right(self._starts, offset) - 1
        if index < 0:
            return offset, offset + 1
        end, source_start, source_end = self._stretches[index]
        if offset < end:
            return source_start, source_end
        return source_end + offset - end, source_end + offset - end + 1

    def changes(self, in_source: Iterable[Stretch]) -> list[Stretch]:
        """What it wrote, and where these stretches of the source now are."""
        source_starts = [start for _, start, _ in self._stretches]

        def moved(offset: int) -> int:
            if (index := bisect_right(source_starts, offset) - 1) < 0:
                return offset
            end, _, source_end = self._stretches[index]
            return end + max(0, offset - source_end)

        own = ((start, stretch[0]) for start, stretch in zip(self._starts, self._stretches, strict=True))
        return sorted([*own, *((moved(start), moved(end)) for start, end in in_source)])


class View:
    __slots__ = ("_changes", "_layers", "changed", "text")

    def __init__(self, text: str, layers: Sequence[_Layer]) -> None:
        self.text = text
        self.changed = bool(layers)
        self._layers = layers
        self._changes: list[Stretch] = []  # Worked out when first asked for.

    def original(self, start: int, end: int) -> tuple[int, int]:
        """The stretch of the original behind `text[start:end]`. It never splits an escape or a base64 run."""
        for layer in reversed(self._layers):
            source_start = layer.source_of(start)[0]
            end = layer.source_of(end - 1)[1] if end > start else source_start
            start = source_start
        return start, end

    def lines_near_changes(self, before: int, after: int) -> list[Stretch]:
        """Disjoint runs of whole lines of `text`, which take in so many characters around each change."""
        if len(self.text) < _SHORT_TEXT:
            return [(0, len(self.text))]
        if not self._changes:
            for layer in self._layers:
                self._changes = layer.changes(self._changes)
        runs: list[Stretch] = []
        for start, end in self._changes:
            if runs and end + after < runs[-1][1]:
                continue
            first = self.text.rfind("\n", 0, max(0, start - before)) + 1
            if runs and first <= runs[-1][1]:
                first = runs.pop()[0]
            runs.append((first, self.text.find("\n", end + after) + 1 or len(self.text)))
        return runs


def decode(text: str) -> View:
    layers: list[_Layer] = []
    for nesting in range(_NESTINGS):
        if not may_be_encoded(text):
            break
        before = text
        # What a decoder has once left alone, it leaves alone again.
        fresh = _changed_lines(text, layers) if nesting else text
        for decoder in _DECODERS:
            if decoder.may_apply(fresh) and (edits := list(decoder.edits(text))):
                layers.append(_Layer(text, edits))
                text = layers[-1].text
                fresh = _changed_lines(text, layers) if nesting else text
        if text == before:
            break
    return View(text, layers)


def _changed_lines(text: str, layers: Sequence[_Layer]) -> str:
    """With the line on either side."""
    return "".join(
        text[text.rfind("\n", 0, max(0, start - 1)) + 1 : text.find("\n", end) + 1 or len(text)]
        for start, end in View(text, layers).lines_near_changes(0, 0)
    )


def may_be_encoded(text: str) -> bool:
    """A quick test. If it says no, `decode` would change nothing."""
    return (
        not text.isascii()
        or (len(text) >= len(_BASE64_RUN) and _BASE64_RUN in text.encode().translate(_AS_BASE64))
        or " dot " in text
        or " DOT " in text
        or "\x1b" in text
        or "\0" in text
        or (_OPENS_ONE.search(text) is not None and _ESCAPE_OR_BRACKET.search(text) is not None)
    )


def may_each_be_encoded(texts: Sequence[str]) -> list[bool]:
    """`may_be_encoded` for a column, most of which one look at the whole can clear."""
    joined = "\n".join(texts)
    if any(decoder.may_apply(joined) for decoder in _DECODERS):
        return list(map(may_be_encoded, texts))
    return [False] * len(texts)


def _replacing(pattern: str, replace: Callable[[str], str]) -> Callable[[str], Iterator[_Edit]]:
    """A decoder that passes each match through `replace`, which raises ValueError to leave it alone."""
    compiled = re.compile(pattern)

    def decoder(text: str) -> Iterator[_Edit]:
        for match in compiled.finditer(text):
            try:
                replacement = replace(match[0])
            except ValueError:
                continue
            if replacement != match[0]:
                yield match.start(), match.end(), replacement

    return decoder


def _escaped_character(sign: str) -> str:
    """The pattern of one character as hex bytes: a UTF-8 sequence, or else a single byte."""
    tail = f"{sign}[89AB][0-9A-F]"
    leads = f"[CD][0-9A-F]{tail}|E[0-9A-F](?:{tail}){{2}}|F[0-4](?:{tail}){{3}}"
    return f"{sign}(?:{leads}|0[9AD]|[2-9A-F][0-9A-F])"


def _from_hex(escapes: str) -> str:
    raw = bytes.fromhex(escapes.replace(escapes[0], ""))
    return raw.decode("cp1252" if len(raw) == 1 else "utf-8")


def _from_backslash(escape: str) -> str:
    units = "".join(chr(int(unit[1:].strip("{}"), 16)) for unit in escape.split("\\")[1:])
    return units.encode("utf-16", "surrogatepass").decode("utf-16")


def _is_a_word_or_number(run: str) -> bool:
    return run[1:].islower() or run.isupper() or run.isdigit()


def _has_a_mixed_run(text: str) -> bool:
    """Once each character stands for its class, a log's thousands of long words are a handful."""
    runs = _LONG_RUN.findall(b" " + text.encode("ascii", "replace").translate(_CLASSES))
    return not all(_is_a_word_or_number(run.decode()) for run in set(runs))


def _has_a_full_line(text: str) -> bool:
    return _BASE64_LINE in text.encode("ascii", "replace").translate(_AS_BASE64)


def _from_base64(run: str) -> str:
    digits = "".join(run.split()).rstrip("=")
    if _is_a_word_or_number(digits):
        raise ValueError
    text = base64.b64decode(digits + "==", altchars=b"-_").decode()
    # Long identifiers sometimes decode to valid UTF-8, but hardly ever to mostly plain characters.
    plain = sum(character.isalnum() or character in " .@" for character in text)
    if not "".join(text.split()).isprintable() or plain < 0.6 * len(text):
        raise ValueError
    return text


_BARE_EQUALS = re.compile(r"=(?![0-9A-F]{2}|\r?$)")
_NUMBER_SETTING = re.compile(r"(?<!=[0-9A-F]{2})=(?:\d{3}|[3-9]\d(?![\w=]))")
_OPENS_A_QUOTED_LINE = re.compile(r"(?m)=(?!\d{3})(?:[0-9A-F]{2}|\r?$)")
_PADDING_OR_EMPTY_SETTING = re.compile(
    r"(?:^[A-Z0-9_ ]++|(?<![\w+/])(?=[\w+/]{0,20}[a-z][A-Z0-9])(?:[\w+/]{4}){3,}+[\w+/]{3})=\r?$"
)


def _quoted_printable(text: str) -> Iterator[_Edit]:
    """Only on lines that an encoder could have written, so that `port=4433` and `KEY=` stay settings."""
    end = 0
    while found := _OPENS_A_QUOTED_LINE.search(text, end):
        start = text.rfind("\n", 0, found.start()) + 1
        line = _line_at(text, start)
        end = start + len(line)
        if _is_quoted(line):
            yield from ((start + at, start + stop, character) for at, stop, character in _unquote(line))
            is_broken = end < len(text) and line.endswith(("=", "=\r"))
            if (
                is_broken
                and _is_quoted(_line_at(text, end + 1))
                and not _PADDING_OR_EMPTY_SETTING.search(line)
            ):
                yield start + line.rindex("="), end + 1, ""


def _line_at(text: str, start: int) -> str:
    return text[start : end if (end := text.find("\n", start)) >= 0 else None]


def _is_quoted(line: str) -> bool:
    return not _BARE_EQUALS.search(line) and not _NUMBER_SETTING.search(line)


_unquote = _replacing(_escaped_character("="), _from_hex)

_INVISIBLE = re.compile(
    r"[\xad\u0300-\u036f\u061c\u115f\u1160\u180e\u1ab0-\u1aff\u1dc0-\u1dff\u200b-\u200f\u202a-\u202e"
    r"\u2060-\u206f\u20d0-\u20ff\ufe00-\ufe0f\ufe20-\ufe2f\ufeff\U000e0000-\U000e01ef]"
)


@lru_cache(maxsize=8192)
def _fold_character(character: str) -> str:
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    bare = _INVISIBLE.sub("", unicodedata.normalize("NFKD", character))
    return "-" if bare in ("\u2010", "\u2012", "\u2212") else unicodedata.normalize("NFC", bare)


_CLUSTER = re.compile(r"[^\x00-\x7f][\u0300-\u036f]*+")
_ACCENTED_LETTER = re.compile(r"[A-Za-z][\u0300-\u036f]")


def _fold(text: str) -> Iterator[_Edit]:
    """A letter and its accents are one stretch, so that a span never leaves an accent behind."""
    for cluster in _CLUSTER.finditer(text):
        start, end = cluster.span()
        start -= bool(start and _ACCENTED_LETTER.match(text, start - 1))
        if (folded := _fold_character(text[start:end])) != text[start:end]:
            yield start, end, folded


_LOOKALIKES = dict(
    zip(
        "аеорсухіјѕԁһԛԝӏкАВЕКМНОРСТХУІЈЅαεικνορτυχΑΒΕΖΗΙΚΜΝΟΡΤΥΧɡօս",
        "aeopcyxijsdhqwlkABEKMHOPCTXYIJSaeikvoptuxABEZHIKMNOPTYXgou",
        strict=True,
    )
)
_LOOKALIKE = re.compile(f"[{''.join(_LOOKALIKES)}]")
_WORD = re.compile(r"[\w.@]++")
_LATIN = re.compile("[A-Za-z]")


def _homoglyphs(text: str) -> Iterator[_Edit]:
    """Only in words that mix scripts, so that Russian and Greek stay as they are."""
    for word in _WORD.finditer(text):
        if _LATIN.search(word[0]):
            for letter in _LOOKALIKE.finditer(text, *word.span()):
                yield letter.start(), letter.end(), _LOOKALIKES[letter[0]]


_BRACKETED = r"[\[({<] ?(?i:at|dot|[@.]) ?[\])}>]"
_SPELLED = r" (?:dot|DOT) | (?:at|AT) (?!(?:the|a) )(?=[\w-]{1,40}+ (?:dot|DOT) )"
_OPENS_ONE = re.compile(r"[%&=\\\[({<]")  # One class is searched for far faster than a choice.
_ESCAPE_OR_BRACKET = re.compile(rf"[%&=\\]|{_BRACKETED}")
_BRACKETS = re.compile(_BRACKETED)
_BASE64_RUN, _BASE64_LINE = b"x" * 12, b"x" * 60
_AS_BASE64 = bytes(
    ord("x") if chr(code).isalnum() or chr(code) in "_+/-" else ord(" ") for code in range(256)
)
_CLASS_OF = {"a": ascii_lowercase, "A": ascii_uppercase, "0": "0123456789", "-": "_+/-"}
_CLASSES = bytes(
    ord(next((name for name, members in _CLASS_OF.items() if chr(code) in members), " "))
    for code in range(256)
)
_LONG_RUN = re.compile(rb" ([^ ]{12,}+)")
_SHORT_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_WINDOWS_LOGIN = r"(?<=[A-Z]{3})\\++[nrt][a-z]++(?![=:])"  # As in `DOMAIN\nancy`.
COLOUR_CODE = re.compile(r"\x1b\[[0-9;]{0,32}+[mK]")  # As in the log of a build.
_DECODERS = (
    _Decoder(_replacing(COLOUR_CODE.pattern, lambda code: ""), lambda text: "\x1b" in text),
    # UTF-16 or UTF-32 that a program took for bytes, as in the captured output of a Windows tool.
    _Decoder(_replacing(r"\0(?<=[^\n\0]\0)\0{0,2}+(?!\0)", lambda nuls: ""), lambda text: "\0" in text),
    _Decoder(_quoted_printable, _OPENS_A_QUOTED_LINE.search),
    _Decoder(_replacing(f"(?i){_escaped_character('%')}", _from_hex), lambda text: "%" in text),
    _Decoder(
        _replacing(r"&(?:#\d{1,7}+;?|#[xX][0-9a-fA-F]{1,6}+;?|[A-Za-z]\w{1,31}+;)", html.unescape),
        lambda text: "&" in text,
    ),
    _Decoder(
        _replacing(
            r"\\(?:u[dD][89abAB]\w\w\\u\w{4}|u[0-9a-fA-F]{4}|u\{[0-9a-fA-F]{1,6}\}|U00[01]\w{5}|x[2-7]\w)",
            _from_backslash,
        ),
        lambda text: "\\" in text,
    ),
    # Each level of quoting doubles the backslashes.
    _Decoder(
        _replacing(
            rf'(?<!\\)(?=\\)(?!{_WINDOWS_LOGIN})\\++[nrt"/]',
            lambda escape: _SHORT_ESCAPES.get(escape[-1], escape[-1]),
        ),
        lambda text: "\\" in text,
    ),
    _Decoder(
        _replacing(
            r"(?am)(?<![\w+/])(?:[\w+/]{60,76}+\r?\n|(?!)){1,4096}+[\w+/]*+={0,2}+(?=\r?$)", _from_base64
        ),
        _has_a_full_line,
    ),
    _Decoder(_replacing(r"(?a)(?<![\w+/-])[\w+/-]{12,}+={0,2}", _from_base64), _has_a_mixed_run),
    _Decoder(_fold, lambda text: not text.isascii()),
    _Decoder(_homoglyphs, lambda text: not text.isascii() and _LOOKALIKE.search(text)),
    _Decoder(
        _replacing(
            rf"(?<=\w)(?: ?{_BRACKETED} ?|{_SPELLED})(?=\w)",
            lambda word: "@" if "at" in word.lower() or "@" in word else ".",
        ),
        lambda text: " dot " in text or " DOT " in text or _BRACKETS.search(text),
    ),
)
