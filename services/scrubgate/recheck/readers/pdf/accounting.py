"""The bytes of the file: a header, objects end to end, one table, one trailer, and nothing else."""

import re
import zlib

import pikepdf

from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure

MAX_STREAM_BYTES = 512 << 20

_HEADER = re.compile(rb"%PDF-\d\.\d\s+(?:%[\x80-\xff]{4}\s+)?")
# No comment, and no bracket inside a string unless it is escaped.
_BODY = rb"(?:[^%()es]++|\((?:[^()\\]++|\\.)*+\)|e(?!ndobj\s)|s(?!tream\r?\n|tartxref\s)|(?!))*+"
_OBJECT = re.compile(rb"(?s)(\d+) 0 obj\s(%b)(?:endobj\s+|(stream)\r?\n)" % _BODY)
_END_OF_STREAM = re.compile(rb"\s*endstream\s+endobj\s+")
_TAIL = re.compile(
    rb"(?s)xref\s+0 (\d+)\s+0{10} 65535 f\s+((?:\d{10} 0{5} n\s+)*)trailer%bstartxref\s+\d+\s+%%%%EOF\s{0,2}"
    % _BODY
)
_TRAILER_KEYS = {"/Root", "/Info", "/Size"}


def account_for_bytes(data: bytes, pdf: pikepdf.Pdf, reached: set[int]) -> None:
    """`reached` numbers the objects that were read. An update, or an object that nothing uses, fails."""
    header = _HEADER.match(data)
    position = header.end() if header else 0
    offsets: dict[int, int] = {}
    while found := _OBJECT.match(data, position):
        number = int(found[1])
        if number in offsets or (number not in reached and found[2].strip() != b"null"):
            raise unaccounted()
        offsets[number], position = position, found.end()
        if found[3]:
            stream = pdf.get_object(number, 0)
            end = _END_OF_STREAM.match(data, position + len(stream.read_raw_bytes()))
            position = end.end() if end else position
    tail = _TAIL.fullmatch(data, position)
    if not (header and tail and set(pdf.trailer.keys()) <= _TRAILER_KEYS):
        raise unaccounted()
    if dict(enumerate(map(int, tail[2].split()[::3]), 1)) != offsets:
        raise unaccounted()


def inflated(stream: pikepdf.Object) -> bytes:
    data = stream.read_raw_bytes()
    if "/Filter" not in stream:
        return data
    if stream.get("/Filter") != pikepdf.Name.FlateDecode or "/DecodeParms" in stream:
        raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
    return unzipped(data)


def unzipped(data: bytes) -> bytes:
    """Refuses bytes after the compressed data, which a viewer would pass over."""
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(data, MAX_STREAM_BYTES)
    except zlib.error:
        raise unaccounted() from None
    if inflater.unconsumed_tail:
        raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)
    if inflater.unused_data or not inflater.eof:
        raise unaccounted()
    return data


def unaccounted() -> FileFailure:
    return FileFailure(common_pb2.FAILURE_MALFORMED)
