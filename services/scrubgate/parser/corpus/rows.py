"""One row of a source, as the fields of a message. This runs in a child."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from scrubgate.mail_rows import (
    ADDRESS_FIELDS,
    MAX_HEADER_CHARS,
    Limits,
    Rejected,
    Rejection,
    Transform,
    Truncation,
    row_digest,
)
from scrubgate.parser.corpus.columns import fields_by_column, has_body
from scrubgate.parser.corpus.mime import MimeReader
from scrubgate.parser.formats.mail import looks_like_message
from scrubgate.parser.formats.mail.addresses import mailboxes_in
from scrubgate.parser.formats.mail.fields import COMMON_FIELD, decode_words
from scrubgate.parser.formats.mail.routing import split_message_ids

_HEAD_CHARS = 1 << 16
_LONGEST_CUT_WORD = 200
_SURROGATE = re.compile("[\ud800-\udfff]")
_PLAIN_ADDRESS = re.compile(r"[\w.+-]++@[\w-]++(?:\.[\w-]++|(?!))++")
_PRINTED_LIST = re.compile(r"\[(?:'[^']*+',? ?|(?!))*+\]")
# Notes and Exchange archives give addresses in the standard headers, and names only in these.
_NAMING_HEADERS = ("x_from", "x_to", "x_cc", "x_bcc")
_LIST_HEADERS = {*ADDRESS_FIELDS, *_NAMING_HEADERS, "references"}
_FIRST_IN_MILLISECONDS = 10**11  # The year 5138 in seconds, and 1973 in milliseconds.
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Row(NamedTuple):
    data: bytes
    file_name: str | None = None  # Set for raw mail. Otherwise `data` is a line of JSON.
    rejected: Rejection | None = None

    def digest(self) -> str:
        """Of the bytes as they are, for a row that has no canonical form."""
        return row_digest("bytes", _bytes(self.file_name or ""), self.data)


def rejection(digest: str, reason: Rejection) -> dict[str, object]:
    return {"sha256": digest, "reason": reason}


def parsed(row: Row, limits: Limits) -> dict[str, object]:
    digest, reader = "", MimeReader()
    try:
        if row.rejected:
            raise Rejected(row.rejected)
        if row.file_name is None:
            columns = _columns(row.data)
            digest = row_digest("columns", json.dumps(columns, sort_keys=True).encode())
            fields = _fields_of_columns(columns, reader)
        else:
            data = _canonical_mail(row.data)
            digest = row_digest("mail", _bytes(row.file_name), data)
            fields = {**_fields_of_mail(data, reader), "file_name": row.file_name}
        return {"sha256": digest, "message": _Bounder(limits, reader.counts).message(fields)}
    except Rejected as rejected:
        return rejection(digest or row.digest(), rejected.reason)


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _columns(line: bytes) -> dict[str, Any]:
    """Under the names of the fields. Any other column counts only towards the row's identity."""
    if not line:
        raise Rejected(Rejection.BLANK_LINE)
    try:
        row = json.loads(line.decode())
    except UnicodeDecodeError:
        raise Rejected(Rejection.INVALID_ENCODING) from None
    except (ValueError, RecursionError):
        raise Rejected(Rejection.MALFORMED_JSON) from None
    if not isinstance(row, dict):
        raise Rejected(Rejection.NOT_AN_OBJECT)
    # Formats differ in how they write that a value is missing. pandas has NaN, which does not equal itself.
    filled = {name: value for name, value in row.items() if value == value and value not in (None, "", [])}
    fields = fields_by_column(tuple(filled))
    columns = {fields.get(name, f"+{name}"): value for name, value in filled.items()}
    return columns if "body" in columns or not has_body(row) else {**columns, "body": ""}


def _fields_of_columns(columns: dict[str, Any], reader: MimeReader) -> dict[str, Any]:
    if "body" not in columns:
        raise Rejected(Rejection.NO_BODY_COLUMN)
    body = _text(columns["body"])
    has_headers = any(columns.get(name) for name in ("from", "to", "subject", "message_id"))
    if not has_headers and looks_like_message(body[:_HEAD_CHARS]):
        headers, text = reader.message_in_text(body.lstrip("\r\n"))
        return {**columns, **_joined(headers), "body": text}
    return {**columns, "body": reader.body_column(body)}


def _canonical_mail(data: bytes) -> bytes:
    """A message is the same row however it was saved."""
    if (encoding := json.detect_encoding(data)) != "utf-8":
        data = data.removeprefix(b"\xef\xbb\xbf") if encoding == "utf-8-sig" else _narrow(data, encoding)
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").strip(b"\n")


