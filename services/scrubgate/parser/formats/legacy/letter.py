"""Writes an Outlook item as an Internet message, for the mail walk to clean."""

import base64
import binascii
import hashlib
import re
from collections.abc import Iterator
from email.utils import format_datetime

from scrubgate.parser.formats.legacy import mapi
from scrubgate.parser.formats.legacy.mapi import Item
from scrubgate.parser.formats.legacy.outlook_cards import card_of
from scrubgate.parser.formats.legacy.rtf_body import body_of, pictures_of
from scrubgate.parser.formats.mail.content import Content
from scrubgate.parser.formats.mail.fields import one_line, phrase, split_head, unstructured, written
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, FAILURE_MALFORMED
from scrubgate.wire import FileFailure

MAX_RTF_BYTES = 32 << 20

_EOL = b"\n"
_AUTHOR_SMTP, _SENDER_SMTP = 0x5D02, 0x5D01
_SENT, _DELIVERED, _CREATED = 0x0039, 0x0E06, 0x3007
_RECIPIENT_TYPE, _SMTP_ADDRESS = 0x0C15, 0x39FE
_MEDIA_TYPE, _CONTENT_ID = 0x370E, 0x3712
# Each header's type of recipient, and the property that lists their names.
_RECIPIENTS = {"To": (1, 0x0E04), "Cc": (2, 0x0E03), "Bcc": (3, 0x0E02)}
_THREAD = {"Message-ID": 0x1035, "In-Reply-To": 0x1042, "References": 0x1039}
# These describe the parts that Outlook took apart.
_STALE = re.compile(r"content-(?!language).*|mime-version|x-ms-tnef-correlator")


def letter(item: Item) -> bytes:
    return b"".join(_headers(item)) + b"MIME-Version: 1.0\n" + _content(item)


def text_part(subtype: str, text: str) -> bytes:
    head = f"Content-Type: text/{subtype}; charset=utf-8\nContent-Transfer-Encoding: quoted-printable\n\n"
    return head.encode() + binascii.b2a_qp(re.sub(r"\r\n?", "\n", text).encode())


def file_part(name: str, media_type: str, data: bytes, content_id: str = "") -> bytes:
    disposition = "inline" if content_id else "attachment"
    fields = [
        Content("Content-Type", media_type).field(_EOL),
        Content("Content-Disposition", disposition, {"filename": name} if name else {}).field(_EOL),
        *([written("Content-ID", f"<{content_id}>", _EOL)] if content_id else []),
        written("Content-Transfer-Encoding", "base64", _EOL),
    ]
    return b"".join(field.raw for field in fields) + _EOL + base64.encodebytes(data)


def picture_parts(rtf: bytes) -> list[bytes]:
    pictures = enumerate(pictures_of(rtf), 1)
    return [file_part(f"picture{number}.{kind}", f"image/{kind}", data) for number, (kind, data) in pictures]


def multipart(subtype: str, parts: list[bytes]) -> bytes:
    # No part can hold its own digest.
    boundary = hashlib.sha256(b"".join(parts)).hexdigest()[:32].encode()
    body = b"".join(b"--%s\n%s\n" % (boundary, part) for part in parts) + b"--%s--\n" % boundary
    return b'Content-Type: multipart/%s; boundary="%s"\n\n%s' % (subtype.encode(), boundary, body)


def _headers(item: Item) -> Iterator[bytes]:
    """Those that it was received with, and from its properties those that it lacks."""
    received = re.sub(r"\AMicrosoft Mail Internet Headers.*\n", "", item.text(mapi.HEADERS).lstrip())
    fields, _, _ = split_head(re.sub(r"\r\n?", "\n", received).encode(), _EOL)
    known = {field.key for field in fields if field.value()}
    for name, value in _own_headers(item).items():
        if name.lower() not in known and (value or name == "Subject"):
            yield written(name, value, _EOL).raw
    yield from (field.raw for field in fields if field.value() and not _STALE.fullmatch(field.key))


def _own_headers(item: Item) -> dict[str, str]:
    author = _mailbox(item.text(mapi.AUTHOR_NAME), item.text(_AUTHOR_SMTP, mapi.AUTHOR_ADDRESS))
    sender = _mailbox(item.text(mapi.SENDER_NAME), item.text(_SENDER_SMTP, mapi.SENDER_ADDRESS))
    is_on_behalf = author and item.text(mapi.AUTHOR_NAME) != item.text(mapi.SENDER_NAME)
    time = item.time(_SENT, _DELIVERED, _CREATED)
    return {
        "From": author if is_on_behalf else sender or author,
        "Sender": sender if is_on_behalf else "",
        **{name: _recipients(item, *where) for name, where in _RECIPIENTS.items()},
        "Subject": unstructured(item.text(mapi.SUBJECT)),
        "Date": format_datetime(time) if time else "",
        **{name: item.text(key) for name, key in _THREAD.items()},
    }


