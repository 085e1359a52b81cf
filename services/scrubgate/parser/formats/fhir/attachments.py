"""Documents and pictures inside a record."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import filetype

from scrubgate.notes import HELD_NOTE
from scrubgate.parser.walk import Inner, Visitor

_CHARSET = re.compile(r"(?i);\s*charset=\"?([\w-]{1,20})")
_MEDIA_TYPE = re.compile(r"(?:application|audio|image|message|multipart|text|video)/[a-z0-9.+-]{1,80}")


class Attached(NamedTuple):
    content: bytes
    media_type: str
    is_same_format: bool


def cleaned(chunks: Iterable[bytes], declared: str, visitor: Visitor) -> Attached:
    """Of the media type's parameters only the character set stays, since another may name the file."""
    media_type, charset = declared.partition(";")[0].strip().lower(), _CHARSET.search(declared)
    part = visitor.hand_over(Inner(chunks, "", media_type, charset[1] if charset else ""))
    if part.chunks is None:
        return Attached(HELD_NOTE.encode(), "text/plain", False)
    content = b"".join(part.chunks)
    if part.extension or not _MEDIA_TYPE.fullmatch(media_type):
        guessed = filetype.guess_mime(content) or "application/octet-stream"
        return Attached(content, guessed, not part.extension)
    return Attached(content, f"{media_type}; charset={charset[1]}" if charset else media_type, True)
