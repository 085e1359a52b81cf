"""The walk over a PDF: its pages, then all that hangs from its catalog."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scrubgate.parser.formats.pdf import outlines, scans
from scrubgate.parser.formats.pdf.annotations import Annotations
from scrubgate.parser.formats.pdf.attachments import embedded_files
from scrubgate.parser.formats.pdf.fields import Fields
from scrubgate.parser.formats.pdf.fresh import Node, written
from scrubgate.parser.formats.pdf.geometry import Shape, corners
from scrubgate.parser.formats.pdf.original import LIBRARY_ERRORS, Original
from scrubgate.parser.formats.pdf.reader import Reading
from scrubgate.parser.formats.pdf.sheet import Canvas, Sheet
from scrubgate.parser.formats.pdf.syntax import Ref
from scrubgate.parser.formats.pdf.workshop import Workshop
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.common_pb2 import (
    FAILURE_LIMIT_LENGTH,
    FAILURE_MACRO,
    FAILURE_MALFORMED,
    FAILURE_UNSUPPORTED_FORMAT,
)
from scrubgate.wire import FileFailure

MAX_SCANNED_PAGES = 500
_LETTER = (0, 0, 612, 792)


class _Read(NamedTuple):
    source: Ref
    media: Sequence[float]
    crop: Sequence[float]
    canvas: Canvas
    annotations: Annotations
    reading: Reading
    scan: scans.Survey


def walk(source: Source, visitor: Visitor) -> Iterator[bytes]:
    try:
        original = Original(source.file)
    except LIBRARY_ERRORS:
        raise FileFailure(FAILURE_MALFORMED) from None
    workshop = Workshop(original, visitor)
    copier, fields, tree = workshop.copier, Fields(workshop), Node()
    pages, are_all_scans = _written_pages(workshop, fields, tree)
    tree.value = {"Type": "Pages", "Kids": pages, "Count": len(pages)}
    catalog = {"Type": "Catalog", "Pages": tree, **copier.entries(original.catalog, "catalog")}
    opening = original.catalog.get("OpenAction")
    catalog["OpenAction"] = copier.action(opening) or copier.destination(opening)
    catalog["AcroForm"], catalog["Names"] = fields.form(), embedded_files(workshop)
    info = copier.entries(original.trailer.get("Info"), "info")
    copier.finish()
    workshop.fonts.finish()
    if workshop.has_lost_glyphs:
        visitor.left_out(FAILURE_UNSUPPORTED_FORMAT)
    if copier.has_scripts or original.get(original.catalog, "Names", "JavaScript"):
        visitor.left_out(FAILURE_MACRO)
    workshop.pictures.finish(are_scans_essential=are_all_scans)
    workshop.text_layer.finish()
    yield from written(Node(catalog), Node(info) if info else None)


def _written_pages(workshop: Workshop, fields: Fields, tree: Node) -> tuple[list[Node], bool]:
    """Also whether they show nothing but pictures. Scans wait until all have been counted."""
    pages: dict[int, Node] = {}
    waiting: dict[int, _Read] = {}
    has_text = False
    for number, read in enumerate(_read_pages(workshop, fields)):
        has_text |= read.scan.has_text
        if not read.scan.is_counted:
            pages[number] = _written_page(workshop, read, tree)
        elif len(waiting) < MAX_SCANNED_PAGES:
            waiting[number] = read
        else:
            raise FileFailure(FAILURE_LIMIT_LENGTH)
    pages |= {number: _written_page(workshop, read, tree) for number, read in waiting.items()}
    return [pages[number] for number in sorted(pages)], not has_text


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
    annotations = Annotations(workshop, fields, sheet)
    for owner, annotation in enumerate(original.array(source, "Annots"), 1):
        if original.dictionary(annotation):
            annotations.draw(annotation, owner)
    annotations.cover_marked()
    scans.drop_old_ocr(sheet)
    letters, has_covered_outlines = outlines.drop_hidden(outlines.letters_of(sheet), sheet)
    covered = workshop.drop_hidden(sheet, has_covered_outlines=has_covered_outlines)
    page = clips[0].box.within(clips[1].box) or clips[0].box
    scan = scans.survey(sheet, page, letters, workshop.drop_unreadable(sheet))
    reading = workshop.reader.read(sheet, annotations.answers(covered))
    return _Read(source, media, crop, canvas, annotations, reading, scan)


def _written_page(workshop: Workshop, read: _Read, tree: Node) -> Node:
    original = workshop.original
    source, media, crop, canvas, annotations, reading, scan = read
    reading.apply()
    letters = {letter.outline.order for letter in scan.letters}
    workshop.pictures.note(reading.sheet, is_scan=scan.is_scan, letters=letters)
    if scan.letters or scan.glyphs:
        workshop.tracer.read(reading.sheet, scan.page, scan.letters, scan.glyphs)
    boxes = (b"\n%.2f %.2f %.2f %.2f re f" % (*box[:2], box.width, box.height) for box in annotations.marked)
    content = workshop.content(canvas) + b"".join(boxes)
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
    return page
