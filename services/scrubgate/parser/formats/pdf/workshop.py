"""What all the pages of one file share while they are cleaned."""

from collections.abc import Callable
from typing import Any

from scrubgate.parser.formats.pdf.copier import Copier
from scrubgate.parser.formats.pdf.covers import mark_hidden
from scrubgate.parser.formats.pdf.easel import placed
from scrubgate.parser.formats.pdf.font_copies import Fonts
from scrubgate.parser.formats.pdf.fresh import Node, Shared
from scrubgate.parser.formats.pdf.geometry import IDENTITY, Matrix, Point, Shape, corners, inverse, times
from scrubgate.parser.formats.pdf.graphics import Ink, State
from scrubgate.parser.formats.pdf.interpreter import Interpreter
from scrubgate.parser.formats.pdf.lettering import lettered
from scrubgate.parser.formats.pdf.original import Original
from scrubgate.parser.formats.pdf.pictures import Pictures
from scrubgate.parser.formats.pdf.reader import Reader
from scrubgate.parser.formats.pdf.sheet import Canvas, Outline, Sheet, Show, Slot
from scrubgate.parser.formats.pdf.syntax import Dict, Ref, spelled
from scrubgate.parser.formats.pdf.text_layer import TextLayer
from scrubgate.parser.formats.pdf.tracing import Glyph, Tracer
from scrubgate.parser.walk import Visitor
from scrubgate.v1.parser_pb2 import CONCEALED_COVERED_TEXT


class Workshop:
    def __init__(self, original: Original, visitor: Visitor) -> None:
        self.original, self.visitor = original, visitor
        self.shared = Shared()
        self.copier = Copier(original, visitor)
        self.fonts = Fonts(original, self.copier)
        self.text_layer = TextLayer()
        self.pictures = Pictures(original, self.copier, visitor, self.shared, self.text_layer)
        self.tracer = Tracer(original, visitor, self.shared, self.text_layer)
        self.reader = Reader(visitor)
        self.open_forms: list[Any] = []
        self.patterns_with_gaps: set[Node] = set()
        self.has_lost_glyphs = False
        self._made: dict[tuple[str, bytes], Node] = {}
        settings = original.get(original.catalog, "OCProperties", "D")
        self._shows_layers = original.name(settings, "BaseState") != "OFF"
        exceptions = original.array(settings, "OFF" if self._shows_layers else "ON")
        self._excepted_layers = {each for each in exceptions if isinstance(each, Ref)}

    def interpreter(
        self,
        sheet: Sheet,
        resources: Any,
        *,
        matrix: Matrix = IDENTITY,
        clips: tuple[Shape, ...] = (),
        owner: int = 0,
        is_unseen: bool = False,
    ) -> Interpreter:
        state = State(Ink(), Ink(), matrix, clips, is_unseen=is_unseen)
        return Interpreter(self, sheet, resources, state, owner)

    def drop_hidden(self, sheet: Sheet, *, has_covered_outlines: bool = False) -> list[Point]:
        """Marks what is covered, and gives the places of the covered letters."""
        if (covered := mark_hidden(sheet)) or has_covered_outlines:
            self.visitor.concealed(CONCEALED_COVERED_TEXT)
        return covered

    def drop_unreadable(self, sheet: Sheet) -> list[Glyph]:
        """Marks the glyphs that have no Unicode value, and gives those that can be seen."""
        seen = []
        for show in sheet.shows:
            unreadable = {index for index, glyph in enumerate(show.glyphs) if not glyph.text} - show.dropped
            show.dropped |= unreadable
            if not (show.is_invisible or show.is_unseen):
                seen += [Glyph(show, index) for index in sorted(unreadable - show.clipped)]
        return seen

    def content(self, canvas: Canvas) -> bytes:
        lines: list[bytes] = []
        for part in canvas.parts:
            if isinstance(part, bytes):
                lines.append(part)
            elif isinstance(part, Outline):
                lines += part.written()
            elif isinstance(part, Slot):
                for frame, node in part.drawings:
                    name = canvas.resources.name("XObject", node)
                    lines.append(b"q %b %b Do Q" % (placed(times(frame, inverse(part.matrix))), name))
            elif isinstance(part, Show):
                lines += lettered(part, canvas.resources, self.fonts)
            elif isinstance(part, Canvas):
                lines.append(canvas.resources.name("XObject", self.stream(part)) + b" Do")
            elif not part.is_lifted:
                lines.append(canvas.resources.name("XObject", part.picture.node) + b" Do")
        return b"\n".join(lines)

    def stream(self, canvas: Canvas) -> Node:
        content = self.content(canvas)
        return self.shared.stream({**canvas.header, "Resources": canvas.resources.used}, content)

    def alone(self, source: Any, header: Dict | None = None, sheet: Sheet | None = None) -> Node:
        """A stream that is not part of a page's text: a pattern, a mask, or a tick box's other face."""
        sheet = sheet or Sheet()
        canvas = self.interpreter(sheet, None).form(source)
        canvas.header = header or canvas.header
        self.drop_hidden(sheet)
        self.has_lost_glyphs |= bool(self.drop_unreadable(sheet))
        self.pictures.note(sheet)
        self.reader.read(sheet, []).apply()
        return self.stream(canvas)

    def once(self, kind: str, source: Any, make: Callable[[], Node]) -> Node:
        key = kind, spelled(source, lambda ref: ref.number)
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def pattern(self, source: Any) -> Node:
        def make() -> Node:
            header = self.copier.entries(source, "pattern")
            if not self.original.is_stream(source):
                return Node(header)
            sheet = Sheet()
            node = self.alone(source, header, sheet)
            matrix = self.original.numbers(source, "Matrix", count=6) or IDENTITY
            left, bottom, _, _ = self.original.numbers(source, "BBox", count=4) or (0, 0, 0, 0)
            across, up = (abs(self.original.number(source, step)) for step in ("XStep", "YStep"))
            tile = corners(
                (left + across / 20, bottom + up / 20, left + across * 0.95, bottom + up * 0.95), matrix
            )
            if not any(paint.is_opaque and all(map(paint.contains, tile)) for paint in sheet.paints):
                self.patterns_with_gaps.add(node)
            return node

        return self.once("pattern", source, make)

    def graphics(self, source: Any) -> Node:
        def make() -> Node:
            entries = self.copier.entries(source, "graphics")
            if mask := self.original.dictionary(source, "SMask"):
                entries["SMask"] = {
                    "S": "Alpha" if self.original.name(mask, "S") == "Alpha" else "Luminosity",
                    "G": self.alone(mask.get("G")),
                    "BC": self.copier.plain(mask.get("BC")),
                    "TR": self.copier.copy(mask.get("TR"), "function"),
                }
            elif self.original.name(source, "SMask"):
                entries["SMask"] = "None"
            return Node(entries)

        return self.once("graphics", source, make)

    def is_hidden(self, layer: Any) -> bool:
        members = self.original.array(layer, "OCGs") or [self.original.dictionary(layer).get("OCGs", layer)]
        layers = [each for each in members if isinstance(each, Ref)]
        is_off = all((each in self._excepted_layers) == self._shows_layers for each in layers)
        return bool(layers) and is_off != self.original.name(layer, "P").endswith("Off")
