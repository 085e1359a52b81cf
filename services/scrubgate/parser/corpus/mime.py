"""All the text that a reader of a message could see."""

import codecs
import re
from collections import Counter
from collections.abc import Iterable

from scrubgate.mail_rows import Rejected, Rejection, Transform
from scrubgate.parser.corpus.visible_html import is_html, visible_text
from scrubgate.parser.formats.mail import transfer
from scrubgate.parser.formats.mail.charsets import decoded
from scrubgate.parser.formats.mail.content import Content, content_disposition, content_type
from scrubgate.parser.formats.mail.fields import Field, decode_words, split_head
from scrubgate.parser.formats.mail.message import MAX_DEPTH, MAX_PARTS
from scrubgate.parser.formats.mail.multipart import split_parts
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE
from scrubgate.wire import FileFailure

Headers = list[tuple[str, str]]

_FORWARD_LINE = "---------- Forwarded message ----------"
_SHOWN_HEADERS = (
    *("from", "sender", "reply-to", "to", "cc", "bcc", "date", "subject"),
    *("message-id", "in-reply-to", "references"),
)
_MESSAGES = ("message/rfc822", "message/global")
_MIME_OPENING = re.compile(r"[\r\n]*+(?=(?:mime-version|content-(?:type|transfer-encoding)):)", re.IGNORECASE)
_BASE64_LINE = re.compile(rb"[A-Za-z0-9+/]{60}")
_DECODED = (transfer.BASE64, transfer.QUOTED_PRINTABLE, transfer.UUENCODE)


