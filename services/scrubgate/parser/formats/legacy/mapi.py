"""An Outlook item as MSG and winmail.dat both describe it: properties, recipients and attachments."""

import codecs
import contextlib
import struct
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from scrubgate.parser.formats.mail.charsets import header_text

# A property's key is its id, or for one that is named by a number, that number plus NAMED.
NAMED = 1 << 32
NUMBER, STRING8, UNICODE, TIME, BINARY, OBJECT = 0x03, 0x1E, 0x1F, 0x40, 0x102, 0x0D

CLASS, SUBJECT, HEADERS, DISPLAY_NAME = 0x001A, 0x0037, 0x007D, 0x3001
BODY, RTF_BODY, HTML_BODY = 0x1000, 0x1009, 0x1013
AUTHOR_NAME, AUTHOR_ADDRESS = 0x0042, 0x0065
SENDER_NAME, SENDER_ADDRESS, ADDRESS = 0x0C1A, 0x0C1F, 0x3003
ATTACHED_DATA, ATTACHED_NAME, ATTACHED_SHORT_NAME = 0x3701, 0x3707, 0x3704
INTERNET_CODE_PAGE, CODE_PAGE = 0x3FDE, 0x3FFD

_FILE_TIME_START = datetime(1601, 1, 1, tzinfo=UTC)
_NO_DATE_YEAR = 4500  # Outlook writes "none" as 1 January 4501.
_CODECS = {
    **{28590 + part: f"iso8859_{part}" for part in range(1, 16)},
    **dict.fromkeys((50220, 50221, 50222), "iso2022_jp_ext"),
    20127: "ascii",
    20866: "koi8_r",
    21866: "koi8_u",
    51932: "euc_jp",
    51949: "euc_kr",
    10000: "mac_roman",
    54936: "gb18030",
    65000: "utf_7",
    65001: "utf_8",
}


@dataclass(repr=False)
class Item:
    """A message, a recipient or an attachment."""

    properties: dict[int, tuple[int, bytes]] = field(default_factory=dict)  # Each with its type.
    codec: str = ""
    recipients: list["Item"] = field(default_factory=list)
    attachments: list["Item"] = field(default_factory=list)
    message: "Item | None" = None  # Of an attachment that is one.

    def data(self, key: int) -> bytes:
        return self.properties.get(key, (0, b""))[1]

    def text(self, *keys: int, codec: str = "") -> str:
        """The first of these that is not empty."""
        for kind, data in filter(None, map(self.properties.get, keys)):
            if kind == UNICODE:
                text = data.decode("utf-16-le", "replace")
            elif kind in (STRING8, BINARY):
                text = header_text(data.replace(b"\0", b""), codec or self.codec or "cp1252")
            else:
                continue
            if text := text.replace("\0", ""):
                return text
        return ""

    def number(self, key: int) -> int:
        return int.from_bytes(self.data(key)[:4], "little")

    def time(self, *keys: int) -> datetime | None:
        for kind, data in filter(None, map(self.properties.get, keys)):
            with contextlib.suppress(OverflowError, struct.error):
                time = _FILE_TIME_START + timedelta(seconds=struct.unpack("<Q", data)[0] // 10**7)
                if kind == TIME and _FILE_TIME_START.year < time.year < _NO_DATE_YEAR:
                    return time
        return None


def codec_of(code_page: int) -> str:
    try:
        return codecs.lookup(_CODECS.get(code_page, f"cp{code_page}")).name
    except LookupError:
        return ""
