"""Photos, keys, sounds and files that a line carries."""

import base64
import re
from urllib.parse import unquote_to_bytes

import filetype

from scrubgate.notes import HELD_NOTE, HELD_PICTURE
from scrubgate.parser.formats.cards.lines import Line, Parameter
from scrubgate.parser.formats.cards.vocabulary import is_technical
from scrubgate.parser.formats.mail.content import split_extension
from scrubgate.parser.formats.markup.blobs import lenient_base64
from scrubgate.parser.walk import Inner, Visitor
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT

_PICTURES = ("PHOTO", "LOGO", "IMAGE")
FILE_NAMES = ("FILENAME", "X-FILENAME", "X-APPLE-FILENAME")
_DATA_URL = re.compile(r"(?i)\s*data\\?:([\w/.+-]*)((?:\\?;[^;,]*?)*)\\?,(.*)", re.DOTALL)
_TEXTS = re.compile(r"F?N|NICKNAME|NOTE|ORG|TITLE|ROLE|ADR|LABEL|TEL|EMAIL|SUMMARY|DESCRIPTION|LOCATION")


def is_attached(line: Line) -> bool:
    if line.key == "KEY":
        return not re.match(r"https?\\?:", line.value)
    if line.is_base64:
        return not _TEXTS.fullmatch(line.key)
    return line.value.upper().startswith("BEGIN:VCARD" if line.key == "AGENT" else ("DATA:", "DATA\\:"))


def cleaned(line: Line, visitor: Visitor) -> str | None:
    """The line's new value, or None if it is to go. Its parameters are changed to agree."""
    if line.key == "KEY":  # A public key is its owner's identifier, and spells their name besides.
        visitor.left_out(FAILURE_UNSUPPORTED_FORMAT)
        return None
    if line.key == "AGENT":
        return _agent(line, visitor)
    url = None if line.is_base64 else _DATA_URL.fullmatch(line.value)
    is_base64 = url is None or "base64" in url[2].lower()
    payload = url[3] if url else line.value.replace("\\n", "")
    data = lenient_base64(payload.encode()) if is_base64 else unquote_to_bytes(payload)
    name = next(filter(None, map(line.parameter, FILE_NAMES)), "")
    media_type = url[1] if url else line.parameter("FMTTYPE")
    part = visitor.hand_over(Inner([data], name, media_type.lower()))
    if (chunks := part.chunks) is not None:
        content = b"".join(chunks)
    elif line.key in (*_PICTURES, "ATTACH"):
        content = HELD_PICTURE if line.key in _PICTURES else HELD_NOTE.encode()
    else:
        return None
    is_as_declared = not part.extension and is_technical("FMTTYPE", media_type)
    declared = media_type if is_as_declared else "application/octet-stream"
    new_type = filetype.guess_mime(content) or ("text/plain" if chunks is None else declared)
    _describe(line, new_type, "txt" if chunks is None else part.extension)
    encoded = base64.b64encode(content).decode()
    return f"data:{new_type};base64,{encoded}" if url else encoded


def _describe(line: Line, media_type: str, extension: str) -> None:
    for index, parameter in enumerate(line.parameters):
        key, name = parameter.key, parameter.name
        if key in ("FMTTYPE", "MEDIATYPE"):
            line.parameters[index] = Parameter(name, media_type)
        elif key == "TYPE" and media_type.startswith("image/"):
            line.parameters[index] = Parameter(name, media_type.removeprefix("image/").upper())
        elif key in FILE_NAMES and extension:
            stem, _ = split_extension(parameter.value.strip('"'))
            line.parameters[index] = Parameter(name, f'"{stem}.{extension}"')


def _agent(line: Line, visitor: Visitor) -> str | None:
    """vCard 3 writes an assistant's whole card as one escaped value."""
    card = re.sub(r"\\(.)", lambda found: "\n" if found[1] in "nN" else found[1], line.value)
    chunks = visitor.hand_over(Inner([card.encode()], "agent.vcf")).chunks
    if chunks is None:
        return None
    return re.sub(r"[\\;,]", r"\\\g<0>", b"".join(chunks).decode()).replace("\n", "\\n")
