"""One message: its tree of MIME parts, written back with as few changes as it allows."""

import base64
import re
from dataclasses import dataclass, replace

from scrubgate.file_formats import renamed
from scrubgate.notes import HELD_NOTE
from scrubgate.parser.formats.mail import transfer
from scrubgate.parser.formats.mail.charsets import decoded
from scrubgate.parser.formats.mail.content import Content, content_disposition, content_type
from scrubgate.parser.formats.mail.envelope import ENVELOPE, clean_envelope
from scrubgate.parser.formats.mail.fields import LINE_END, Field, line_ending, split_head, written
from scrubgate.parser.formats.mail.headers import clean_field
from scrubgate.parser.formats.mail.multipart import Multipart, joined, split_parts
from scrubgate.parser.formats.mail.plain import rewritten_plain
from scrubgate.parser.formats.mail.transfer import Body
from scrubgate.parser.formats.markup.blobs import clean_part
from scrubgate.parser.formats.markup.html_walk import rewritten_html
from scrubgate.parser.mending import without_terminator
from scrubgate.parser.walk import Cleaned, Inner, Visitor
from scrubgate.v1.common_pb2 import (
    FAILURE_ENCRYPTED,
    FAILURE_LIMIT_COUNT,
    FAILURE_LIMIT_DEPTH,
    FAILURE_MALFORMED,
    FAILURE_TEXT_ENCODING,
    FAILURE_UNSUPPORTED_FORMAT,
)
from scrubgate.wire import FileFailure

MAX_DEPTH = 32
MAX_PARTS = 10_000

# One message's own faults, for which the mail or mailbox around it need not be held.
MESSAGE_FAULTS = (FAILURE_ENCRYPTED, FAILURE_MALFORMED, FAILURE_TEXT_ENCODING, FAILURE_UNSUPPORTED_FORMAT)

_TYPE, _DISPOSITION, _ENCODING = "content-type", "content-disposition", "content-transfer-encoding"
_SIGNATURE = re.compile(r"application/(?:(?:x-)?pkcs7-signature|pgp-signature|pgp-keys)")
_ENCRYPTED = re.compile(r"multipart/encrypted|application/(?:pgp-encrypted|x-microsoft-rpmsg-message)")
_HEADER_BLOCKS = re.compile(
    r"text/rfc822-headers|message/(?:global-)?(?:delivery-status|disposition-notification|feedback-report|headers)"
)
_OFFICE = "application/vnd.openxmlformats-officedocument"
_CONVERTED_TYPES = {
    "docx": f"{_OFFICE}.wordprocessingml.document",
    "xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    "pptx": f"{_OFFICE}.presentationml.presentation",
    "eml": "message/rfc822",
    "mbox": "application/mbox",
    "png": "image/png",
}
_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")


@dataclass(repr=False)
class _Entity:
    """A part whose head is already clean, on its way to being written."""

    head: list[Field | Content]
    content: Content
    gap: bytes
    body: Body
    eol: bytes

    def retype(self, value: str, parameters: dict[str, str]) -> None:
        self.content.value, self.content.parameters, self.content.source = value, parameters, None
        if not any(each is self.content for each in self.head):
            self.head.append(self.content)

    def set_body(self, body: Body) -> None:
        if body.encoding != self.body.encoding:
            self.head = [each for each in self.head if each.name.lower() != _ENCODING]
            self.head.append(written("Content-Transfer-Encoding", body.encoding, self.eol))
        self.body = body

    def become_note(self) -> None:
        self.head = [each for each in self.head if not each.name.lower().startswith("content-")]
        self.retype("text/plain", {"charset": "us-ascii"})
        self.body = Body("7bit", HELD_NOTE.encode() + self.eol)

    def become_converted(self, extension: str, data: bytes) -> None:
        for header in (each for each in self.head if isinstance(each, Content)):
            header.source = None
            for key in header.parameters.keys() & {"name", "filename"}:
                header.parameters[key] = renamed(header.parameters[key], extension)
        # A compressed file keeps its own type, whatever is in it.
        media_type = self.content.value if data.startswith(_COMPRESSED) else _CONVERTED_TYPES[extension]
        self.retype(
            media_type, {key: value for key, value in self.content.parameters.items() if key == "name"}
        )
        if media_type == "message/rfc822":
            self.set_body(Body("8bit", LINE_END.sub(self.eol, data)))
        else:
            self.set_body(Body("base64", base64.encodebytes(data).replace(b"\n", self.eol)))

    def written(self) -> bytes:
        fields = (each.field(self.eol) if isinstance(each, Content) else each for each in self.head)
        head = b"".join(field.raw for field in fields)
        gap = self.gap or (self.eol if self.body.raw else b"")
        if head.endswith(b"\r") and gap == b"\n":  # Together they would be one line ending.
            gap = b"\r\n"
        return head + gap + self.body.raw


