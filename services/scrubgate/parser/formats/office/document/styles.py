"""The ids of custom styles. Each is its style's name run together, where no detector could read it."""

from scrubgate.parser.formats.office.elements import Element, local, named, value_of
from scrubgate.parser.formats.office.package import Part

_USES = (
    *("pStyle", "rStyle", "tblStyle", "style", "basedOn", "next", "link", "styleLink", "numStyleLink"),
    *("clickAndTypeStyle", "defaultTableStyle"),
)


class StyleIds:
    def __init__(self) -> None:
        self._numbered: dict[str, str] = {}

    def renumber(self, part: Part, root: Element) -> None:
        for styles in part.related("styles"):
            for style in styles.xml():
                if value_of(style, "customStyle") in ("1", "true", "on"):
                    self._numbered.setdefault(
                        value_of(style, "styleId"), f"customStyle{len(self._numbered) + 1}"
                    )
        for element in named(root, *_USES):
            attribute = "styleId" if local(element) == "style" and value_of(element, "styleId") else "val"
            if value_of(element, attribute) in self._numbered:
                part.clean(element, attribute, self._numbered.__getitem__)
