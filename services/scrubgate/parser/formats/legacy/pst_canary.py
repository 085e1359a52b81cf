"""A PST (MS-PST) with as much structure as readpst reads: no checksums, allocation maps or tables."""

import struct
from collections.abc import Mapping, Sequence
from itertools import accumulate

from scrubgate.parser.formats.legacy import mapi
from scrubgate.parser.walk import Planted

Properties = Mapping[int, str | bytes | int]

_PAGE = 512
_STORE, _TOP_FOLDER, _FOLDER, _FIRST_MESSAGE = 0x21, 0x8022, 0x8042, 0x200024
_TOP_FOLDER_ID, _CONTENT_COUNT = 0x35E0, 0x3602


def canary(values: Planted) -> bytes:
    message = {mapi.CLASS: "IPM.Note", mapi.AUTHOR_NAME: values.name, mapi.AUTHOR_ADDRESS: values.email}
    return pst_file(
        "Inbox",
        [
            {**message, mapi.SUBJECT: f"Ring {values.phone}", mapi.BODY: f"Pay into {values.iban} today."},
            {**message, mapi.SUBJECT: "Refund", mapi.HTML_BODY: f"<p>Her SSN is {values.ssn}.</p>"},
        ],
    )


def pst_file(folder: str, messages: Sequence[Properties]) -> bytes:
    """One folder with up to twelve small messages, so that each index is a single page."""
    nodes: list[tuple[int, int, Properties]] = [
        (_STORE, 0, {mapi.DISPLAY_NAME: "Mail", _TOP_FOLDER_ID: struct.pack("<20xI", _TOP_FOLDER)}),
        (_TOP_FOLDER, 0, {mapi.DISPLAY_NAME: "Top", _CONTENT_COUNT: 0}),
        (_FOLDER, _TOP_FOLDER, {mapi.DISPLAY_NAME: folder, _CONTENT_COUNT: len(messages)}),
        *((_FIRST_MESSAGE + 32 * index, _FOLDER, each) for index, each in enumerate(messages)),
    ]
    node_index_at, block_index_at, blocks_at = 2 * _PAGE, 3 * _PAGE, 4 * _PAGE
    blocks, node_entries, block_entries = b"", [], []
    for number, (node, parent, properties) in enumerate(nodes, 1):
        block, block_id = _property_context(properties), 4 * number
        node_entries.append(struct.pack("<3QI4x", node, block_id, 0, parent))
        block_entries.append(struct.pack("<2Q2H4x", block_id, blocks_at + len(blocks), len(block), 2))
        blocks += block
    header = struct.pack("<4s4x2sH", b"!BDN", b"SM", 23).ljust(0xB8, b"\0")
    header += struct.pack("<Q24x4Q", blocks_at + len(blocks), 1, node_index_at, 2, block_index_at)
    return header.ljust(node_index_at, b"\0") + _page(node_entries, 1) + _page(block_entries, 2) + blocks


def _page(entries: list[bytes], page_id: int) -> bytes:
    size = len(entries[0])
    return struct.pack("<488s4B12xQ", b"".join(entries), len(entries), 488 // size, size, 0, page_id)


def _property_context(properties: Properties) -> bytes:
    """A heap whose first two allocations are a table's header and its records. The values follow."""
    records, values = b"", []
    for key, value in sorted(properties.items()):
        if isinstance(value, int):
            records += struct.pack("<2HI", key, mapi.NUMBER, value)
        else:
            values.append(value if isinstance(value, bytes) else value.encode("utf-16-le"))
            kind = mapi.BINARY if isinstance(value, bytes) else mapi.UNICODE
            records += struct.pack("<2HI", key, kind, (2 + len(values)) << 5)
    allocations = [struct.pack("<4BI", 0xB5, 2, 6, 0, 2 << 5), records, *values]
    ends = list(accumulate(map(len, allocations), initial=12))
    header = struct.pack("<H2BI4x", ends[-1], 0xEC, 0xBC, 1 << 5)
    return header + b"".join(allocations) + struct.pack(f"<{2 + len(ends)}H", len(allocations), 0, *ends)
