"""DOC, RTF, XLS and PPT, which LibreOffice converts for the Office walks to clean."""

import functools
import re
from collections.abc import Iterator
from datetime import UTC, datetime

from scrubgate import file_formats, programs
from scrubgate.parser.formats.legacy import libreoffice, ole
from scrubgate.parser.formats.legacy.conversion import as_modern
from scrubgate.parser.formats.legacy.settling import settled
from scrubgate.parser.walk import Format, Planted, Source, Visitor
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure, chunks_of

MAX_BYTES = 256 << 20
RTF_START = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,64}\{\\rtf")

_PROGRAMS = {"doc": programs.WRITER, "rtf": programs.WRITER, "xls": programs.CALC, "ppt": programs.IMPRESS}
_LINKED_PICTURE = re.compile(rb"(\\fldinst(?:(?!\\fld).){0,2000}?)INCLUDEPICTURE", re.DOTALL | re.IGNORECASE)
_FLAT_ODF = """<?xml version="1.0" encoding="UTF-8"?>
<office:document office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.{kind}"
 xmlns:dc="http://purl.org/dc/elements/1.1/" {namespaces}>
<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"""
_NAMESPACES = {
    **{name: name for name in ("office", "text", "table", "presentation")},
    "draw": "drawing",
    "svg": "svg-compatible",
}


def _walk(name: str, source: Source, visitor: Visitor) -> Iterator[bytes]:
    if source.file.seek(0, 2) > MAX_BYTES:
        raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)
    if name != "rtf" and ole.has_macros(source.file, name):
        visitor.left_out(common_pb2.FAILURE_MACRO)
    return as_modern(name, _converted(name, source), source, visitor)


def _converted(name: str, source: Source) -> Iterator[bytes]:
    source.file.seek(0)
    began = datetime.now(UTC)
    chunks = [_without_linked_pictures(source.file.read())] if name == "rtf" else chunks_of(source.file)
    try:
        path = libreoffice.convert(_PROGRAMS[name], chunks, name, file_formats.CONVERTED[name])
    except FileFailure as failure:
        is_unread = failure.code == common_pb2.FAILURE_MALFORMED
        if is_unread and name == "xls" and ole.has_workbook_password(source.file):
            raise FileFailure(common_pb2.FAILURE_ENCRYPTED) from None
        raise
    with path.open("rb") as file:
        yield from settled(file, began)


def _without_linked_pictures(rtf: bytes) -> bytes:
    """The one link that LibreOffice follows whatever its settings. A copy in the document stays."""
    return _LINKED_PICTURE.sub(rb"\1PRIVATE", rtf[rtf.index(b"{") :])


def _rtf_canary(values: Planted) -> bytes:
    return (
        rf"{{\rtf1\ansi{{\info{{\author {values.name}}}}}"
        rf"{{\header Telephone {values.phone}\par}}"
        rf"Write to {values.email[:4]}{{\b {values.email[4:]}}} about it."
        rf"{{\footnote Pay into {values.iban} today.}}\par"
        rf"{{\v Her SSN is {values.ssn}.}}\par}}"
    ).encode()


def _doc_canary(values: Planted) -> bytes:
    return libreoffice.convert(programs.WRITER, [_rtf_canary(values)], "rtf", "doc").read_bytes()


def _xls_canary(values: Planted) -> bytes:
    def row(*texts: str, note: str = "") -> str:
        cells = (f"<table:table-cell>{note}<text:p>{text}</text:p></table:table-cell>" for text in texts)
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    note = f"<office:annotation><text:p>Her SSN is {values.ssn}.</text:p></office:annotation>"
    people = row("name", "email", "phone") + row(values.name, values.email, values.phone)
    tables = (people, row("iban") + row(values.iban, note=note))
    body = "".join(f"<table:table>{rows}</table:table>" for rows in tables)
    return libreoffice.convert(programs.CALC, [flat_odf("spreadsheet", body)], "fods", "xls").read_bytes()


def _ppt_canary(values: Planted) -> bytes:
    def box(text: str, attributes: str = "") -> str:
        frame = f'<draw:frame {attributes} svg:x="1cm" svg:y="1cm" svg:width="18cm" svg:height="4cm">'
        return f"{frame}<draw:text-box><text:p>{text}</text:p></draw:text-box></draw:frame>"

    slide = box(f"I spoke with {values.name}. Write to {values.email} or ring {values.phone}.")
    notes = box(f"Her SSN is {values.ssn}. Pay into {values.iban} today.", 'presentation:class="notes"')
    body = f"<draw:page>{slide}<presentation:notes>{notes}</presentation:notes></draw:page>"
    return libreoffice.convert(programs.IMPRESS, [flat_odf("presentation", body)], "fodp", "ppt").read_bytes()


def flat_odf(kind: str, body: str) -> bytes:
    namespaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in _NAMESPACES.items()
    )
    return _FLAT_ODF.format(kind=kind, body=body, namespaces=namespaces).encode()


_CANARIES = {"doc": _doc_canary, "rtf": _rtf_canary, "xls": _xls_canary, "ppt": _ppt_canary}
FORMATS = tuple(Format(name, functools.partial(_walk, name), canary) for name, canary in _CANARIES.items())
