"""The text in a mail's bytes."""

import io
from collections.abc import Callable
from contextlib import suppress
from encodings import normalize_encoding
from encodings.aliases import aliases
from typing import NamedTuple

from scrubgate.parser.encoding import open_text
from scrubgate.parser.walk import Source
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import FileFailure

# Senders write these labels whatever the bytes are.
_UNTRUSTED = ("ascii", "latin_1", "cp1252", "utf_16", "utf_32")
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "euc_kr": "cp949", "shift_jis": "cp932"}


class Decoded(NamedTuple):
    text: str
    encode: Callable[[str], bytes]


def decoded(data: bytes, charset: str) -> Decoded:
    label = normalize_encoding(charset.lower())
    codec = aliases.get(label, label) or "ascii"
    codec = _SUPERSETS.get(codec, codec)
    if codec not in _UNTRUSTED:
        with suppress(LookupError, ValueError):
            text = data.decode(codec)
            text.encode()  # UTF-7 can spell half a surrogate pair.
            return Decoded(text, lambda clean: clean.encode(codec, "replace"))
    if data.isascii() and b"\0" not in data:
        return Decoded(data.decode(), lambda clean: clean.encode("ascii", "replace"))
    file = open_text(Source(io.BytesIO(data)))
    try:
        return Decoded(file.reader.read(), lambda clean: b"".join(file.encode([clean])))
    except UnicodeDecodeError:
        raise FileFailure(FAILURE_MALFORMED) from None
