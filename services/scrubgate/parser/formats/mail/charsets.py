"""The text in a mail's bytes."""

import io
from collections.abc import Callable
from contextlib import suppress
from encodings import normalize_encoding
from encodings.aliases import aliases
from functools import partial
from typing import NamedTuple

from scrubgate.parser.encoding import open_text
from scrubgate.parser.walk import Source
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import FileFailure

# What senders really write under these labels.
_CODECS_BEHIND = {
    "ascii": ("ascii", "utf_8"),
    "latin_1": ("utf_8", "cp1252", "latin_1"),
    "cp1252": ("utf_8", "cp1252", "latin_1"),
    "gb2312": ("gb18030",),
    "gbk": ("gb18030",),
    "euc_kr": ("cp949",),
    "shift_jis": ("shift_jis", "cp932"),
}


class Decoded(NamedTuple):
    text: str
    encode: Callable[[str], bytes]


def decoded(data: bytes, charset: str) -> Decoded:
    label = normalize_encoding(charset.lower())
    declared = aliases.get(label, label) or "ascii"
    # NULs mean UTF-16 or a binary file, whatever the label says.
    for codec in () if b"\0" in data else _CODECS_BEHIND.get(declared, (declared, "utf_8")):
        with suppress(LookupError, ValueError):
            text = data.decode(codec)
            text.encode()  # UTF-7 can spell half a surrogate pair.
            return Decoded(text, partial(str.encode, encoding=codec, errors="replace"))
    file = open_text(Source(io.BytesIO(data)))
    try:
        return Decoded(file.reader.read(), lambda clean: b"".join(file.encode([clean])))
    except UnicodeDecodeError:
        raise FileFailure(FAILURE_MALFORMED) from None


def header_text(data: bytes, charset: str) -> str:
    """Senders cut long headers in the middle of a character, which is no reason to hold a message."""
    try:
        return decoded(data, charset).text
    except FileFailure:
        return data.decode(errors="replace")