def rewritten_message(data: bytes, visitor: Visitor, depth: int = 0) -> bytes:
    envelope = b""
    if found := ENVELOPE.match(data):
        envelope, data = clean_envelope(found[0], visitor), data[found.end() :]
    return envelope + _rewritten_entity(data, visitor, line_ending(data), depth, "text/plain")


def list_as_held(message: bytes, visitor: Visitor) -> None:
    """As a part of its own, the message fails again, and is listed among the holds with its reason."""
    clean_part(message, visitor, name="message.eml", media_type="message/rfc822")


def _rewritten_entity(data: bytes, visitor: Visitor, eol: bytes, depth: int, default_type: str) -> bytes:
    if depth > MAX_DEPTH:
        raise FileFailure(FAILURE_LIMIT_DEPTH)
    fields, gap, raw = split_head(data, eol)
    first = {field.key: field for field in reversed(fields)}
    content = content_type(first.get(_TYPE), default_type)
    _refuse_sealed(content)
    encoding = transfer.encoding_named(first[_ENCODING].value()) if _ENCODING in first else "7bit"
    head = _clean_head(fields, visitor, eol, content.parameters.get("charset", ""))
    types = (each for each in head if isinstance(each, Content) and each.name.lower() == _TYPE)
    entity = _Entity(head, next(types, replace(content)), gap, Body(encoding, raw), eol)
    disposition = content_disposition(first[_DISPOSITION]).parameters if _DISPOSITION in first else {}
    name = disposition.get("filename") or content.parameters.get("name", "")

    if content.value.startswith("multipart/"):
        _multipart(entity, content, visitor, depth)
    elif _HEADER_BLOCKS.fullmatch(content.value):
        _header_blocks(entity, visitor)
    elif content.value.startswith("message/"):
        _nested_message(entity, visitor, depth)
    elif content.value == "text/html" or (content.value == "text/plain" and not name):
        _text(entity, content, visitor)
    else:
        _attachment(entity, content, name, visitor)
    return entity.written()


def _refuse_sealed(content: Content) -> None:
    is_smime = content.value.endswith("pkcs7-mime")
    if content.value == "message/partial" or content.parameters.get("smime-type") == "signed-data":
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
    if is_smime or _ENCRYPTED.fullmatch(content.value):
        raise FileFailure(FAILURE_ENCRYPTED)


def _clean_head(fields: list[Field], visitor: Visitor, eol: bytes, charset: str) -> list[Field | Content]:
    head: list[Field | Content] = []
    seen = set()
    for field in fields:
        if field.key not in (_TYPE, _DISPOSITION, _ENCODING):
            head += filter(None, [clean_field(field, visitor, eol, charset)])
        elif field.key in seen:
            continue
        elif field.key == _ENCODING:
            encoding = transfer.encoding_named(field.value())
            head.append(field if field.value().lower() == encoding else written(field.name, encoding, eol))
        else:
            content = content_type(field, "") if field.key == _TYPE else content_disposition(field)
            head.append(content.cleaned(visitor))
        seen.add(field.key)
    return head


