"""Attributes that point at a relationship, and what becomes of their element when it is dropped."""

from functools import cache

from scrubgate.parser.formats.office.elements import Element, local, named, remove, split_name

# These are whole without the attribute.
_STANDING = frozenset(
    {"hyperlink", "pageSetup", "blip", "imagedata", "fill", "stroke", "objectPr", "controlPr"}
)
# Each of these is there for one child.
_FRAMES = frozenset(
    {"graphicData", "graphic", "graphicFrame", "inline", "anchor", "drawing", "sndAc", "stSnd"}
    | {"twoCellAnchor", "oneCellAnchor", "absoluteAnchor"}
)
# Office refuses these when they are empty.
_LISTS = frozenset(
    {"ext", "extLst", "Choice", "Fallback", "AlternateContent", "controls", "oleObjects", "custDataLst"}
    | {"customProperties", "externalReferences", "pivotCaches", "tableParts", "slicerList", "slicerCaches"}
    | {"timelineRefs", "timelineCacheRefs", "hyperlinks"}
)


@cache
def is_reference(key: str) -> bool:
    namespace, name = split_name(key)
    return namespace.endswith("/relationships") or name in ("relid", "relId")


def references_in(root: Element) -> list[tuple[Element, str]]:
    return [
        (element, key)
        for element in root.iter()
        for key, value in element.items()
        if value and is_reference(key)
    ]


def mend(element: Element, key: str) -> None:
    del element.attrib[key]
    if local(element) == "oleObj":
        _leave_picture(element)
    elif local(element) not in _STANDING:
        remove_with_wrappers(element)


def remove_with_wrappers(element: Element) -> None:
    while (parent := element.getparent()) is not None and parent.getparent() is not None:
        if not (local(parent) in _FRAMES or (local(parent) in _LISTS and len(parent) == 1)):
            break
        element = parent
    parent = element.getparent()
    remove(element)
    if parent is not None and [local(parent), *map(local, parent)] == ["AlternateContent", "Fallback"]:
        parent.extend(list(parent[0]))
        for child in parent[1:]:
            parent.addprevious(child)
        remove_with_wrappers(parent)


def _leave_picture(embedded: Element) -> None:
    """A slide keeps the picture that showed the object."""
    for frame in embedded.iterancestors("{*}graphicFrame"):
        for picture in named(frame, "pic")[:1]:
            for ours, theirs in zip(named(picture, "cNvPr"), named(frame, "cNvPr"), strict=False):
                ours.set("id", theirs.get("id", "0"))
            frame.addprevious(picture)
        remove(frame)
        return
