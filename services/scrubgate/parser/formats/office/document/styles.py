"""The ids of custom styles. Each is its style's name run together, where no detector could read it."""

import re

from scrubgate.parser.formats.office.elements import Element, local, named, value_of
from scrubgate.parser.formats.office.package import Part

_USES = (
    *("pStyle", "rStyle", "tblStyle", "style", "basedOn", "next", "link", "styleLink", "numStyleLink"),
    *("clickAndTypeStyle", "defaultTableStyle"),
)
# LibreOffice does not mark a custom style, so only an id that is known to be standard stays.
_STANDARD_ID = re.compile(
    r"(?:Normal|Default|Paragraph|Font|Heading|Title|Subtitle|Body|Text|List|Bullet|Number|No|Spacing|Table|Grid"
    r"|Header|Footer|Footnote|Endnote|Comment|Reference|Caption|Quote|Hyperlink|Strong|Emphasis|TOC)*\d?"
)


class StyleIds:
    def __init__(self) -> None:
        self._numbered: dict[str, str] = {}

    def renumber(self, part: Part, root: Element) -> None:
        for styles in part.related("styles"):
            for style in styles.xml():
                is_marked = value_of(style, "customStyle") in ("1", "true", "on")
                if is_marked or not _STANDARD_ID.fullmatch(value_of(style, "styleId")):
                    self._numbered.setdefault(
                        value_of(style, "styleId"), f"customStyle{len(self._numbered) + 1}"
                    )
        for element in named(root, *_USES):
            attribute = "styleId" if local(element) == "style" and value_of(element, "styleId") else "val"
            if value_of(element, attribute) in self._numbered:
                part.clean(element, attribute, self._numbered.__getitem__)