def _recipients(item: Item, kind: int, names_key: int) -> str:
    listed = [
        _mailbox(each.text(mapi.DISPLAY_NAME), each.text(_SMTP_ADDRESS, mapi.ADDRESS))
        for each in item.recipients
        if (each.number(_RECIPIENT_TYPE) & 3 or 1) == kind
    ]
    named = (_mailbox(name, "") for name in item.text(names_key).split(";"))
    return ", ".join(filter(None, listed or named))


def _mailbox(name: str, address: str) -> str:
    """An Exchange address (`/O=.../CN=login`) goes in as it is. The mail walk knows them."""
    name, address = name.strip(" '"), re.sub("[<>]", "", one_line(address)).strip()
    if not address and re.fullmatch(r"[^\s<>]+@[^\s<>]+", name):
        address = name
    if not address:
        return name and f"{phrase(name)}:;"
    return f"{phrase(name)} <{address}>" if name and name != address else f"<{address}>"


def _content(item: Item) -> bytes:
    if item.text(mapi.CLASS).lower().startswith("ipm.note.smime") and len(item.attachments) == 1:
        data = item.attachments[0].data(mapi.ATTACHED_DATA)
        # A signed message is kept whole, as MIME.
        if item.text(mapi.CLASS).lower().endswith("multipartsigned"):
            return data
        return file_part("smime.p7m", "application/pkcs7-mime", data)
    bodies, attached = _bodies(item)
    parts = [text_part(subtype, text) for subtype, text in bodies.items()]
    body = parts[0] if len(parts) == 1 else multipart("alternative", parts)
    shown = []
    for each in item.attachments:
        content_id = each.text(_CONTENT_ID).strip("<>")
        if content_id and f"cid:{content_id}" in bodies.get("html", ""):
            shown.append(_attachment(each, content_id))
        else:
            attached.append(_attachment(each, ""))
    if card := card_of(item):
        attached.append(file_part(*card))
    body = multipart("related", [body, *shown]) if shown else body
    return multipart("mixed", [body, *attached]) if attached else body


def _bodies(item: Item) -> tuple[dict[str, str], list[bytes]]:
    """With the pictures of a body that is RTF."""
    pictures: list[bytes] = []
    internet_codec = mapi.codec_of(item.number(mapi.INTERNET_CODE_PAGE))
    bodies = {"plain": item.text(mapi.BODY), "html": item.text(mapi.HTML_BODY, codec=internet_codec)}
    if not bodies["html"] and (packed := item.data(mapi.RTF_BODY)):
        if rtf := _unpacked(packed):
            subtype, text = body_of(rtf)
            pictures = picture_parts(rtf)
            bodies[subtype] = bodies[subtype] or text
        elif not bodies["plain"]:
            raise FileFailure(FAILURE_MALFORMED)
    return {subtype: text for subtype, text in bodies.items() if text} or {"plain": ""}, pictures


def _unpacked(packed_rtf: bytes) -> bytes:
    """Empty if it is damaged."""
    from compressed_rtf import decompress

    if len(packed_rtf) > MAX_RTF_BYTES:
        raise FileFailure(FAILURE_LIMIT_SIZE)
    try:
        return bytes(decompress(packed_rtf))
    except (MemoryError, FileFailure):
        raise
    except Exception:  # The library raises nothing narrower.
        return b""


def _attachment(attachment: Item, content_id: str) -> bytes:
    if attachment.message:
        return b"Content-Type: message/rfc822\nContent-Disposition: attachment\n\n" + letter(
            attachment.message
        )
    name = attachment.text(mapi.ATTACHED_NAME, mapi.ATTACHED_SHORT_NAME, mapi.DISPLAY_NAME)
    claimed = attachment.text(_MEDIA_TYPE).strip().lower()
    is_usable = re.fullmatch(r"(?!multipart/|message/(?!rfc822))[a-z]+/[\w.+-]+", claimed, re.ASCII)
    media_type = claimed if is_usable else "application/octet-stream"
    return file_part(name, media_type, attachment.data(mapi.ATTACHED_DATA), content_id)
