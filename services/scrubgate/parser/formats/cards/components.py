"""The walk over cards, calendars and the events in them."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field

from scrubgate.parser.formats.cards.lines import Line, in_bytes, line_ending, lines_of, written
from scrubgate.parser.formats.cards.properties import Properties
from scrubgate.parser.formats.cards.series import Calendar
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_DEPTH, FAILURE_LIMIT_SIZE
from scrubgate.wire import FileFailure

MAX_BYTES = 256 << 20
MAX_DEPTH = 16

_KNOWN = frozenset(
    {"VCARD", "VCALENDAR", "VEVENT", "VTODO", "VJOURNAL", "VFREEBUSY", "VALARM", "VTIMEZONE", "STANDARD"}
    | {"DAYLIGHT", "VAVAILABILITY", "AVAILABLE", "PARTICIPANT", "VLOCATION", "VRESOURCE"}
)


@dataclass(repr=False)
class Component:
    name: str
    content: list["Line | Component"] = field(default_factory=list)

    @property
    def lines(self) -> list[Line]:
        return [each for each in self.content if isinstance(each, Line)]

    @property
    def children(self) -> list["Component"]:
        return [each for each in self.content if isinstance(each, Component)]


def walk_components(source: Source, visitor: Visitor) -> Iterator[bytes]:
    data = source.file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise FileFailure(FAILURE_LIMIT_SIZE)
    file = in_bytes(data)
    ending = line_ending(file.content)
    yield file.mark
    properties = Properties(visitor)
    for top in _top_level(lines_of(file.content, "" if file.mark else source.charset)):
        version = next((line.value.strip() for line in top.lines if line.key == "VERSION"), "")
        properties.start(version, is_a_card=top.name == "VCARD")
        zones = (list(_flat(each)) for each in top.children if each.name == "VTIMEZONE")
        calendar = Calendar(zones, (each.lines for each in top.children if each.name != "VTIMEZONE"))
        lines = _cleaned(top, properties, calendar, visitor)
        yield file.as_it_was(
            b"".join(written(line, ending, may_fold=not properties.is_old) for line in lines)
        )


def _top_level(lines: Iterable[Line]) -> Iterator[Component]:
    """What lies outside every component is dropped. One that is never ended ends with the file."""
    opened: list[Component] = []
    for line in lines:
        name = line.value.strip().upper()
        if line.key == "BEGIN":
            if len(opened) == MAX_DEPTH:
                raise FileFailure(FAILURE_LIMIT_DEPTH)
            opened.append(Component(name))
            if len(opened) > 1:
                opened[-2].content.append(opened[-1])
        elif line.key != "END":
            if opened:
                opened[-1].content.append(line)
        elif depths := [depth for depth, each in enumerate(opened) if each.name == name]:
            if not depths[-1]:
                yield opened[0]
            del opened[depths[-1] :]
    yield from opened[:1]


def _flat(component: Component) -> Iterator[Line]:
    yield Line("BEGIN", component.name)
    for each in component.content:
        yield from [each] if isinstance(each, Line) else _flat(each)
    yield Line("END", component.name)


def _cleaned(
    component: Component, properties: Properties, calendar: Calendar, visitor: Visitor
) -> list[Line]:
    if component.name not in _KNOWN:
        return []
    if component.name == "VTIMEZONE":
        return list(properties.of_a_zone(_flat(component)))
    lines = [Line("BEGIN", component.name)]
    with nullcontext(True) if component.name == "VCALENDAR" else visitor.record() as is_kept:
        own = component.lines
        series = calendar.series_of(own, visitor)
        is_a_company = _is_a_company(own)
        for each in component.content:
            if isinstance(each, Component):
                lines += _cleaned(each, properties, calendar, visitor)
            elif properties.clean(each, series, is_a_company=is_a_company):
                lines.append(each)
    return [*lines, Line("END", component.name)] if is_kept else []


def _is_a_company(card: list[Line]) -> bool:
    values = {line.key: line.value for line in card}
    is_named_so = "FN" in values and values["FN"] == values.get("ORG", "").partition(";")[0]
    return is_named_so or values.get("KIND", values.get("X-ABSHOWAS", "")).lower() in ("org", "company")
