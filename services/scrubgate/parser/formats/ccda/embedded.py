"""Files in an element of the type ED."""

import base64
import re
import zlib
from collections.abc import Iterator

from scrubgate.parser.expansion import is_too_expanded
from scrubgate.parser.formats.fhir import attachments
from scrubgate.parser.formats.fhir.values import Values
from scrubgate.parser.formats.markup.blobs import lenient_base64
from scrubgate.parser.formats.markup.trees import Element
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, FAILURE_MALFORMED
from scrubgate.wire import CHUNK_BYTES, FileFailure

ATTRIBUTES = ("mediaType", "representation", "compression")  # `clean_file` writes these.
# Gzip, bzip2 and 7z are formats of their own, and go through the queue as they are.
_WINDOW_BITS = {"DF": -zlib.MAX_WBITS, "ZL": zlib.MAX_WBITS}
_WRITTEN_AS_TEXT = re.compile(r"(?i)(?:text|application)/(?:html|rtf|richtext|xml|xhtml\+xml)\b")


def is_a_file(element: Element) -> bool:
    is_markup = _WRITTEN_AS_TEXT.match(element.get("mediaType", "")) and not len(element)
    return bool(is_markup or _is_base64(element)) and bool(_own_text(element).strip())


def clean_file(element: Element, values: Values, path: str) -> None:
    written, compression = _own_text(element), element.get("compression", "")
    declared = element.get("mediaType", "text/plain")
    data = lenient_base64(written.encode()) if _is_base64(element) else written.strip().encode()
    chunks = _inflated(data) if compression in _WINDOW_BITS else [data]
    content, media_type, is_same_format = attachments.cleaned(chunks, declared, values.visitor)
    if compression in _WINDOW_BITS and is_same_format:
        content = zlib.compress(content, wbits=_WINDOW_BITS[compression])
    elif compression not in ("GZ", "BZ", "Z7") or not content.startswith((b"\x1f\x8b", b"BZh", b"7z")):
        element.attrib.pop("compression", "")
    if "mediaType" in element.attrib or not is_same_format:
        element.set("mediaType", media_type.replace(" ", ""))
    if _is_base64(element) or not is_same_format:
        element.set("representation", "B64")
    else:
        element.attrib.pop("representation", "")
    element.text = None
    for child in element:
        child.tail = None
    clean = values.fixed(
        base64.b64encode(content).decode() if _is_base64(element) else content.decode(), path
    )
    if len(element):  # The schema wants the reference first.
        element[-1].tail = clean
    else:
        element.text = clean


def _is_base64(element: Element) -> bool:
    return element.get("representation", "").upper() == "B64"


def _own_text(element: Element) -> str:
    return "".join([element.text or "", *(child.tail or "" for child in element)])


def _inflated(data: bytes) -> Iterator[bytes]:
    """Writers disagree on whether deflate has a header."""
    has_a_header = data.startswith(b"\x1f\x8b") or (data[:1] == b"x" and int.from_bytes(data[:2]) % 31 == 0)
    inflater = zlib.decompressobj(32 + zlib.MAX_WBITS if has_a_header else -zlib.MAX_WBITS)
    rest, size = data, 0
    while not inflater.eof:
        try:
            chunk = inflater.decompress(rest, CHUNK_BYTES)
        except zlib.error:
            raise FileFailure(FAILURE_MALFORMED) from None
        rest, size = inflater.unconsumed_tail, size + len(chunk)
        if not (chunk or inflater.eof):
            raise FileFailure(FAILURE_MALFORMED)
        if is_too_expanded(size, len(data)):
            raise FileFailure(FAILURE_LIMIT_SIZE)
        yield chunk
