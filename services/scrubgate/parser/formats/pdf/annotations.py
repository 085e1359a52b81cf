"""A page's annotations. Each is drawn on the page's sheet, so its text is read and covered like any other."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

from scrubgate.parser.formats.pdf.attachments import attachment
from scrubgate.parser.formats.pdf.covers import is_dark, rgb
from scrubgate.parser.formats.pdf.fields import Fields
from scrubgate.parser.formats.pdf.fresh import Node
from scrubgate.parser.formats.pdf.geometry import IDENTITY, Box, Matrix, Point, Shape, corners, moved
from scrubgate.parser.formats.pdf.reader import Answer
from scrubgate.parser.formats.pdf.sheet import Canvas, Paint, Sheet
from scrubgate.parser.formats.pdf.syntax import Dict, Ref, string_of
from scrubgate.parser.formats.pdf.workshop import Workshop
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT

_KEPT = re.compile(
    r"Text|Link|FreeText|Line|Square|Circle|Polygon|PolyLine|Highlight|Underline|Squiggly|StrikeOut|Stamp"
    r"|Caret|Popup|FileAttachment|Widget|Watermark"
)
_UNSEEN = 2 | 32  # The flags Hidden and NoView.
# A tick or a rounded frame has fewer. A signature has more.
_MOST_CURVES_OF_A_MARK = 24


@dataclass(repr=False)
class _Drawn:
    source: Any
    subtype: str
    box: Box
    appearance: Canvas | None = None
    answer: Answer | None = None
    faces: Dict = field(default_factory=dict)


class Annotations:
    def __init__(self, workshop: Workshop, fields: Fields, sheet: Sheet) -> None:
        self._workshop, self._original, self._copier = workshop, workshop.original, workshop.copier
        self._fields, self._sheet = fields, sheet
        self._drawn: list[_Drawn] = []
        self._covered: list[Point] = []
        # Where a redaction was marked and never applied.
        self.marked: list[Box] = []

    def draw(self, source: Any, owner: int) -> None:
        original, sheet = self._original, self._sheet
        subtype = original.name(source, "Subtype")
        box = Box.around(corners(original.numbers(source, "Rect", count=4) or (0, 0, 0, 0)))
        if subtype == "Redact":
            self.marked += self._quads(source, box)
            return
        drawn = _Drawn(source, subtype, box)
        curves, shows = sheet.curves, len(sheet.shows)
        outlines, pictures = len(sheet.outlines), len(sheet.pictures)
        self._draw_appearance(drawn, owner)
        is_handwriting = subtype == "Stamp" and sheet.curves - curves > _MOST_CURVES_OF_A_MARK
        if not _KEPT.fullmatch(subtype) or (is_handwriting and len(sheet.shows) == shows):
            self._workshop.visitor.left_out(FAILURE_UNSUPPORTED_FORMAT)
            # It still covers what it covered, but there is nothing of it to read.
            for outline in sheet.outlines[outlines:]:
                outline.is_unseen = True
            del sheet.pictures[pictures:]
            return
        if subtype == "FreeText":
            drawn.answer = Answer(owner, box, "", original.text(source, "Contents"))
        elif subtype == "Widget" and (typed := self._fields.typed(source)) is not None:
            drawn.answer = Answer(owner, box, self._fields.label(source), typed)
        self._drawn.append(drawn)

    def cover_marked(self) -> None:
        for box in self.marked:
            self._cover(box)

    def answers(self, covered: list[Point]) -> list[Answer]:
        self._covered = covered
        answers = [drawn.answer for drawn in self._drawn if drawn.answer]
        for answer in answers:
            answer.is_covered = self._is_over_hidden_text(answer.box)
        return answers

    def written(self, page: Node) -> list[Node]:
        nodes = []
        for drawn in self._drawn:
            node = self._copier.link(drawn.source) if isinstance(drawn.source, Ref) else None
            if not isinstance(node, Node) or node.value is not None:
                node = Node()
            node.value = {"Type": "Annot", "P": page, **self._entries(drawn)}
            if drawn.subtype == "Widget":
                self._fields.add(drawn.source, node, drawn.answer.text if drawn.answer else None)
            nodes.append(node)
        return nodes

    def _entries(self, drawn: _Drawn) -> Dict:
        copier, source = self._copier, self._original.dictionary(drawn.source)
        entries = copier.entries(source, "widget" if drawn.subtype == "Widget" else "annotation")
        entries["Subtype"] = drawn.subtype
        if drawn.appearance:
            face = self._workshop.stream(drawn.appearance)
            entries["AP"] = {
                "N": {**drawn.faces, entries["AS"]: face} if entries.get("AS") and drawn.faces else face
            }
        elif drawn.faces:
            entries["AP"] = {"N": drawn.faces}
        if drawn.subtype == "FreeText" and drawn.answer:
            entries["Contents"] = string_of(drawn.answer.text)
        # A comment often quotes the words under it, and a link spells them.
        elif not self._is_over_hidden_text(drawn.box):
            entries["Contents"] = copier.copy(source.get("Contents"), "text")
            entries["A"], entries["Dest"] = (
                copier.action(source.get("A")),
                copier.destination(source.get("Dest")),
            )
        if drawn.subtype == "FileAttachment":
            entries["FS"] = attachment(self._workshop, source.get("FS"))
        return entries

    def _is_over_hidden_text(self, box: Box) -> bool:
        middle = (box.left + box.right) / 2, (box.bottom + box.top) / 2
        return any(map(box.contains, self._covered)) or any(each.contains(middle) for each in self.marked)

    def _draw_appearance(self, drawn: _Drawn, owner: int) -> None:
        original, workshop, source = self._original, self._workshop, drawn.source
        if original.name(original.inherited(source, "FT")) == "Sig":
            drawn.appearance = workshop.interpreter(self._sheet, None).form(None)  # Blank.
            return
        is_unseen = bool(int(original.number(source, "F")) & _UNSEEN)
        is_unseen |= workshop.is_hidden(original.dictionary(source).get("OC"))
        face = original.dictionary(source, "AP").get("N")
        if not original.is_stream(face):
            faces = {
                name: each for name, each in original.dictionary(face).items() if original.is_stream(each)
            }
            state = original.name(source, "AS")
            drawn.faces = {
                self._copier.state(name): None if name == state else workshop.alone(each)
                for name, each in faces.items()
            }
            face = faces.get(state)
        if face:
            matrix = self._fitted(face, drawn.box)
            interpreter = workshop.interpreter(
                self._sheet, None, matrix=matrix, owner=owner, is_unseen=is_unseen
            )
            drawn.appearance = interpreter.form(face)
        elif not is_unseen and original.number(source, "CA", default=1) > 0.85:
            # The viewer draws these itself.
            is_filled = drawn.subtype == "Square" and original.numbers(source, "IC")
            if is_filled or (drawn.subtype == "Highlight" and is_dark(rgb(original.numbers(source, "C")))):
                for box in self._quads(source, drawn.box):
                    self._cover(box)
            elif drawn.subtype in ("Ink", "Line", "PolyLine", "Polygon", "Circle"):
                workshop.interpreter(self._sheet, None).run(self._outline(source, drawn.subtype, drawn.box))

    def _outline(self, source: Any, subtype: str, box: Box) -> bytes:
        """The operators that draw a pen's strokes or a shape."""
        original = self._original
        is_filled = subtype in ("Polygon", "Circle") and bool(original.numbers(source, "IC"))
        paths = [original.numbers(each) for each in original.array(source, "InkList")]
        paths += original.numbers(source, "Vertices"), original.numbers(source, "L")
        rings = [list(zip(path[::2], path[1::2], strict=False)) for path in paths]
        if subtype == "Circle" and is_filled:
            oval = box.width / 2, 0, 0, box.height / 2, (box.left + box.right) / 2, (box.bottom + box.top) / 2
            rings.append([moved(math.cos(step / 4), math.sin(step / 4), oval) for step in range(26)])
        steps = (
            b"%f %f %b " % (*at, b"l" if index else b"m") for ring in rings for index, at in enumerate(ring)
        )
        border = original.array(source, "Border")[2:3] or [1]
        width = original.number(source, "BS", "W", default=original.number(border[0]))
        return b"%f w %b%b" % (width, b"".join(steps), b"B" if is_filled else b"S")

    def _fitted(self, face: Any, box: Box) -> Matrix:
        matrix = self._original.numbers(face, "Matrix", count=6) or IDENTITY
        own = Box.around(corners(self._original.numbers(face, "BBox", count=4) or box, matrix))
        across, up = box.width / (own.width or 1) or 1, box.height / (own.height or 1) or 1
        return across, 0, 0, up, box.left - own.left * across, box.bottom - own.bottom * up

    def _quads(self, source: Any, box: Box) -> list[Box]:
        numbers = self._original.numbers(source, "QuadPoints")
        points = list(zip(numbers[::2], numbers[1::2], strict=False))
        return [Box.around(points[start : start + 4]) for start in range(0, len(points), 4)] or [box]

    def _cover(self, box: Box) -> None:
        self._sheet.paints.append(Paint(self._sheet.order, Shape([corners(box)]), (), (), is_opaque=True))