class MimeReader:
    """For one message."""

    def __init__(self) -> None:
        self.counts: Counter[Transform] = Counter()
        self._parts = 0
        self._was_text = False

    def message(self, data: bytes) -> tuple[Headers, str]:
        fields, _, raw = split_head(data, b"\n")
        try:
            # Unencoded headers are mostly in the body's charset.
            declared = next((field for field in fields if field.key == "content-type"), None)
            charset = content_type(declared, "").parameters.get("charset", "") if not data.isascii() else ""
            return [(field.key, field.value(charset)) for field in fields], self._entity(fields, raw, 0)
        except FileFailure as failure:
            is_limit = failure.code == FAILURE_LIMIT_SIZE
            raise Rejected(Rejection.MIME_LIMIT if is_limit else Rejection.INVALID_MIME) from None

    def message_in_text(self, text: str) -> tuple[Headers, str]:
        """For a column, whose characters were decoded once already, whatever charset it declares."""
        self._was_text = True
        return self.message(text.encode(errors="replace"))

    def body_column(self, text: str) -> str:
        """Only a body that opens with MIME's own headers is taken for MIME."""
        if opening := _MIME_OPENING.match(text):
            headers, body = self.message_in_text(text[opening.end() :])
            others = [f"{key}: {value}" for key, value in headers if not _MIME_OPENING.match(f"{key}:")]
            return _paragraphs(["\n".join(map(decode_words, others)), body])
        return self._html(text) if is_html(text) else text

    def _part(self, data: bytes, depth: int, default_type: str) -> str:
        fields, _, raw = split_head(data, b"\n")
        return self._entity(fields, raw, depth, default_type)

    def _entity(self, fields: list[Field], raw: bytes, depth: int, default_type: str = "text/plain") -> str:
        self._parts += 1
        if depth > MAX_DEPTH or self._parts > MAX_PARTS:
            raise Rejected(Rejection.MIME_LIMIT)
        first = {field.key: field for field in reversed(fields)}
        content = content_type(first.get("content-type"), default_type)
        disposition = first.get("content-disposition")
        if disposition and content_disposition(disposition).value == "attachment":
            self.counts[Transform.ATTACHMENTS_SKIPPED] += 1
            return ""
        if content.value.startswith("multipart/"):
            return self._multipart(content, raw, depth)
        if not (content.value.startswith("text/") or content.value in _MESSAGES):
            self.counts[Transform.NON_TEXT_PARTS_SKIPPED] += 1
            return ""
        data, was_encoded = self._transfer_decoded(first.get("content-transfer-encoding"), raw)
        if content.value in _MESSAGES:
            return self._inline_message(data, depth)
        charset = "utf-8" if self._was_text and not was_encoded else content.parameters.get("charset", "")
        text = _characters(data, charset)
        return self._html(text) if content.value == "text/html" or is_html(text) else text

    def _multipart(self, content: Content, raw: bytes, depth: int) -> str:
        boundary = content.parameters.get("boundary", "").rstrip().encode()
        multipart = split_parts(raw, boundary) if boundary else None
        if multipart is None:
            # As text, an encoded part would be in plain view and yet unread.
            if re.search(rb"(?i)content-transfer-encoding:\s*+(?:base64|quoted)", raw):
                raise Rejected(Rejection.INVALID_MIME)
            return _characters(raw, "")
        self.counts[Transform.MULTIPARTS] += 1
        default_type = "message/rfc822" if content.value == "multipart/digest" else "text/plain"
        texts = [self._part(part, depth + 1, default_type) for part in multipart.parts]
        if content.value == "multipart/alternative":
            texts = self._distinct(texts)
        return _paragraphs([_characters(multipart.preamble, ""), *texts, _characters(multipart.epilogue, "")])

    def _distinct(self, texts: list[str]) -> list[str]:
        by_words: dict[str, str] = {}
        for text in filter(str.strip, texts):
            words = " ".join(text.split())
            self.counts[Transform.EQUAL_ALTERNATIVES_SKIPPED] += words in by_words
            by_words.setdefault(words, text)
        return list(by_words.values())

    def _inline_message(self, data: bytes, depth: int) -> str:
        self.counts[Transform.INLINE_MESSAGES] += 1
        fields, _, raw = split_head(data, b"\n")
        shown = [
            f"{field.name}: {decode_words(field.value())}" for field in fields if field.key in _SHOWN_HEADERS
        ]
        return _paragraphs(["\n".join([_FORWARD_LINE, *shown]), self._entity(fields, raw, depth + 1)])

    def _transfer_decoded(self, header: Field | None, raw: bytes) -> tuple[bytes, bool]:
        try:
            encoding = transfer.encoding_named(header.value() if header else "")
        except FileFailure:
            raise Rejected(Rejection.UNSUPPORTED_TRANSFER_ENCODING) from None
        if encoding not in _DECODED or not raw.strip():
            return raw, False
        try:
            data = transfer.decode(transfer.Body(encoding, raw), is_text=True)
        except ValueError:
            raise Rejected(Rejection.INVALID_TRANSFER_ENCODING) from None
        # The decoder hands back what is not base64, which is right for a list's footer and for no more.
        is_left = encoding == transfer.BASE64 and (
            data == raw or any(line in raw for line in _BASE64_LINE.findall(data)[-1:])
        )
        if is_left or (encoding == transfer.UUENCODE and not data):
            raise Rejected(Rejection.INVALID_TRANSFER_ENCODING)
        self.counts[Transform.TRANSFER_DECODED_PARTS] += 1
        return data, True

    def _html(self, page: str) -> str:
        self.counts[Transform.HTML_PARTS] += 1
        return visible_text(page)


def _characters(data: bytes, charset: str) -> str:
    try:
        codecs.lookup(charset or "ascii")
    except (LookupError, ValueError):
        try:
            return data.decode()
        except UnicodeDecodeError:
            raise Rejected(Rejection.UNSUPPORTED_CHARSET) from None
    try:
        # One stray NUL does not make a text UTF-16.
        is_stray = data.count(b"\0") * 20 < len(data) and not re.match(r"(?i)utf.?(?:16|32)", charset)
        return decoded(data.replace(b"\0", b"") if is_stray else data, charset).text
    except FileFailure:
        raise Rejected(Rejection.INVALID_CHARSET) from None


def _paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(text.strip("\r\n") for text in texts if text.strip())