def _multipart(entity: _Entity, content: Content, visitor: Visitor, depth: int) -> None:
    boundary = content.parameters.get("boundary", "").rstrip().encode()
    multipart = split_parts(entity.body.raw, boundary) if boundary else None
    if multipart is None:
        if re.search(rb"(?i)[\r\n]content-transfer-encoding:", entity.body.raw):
            raise FileFailure(FAILURE_MALFORMED)
        entity.retype("text/plain", {})
        _text(entity, Content("", "text/plain"), visitor)
        return
    if len(multipart.parts) > MAX_PARTS:
        raise FileFailure(FAILURE_LIMIT_COUNT)
    default_type = "message/rfc822" if content.value == "multipart/digest" else "text/plain"
    clean = Multipart(
        _loose_text(multipart.preamble, visitor),
        [
            _rewritten_entity(part, visitor, entity.eol, depth + 1, default_type)
            for part in multipart.parts
            if not _is_signature(part)
        ],
        _loose_text(multipart.epilogue, visitor),
    )
    neutral, raw = joined(clean, entity.eol)
    value = "multipart/mixed" if content.value == "multipart/signed" else content.value
    entity.retype(value, {**entity.content.parameters, "boundary": neutral})
    _set_unencoded(entity, raw)


def _is_signature(part: bytes) -> bool:
    fields, _, _ = split_head(part, b"\n")
    source = next((field for field in fields if field.key == _TYPE), None)
    return bool(_SIGNATURE.fullmatch(content_type(source, "").value))


def _set_unencoded(entity: _Entity, raw: bytes) -> None:
    """Multiparts and messages may have no transfer encoding, though some senders give them one."""
    is_unencoded = entity.body.encoding in ("7bit", "8bit", "binary")
    entity.set_body(Body(entity.body.encoding if is_unencoded else "8bit", raw))


def _loose_text(data: bytes, visitor: Visitor) -> bytes:
    text, encode = decoded(data, "")
    clean = rewritten_plain(text, visitor)
    return data if clean == text else encode(clean)


def _header_blocks(entity: _Entity, visitor: Visitor) -> None:
    pieces: list[bytes] = []
    data = transfer.decode(entity.body, is_text=True)
    for block in re.split(rb"(?:(?<=\n\n)|(?<=\n\r\n))(?=[^\r\n])", data):
        fields, gap, rest = split_head(block, entity.eol)
        head = _clean_head(fields, visitor, entity.eol, "")
        body = Body("7bit", _loose_text(rest, visitor))
        pieces.append(_Entity(head, entity.content, gap, body, entity.eol).written())
    _set_unencoded(entity, b"".join(pieces))


def _nested_message(entity: _Entity, visitor: Visitor, depth: int) -> None:
    data = transfer.decode(entity.body, is_text=True)
    try:
        _set_unencoded(entity, rewritten_message(data, visitor, depth + 1))
    except FileFailure as failure:
        if failure.code not in MESSAGE_FAULTS or not depth:
            raise
        list_as_held(data, visitor)
        entity.become_note()


def _text(entity: _Entity, content: Content, visitor: Visitor) -> None:
    sent = transfer.decode(entity.body, is_text=True)
    data = without_terminator(sent)
    text, encode = decoded(data, content.parameters.get("charset", ""))
    if "\0" in text:  # The re-check would refuse it, and with it the whole mailbox.
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
    if content.value == "text/html":
        clean = rewritten_html(text, visitor)
    else:
        is_flowed = content.parameters.get("format", "").lower() == "flowed"
        delsp = content.parameters.get("delsp", "").lower() == "yes"
        clean = rewritten_plain(text, visitor, is_flowed=is_flowed, delsp=delsp)
    clean_data = data if clean == text else encode(clean)
    entity.set_body(transfer.reencode(entity.body, sent, clean_data, entity.eol, is_text=True))


def _attachment(entity: _Entity, content: Content, name: str, visitor: Visitor) -> None:
    data = transfer.decode(entity.body, is_text=False)
    charset = content.parameters.get("charset", "")
    cleaned = visitor.hand_over(Inner([data], name, content.value, charset)) if data else Cleaned(iter(()))
    if cleaned.chunks is None:
        entity.become_note()
    elif cleaned.extension:
        entity.become_converted(cleaned.extension, b"".join(cleaned.chunks))
    else:
        clean, is_text = b"".join(cleaned.chunks), content.value.startswith("text/")
        entity.set_body(transfer.reencode(entity.body, data, clean, entity.eol, is_text=is_text))
