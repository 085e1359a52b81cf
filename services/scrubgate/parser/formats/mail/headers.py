"""Decides how each header is read, and which ones are dropped."""

import re
from collections.abc import Callable
from functools import partial

from scrubgate.parser.formats.mail.addresses import clean_addresses
from scrubgate.parser.formats.mail.content import split_extension
from scrubgate.parser.formats.mail.fields import ENCODED_WORD, Field, decode_words, unstructured, written
from scrubgate.parser.formats.mail.reading import Reader, clean_token
from scrubgate.parser.formats.mail.routing import clean_folder, clean_message_ids, clean_received, clean_trace
from scrubgate.parser.walk import Visitor
from scrubgate.v1.common_pb2 import ROLE_PROSE

# These are computed from the original text, or hide originals in a form that cannot be edited.
_DROPPED = re.compile(
    r""".*(?:dkim|domainkey|signature|antispam|forefront|spamdiagnostic|authentication-results|pgp|gpg).*
    |arc-.*|autocrypt.*|(?:x-)?face|thread-index|content-(?:length|md5)|lines|x-originalarrivaltime
    |x-(?:gm-(?:message-state|gg|features)|google-smtp-source|ymail-osg|ms-tnef-correlator|sonic-mf|sg-eid)
    |x-(?:microsoft-exchange-diagnostics|message-(?:info|delivery)|(?:cmae|cnfs)-.*|ironport-.*|brightmail-.*)
    |ironport-.*|x-proofpoint-.*|x-spam-report|x-hashcash|x-mozilla-keys""",
    re.VERBOSE,
)
_BLOB = re.compile(r"[A-Za-z0-9+/_=-]{60}")
_OPAQUE = re.compile(r"(?=[^\d]*+\d)[\w+/=.:{}-]{8,}+")
_TECHNICAL = {
    "mime-version": r"1\.0",
    "content-language": r"[a-z]{2}(?:-[a-z]{2})?",
    "accept-language": r"(?:[a-z]{2}(?:-[a-z]{2})?(?:, ?|$)|(?!))++",
    "x-priority": r"\d(?: \((?:highest|high|normal|low|lowest)\))?",
    "importance": "high|normal|low",
    "priority": "urgent|normal|non-urgent",
    "x-msmail-priority": "high|normal|low",
    "precedence": "bulk|list|junk",
    "auto-submitted": "no|auto-[a-z]{1,9}",
    "x-ms-has-attach": "yes",
    "status": r"[ro]{1,2}|\d\.\d{1,3}\.\d{1,3}",
    "x-status": "[adft]{1,4}",
    "action": "failed|delayed|delivered|relayed|expanded",
    "x-mozilla-status": "[0-9a-f]{4}",
    "x-mozilla-status2": "[0-9a-f]{8}",
}
_ONLY_A_DATE = re.compile(r"(?:\w{3}, +)?\d\d? \w{3} \d{4} [\d:]{5,8} (?:[-+]\d{4}|[A-Z]{2,4})(?: \(\w+\))?")
_FAMILIAR = re.compile(
    r"""(?:resent-|original-|x-|x-original-|x-envelope-)?(?:from|sender|to|cc|bcc|reply-to|date|message-id)
    |subject|in-reply-to|references|(?:x-)?received|received-spf|return-path|delivered-to|errors-to|envelope-to
    |comments|keywords|organi[sz]ation|user-agent|thread-topic|mailing-list|disposition-notification-to
    |content-(?:id|description|location|class)|list-(?:id|help|post|owner|archive|(?:un)?subscribe)
    |(?:final|original)-recipient|(?:reporting|remote)-mta|diagnostic-code|arrival-date
    |x-(?:mailer|mimeole|folder|origin|filename|originating-ip|spam-(?:status|flag|score|level))""",
    re.VERBOSE,
)


def _prose(value: str, reader: Reader) -> str:
    return unstructured(reader.read(decode_words(value), role=ROLE_PROSE))


def _identifier(value: str, reader: Reader) -> str:
    return unstructured(reader.read(decode_words(value), "id"))


def _mailbox_file(value: str, reader: Reader) -> str:
    stem, extension = split_extension(decode_words(value))
    return unstructured(reader.read(stem, "id") + extension)


def _date(value: str, reader: Reader) -> str:
    return unstructured(reader.read_date(decode_words(value)))


def _other(value: str, reader: Reader) -> str:
    text = decode_words(value)
    if _ONLY_A_DATE.fullmatch(text):
        return _date(value, reader)
    is_opaque = _OPAQUE.fullmatch(text) and len(text) >= 16 and not re.search(r"\d[:.]\d|\d{4}-\d\d-", text)
    return unstructured(reader.read(text, "id" if is_opaque else ""))


def _numbered(value: str, reader: Reader) -> str:
    return (_identifier if re.fullmatch(r"\S{8,}", value) else _other)(value, reader)


_CLEANERS: tuple[tuple[str, Callable[[str, Reader], str]], ...] = (
    ("subject|thread-topic|comments|content-description", _prose),
    ("(?:resent-)?date", _date),
    (
        "(?:resent-)?(?:from|sender|to|cc|bcc|reply-to)|return-path|disposition-notification-to",
        partial(clean_addresses, is_standard=True),
    ),
    ("(?:.*-)?(?:message-id|in-reply-to|references)|content-id|supersedes", clean_message_ids),
    (
        "(?:.*-)?(?:from|sender|to|cc|bcc|rcpt|recipients|beenthere)|x-originating-email",
        partial(clean_addresses, is_standard=False),
    ),
    ("(?:x-)?received", clean_received),
    ("x-folder", clean_folder),
    ("x-filename", _mailbox_file),
    ("x-origin|x-auth(?:enticated)?-?(?:user|id)?|x-user(?:name)?", _identifier),
    (".*(?:[ug-]id|thrid|uidl)", _numbered),
    (
        ".*(?:list|received|recipient|mta|virus|scan|check|host|server|relay|originat|auth|abuse|trace).*",
        clean_trace,
    ),
)


def clean_field(field: Field, visitor: Visitor, eol: bytes, charset: str) -> Field | None:
    """The field as it is to be written, or None if it is dropped."""
    key = field.key
    if _DROPPED.fullmatch(key):
        return None
    value = field.value(charset)
    if key in _TECHNICAL and re.fullmatch(_TECHNICAL[key], value, re.IGNORECASE):
        return field
    is_familiar = key in _TECHNICAL or _FAMILIAR.fullmatch(key)
    if not is_familiar and _BLOB.search(re.sub(ENCODED_WORD, "", value)):
        return None
    name = field.name if is_familiar else clean_token(field.name, visitor)
    reader = Reader(visitor, field.name)
    # A list's id is a host name, though its header ends like those of opaque ids.
    cleaners = (cleaner for pattern, cleaner in _CLEANERS if re.fullmatch(pattern, key))
    clean = (clean_trace if key == "list-id" else next(cleaners, _other))(value, reader)
    if name == field.name and not reader.changed:
        return field
    return written(name, clean, eol) if clean else None
