"""Office's XML. Elements are told by their local names, so Strict and Transitional read alike."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from lxml import etree

from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, FAILURE_MALFORMED
from scrubgate.wire import FileFailure

Element = etree._Element

MAX_TREE_BYTES = 128 << 20
OFFICE_NAMESPACE = re.compile(
    r"(?:http://(?:schemas\.openxmlformats\.org|schemas\.microsoft\.com/office|purl\.oclc\.org/ooxml"
    r"|purl\.org/dc|www\.w3\.org)/|urn:schemas-microsoft-com:)[\w/:.-]{1,80}"
)
XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


def parsed(chunks: Iterable[bytes]) -> Element:
    # Comments and processing instructions never reach a tree, and so never reach the output.
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    size = 0
    try:
        for chunk in chunks:
            if (size := size + len(chunk)) > MAX_TREE_BYTES:
                raise FileFailure(FAILURE_LIMIT_SIZE)
            parser.feed(chunk)
        root = parser.close()
    except etree.XMLSyntaxError:
        raise FileFailure(FAILURE_MALFORMED) from None
    if root.getroottree().docinfo.doctype:
        raise FileFailure(FAILURE_MALFORMED)
    return root


def parsed_vml(chunks: Iterable[bytes]) -> Element:
    """Office writes HTML's line breaks and conditions into it."""
    markup = re.sub(rb"(?i)<br>", b"<br/>", b"".join(chunks))
    return parsed([re.sub(rb"<!\[(?:if [^\]]*|endif)\]>", b"", markup)])


def serialised(root: Element) -> bytes:
    return b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\r\n' + etree.tostring(
        root, encoding="utf-8"
    )


@cache
def split_name(qualified: str) -> tuple[str, str]:
    """The namespace and the local name."""
    namespace, _, name = qualified.rpartition("}")
    return namespace[1:], name


def local(element: Element | None) -> str:
    return "" if element is None else split_name(str(element.tag))[1]


def named(root: Element, *names: str) -> list[Element]:
    """The root and its descendants with these local names, as a list that survives their removal."""
    return list(root.iter(*(f"{{*}}{name}" for name in names)))


def children(parent: Element, *names: str) -> Iterator[Element]:
    return (child for child in parent if local(child) in names)


def key_of(element: Element, name: str) -> str:
    """The qualified name of the attribute with this local name, or nothing."""
    return next((key for key in map(str, element.attrib) if split_name(key)[1] == name), "")


def value_of(element: Element | None, name: str = "val") -> str:
    return element.get(key, "") if element is not None and (key := key_of(element, name)) else ""


def remove(*elements: Element) -> None:
    for element in elements:
        if (parent := element.getparent()) is not None:
            parent.remove(element)


def unwrap(element: Element) -> None:
    for child in list(element):
        element.addprevious(child)
    remove(element)
