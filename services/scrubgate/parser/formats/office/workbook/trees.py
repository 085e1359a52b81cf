"""Small edits to the parts of a workbook that are read as trees."""

from collections.abc import Callable, Container

from scrubgate.parser.formats.office.elements import Element, children, local, named, remove
from scrubgate.parser.formats.office.package import Part
from scrubgate.parser.formats.office.references import remove_with_wrappers
from scrubgate.parser.formats.office.workbook.values import escaped, shortened, unescaped
from scrubgate.parser.walk import Visitor
from scrubgate.v1.common_pb2 import ROLE_PROSE
from scrubgate.wire import Hint

Clean = Callable[[str], str]


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def is_on(element: Element | None, attribute: str) -> bool:
    return element is not None and element.get(attribute) in ("1", "true")


def keep_only(root: Element, names: Container[str], extensions: Container[str] = ()) -> None:
    remove(*(child for child in list(root) if local(child) not in names))
    for extension in [each for group in children(root, "extLst") for each in group]:
        if not (len(extension) and all(local(child) in extensions for child in extension)):
            remove_with_wrappers(extension)


def drop(root: Element, elements: str, attributes: str) -> None:
    """Both are lists of names, divided by spaces."""
    for element in named(root, *elements.split()):
        for attribute in attributes.split():
            element.attrib.pop(attribute, "")


def clean_all(part: Part, root: Element, elements: str, attributes: str, clean: Clean) -> None:
    """With no attributes, it is the elements' text that is cleaned."""

    def rewritten(stored: str) -> str:
        new = clean(text := unescaped(stored))
        return stored if new == text else escaped(new)

    for element in named(root, *elements.split()):
        for attribute in attributes.split() or [""]:
            part.clean(element, attribute, rewritten)


def prose(visitor: Visitor, most_chars: int = 255) -> Clean:
    """Excel repairs a file in which such a text is too long."""
    return lambda text: shortened(visitor.text(text, Hint(ROLE_PROSE)), max(most_chars, len(text)))


def remove_counted(element: Element) -> None:
    """Takes an entry from a list that has a `count`, and may not be empty."""
    parent = element.getparent()
    remove(element)
    if parent is not None and parent.get("count"):
        parent.set("count", str(len(parent)))
    if parent is not None and not len(parent):
        remove_with_wrappers(parent)
