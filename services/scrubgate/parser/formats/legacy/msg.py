"""Outlook's MSG (MS-OXMSG), which ships as EML."""

import re
import struct
from collections.abc import Iterator
from typing import TYPE_CHECKING

from scrubgate.parser.formats.legacy import mapi, ole
from scrubgate.parser.formats.legacy.compound import Storage, compound_file
from scrubgate.parser.formats.legacy.conversion import as_modern
from scrubgate.parser.formats.legacy.letter import letter
from scrubgate.parser.formats.legacy.mapi import Item
from scrubgate.parser.formats.mail.boxes import MAX_MESSAGE_BYTES
from scrubgate.parser.walk import Format, Planted, Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_DEPTH, FAILURE_LIMIT_SIZE, FAILURE_MALFORMED
from scrubgate.wire import FileFailure

if TYPE_CHECKING:
    from olefile import OleFileIO

MAX_DEPTH = 32

_VALUE = re.compile(r"__substg1\.0_([0-9A-F]{4})([0-9A-F]{4})", re.IGNORECASE)
_FIXED_VALUES = "__properties_version1.0"
_ATTACHED_OBJECT = "__substg1.0_3701000D"
_RECIPIENT, _ATTACHMENT = "__recip_version1.0_#", "__attach_version1.0_#"
# The bytes before the first fixed value.
_TOP_HEADER, _NESTED_HEADER, _PART_HEADER = 32, 24, 8
_FIRST_NAMED_ID = 0x8000


def _walk(source: Source, visitor: Visitor) -> Iterator[bytes]:
    if source.file.seek(0, 2) > MAX_MESSAGE_BYTES:
        raise FileFailure(FAILURE_LIMIT_SIZE)
    return as_modern("msg", _converted(source), source, visitor)


def _converted(source: Source) -> Iterator[bytes]:
    with ole.opened(source.file) as file:
        root = _tree(file)
        message = _Reader(root).item(root, _TOP_HEADER, "")
    yield letter(message)


def _tree(file: "OleFileIO[str]") -> Storage:
    root: dict[str, bytes | Storage] = {}
    size = 0
    for *folders, name in file.listdir():
        stated = file.get_size([*folders, name])
        # Streams can share their sectors, so a small file can hold a great many large ones.
        if (size := size + stated) > MAX_MESSAGE_BYTES:
            raise FileFailure(FAILURE_LIMIT_SIZE)
        if len(folders) > MAX_DEPTH:
            raise FileFailure(FAILURE_LIMIT_DEPTH)
        storage: object = root
        for folder in folders:
            storage = storage.setdefault(folder, {}) if isinstance(storage, dict) else None
        data = file.openstream([*folders, name]).read()
        if not isinstance(storage, dict) or len(data) != stated:
            raise FileFailure(FAILURE_MALFORMED)
        storage[name] = data
    return root


class _Reader:
    def __init__(self, root: Storage) -> None:
        entries = _stream(_storage(root, "__nameid_version1.0"), "__substg1.0_00030102")
        self._named = {
            _FIRST_NAMED_ID + index: mapi.NAMED + number
            for number, kind, index in struct.iter_unpack("<IHH", entries[: len(entries) // 8 * 8])
            if not kind & 1
        }

    def item(self, storage: Storage, header_bytes: int, outer_codec: str) -> Item:
        values = self._values(storage, header_bytes)
        item = Item({self._named.get(key, key): (kind, data) for key, kind, data in values})
        pages = (item.number(key) for key in (mapi.CODE_PAGE, mapi.INTERNET_CODE_PAGE))
        item.codec = next(filter(None, map(mapi.codec_of, pages)), outer_codec)
        for name in sorted(storage):
            if name.startswith((_RECIPIENT, _ATTACHMENT)):
                part = self.item(_storage(storage, name), _PART_HEADER, item.codec)
                (item.recipients if name.startswith(_RECIPIENT) else item.attachments).append(part)
        if _FIXED_VALUES in (inner := _storage(storage, _ATTACHED_OBJECT)):
            item.message = self.item(inner, _NESTED_HEADER, item.codec)
        elif inner:
            # A document that was pasted into the body. Some programs keep their own file whole in it.
            data = _stream(inner, "CONTENTS") or _stream(inner, "Package") or compound_file(inner)
            item.properties[mapi.ATTACHED_DATA] = (mapi.BINARY, data)
        return item

    def _values(self, storage: Storage, header_bytes: int) -> Iterator[tuple[int, int, bytes]]:
        fixed = _stream(storage, _FIXED_VALUES)[header_bytes:]
        for kind, key, data in struct.iter_unpack("<HH4x8s", fixed[: len(fixed) // 16 * 16]):
            if kind in (mapi.NUMBER, mapi.TIME):
                yield key, kind, data
        for name in storage:
            if found := _VALUE.fullmatch(name):
                yield int(found[1], 16), int(found[2], 16), _stream(storage, name)


def _stream(storage: Storage, name: str) -> bytes:
    content = storage.get(name)
    return content if isinstance(content, bytes) else b""


def _storage(storage: Storage, name: str) -> Storage:
    content = storage.get(name, {})
    return {} if isinstance(content, bytes) else content


def _canary(values: Planted) -> bytes:
    def stored(texts: dict[int, str], header_bytes: int) -> Storage:
        streams = {f"__substg1.0_{key:04X}001F": text.encode("utf-16-le") for key, text in texts.items()}
        return {**streams, _FIXED_VALUES: bytes(header_bytes)}

    nested = stored({mapi.SUBJECT: "Refund", mapi.BODY: f"Pay into {values.iban} today."}, _NESTED_HEADER)
    own = {mapi.SUBJECT: f"Ring {values.phone}", mapi.HTML_BODY: f"<p>Her SSN is {values.ssn}.</p>"}
    return compound_file(
        {
            **stored(own, _TOP_HEADER),
            f"{_RECIPIENT}00000000": stored(
                {mapi.DISPLAY_NAME: values.name, mapi.ADDRESS: values.email}, _PART_HEADER
            ),
            f"{_ATTACHMENT}00000000": {**stored({}, _PART_HEADER), _ATTACHED_OBJECT: nested},
        }
    )


FORMAT = Format("msg", _walk, _canary)
