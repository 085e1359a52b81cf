"""Outlook's files, written by the tests."""

import struct
from datetime import UTC, datetime

from compressed_rtf import compress

from scrubgate.parser.formats.legacy import mapi
from scrubgate.parser.formats.legacy.compound import compound_file

SENT, RECIPIENT_TYPE, SMTP_ADDRESS, CONTENT_ID = 0x0039, 0x0C15, 0x39FE, 0x3712
EXCHANGE = "/O=NORTHFORK/OU=FIRST ADMINISTRATIVE GROUP/CN=RECIPIENTS/CN=IVARNHAG"
MARCH_15 = datetime(2024, 3, 15, 10, tzinfo=UTC)


class Ansi(bytes):
    """A string in the message's code page."""


def storage(properties, recipients=(), attachments=(), header_bytes=8):
    streams, fixed = {}, bytes(header_bytes)
    for key, value in properties.items():
        match value:
            case dict():
                streams[f"__substg1.0_{key:04X}000D"] = value
            case str():
                streams[f"__substg1.0_{key:04X}001F"] = value.encode("utf-16-le")
            case bytes():
                streams[f"__substg1.0_{key:04X}{'001E' if isinstance(value, Ansi) else '0102'}"] = value
            case int():
                fixed += struct.pack("<2H4xQ", mapi.NUMBER, key, value)
            case datetime():
                ticks = int((value - datetime(1601, 1, 1, tzinfo=UTC)).total_seconds()) * 10**7
                fixed += struct.pack("<2H4xQ", mapi.TIME, key, ticks)
    for prefix, parts in (("recip", recipients), ("attach", attachments)):
        streams |= {f"__{prefix}_version1.0_#{index:08X}": storage(each) for index, each in enumerate(parts)}
    return {**streams, "__properties_version1.0": fixed}


def msg(properties, recipients=(), attachments=(), named=()):
    """The properties from 0x8000 on have the numbers in `named`."""
    entries = b"".join(struct.pack("<I2H", number, 6, index) for index, number in enumerate(named))
    names = {"__nameid_version1.0": {"__substg1.0_00030102": entries}}
    return compound_file(storage(properties, recipients, attachments, 32) | names)


def nested(properties, recipients=(), attachments=()):
    return {mapi.ATTACHED_DATA: storage(properties, recipients, attachments, 24)}


def attached(name, data):
    return {mapi.ATTACHED_NAME: name, mapi.ATTACHED_DATA: data}


def rtf_only(rtf, *, is_compressed=True):
    return {mapi.RTF_BODY: compress(rtf, compressed=is_compressed)}


def winmail(*attributes):
    """Each is a level, an id and its bytes."""
    packed = (
        struct.pack("<B2HI", level, key, 6, len(data)) + data + b"\0\0" for level, key, data in attributes
    )
    return b"\x78\x9f\x3e\x22\1\0" + b"".join(packed)
