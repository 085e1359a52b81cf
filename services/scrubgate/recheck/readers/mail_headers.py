"""The headers of a message or a MIME part, decoded, without their syntax."""

import re
from collections.abc import Iterator
from email.errors import HeaderParseError
from email.header import decode_header
from urllib.parse import unquote

from scrubgate.recheck.readers.plain import labelled, readings
from scrubgate.recheck.readers.source import text_of
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_IDENTIFIER
from scrubgate.wire import Hint, Segment

STANDARD_NAME = re.compile(
    r"(?i)(?:resent-)?(?:from|sender|to|b?cc|date|message-id)|subject|reply-to|in-reply-to|references|comments"
    r"|keywords|received(?:-spf)?|return-path|delivered-to|mime-version|precedence|importance|priority|status"
    r"|organization|user-agent|authentication-results|dkim-signature|thread-(?:index|topic)|accept-language"
    r"|list-(?:id|help|post|owner|archive|(?:un)?subscribe)|x-(?:mailer|priority)"
    r"|x-(?:mimeole|folder|origin|filename|originating-ip|spam-(?:status|flag|score|level)|mozilla-status2?)"
    r"|(?:final|original)-recipient|(?:reporting|remote)-mta|diagnostic-code|arrival-date|mailing-list"
    r"|content-(?:type|transfer-encoding|disposition|id|description|language|length|location)"
)

_ENCODED_WORD = r"=\?[^?\s]+\?[BbQq]\?[^?]*\?="
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s*{_ENCODED_WORD}){{0,255}}")
_MIME_HEADERS = ("content-type", "content-disposition", "content-transfer-encoding", "mime-version")
_MIME_SYNTAX = re.compile(
    r"(?i)^(?:[a-z]+/[\w.+-]+|inline|attachment|[78]bit|binary|base64|quoted-printable"
    r"|1\.0)"
    r"""|;\s*(?:boundary|charset|format|delsp|protocol|micalg|(?:reply-|report-)?type|method|size|x-unix-mode)\s*=\s*"""
    r"""(?:"[^"]*"|[^;\s]*)"""
)
_LANGUAGE = re.compile(r"[a-z]{2}(?:-[A-Za-z]{2})?")
_PARAMETER = re.compile(r""";\s*([\w-]+)(?:\*\d+)?(\*?)\s*=\s*(?:"([^"]*)"|([^;]*))""")


def read_header(name: str, raw_value: str, record: int) -> Iterator[Segment]:
    if not STANDARD_NAME.fullmatch(name):
        yield from readings(name, Hint(ROLE_IDENTIFIER), record)
    value = re.sub(r"[\r\n]", "", unescaped(raw_value)).strip()
    if name.lower() == "content-language" and _LANGUAGE.fullmatch(value):
        return
    fields = _mime_fields(value) if name.lower() in _MIME_HEADERS else {name: value}
    for label, text in fields.items():
        yield from readings(decoded_words(text), labelled(ROLE_FIELD, label, label), record)


def unescaped(text: str) -> str:
    """The email package hands over bytes above 127 as surrogates."""
    return text if text.isascii() else text_of(text.encode("utf-8", "surrogateescape"))


def decoded_words(text: str) -> str:
    return _ENCODED_WORDS.sub(_decode_run, text)


def _decode_run(run: re.Match[str]) -> str:
    try:
        words = decode_header(run[0])
    except HeaderParseError:
        return run[0]
    return "".join(
        word if isinstance(word, str) else text_of(word, (charset or "").partition("*")[0])
        for word, charset in words
    )


def _mime_fields(value: str) -> dict[str, str]:
    """Parameters by name, continuations joined. Under the empty name is whatever else was there."""
    value = _MIME_SYNTAX.sub("", value)
    pieces: dict[str, list[str]] = {}
    for name, extended, quoted, bare in _PARAMETER.findall(value):
        text = quoted or bare
        if extended:
            text = unquote(re.sub(r"^[\w-]*'[\w-]*'", "", text))
        pieces.setdefault("filename" if name.lower() == "name" else name.lower(), []).append(text)
    fields = {name: "".join(texts) for name, texts in pieces.items()}
    return fields | {"": _PARAMETER.sub("", value).strip("; \t")}
