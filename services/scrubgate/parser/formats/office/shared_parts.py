"""The handlers of parts that documents, workbooks and presentations all have."""

import re

from scrubgate.parser.formats.office.charts import CHART_HANDLERS
from scrubgate.parser.formats.office.elements import named, parsed_vml, serialised
from scrubgate.parser.formats.office.package import Handler, Part
from scrubgate.parser.formats.office.properties import clean_custom_properties, clean_properties
from scrubgate.parser.formats.office.text import clean_drawing_text
from scrubgate.parser.formats.office.values import PROSE


def clean_markup(part: Part) -> list[bytes]:
    """For a part with nothing of its own to clean, or only DrawingML text."""
    root = part.xml()
    clean_drawing_text(part, root)
    return part.finished(root)


def _clean_vml(part: Part) -> list[bytes]:
    root = parsed_vml(part.chunks())
    for box in named(root, "div"):
        text = "".join(map(str, box.itertext()))
        box[:], box.text = [], text
        part.clean(box, "", PROSE)
    return part.finished(root)


def _clean_diagram(part: Part) -> list[bytes]:
    root = part.xml()
    # It names a relationship of the part that shows the diagram, not one of its own.
    drawings = {each: each.attrib.pop("relId", "") for each in named(root, "dataModelExt")}
    clean_drawing_text(part, root)
    part.sweep(root)
    for element, identifier in drawings.items():
        element.set("relId", identifier if re.fullmatch(r"rId\d{1,6}", str(identifier)) else "")
    return [serialised(root)]


SHARED_HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(("core-properties", "extended-properties", "extendedProperties"), clean_properties),
    **dict.fromkeys(("custom-properties", "customProperties"), clean_custom_properties),
    **dict.fromkeys(
        ("theme", "themeOverride", "chartStyle", "chartColorStyle", "chartUserShapes"), clean_markup
    ),
    **dict.fromkeys(("diagramLayout", "diagramQuickStyle", "diagramColors", "diagramDrawing"), clean_markup),
    **CHART_HANDLERS,
    "diagramData": _clean_diagram,
    "vmlDrawing": _clean_vml,
}
