"""Runs a content stream: notes on a sheet what it draws, and copies the operators that are understood."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from scrubgate.parser.formats.pdf import typesetter
from scrubgate.parser.formats.pdf.copier import DEVICE_SPACES
from scrubgate.parser.formats.pdf.covers import rgb
from scrubgate.parser.formats.pdf.fonts import readable
from scrubgate.parser.formats.pdf.fresh import Node, Resources
from scrubgate.parser.formats.pdf.geometry import IDENTITY, Shape, corners, is_flat, times
from scrubgate.parser.formats.pdf.graphics import Ink, Path, State, add_paint
from scrubgate.parser.formats.pdf.lettering import STAND_IN
from scrubgate.parser.formats.pdf.sheet import Canvas, Placement, Sheet, Slot
from scrubgate.parser.formats.pdf.syntax import Dict, Ref, are_numbers, operations, spelled, string_of
from scrubgate.parser.walk import VOCABULARY
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_COUNT, FAILURE_LIMIT_DEPTH
from scrubgate.wire import FileFailure

if TYPE_CHECKING:
    from scrubgate.parser.formats.pdf.workshop import Workshop

MAX_FORM_DEPTH = 24
MAX_PAGE_OPERATORS = 2_000_000
_OPERATORS_IN_A_FORM_CALL = 50  # About what it costs, so that forms of forms are refused quickly.

_PATHS = {b"m": 2, b"l": 2, b"c": 6, b"v": 4, b"y": 4, b"re": 4, b"h": 0}
_PAINTS = (b"S", b"s", b"f", b"F", b"f*", b"B", b"B*", b"b", b"b*", b"n")
_CLIPS = (b"W", b"W*")
_OF_A_PATH = {*_PATHS, *_PAINTS, *_CLIPS}
_COLOURS = {b"g": 1, b"G": 1, b"rg": 3, b"RG": 3, b"k": 4, b"K": 4}
_SETTINGS = {b"w": "line_width", b"Tr": "mode", **typesetter.SETTINGS}
# How many numbers each takes.
_NUMERIC = {
    **_PATHS,
    **_COLOURS,
    **typesetter.MOVES,
    **dict.fromkeys((*_SETTINGS, b"J", b"j", b"M", b"i"), 1),
    **dict.fromkeys((*_PAINTS, *_CLIPS, b"BT", b"ET"), 0),
    b"cm": 6,
}
_MOST_SLOTS = 32
_SHORTEST_STRIP = 32  # In pixels. A blank strip still joins the strips on either side of it.
_EVERYWHERE = (-1e5, -1e5, 1e5, 1e5)


class Interpreter:
    def __init__(
        self, workshop: "Workshop", sheet: Sheet, resources: Any, state: State, owner: int = 0
    ) -> None:
        self._workshop, self._original, self._copier = workshop, workshop.original, workshop.copier
        self._sheet, self._state, self._owner = sheet, state, owner
        self._resources = self._original.dictionary(resources)
        self._saved: list[tuple[State, Slot]] = []
        self._marks: list[bool] = []  # Whether what was around each was unseen.
        self._path, self._typesetter = Path(), typesetter.Typesetter()
        self.canvas = Canvas({}, Resources(workshop.shared))
        self._handlers: dict[bytes, Callable[[bytes, list[Any]], None]] = {
            **dict.fromkeys(typesetter.SHOWS, self._show),
            **dict.fromkeys((b"q", b"Q"), self._save_or_restore),
            **dict.fromkeys((b"cs", b"CS"), self._colour_space),
            **dict.fromkeys((b"sc", b"SC", b"scn", b"SCN"), self._colour),
            **dict.fromkeys((b"BMC", b"BDC", b"EMC"), self._mark),
            **dict.fromkeys((b"Do", b"ID"), self._object),
            b"Tf": self._font,
            b"gs": self._graphics,
            b"sh": self._shading,
            b"d": self._dash,
        }

    def run(self, content: bytes) -> Canvas:
        sheet = self._sheet
        self._save()
        for operator, operands in operations(content):
            sheet.operators += 1
            if sheet.operators > MAX_PAGE_OPERATORS:
                raise FileFailure(FAILURE_LIMIT_COUNT)
            if (count := _NUMERIC.get(operator)) is not None:
                if are_numbers(numbers := operands[-count:] if count else [], count):
                    (self._trace if operator in _OF_A_PATH else self._numeric)(operator, numbers)
            elif handler := self._handlers.get(operator):
                handler(operator, operands)
        self.canvas.parts += [b"EMC"] * len(self._marks)
        while self._saved:
            self._restore()
        return self.canvas

    def form(self, source: Any) -> Canvas:
        original, workshop = self._original, self._workshop
        if len(workshop.open_forms) == MAX_FORM_DEPTH:
            raise FileFailure(FAILURE_LIMIT_DEPTH)
        self._sheet.operators += _OPERATORS_IN_A_FORM_CALL
        entries = original.dictionary(source)
        matrix = original.numbers(source, "Matrix", count=6) or IDENTITY
        box = original.numbers(source, "BBox", count=4) or _EVERYWHERE
        state = _copied(self._state)
        state.matrix = times(matrix, state.matrix)
        state.clips += (Shape([corners(box, state.matrix)]),)
        state.is_unseen |= workshop.is_hidden(entries.get("OC"))
        if "Group" in entries:
            state.is_see_through |= not replace(state, blend="Normal").is_opaque(Ink(alpha=state.fill.alpha))
            state.group_blend = state.group_blend if state.blend == "Normal" else state.blend
        inner = Interpreter(
            workshop, self._sheet, entries.get("Resources", self._resources), state, self._owner
        )
        # A form that draws itself is drawn once.
        content = b"" if source in workshop.open_forms else original.stream(source)
        workshop.open_forms.append(source)
        canvas = inner.run(content)
        workshop.open_forms.pop()
        canvas.header = {"Type": "XObject", "Subtype": "Form", "BBox": box, "Matrix": matrix}
        for key, kind in (("Group", "group"), ("OC", "layer")):
            canvas.header[key] = self._copier.copy(entries.get(key), kind)
        return canvas

    def _write(self, operator: bytes, *operands: bytes) -> None:
        self.canvas.parts.append(b" ".join([*operands, operator]))

    def _resource(self, category: str, operands: list[Any]) -> Any:
        name = next((each for each in reversed(operands) if isinstance(each, str)), "")
        return self._original.dictionary(self._resources, category).get(name)

    def _trace(self, operator: bytes, numbers: list[float]) -> None:
        if operator in _PATHS:
            self._path.add(operator, numbers, self._state.matrix)
        elif operator in _CLIPS:
            self._path.clip_rule = operator
        else:
            if outline := self._path.paint(operator, self._state, self._sheet, self._owner):
                self.canvas.parts.append(outline)
            self._path = Path()

    def _numeric(self, operator: bytes, numbers: list[float]) -> None:
        state = self._state
        if operator in typesetter.MOVES:
            # Every piece of text is written with a matrix of its own.
            self._typesetter.move(operator, numbers, state)
            return
        if operator in _COLOURS:
            ink = state.fill if operator.islower() else state.stroke
            ink.colour, ink.space, ink.has_gaps = rgb(numbers), DEVICE_SPACES[len(numbers)], False
        elif operator in _SETTINGS:
            setattr(state, _SETTINGS[operator], numbers[0])
        elif operator == b"cm":
            state.matrix = times(numbers, state.matrix)
        elif operator == b"BT":
            self._typesetter.move(b"Tm", list(IDENTITY), state)
        if operator not in typesetter.SETTINGS:
            self._write(operator, *map(spelled, numbers))

    def _show(self, operator: bytes, operands: list[Any]) -> None:
        if show := self._typesetter.show(operator, operands, self._state, self._sheet.order, self._owner):
            self._sheet.shows.append(show)
            self.canvas.parts.append(show)
            # Letters that clip what follows leave most of it unpainted.
            self._state.is_masked |= self._state.mode >= 4

    def _font(self, operator: bytes, operands: list[Any]) -> None:
        if are_numbers(operands[-1:], 1):
            self._state.font = self._workshop.fonts.of(self._resource("Font", operands))
            self._state.size = operands[-1]

    def _save_or_restore(self, operator: bytes, operands: list[Any]) -> None:
        if operator == b"q":
            self._save()
        elif len(self._saved) > 1:
            self._restore()

    def _save(self) -> None:
        state, slot = self._state, Slot(self._state.matrix, self._state.clips)
        self._saved.append((_copied(state), slot))
        if not is_flat(state.matrix) or not state.slots:
            state.slots = (*state.slots[:_MOST_SLOTS], slot)
        self._write(b"q")

    def _restore(self) -> None:
        state, slot = self._saved.pop()
        self._state = replace(state, is_unseen=self._state.is_unseen)
        self.canvas.parts += b"Q", slot

    def _dash(self, operator: bytes, operands: list[Any]) -> None:
        if len(operands) == 2 and are_numbers(operands[0]) and are_numbers(operands[1:]):
            self._write(operator, *map(spelled, operands))

    def _colour_space(self, operator: bytes, operands: list[Any]) -> None:
        source = self._resource("ColorSpace", operands) or (operands[-1] if operands else None)
        node = self._workshop.once("colours", source, lambda: Node(self._copier.colours(source)))
        ink = self._state.fill if operator.islower() else self._state.stroke
        is_named = isinstance(node.value, str)
        ink.space = node.value if is_named else node.value[0]
        if ink.space == "Separation" and node.value[1] in ("Black", "All"):
            ink.space = "Black"
        ink.colour, ink.has_gaps = (0, 0, 0) if ink.space.startswith("Device") else (), False
        self._write(
            operator, spelled(node.value) if is_named else self.canvas.resources.name("ColorSpace", node)
        )

    def _colour(self, operator: bytes, operands: list[Any]) -> None:
        ink = self._state.fill if operator.islower() else self._state.stroke
        numbers = [each for each in operands if are_numbers([each])]
        ink.colour = ()
        if ink.space in (*DEVICE_SPACES.values(), "CalGray", "CalRGB"):
            ink.colour = rgb(numbers)
        elif ink.space == "Black":
            ink.colour = rgb([1 - each for each in numbers])
        written = list(map(spelled, numbers))
        if source := self._resource("Pattern", operands):
            pattern = self._workshop.pattern(source)
            ink.has_gaps = pattern in self._workshop.patterns_with_gaps
            written.append(self.canvas.resources.name("Pattern", pattern))
        if written:
            self._write(operator, *written)

    def _graphics(self, operator: bytes, operands: list[Any]) -> None:
        original, state = self._original, self._state
        source = self._resource("ExtGState", operands)
        state.fill.alpha = original.number(source, "ca", default=state.fill.alpha)
        state.stroke.alpha = original.number(source, "CA", default=state.stroke.alpha)
        state.line_width = original.number(source, "LW", default=state.line_width)
        state.blend = original.name(source, "BM") or state.blend
        if mask := original.get(source, "SMask"):
            state.is_masked = isinstance(mask, dict)
        if len(font := original.array(source, "Font")) == 2:
            state.font, state.size = self._workshop.fonts.of(font[0]), original.number(font[1])
        self._write(operator, self.canvas.resources.name("ExtGState", self._workshop.graphics(source)))

    def _shading(self, operator: bytes, operands: list[Any]) -> None:
        if source := self._resource("Shading", operands):
            # Opaque only where it extends both ways: otherwise it need not fill its clip.
            is_whole = self._original.array(source, "Extend") == [True, True]
            ink = Ink((), alpha=self._state.fill.alpha * is_whole)
            add_paint(
                self._sheet, (self._state.clips or [Shape([corners(_EVERYWHERE)])])[-1], self._state, ink
            )
            self._write(operator, self.canvas.resources.name("Shading", self._copier.node(source, "shading")))

    def _mark(self, operator: bytes, operands: list[Any]) -> None:
        self._typesetter.actual_text = ""
        if operator == b"EMC":
            if self._marks:
                self._state.is_unseen = self._marks.pop()
                self._write(operator)
            return
        self._marks.append(self._state.is_unseen)
        tag, properties = [*operands, None, None][:2]
        if isinstance(properties, str):
            properties = self._resource("Properties", operands)
        said = self._original.text(properties, "ActualText")
        self._typesetter.actual_text = readable(said)
        number = self._original.get(properties, "MCID")
        if tag == "OC" and self._original.dictionary(properties):
            self._state.is_unseen |= self._workshop.is_hidden(properties)
            layer = self.canvas.resources.name("Properties", self._copier.node(properties, "layer"))
            self._write(b"BDC", b"/OC", layer)
        elif STAND_IN.fullmatch(said):  # An earlier job drew it short, and only this has all its digits.
            whole = self._workshop.visitor.text(said, VOCABULARY)
            self._write(b"BDC", b"/Span", spelled({"ActualText": string_of(whole)}))
        elif isinstance(number, int) and not self._workshop.open_forms:
            self._write(b"BDC", spelled(self._copier.tag(tag)), spelled({"MCID": number}))
        else:
            self._write(b"BMC", spelled(self._copier.tag(tag)))

    def _object(self, operator: bytes, operands: list[Any]) -> None:
        if operator == b"ID":
            header: Dict = operands[0]
            self._picture(self._workshop.pictures.stored(header, operands[1], self._resources))
        elif self._original.is_stream(source := self._resource("XObject", operands)):
            subtype = self._original.name(source, "Subtype")
            if subtype == "Image":
                self._picture(source)
            elif subtype == "Form":
                self.canvas.parts.append(self.form(source))

    def _picture(self, source: Ref) -> None:
        state, sheet, pictures = self._state, self._sheet, self._workshop.pictures
        if is_flat(state.matrix):
            return
        picture, order = pictures.of(source), sheet.order
        shape, is_stencil = pictures.shape(picture, state.matrix), picture.stored.is_stencil
        if is_stencil and picture.colour:
            add_paint(sheet, shape, state, state.fill)
            self._write(b"0 0 1 1 re f")
            return
        is_shown = not self._workshop.is_hidden(picture.layer)
        add_paint(sheet, shape, state, Ink(picture.colour, alpha=state.fill.alpha * is_shown))
        if picture.colour and max(picture.stored.size) < _SHORTEST_STRIP:
            self._write(b"Do", self.canvas.resources.name("XObject", picture.node))
            return
        is_unmasked = is_shown and not (state.is_masked or state.is_unseen)
        is_plain, here = is_unmasked and sheet.paints[-1].is_opaque, Slot(state.matrix, state.clips)
        placement = Placement(
            order,
            picture,
            state.matrix,
            shape.box,
            state.clips,
            state.fill.colour if is_stencil else (),
            state.fill.alpha,
            is_plain=is_plain,
            can_merge=is_unmasked and (state.darkens or not state.blends),
            darkens=state.darkens,
            owner=self._owner,
            slots=(*state.slots, here) if is_plain else state.slots,
        )
        sheet.pictures.append(placement)
        self.canvas.parts += placement, here


def _copied(state: State) -> State:
    return replace(state, fill=copy(state.fill), stroke=copy(state.stroke))