def _narrow(data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except UnicodeError:
        return data


def _fields_of_mail(data: bytes, reader: MimeReader) -> dict[str, Any]:
    # A draft has too few headers to pass for mail anywhere else.
    if not (COMMON_FIELD.match(data) or looks_like_message(data[:_HEAD_CHARS].decode("latin-1"))):
        raise Rejected(Rejection.NOT_MAIL)
    headers, text = reader.message(data)
    return {**_joined(headers), "body": text}


def _joined(headers: Iterable[tuple[str, str]]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for key, value in headers:
        name = key.replace("-", "_")
        if name in fields and name in _LIST_HEADERS:
            fields[name] += f", {value}"
        elif name != "file_name":
            fields.setdefault(name, value)
    return fields


def _text(value: object) -> str:
    if isinstance(value, dict | list | bool):
        raise Rejected(Rejection.WRONG_TYPE)
    return "" if value is None else str(value)


def _date_text(value: object) -> str:
    """Data frames write a time as a number."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return _text(value)
    try:
        seconds = value / 1000 if abs(value) >= _FIRST_IN_MILLISECONDS else value
        return (_EPOCH + timedelta(seconds=seconds)).isoformat()
    except OverflowError:
        return str(value)


def _mailboxes(value: object) -> list[tuple[str, str]]:
    if isinstance(value, list):
        return [mailbox for each in value for mailbox in _mailboxes(each)]
    if isinstance(value, dict):
        address = value.get("address") or value.get("email")
        if not (address or value.get("name")) and any(value.values()):
            raise Rejected(Rejection.WRONG_TYPE)
        return [(_text(value.get("name")), _text(address))]
    if not (text := _text(value).strip()):
        return []
    if _PLAIN_ADDRESS.fullmatch(text):
        return [("", text)]
    if _PRINTED_LIST.fullmatch(text):  # A list that went through CSV.
        return _mailboxes(re.findall("'([^']*+)'", text))
    return mailboxes_in(text)


def _message_ids(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [each for value in values if value for each in split_message_ids(_text(value))[0]]


class _Bounder:
    """Cuts a message's fields to the limits, and notes what it cut."""

    def __init__(self, limits: Limits, counts: Counter[Transform]) -> None:
        self._limits, self._counts = limits, counts
        self._truncated: set[Truncation] = set()

    def message(self, fields: Mapping[str, Any]) -> dict[str, object]:
        limits = self._limits
        names = [name for header in _NAMING_HEADERS for name, _ in _mailboxes(fields.get(header))]
        headers = {
            "message_id": self._cut(next(iter(_message_ids(fields.get("message_id"))), "")),
            "in_reply_to": self._list(_message_ids(fields.get("in_reply_to")), Truncation.HEADER),
            "references": self._list(_message_ids(fields.get("references")), Truncation.HEADER),
            "date": self._cut(_date_text(fields.get("date"))),
            "subject": self._cut(
                decode_words(_text(fields.get("subject"))), limits.subject_chars, Truncation.SUBJECT
            ),
            **{field: self._people(fields.get(field)) for field in ADDRESS_FIELDS},
            "display_names": self._list(list(dict.fromkeys(filter(None, names))), Truncation.RECIPIENTS),
        }
        return {
            "headers": headers,
            "body": self._cut(fields["body"], limits.body_chars, Truncation.BODY),
            "file_name": self._cut(_text(fields.get("file_name"))),
            "truncated": sorted(self._truncated),
            "cleaning": +self._counts,
        }

    def _people(self, value: object) -> list[dict[str, str]]:
        mailboxes = list(filter(any, _mailboxes(value)))
        if len(mailboxes) > self._limits.recipients:
            self._truncated.add(Truncation.RECIPIENTS)
        kept = mailboxes[: self._limits.recipients]
        return [{"name": self._cut(name), "address": self._cut(address)} for name, address in kept]

    def _list(self, texts: list[str], what: Truncation) -> list[str]:
        if len(texts) > self._limits.recipients:
            self._truncated.add(what)
        return [self._cut(text) for text in texts[: self._limits.recipients]]

    def _cut(self, text: str, limit: int = MAX_HEADER_CHARS, what: Truncation = Truncation.HEADER) -> str:
        if len(text) > limit:
            self._truncated.add(what)
            # Half of an address or a number is still telling, and no detector would know it.
            start = max(limit - _LONGEST_CUT_WORD, 0)
            last_gap = re.search(r"\s\S*+\Z", text[start : limit + 1])
            text = text[: start + last_gap.start() if last_gap else limit]
        if not text.isascii():
            text, count = _SURROGATE.subn("\ufffd", text)
            self._counts[Transform.SURROGATES_REPLACED] += count
        return text
