"""Outlook's PST and OST, which readpst unpacks and which ship as one mbox."""

import base64
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from email.utils import parsedate_to_datetime
from pathlib import Path

from scrubgate.full_disk import require_scratch_space
from scrubgate.parser.formats.legacy.conversion import as_modern
from scrubgate.parser.formats.legacy.letter import file_part, multipart, picture_parts, text_part
from scrubgate.parser.formats.legacy.pst_canary import canary
from scrubgate.parser.formats.legacy.rtf_body import body_of
from scrubgate.parser.formats.mail.boxes import MAX_MESSAGE_BYTES
from scrubgate.parser.formats.mail.charsets import header_text
from scrubgate.parser.formats.mail.fields import Field, split_head, unstructured, written
from scrubgate.parser.walk import Format, Source, Visitor
from scrubgate.programs import READPST
from scrubgate.sandbox.program import run_once
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, FAILURE_MALFORMED, FAILURE_MISSING_PROGRAM
from scrubgate.wire import FileFailure

_MAGIC = re.compile(rb"!BDN.{4}S[MO]", re.DOTALL)
# A file for each item, in UTF-8, by one process. `Deleted Items` is a folder like any other.
_OPTIONS = ("-e", "-D", "-8", "-j", "0", "-q")
_NAME = "mailbox"
_CARDS = {".vcf": ("Contact", "text/vcard"), ".ics": ("Event", "text/calendar")}
# Where readpst's messages depart from what other programs read.
_RTF_BODY = re.compile(
    rb"^(?P<boundary>--+boundary-LibPST-\S++)\nContent-Type: application/rtf\n(?:.++\n){1,4}?"
    rb'\s*+filename="rtf-body\.rtf"\n\n(?P<data>[\w+/=\n]*+)',
    re.MULTILINE,
)
_NESTED_ENVELOPE = re.compile(rb'(?<=\nContent-Type: message/rfc822\n\n)>?From ".*\n')
_FROM = re.compile(rb"^(?=>*+From )", re.MULTILINE)


def is_pst(head: bytes) -> bool:
    return bool(_MAGIC.match(head))


def _walk(source: Source, visitor: Visitor) -> Iterator[bytes]:
    return as_modern("pst", _mbox(source), source, visitor)


def _mbox(source: Source) -> Iterator[bytes]:
    if (command := READPST.find()) is None:
        raise FileFailure(FAILURE_MISSING_PROGRAM)
    store, out = Path(tempfile.mkdtemp(), _NAME), Path(tempfile.mkdtemp())
    with store.open("wb") as file:
        shutil.copyfileobj(source.file, file)
    if not _is_whole(store):
        raise FileFailure(FAILURE_MALFORMED)
    status = run_once([command, *_OPTIONS, "-o", out, store])
    require_scratch_space()
    store.unlink()
    items = sorted(filter(Path.is_file, out.rglob("*")), key=lambda path: (path.parent, len(path.name), path))
    if status or not items:
        raise FileFailure(FAILURE_MALFORMED)
    for path in items:
        if path.stat().st_size > MAX_MESSAGE_BYTES:
            raise FileFailure(FAILURE_LIMIT_SIZE)
        # The first folder is the store itself.
        folder = os.fsencode("/".join(path.relative_to(out).parts[1:-1]))
        yield _entry(_message(path), header_text(folder, "cp1252"))
        path.unlink()


def _is_whole(store: Path) -> bool:
    """readpst says nothing of the messages that a file has lost with its end."""
    with store.open("rb") as file:
        header = file.read(0xC0)
    is_ansi = header[10:11] < b"\x15"
    return int.from_bytes(header[0xA8:0xAC] if is_ansi else header[0xB8:], "little") <= store.stat().st_size


def _message(path: Path) -> bytes:
    data = path.read_bytes()
    if path.suffix not in _CARDS:
        return _RTF_BODY.sub(_readable_body, _NESTED_ENVELOPE.sub(b"", data))
    if data.startswith(b"BEGIN:VJOURNAL"):
        data = b"BEGIN:VCALENDAR\nVERSION:2.0\n%s\nEND:VCALENDAR\n" % data.strip()
    subject, media_type = _CARDS[path.suffix]
    card = file_part(subject.lower() + path.suffix, media_type, data)
    return f"Subject: {subject}\nMIME-Version: 1.0\n".encode() + multipart("mixed", [card])


def _readable_body(found: re.Match[bytes]) -> bytes:
    """The RTF is the same text again, unless it is the message's first part. Only it has the pictures."""
    rtf = base64.b64decode(found["data"])
    is_first = found.string.find(found["boundary"] + b"\n") >= found.start()
    parts = [*([text_part(*body_of(rtf))] if is_first else []), *picture_parts(rtf)]
    return b"".join(b"%s\n%s\n" % (found["boundary"], part) for part in parts)


def _entry(message: bytes, folder: str) -> bytes:
    fields, _, body = split_head(message, b"\n")
    values = {field.key: field.value() for field in fields}
    try:
        envelope = f"From MAILER-DAEMON {parsedate_to_datetime(values.get('date', '')).ctime()}".encode()
    except (ValueError, OverflowError):
        # A made-up date would be shifted like any other, and so give the offset away.
        envelope = b"From MAILER-DAEMON"
    head = [written("X-Folder", unstructured(folder), b"\n"), *(_standard(each, values) for each in fields)]
    text = b"".join(field.raw for field in head if field) + b"\n" + body.rstrip(b"\n")
    return b"%s\n%s\n\n" % (envelope, _FROM.sub(b">", text))


def _standard(field: Field, values: dict[str, str]) -> Field | None:
    """readpst keeps blind copies and an Exchange sender in headers of its own, which no program shows."""
    if field.key == "x-libpst-forensic-bcc":
        return written("Bcc", field.value(), b"\n")
    if field.key == "from" and (sender := values.get("x-libpst-forensic-sender")):
        return written("From", field.value().replace("<MAILER-DAEMON>", f"<{sender}>"), b"\n")
    return None if field.key == "x-libpst-forensic-sender" else field


FORMAT = Format("pst", _walk, canary)
