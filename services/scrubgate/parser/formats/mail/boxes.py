"""Files of mail: one message, or an mbox read a message at a time."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from scrubgate.parser.encoding import open_text
from scrubgate.parser.formats.mail.envelope import ENVELOPE, has_date
from scrubgate.parser.formats.mail.fields import COMMON_FIELD, FIELD_START, line_ending, split_head
from scrubgate.parser.formats.mail.message import MESSAGE_FAULTS, list_as_held, rewritten_message
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_DEPTH, FAILURE_LIMIT_SIZE
from scrubgate.wire import FileFailure

MAX_MESSAGE_BYTES = 256 << 20

_ROUTE_FIELDS = {
    "received",
    "message-id",
    "return-path",
    "delivered-to",
    "mime-version",
    "content-transfer-encoding",
}
_LETTER_FIELDS = {"from", "to", "cc", "subject", "date", "content-type"}
_ADDRESS = re.compile(rb"@|</[Oo]=")  # Inside a company, Exchange writes `</O=NORTHFORK/CN=…>`.
_QUOTED_FROM = re.compile(rb"(?<=[\r\n])>(>*+From )")
_FROM = re.compile(rb"(?<=[\r\n])(>*+From )")
_LAST_EMPTY_LINE = re.compile(rb"(?<=\n)\r?\n\Z")


def looks_like_message(head: str) -> bool:
    data = head.lstrip("\ufeff\r\n").encode(errors="replace")
    if envelope := ENVELOPE.match(data):
        data = data[envelope.end() :]
    fields, _, _ = split_head(data, b"\n")
    keys = {field.key for field in fields}
    if keys & _ROUTE_FIELDS:
        return len(keys & (_ROUTE_FIELDS | _LETTER_FIELDS)) > 1
    # A memo or a YAML file has such keys too, but rarely an address under them and capitals.
    sender = next((field for field in fields if field.name in ("From", "FROM")), None)
    return bool(sender and _ADDRESS.search(sender.raw) and len(keys & _LETTER_FIELDS) > 1)


def looks_like_mbox(head: str) -> bool:
    first, second, *_ = (*head.lstrip("\ufeff\r\n").encode(errors="replace").splitlines(True), b"", b"")
    return _starts_message(b"", first, second)


def walk_message(source: Source, visitor: Visitor) -> Iterator[bytes]:
    data = bytearray()
    for line in _lines(source):
        _append(data, line)
    yield rewritten_message(bytes(data), visitor)


def walk_mbox(source: Source, visitor: Visitor) -> Iterator[bytes]:
    fault = None
    is_any_readable = False
    for message in _messages(_lines(source)):
        visitor.flush()
        with visitor.record() as is_shipping:
            found = _LAST_EMPTY_LINE.search(message, max(len(message) - 2, 0))
            separator = found[0] if found else b""
            unquoted = _QUOTED_FROM.sub(rb"\1", message.removesuffix(separator))
            try:
                clean = _FROM.sub(rb">\1", rewritten_message(unquoted, visitor))
            except FileFailure as failure:
                if failure.code not in (*MESSAGE_FAULTS, FAILURE_LIMIT_DEPTH):
                    raise
                fault = failure
                envelope = ENVELOPE.match(unquoted)
                list_as_held(unquoted[envelope.end() if envelope else 0 :], visitor)
                continue
        is_any_readable = True
        if is_shipping:
            is_unended = message.endswith((b"\r", b"\n")) and not clean.endswith((b"\r", b"\n"))
            yield clean + (line_ending(message) if is_unended else b"") + separator
    if fault and not is_any_readable:
        raise fault


def messages_in(mbox: Source) -> Iterator[bytes]:
    """Each as it was sent: without its envelope, and with its own `From ` lines unquoted."""
    for message in _messages(_lines(mbox)):
        envelope = ENVELOPE.match(message)
        yield _QUOTED_FROM.sub(rb"\1", message)[envelope.end() if envelope else 0 :]


def _lines(source: Source) -> Iterator[bytes]:
    """Mail is bytes in no one encoding. A file that an editor saved as UTF-16 becomes UTF-8 mail."""
    head = source.file.read(4)
    is_wide = b"\0" in head
    source.file.seek(len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0)
    reader = open_text(source).reader if is_wide else _ByteReader(source.file, "latin-1", newline="")
    is_started = False
    while line := reader.readline(MAX_MESSAGE_BYTES + 1):
        is_started = is_started or bool(line.strip())
        if is_started:
            yield line.encode("utf-8" if is_wide else "latin-1")


class _ByteReader(io.TextIOWrapper):
    """Splits at every kind of line ending, and leaves the caller's file open."""

    def close(self) -> None:
        pass


def _append(message: bytearray, line: bytes) -> None:
    if len(message) + len(line) > MAX_MESSAGE_BYTES:
        raise FileFailure(FAILURE_LIMIT_SIZE)
    message += line


def _messages(lines: Iterable[bytes]) -> Iterator[bytes]:
    message = bytearray()
    previous = b""
    for line, following in pairwise(chain(lines, [b""])):
        if message and _starts_message(previous, line, following):
            yield bytes(message)
            message.clear()
        _append(message, line)
        previous = line
    if message:
        yield bytes(message)


def _starts_message(previous: bytes, line: bytes, following: bytes) -> bool:
    """Many programs leave a body's own `From ` lines unquoted, so the line alone is not enough."""
    if not (ENVELOPE.match(line) and FIELD_START.match(following)):
        return False
    return has_date(line) or bool(not previous.strip() and COMMON_FIELD.match(following))
