"""winmail.dat (MS-OXTNEF), in which Outlook wraps a mail's body and attachments. It ships as EML."""

import io
import struct
from collections.abc import Iterator

from scrubgate.parser.formats.legacy import mapi
from scrubgate.parser.formats.legacy.conversion import as_modern
from scrubgate.parser.formats.legacy.letter import letter
from scrubgate.parser.formats.legacy.mapi import Item
from scrubgate.parser.formats.mail.boxes import MAX_MESSAGE_BYTES
from scrubgate.parser.formats.mail.message import MAX_DEPTH
from scrubgate.parser.walk import Format, Planted, Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_DEPTH, FAILURE_LIMIT_SIZE, FAILURE_MALFORMED
from scrubgate.wire import FileFailure

MAGIC = b"\x78\x9f\x3e\x22"

_SUBJECT, _BODY, _FILE_DATA, _FILE_NAME = 0x8004, 0x800C, 0x800F, 0x8010
_NEW_ATTACHMENT, _PROPERTIES, _ATTACHMENT_PROPERTIES, _CODE_PAGE = 0x9002, 0x9003, 0x9005, 0x9007
_OF_MESSAGE, _OF_ATTACHMENT = 1, 2
_AS_PROPERTIES = {
    _SUBJECT: (mapi.SUBJECT, mapi.STRING8),
    _BODY: (mapi.BODY, mapi.STRING8),
    _FILE_DATA: (mapi.ATTACHED_DATA, mapi.BINARY),
    _FILE_NAME: (mapi.ATTACHED_SHORT_NAME, mapi.STRING8),
}
_MANY_VALUES, _FIRST_NAMED_ID, _GUID_BYTES = 0x1000, 0x8000, 16
_FIXED_BYTES = {
    **dict.fromkeys((0x01, 0x02, mapi.NUMBER, 0x04, 0x0A, 0x0B), 4),
    **dict.fromkeys((0x05, 0x06, 0x07, 0x14, mapi.TIME), 8),
    0x48: _GUID_BYTES,
}


class _Bytes(io.BytesIO):
    def exactly(self, count: int) -> bytes:
        if len(data := self.read(count)) != count:
            raise FileFailure(FAILURE_MALFORMED)
        return data

    def number(self, width: int = 4) -> int:
        return int.from_bytes(self.exactly(width), "little")

    def padded(self) -> bytes:
        data = self.exactly(self.number())
        self.read(-len(data) % 4)
        return data


def _walk(source: Source, visitor: Visitor) -> Iterator[bytes]:
    if source.file.seek(0, 2) > MAX_MESSAGE_BYTES:
        raise FileFailure(FAILURE_LIMIT_SIZE)
    source.file.seek(0)
    return as_modern("tnef", _converted(source), source, visitor)


def _converted(source: Source) -> Iterator[bytes]:
    yield letter(_message(source.file.read(), 0))


def _message(data: bytes, depth: int) -> Item:
    if depth > MAX_DEPTH:
        raise FileFailure(FAILURE_LIMIT_DEPTH)
    message = Item()
    for level, attribute, value in _attributes(data):
        if attribute == _NEW_ATTACHMENT:
            message.attachments.append(Item(codec=message.codec))
        item = message.attachments[-1] if level == _OF_ATTACHMENT and message.attachments else message
        if attribute == _CODE_PAGE:
            message.codec = mapi.codec_of(_Bytes(value).number())
        elif attribute in (_PROPERTIES, _ATTACHMENT_PROPERTIES):
            item.properties.update(_properties(_Bytes(value)))
        elif attribute in _AS_PROPERTIES:
            key, kind = _AS_PROPERTIES[attribute]
            item.properties.setdefault(key, (kind, value))
    for attachment in message.attachments:
        kind, value = attachment.properties.get(mapi.ATTACHED_DATA, (0, b""))
        if kind == mapi.OBJECT and value.startswith(MAGIC):
            attachment.message = _message(value, depth + 1)
    return message


def _attributes(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    stream = _Bytes(data)
    stream.exactly(len(MAGIC) + 2)
    # Mail programs leave a line ending after the last one.
    while stream.tell() < len(data) - 2:
        level, attribute, _, size = struct.unpack("<BHHI", stream.exactly(9))
        yield level, attribute, stream.exactly(size)
        stream.exactly(2)


def _properties(stream: _Bytes) -> Iterator[tuple[int, tuple[int, bytes]]]:
    for _ in range(stream.number()):
        kind, key = stream.number(2), stream.number(2)
        if key >= _FIRST_NAMED_ID:
            stream.exactly(_GUID_BYTES)
            if stream.number():
                stream.padded()
            else:
                key = mapi.NAMED + stream.number()
        size = _FIXED_BYTES.get(kind & ~_MANY_VALUES)
        for _ in range(stream.number() if kind & _MANY_VALUES or not size else 1):
            value = stream.exactly(size) if size else stream.padded()
            yield key, (kind, value[_GUID_BYTES:] if kind == mapi.OBJECT else value)


def _canary(values: Planted) -> bytes:
    attributes = (
        (_OF_MESSAGE, _SUBJECT, f"Ring {values.phone}"),
        (_OF_MESSAGE, _BODY, f"I spoke with {values.name}. Write to {values.email} about it."),
        (_OF_ATTACHMENT, _NEW_ATTACHMENT, ""),
        (_OF_ATTACHMENT, _FILE_NAME, "note.txt"),
        (_OF_ATTACHMENT, _FILE_DATA, f"Her SSN is {values.ssn}. Pay into {values.iban} today."),
    )
    encoded = ((level, attribute, text.encode()) for level, attribute, text in attributes)
    return (MAGIC + b"\1\0") + b"".join(
        struct.pack(f"<B2HI{len(data)}sH", level, attribute, 0, len(data), data, sum(data) & 0xFFFF)
        for level, attribute, data in encoded
    )


FORMAT = Format("tnef", _walk, _canary)
