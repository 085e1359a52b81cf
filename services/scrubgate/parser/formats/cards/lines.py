"""Content lines: `group.NAME;PARAMETER=value:value`, with their folds and encodings undone."""

import binascii
import codecs
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from scrubgate.parser.formats.mail.charsets import decoded
from scrubgate.parser.formats.mail.transfer import QUOTED_PRINTABLE, Body, decode

_WIDE = {codecs.BOM_UTF16_LE: "utf_16_le", codecs.BOM_UTF16_BE: "utf_16_be"}
_LINE_END = re.compile(rb"\r*\n|\r")
_HEAD = re.compile(rb'((?:[\w-]+\.)*)([A-Za-z][\w-]*+)((?:;(?:"[^"]*+"|[^":;]|(?!))*+)*+):')
_PARAMETER = re.compile(r';(?:([\w-]+)=)?((?:"[^"]*"|[^";])*)')
_IS_QUOTED_PRINTABLE = re.compile(rb"[;=]QUOTED-PRINTABLE", re.IGNORECASE)
_IS_BASE64 = re.compile(rb"[;=]B(?:ASE64)?(?:;|\Z)", re.IGNORECASE)
_TEXTS = re.compile(rb"NOTE|DESCRIPTION|SUMMARY|COMMENT|LOCATION|LABEL|ADR|X-ALT-DESC", re.IGNORECASE)
_CHARSET = re.compile(rb';CHARSET="?([\w-]+)', re.IGNORECASE)
_BARE_ENCODINGS = ("QUOTED-PRINTABLE", "BASE64", "8BIT", "7BIT")
_WIDTH = 75


class InBytes(NamedTuple):
    """A file in which ASCII is ASCII. A line may have its own charset, or be folded inside a letter."""

    content: bytes
    mark: bytes
    wide_codec: str

    def as_it_was(self, lines: bytes) -> bytes:
        return lines.decode().encode(self.wide_codec) if self.wide_codec else lines


def in_bytes(data: bytes, errors: str = "strict") -> InBytes:
    if codec := _WIDE.get(data[:2]):
        return InBytes(data[2:].decode(codec, errors).encode(), data[:2], codec)
    content = data.removeprefix(codecs.BOM_UTF8)
    return InBytes(content, data[: len(data) - len(content)], "")


class Parameter(NamedTuple):
    name: str  # Empty in vCard 2.1's `TEL;HOME`.
    value: str  # As written, with its quotes.

    @property
    def key(self) -> str:
        return self.name.upper() or ("ENCODING" if self.value.upper() in _BARE_ENCODINGS else "TYPE")


@dataclass(repr=False)
class Line:
    name: str
    value: str
    parameters: list[Parameter] = field(default_factory=list)
    group: str = ""
    encode: Callable[[str], bytes] = str.encode

    @property
    def key(self) -> str:
        return self.name.upper()

    def parameter(self, key: str) -> str:
        return next((each.value.strip('"') for each in self.parameters if each.key == key), "")

    def without(self, *keys: str) -> None:
        self.parameters = [each for each in self.parameters if each.key not in keys]

    @property
    def is_base64(self) -> bool:
        return self.parameter("ENCODING").upper() in ("B", "BASE64")


def line_ending(content: bytes) -> bytes:
    return b"\n" if re.match(rb"\s*[^\r\n]*\n", content) else b"\r\n"


def lines_of(content: bytes, charset: str) -> Iterator[Line]:
    for head, value in _unfolded(content):
        if _IS_QUOTED_PRINTABLE.search(head[3]):
            value = decode(Body(QUOTED_PRINTABLE, value), is_text=True)
        declared = _CHARSET.search(head[3])
        # The two are decoded together, so that they are written in the same charset.
        text, encode = decoded(head[3] + b"\n" + value, declared[1].decode() if declared else charset)
        parameters, _, text = text.partition("\n")
        listed = [Parameter(*each) for each in _PARAMETER.findall(parameters) if any(each)]
        yield Line(head[2].decode(), text, listed, head[1].decode(), encode)


def _unfolded(content: bytes) -> Iterator[tuple[re.Match[bytes], bytes]]:
    head: re.Match[bytes] | None = None
    pieces: list[bytes] = []
    for line in _joined(content):
        if following := _HEAD.match(line):
            if head:
                yield head, b"".join(pieces)
            head, pieces = following, [line[following.end() :]]
        # Some programs do not indent their base64, or write a line break in a text as it is.
        elif head and _IS_BASE64.search(head[3]):
            pieces.append(line)
        elif head and _TEXTS.fullmatch(head[2]):
            pieces.append(b"\\n" + line)
    if head:
        yield head, b"".join(pieces)


def _joined(content: bytes) -> Iterator[bytes]:
    pieces: list[bytes] = []
    is_quoted = False
    for raw in _LINE_END.split(content.lstrip()):
        # Files that were joined end to end each bring a byte order mark.
        line = raw.removeprefix(codecs.BOM_UTF8)
        if is_quoted and pieces[-1].endswith(b"=") and not line.upper().startswith(b"END:V"):
            pieces[-1:] = [pieces[-1][:-1], line]
        elif pieces and line[:1] in (b" ", b"\t"):
            pieces.append(line[1:])
        elif line:
            if pieces:
                yield b"".join(pieces)
            pieces, is_quoted = [line], bool(_IS_QUOTED_PRINTABLE.search(line.partition(b":")[0]))
    yield b"".join(pieces)


def written(line: Line, ending: bytes, *, may_fold: bool) -> bytes:
    """The first versions of both formats keep the space of a fold, so their text is never folded."""
    parameters = "".join(f";{name}={value}" if name else f";{value}" for name, value in line.parameters)
    head, value = line.encode(f"{line.group}{line.name}{parameters}:"), line.encode(line.value)
    if line.parameter("ENCODING").upper() == "QUOTED-PRINTABLE":
        quoted = binascii.b2a_qp(value, istext=False).replace(b"\r\n", b"\n")
        return head + quoted.replace(b"\n", ending) + ending
    whole = head + _LINE_END.sub(rb"\\n", value)
    if may_fold:
        return (ending + b" ").join(_folds(whole)) + ending
    return (ending + b" ").join(_folds(whole)) + 2 * ending if line.is_base64 else whole + ending


def _folds(line: bytes) -> Iterator[bytes]:
    start = 0
    while len(line) - start > (width := _WIDTH - bool(start)):
        # Not inside a letter of UTF-8.
        ends = (end for end in range(start + width, start + width - 4, -1) if line[end] & 0xC0 != 0x80)
        end = next(ends, start + width)
        yield line[start:end]
        start = end
    yield line[start:]
