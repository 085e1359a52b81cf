"""Every format, and the choice among them. Content decides; a name only breaks ties."""

import codecs
import re
from collections import deque
from collections.abc import Iterator

import filetype

from scrubgate.parser.encoding import open_text
from scrubgate.parser.formats import (
    archives,
    cards,
    ccda,
    data,
    data_urls,
    dicom,
    fhir,
    git,
    hl7,
    legacy,
    odf,
    office,
    pdf,
    x12,
)
from scrubgate.parser.formats.json import looks_like_json, looks_like_jsonl, walk_json, walk_jsonl
from scrubgate.parser.formats.mail import looks_like_mbox, looks_like_message, walk_mbox, walk_message
from scrubgate.parser.formats.markup import looks_like_html, looks_like_xml, walk_html, walk_xml
from scrubgate.parser.formats.pictures import metafiles
from scrubgate.parser.formats.plain import looks_like_config, looks_like_log, walk_code, walk_log, walk_prose
from scrubgate.parser.formats.subtitles import looks_like_subtitles, walk_subtitles
from scrubgate.parser.formats.table import is_plainly_a_table, looks_like_table, read_rows, walk_table
from scrubgate.parser.formats.table.layout import HEAD_CHARS
from scrubgate.parser.formats.text.inserts import opens_with_statements
from scrubgate.parser.media_kinds import SVG_PROLOGUE_BYTES, is_svg, media_name
from scrubgate.parser.naming import claimed_format
from scrubgate.parser.opaque import is_binary, is_encrypted_binary, refuse_opaque
from scrubgate.parser.visitors import Rehearsal
from scrubgate.parser.walk import Format, Source, Walk
from scrubgate.v1.common_pb2 import (
    FAILURE_ENCRYPTED,
    FAILURE_MALFORMED,
    FAILURE_TEXT_ENCODING,
    FAILURE_UNSUPPORTED_FORMAT,
)
from scrubgate.wire import FileFailure

_WALKS: dict[str, Walk | None] = {
    "empty": lambda source, visitor: iter(()),
    "text": walk_prose,
    "markdown": walk_prose,
    "log": walk_log,
    "config": walk_code,
    "code": walk_code,
    "csv": walk_table,
    "json": walk_json,
    "jsonl": walk_jsonl,
    "html": walk_html,
    "xml": walk_xml,
    "subtitles": walk_subtitles,
    "eml": walk_message,
    "mbox": walk_mbox,
    # These are the media service's.
    "picture": None,
    "sound": None,
    "video": None,
}
# Each has `FORMATS` and `recognise`. One that is built on another comes before it, as Office before zip.
_FAMILIES = (dicom, legacy, metafiles, office, odf, git, archives, data, pdf, cards, hl7, x12, fhir, ccda)
FORMATS: dict[str, Format] = {
    **{name: Format(name, walk) for name, walk in _WALKS.items()},
    **{each.name: each for family in _FAMILIES for each in family.FORMATS},
}
# What `_text_name` gives, and `_name_of` for any of them.
_TEXT_NAMES = ("", "text", "markdown", "log", "config", "code", "csv", "json", "jsonl", "subtitles")
_WHOLE_DOCUMENT = re.compile(r"\s*<(?:html|!doctype|\?xml)", re.IGNORECASE)


def format_of(source: Source, known: str = "") -> Format:
    """Leaves the file at its start. An earlier answer that is `known` spares text a second look."""
    try:
        name = known if known and known in (*_TEXT_NAMES, "eml", "mbox") else _name_of(source)
        chosen = _text_format(source, name) if name in _TEXT_NAMES else FORMATS[name]
    except UnicodeDecodeError:
        raise FileFailure(FAILURE_TEXT_ENCODING) from None
    source.file.seek(0)
    return chosen


