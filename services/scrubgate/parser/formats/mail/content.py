"""Content-Type and Content-Disposition, with their parameters."""

import re
from dataclasses import dataclass, field
from email.message import Message
from urllib.parse import quote

from scrubgate.parser.formats.mail.charsets import header_text
from scrubgate.parser.formats.mail.fields import Field, decode_words, one_line, phrase, written
from scrubgate.parser.formats.mail.reading import Reader, clean_token, valid_address
from scrubgate.parser.walk import Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, FAILURE_MALFORMED, ROLE_PATH
from scrubgate.wire import FileFailure

# The stdlib's parameter parser is quadratic.
MAX_CONTENT_HEADER_BYTES = 16 << 10
_MAX_PARAMETER_CHARS = 400
_SECTION_CHARS = 20

_MEDIA_TYPE = r"(?:application|audio|font|image|message|model|multipart|text|video)/[a-z0-9][\w.+-]{0,99}"
_TECHNICAL = {
    "charset": r"us-ascii|ansi_x3\.4-1968|(?:utf|iso|windows|cp|koi8|gb|big|euc|shift)[\d_-]{0,9}[a-z]{0,3}",
    "format": "flowed|fixed",
    "delsp": "yes|no",
    "type": _MEDIA_TYPE,
    "method": "publish|request|reply|add|cancel|refresh|counter",
    "report-type": "delivery-status|disposition-notification|feedback-report",
    "reply-type": "original|response",
    "x-unix-mode": "[0-7]{3,4}",
}
_FAMILIAR = ("name", "filename", "start", "creation-date", "modification-date", "read-date")
# They describe the original bytes or their signature.
_DROPPED = ("size", "micalg", "protocol")
_EXTENSION = re.compile(
    r"""(?:\.(?:7z|avi|bak|bmp|bz2|cfg|conf|csv|dat|dcm|do[ct][xm]?|eml|exe|gif|gz|heic|html?|ics|ini|jpe?g
    |jsonl?|log|m4a|mbox|md|mov|mp[34]|msg|ndjson|nsf|od[pst]|ost|parquet|pdf|png|pp[st][xm]?|pst|py|rar|rtf|sql
    |svg|tar|tgz|tiff?|toml|tsv|txt|vcf|wav|webp|wpd|xls[xmb]?|xml|xz|ya?ml|zip)){1,2}\Z""",
    re.IGNORECASE | re.VERBOSE,
)


def split_extension(name: str) -> tuple[str, str]:
    """Only a known extension is split off: the end of `jane.doe` is not one."""
    found = _EXTENSION.search(name)
    return (name[: found.start()], found[0]) if found else (name, "")


def clean_file_name(name: str, reader: Reader) -> str:
    stem, extension = split_extension(name)
    return reader.read(stem, role=ROLE_PATH) + extension


@dataclass(repr=False)
class Content:
    """One of the two headers. `source` is None once its bytes can no longer be copied."""

    name: str
    value: str
    parameters: dict[str, str] = field(default_factory=dict)
    source: Field | None = None

    def cleaned(self, visitor: Visitor) -> "Content":
        reader = Reader(visitor, self.name)
        parameters = {}
        for key, value in self.parameters.items():
            if key in _DROPPED or key == "boundary":
                continue
            if key in _TECHNICAL and re.fullmatch(_TECHNICAL[key], value, re.IGNORECASE):
                parameters[key] = value
            else:
                clean_key = key if key in _FAMILIAR else clean_token(key, visitor)
                parameters[clean_key] = _clean_parameter(key, value, reader)
        is_same = parameters == self.parameters
        return Content(self.name, self.value, parameters, self.source if is_same else None)

    def field(self, eol: bytes) -> Field:
        if self.source:
            return self.source
        pieces = (_parameter(key, one_line(value)) for key, value in self.parameters.items())
        return written(self.name, "; ".join((self.value, *pieces)), eol)


def content_type(source: Field | None, default: str) -> Content:
    if source is None:
        return Content("Content-Type", default)
    content = _parsed(source)
    if not re.fullmatch(_MEDIA_TYPE, content.value, re.ASCII):
        content.value = "text/plain" if content.value in ("", "text") else "application/octet-stream"
        content.source = None
    return content


def content_disposition(source: Field) -> Content:
    content = _parsed(source)
    if content.value not in ("inline", "attachment"):
        content.value, content.source = "attachment", None
    return content


def _parsed(source: Field) -> Content:
    if len(source.raw) > MAX_CONTENT_HEADER_BYTES:
        raise FileFailure(FAILURE_LIMIT_SIZE)
    text = source.value()
    # Comments go, unless they are part of a file's name.
    bare = re.sub(r'("(?:[^"\\]|\\.)*+"|name\*?\d*\*?=[^";]++)|\([^()]*+\)', r"\1", text, flags=re.IGNORECASE)
    # Senders forget the semicolon before a parameter.
    bare = re.sub(r"^([^\s;]++)\s++(?=[\w-]++=)", r"\1; ", bare)
    holder = Message()
    holder["Content-Type"] = bare.encode().decode("latin-1")
    try:
        (value, excess), *pairs = holder.get_params() or [("", "")]
    except (TypeError, ValueError):
        raise FileFailure(FAILURE_MALFORMED) from None
    parameters = {
        key: _parameter_text(raw) for key, raw in pairs if re.fullmatch(r"[\w.-]+", key, re.ASCII) and raw
    }
    is_whole = (
        bare == text
        and len(parameters) == len(pairs)
        and not excess
        and not re.search(r"\*=[^']*+'[^']", text)
    )
    return Content(source.name, value.lower(), parameters, source if is_whole else None)


def _parameter_text(raw: str | tuple[str | None, str | None, str]) -> str:
    charset, text = ("utf-8", raw) if isinstance(raw, str) else (raw[0] or "", raw[2])
    return decode_words(header_text(text.encode("latin-1", "replace"), charset))


def _clean_parameter(key: str, value: str, reader: Reader) -> str:
    if key in ("name", "filename"):
        return clean_file_name(value, reader)
    if key == "start":
        clean = reader.read(value.strip("<>"), "message_id")
        return value if clean == value.strip("<>") else f"<{valid_address(clean)}>"
    return reader.read(value)


def _parameter(key: str, value: str) -> str:
    if len(value) <= _MAX_PARAMETER_CHARS and (quoted := phrase(value)).startswith('"'):
        return f"{key}={quoted}"
    starts = range(0, len(value), _SECTION_CHARS)
    sections = [quote(value[start : start + _SECTION_CHARS], safe="") for start in starts]
    sections[0] = f"utf-8''{sections[0]}"
    return "; ".join(f"{key}*{index}*={section}" for index, section in enumerate(sections))
