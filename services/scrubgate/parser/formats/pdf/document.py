"""The walk over a PDF: its pages, then all that hangs from its catalog."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from scrubgate.parser.formats.pdf.annotations import Annotations
from scrubgate.parser.formats.pdf.attachments import embedded_files
from scrubgate.parser.formats.pdf.fields import Fields
from scrubgate.parser.formats.pdf.fresh import Node, written
from scrubgate.parser.formats.pdf.geometry import Box, Shape, corners
from scrubgate.parser.formats.pdf.original import LIBRARY_ERRORS, Original
from scrubgate.parser.formats.pdf.reader import Reading
from scrubgate.parser.formats.pdf.sheet import Canvas, Sheet
from scrubgate.parser.formats.pdf.syntax import Ref
from scrubgate.parser.formats.pdf.workshop import Workshop
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_MACRO, FAILURE_MALFORMED, FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure

_LETTER = (0, 0, 612, 792)
_MOST_UNREADABLE = 0.2
# A page with no text and this many curves has had its letters turned into outlines, or is written by hand.
_FEWEST_CURVES_OF_WRITING = 300
_MARGIN = 0.08


class _Page(Enum):
    TEXT = auto()
    SCAN = auto()
    OUTLINES = auto()
    BLANK = auto()


class _Read(NamedTuple):
    source: Ref
    media: Sequence[float]
    crop: Sequence[float]
    canvas: Canvas
    annotations: Annotations
    reading: Reading
    kind: _Page


def walk(source: Source, visitor: Visitor) -> Iterator[bytes]:
    try:
        original = Original(source.file)
    except LIBRARY_ERRORS:
        raise FileFailure(FAILURE_MALFORMED) from None
    workshop = Workshop(original, visitor)
    copier, fields, tree = workshop.copier, Fields(workshop), Node()
    tree.value = {"Type": "Pages", "Kids": [], "Count": len(original.pages)}
    kinds = Counter(_add_page(workshop, page, tree) for page in _read_pages(workshop, fields))
    catalog = {"Type": "Catalog", "Pages": tree, **copier.entries(original.catalog, "catalog")}
    opening = original.catalog.get("OpenAction")
    catalog["OpenAction"] = copier.action(opening) or copier.destination(opening)
    catalog["AcroForm"], catalog["Names"] = fields.form(), embedded_files(workshop)
    info = copier.entries(original.trailer.get("Info"), "info")
    copier.finish()
    workshop.fonts.finish()
    is_all_outlines = kinds[_Page.OUTLINES] and not kinds[_Page.TEXT]
    if is_all_outlines or workshop.unreadable_count > _MOST_UNREADABLE * workshop.glyph_count:
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
    if workshop.unreadable_count or kinds[_Page.OUTLINES]:
        visitor.left_out(FAILURE_UNSUPPORTED_FORMAT)
    if copier.has_scripts or original.get(original.catalog, "Names", "JavaScript"):
        visitor.left_out(FAILURE_MACRO)
    workshop.pictures.finish(essential=bool(kinds[_Page.SCAN]) and not kinds[_Page.TEXT])
    yield from written(Node(catalog), Node(info) if info else None)


def _read_pages(workshop: Workshop, fields: Fields) -> Iterator[_Read]:
    """Each waits for the next, where its last value may end."""
    first, *others = workshop.original.pages
    page = _read_page(workshop, fields, first)
    for source in others:
        after = _read_page(workshop, fields, source)
        workshop.reader.join(page.reading, after.reading)
        yield page
        page = after
    yield page


def _read_page(workshop: Workshop, fields: Fields, source: Ref) -> _Read:
    original, sheet = workshop.original, Sheet()
    if not original.dictionary(source):
        raise FileFailure(FAILURE_MALFORMED)
    media = original.numbers(original.inherited(source, "MediaBox"), count=4) or _LETTER
    crop = original.numbers(original.inherited(source, "CropBox"), count=4) or media
    clips = (Shape([corners(media)]), Shape([corners(crop)]))
    streams = original.array(source, "Contents") or [original.dictionary(source).get("Contents")]
    if original.document.is_repaired and not all(map(original.is_stream, filter(None, streams))):
        raise FileFailure(FAILURE_MALFORMED)  # It was cut short, and the page would ship blank.
    interpreter = workshop.interpreter(sheet, original.inherited(source, "Resources"), clips=clips)
    canvas = interpreter.run(b"\n".join(map(original.stream, streams)))
    curves = sheet.curves
    annotations = Annotations(workshop, fields, sheet)
    for owner, annotation in enumerate(original.array(source, "Annots"), 1):
        if original.dictionary(annotation):
            annotations.draw(annotation, owner)
    annotations.cover_marked()
    reading = workshop.reader.read(sheet, annotations.answers(workshop.drop_hidden(sheet)))
    return _Read(source, media, crop, canvas, annotations, reading, _kind(sheet, clips[1].box, curves))


def _add_page(workshop: Workshop, read: _Read, tree: Node) -> _Page:
    original = workshop.original
    source, media, crop, canvas, annotations, reading, kind = read
    reading.apply()
    if kind is _Page.OUTLINES:
        canvas.parts.clear()
        canvas.resources.used.clear()
    boxes = (b"\n%.2f %.2f %.2f %.2f re f" % (*box[:2], box.width, box.height) for box in annotations.marked)
    content = b"q\n%b\nQ%b" % (workshop.content(canvas), b"".join(boxes))
    page = workshop.copier.link(source)
    page = page if page.value is None else Node()
    page.value = {
        "Type": "Page",
        "Parent": tree,
        "MediaBox": media,
        "CropBox": None if crop == media else crop,
        "Rotate": int(original.number(original.inherited(source, "Rotate"))) or None,
        "Resources": canvas.resources.used,
        "Contents": Node().fill({}, content),
        **workshop.copier.entries(source, "page"),
    }
    page.value["Annots"] = annotations.written(page) or None
    tree.value["Kids"].append(page)
    return kind


def _kind(sheet: Sheet, page: Box, curves: int) -> _Page:
    """A scan may have been stamped in its margin, or given invisible text by OCR."""
    seen = [
        show
        for show in sheet.shows
        if not show.is_invisible
        and any(glyph.text != " " and index not in show.dropped for index, glyph in enumerate(show.glyphs))
    ]
    across, up = _MARGIN * page.width, _MARGIN * page.height
    body = Box(page.left + across, page.bottom + up, page.right - across, page.top - up)
    if any(show.box.meets(body) and not show.owner for show in seen):
        return _Page.TEXT
    if curves >= _FEWEST_CURVES_OF_WRITING:
        return _Page.OUTLINES
    is_filled = sum(box.width * box.height for box in sheet.pictures) > page.width * page.height / 2
    if is_filled or (sheet.pictures and not seen):
        return _Page.SCAN
    return _Page.TEXT if seen else _Page.BLANK