def _name_of(source: Source) -> str:
    """Empty for text that is not markup."""
    source.file.seek(0)
    raw_head = source.file.read(HEAD_CHARS)
    if not raw_head:
        return "empty"
    for family in _FAMILIES:
        source.file.seek(0)
        if known := family.recognise(source, raw_head):
            return str(known)
    # Each part of a mail has an encoding of its own, so the file as a whole need not decode.
    if name := _mail_name(raw_head.removeprefix(codecs.BOM_UTF8).decode("latin_1")):
        return name
    # Text goes first, because magic numbers are short: `BMW fleet` starts like a bitmap.
    try:
        head = open_text(source).reader.read(HEAD_CHARS)
    except FileFailure as failure:
        is_wide = raw_head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        is_text = is_wide or not (b"\0" in raw_head or is_binary(raw_head.decode("latin_1")))
        return _binary_name(source, raw_head, failure if is_text else FileFailure(FAILURE_UNSUPPORTED_FORMAT))
    if is_binary(head) or ("\0" in head and filetype.guess(raw_head)):
        return _binary_name(source, raw_head, FileFailure(FAILURE_UNSUPPORTED_FORMAT))
    return _mail_name(head) or _markup_name(source, head)


def _mail_name(head: str) -> str:
    if looks_like_mbox(head):
        return "mbox"
    return "eml" if looks_like_message(head) else ""


def _binary_name(source: Source, head: bytes, otherwise: FileFailure) -> str:
    if name := media_name(source.file, head):
        return name
    if is_encrypted_binary(head):
        raise FileFailure(FAILURE_ENCRYPTED)
    raise FileFailure(FAILURE_UNSUPPORTED_FORMAT) if filetype.guess(head) else otherwise


def _markup_name(source: Source, head: str) -> str:
    claimed = claimed_format(source)
    source.file.seek(0)
    # A page or a README may open with its logo, and a template may be nothing else.
    if claimed not in ("html", "markdown", "code") and is_svg(source.file.read(SVG_PROLOGUE_BYTES)):
        return "picture"
    # Markdown and templates often open with a tag.
    if claimed not in ("markdown", "code") or _WHOLE_DOCUMENT.match(head):
        if looks_like_html(head) or (claimed == "html" and "<" in head and not _is_xml_proper(head)):
            return "html"
        if looks_like_xml(head) and _parses(source, "xml"):
            return "xml"
    return ""


def _is_xml_proper(head: str) -> bool:
    return looks_like_xml(head) and not head.lstrip().startswith("<svg")


def _text_format(source: Source, known: str) -> Format:
    if not (lifted := data_urls.lifted(source)):
        return FORMATS[known or _text_name(source)]
    name, walk, _ = FORMATS[known or _text_name(lifted.source)]
    return Format(name, walk and lifted.around(walk))


def _text_name(source: Source) -> str:
    # Markup hands all its encoded files over as parts. The formats below do not.
    refuse_opaque(open_text(source).reader)
    head, claimed = open_text(source).reader.read(HEAD_CHARS), claimed_format(source)
    if looks_like_subtitles(head):
        return "subtitles"
    for name in _structures(head, claimed):
        if _parses(source, name):
            return name
    if claimed in ("markdown", "log", "config", "code"):
        return claimed
    if head.startswith("#!"):
        return "code"
    if looks_like_log(head):
        return "log"
    return "config" if looks_like_config(head) else "text"


def _structures(head: str, claimed: str) -> Iterator[str]:
    if looks_like_jsonl(head, named_so=claimed == "jsonl"):
        yield "jsonl"
    if looks_like_json(head):
        yield "json"
    elif claimed != "csv" and opens_with_statements(head):
        return
    elif claimed in ("", "csv", "log"):
        if looks_like_table(head, named_so=claimed == "csv"):
            yield "csv"
    elif is_plainly_a_table(head):
        yield "csv"


def _parses(source: Source, name: str) -> bool:
    walk = _WALKS[name]
    # A line that is not JSON is read as text where it stands.
    if walk is None or name == "jsonl":
        return True
    source.file.seek(0)
    try:
        if name == "csv":
            read_rows(source)
        else:
            deque(walk(source, Rehearsal()), maxlen=0)
    except FileFailure as failure:
        if failure.code != FAILURE_MALFORMED:
            raise
        return False
    return True
