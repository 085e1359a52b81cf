"""OpenDocument XML as a tree, with names spelled as the standard spells them: `text:p`."""

from collections.abc import Iterable
from functools import lru_cache

from lxml import etree

from scrubgate.v1.common_pb2 import FAILURE_LIMIT_DEPTH, FAILURE_LIMIT_SIZE, FAILURE_MALFORMED
from scrubgate.wire import FileFailure

Element = etree._Element

MAX_XML_BYTES = 256 << 20

_OASIS = (
    "animation chart config database dr3d drawing form manifest meta office presentation script style"
    " table text"
)
_SHORT = {"animation": "anim", "database": "db", "drawing": "draw"}
_URIS = {
    **{
        _SHORT.get(name, name): f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0" for name in _OASIS.split()
    },
    "fo": "urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0",
    "number": "urn:oasis:names:tc:opendocument:xmlns:datastyle:1.0",
    "of": "urn:oasis:names:tc:opendocument:xmlns:of:1.2",
    "smil": "urn:oasis:names:tc:opendocument:xmlns:smil-compatible:1.0",
    "svg": "urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0",
    "calcext": "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0",
    "loext": "urn:org:documentfoundation:names:experimental:office:xmlns:loext:1.0",
    "field": "urn:openoffice:names:experimental:ooo-ms-interop:xmlns:field:1.0",
    "formx": "urn:openoffice:names:experimental:ooxml-odf-interop:xmlns:form:1.0",
    "ooo": "http://openoffice.org/2004/office",
    "oooc": "http://openoffice.org/2004/calc",
    "ooow": "http://openoffice.org/2004/writer",
    "officeooo": "http://openoffice.org/2009/office",
    "tableooo": "http://openoffice.org/2009/table",
    "chartooo": "http://openoffice.org/2010/chart",
    "drawooo": "http://openoffice.org/2010/draw",
    "msoxl": "http://schemas.microsoft.com/office/excel/formula",
    "css3t": "http://www.w3.org/TR/css3-text/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "math": "http://www.w3.org/1998/Math/MathML",
    "xlink": "http://www.w3.org/1999/xlink",
    "xml": "http://www.w3.org/XML/1998/namespace",
}
_PREFIXES = {uri: prefix for prefix, uri in _URIS.items()}
# Attribute values use these, as in `of:=SUM()`, so they stay declared.
_IN_VALUES = ("of", "ooo", "oooc", "ooow", "msoxl", "chart")


@lru_cache(4096)
def spelled(qualified: str) -> str:
    """Empty for a name in a namespace that is not known."""
    uri, _, local = qualified[1:].partition("}")
    return f"{_PREFIXES[uri]}:{local}" if uri in _PREFIXES else ""


@lru_cache(4096)
def q(name: str) -> str:
    prefix, _, local = name.partition(":")
    return f"{{{_URIS[prefix]}}}{local}"


def name_of(element: Element) -> str:
    return spelled(str(element.tag))


def get(element: Element, attribute: str) -> str:
    return element.get(q(attribute), "")


def unset(element: Element, *attributes: str) -> None:
    for attribute in attributes:
        element.attrib.pop(q(attribute), None)


def find_all(root: Element, *names: str) -> list[Element]:
    return list(root.iter(*map(q, names)))


def count_of(element: Element, attribute: str) -> int:
    count = get(element, attribute)
    return max(1, int(count)) if count.isdecimal() and len(count) < 10 else 1


def remove(element: Element) -> None:
    """lxml would take the text that follows with it."""
    if (parent := element.getparent()) is None:
        return
    if element.tail:
        if (previous := element.getprevious()) is None:
            parent.text = (parent.text or "") + element.tail
        else:
            previous.tail = (previous.tail or "") + element.tail
    parent.remove(element)


def new_root(name: str) -> Element:
    prefix = name.partition(":")[0]
    return etree.Element(q(name), nsmap={prefix: _URIS[prefix]})


def parsed(chunks: Iterable[bytes]) -> Element:
    # A flat file's pictures are texts longer than libxml2 allows by default.
    parser = etree.XMLParser(
        resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True, collect_ids=False
    )
    size = 0
    try:
        for chunk in chunks:
            if (size := size + len(chunk)) > MAX_XML_BYTES:
                raise FileFailure(FAILURE_LIMIT_SIZE)
            parser.feed(chunk)
        root = parser.close()
    except etree.XMLSyntaxError as error:
        raise FileFailure(FAILURE_LIMIT_DEPTH if "depth" in error.msg else FAILURE_MALFORMED) from None
    declarations = root.getroottree().docinfo.internalDTD
    has_entities = declarations is not None and [*declarations.entities(), *root.iter(etree.Entity)]
    if has_entities or not name_of(root):
        raise FileFailure(FAILURE_MALFORMED)
    return root


def written(root: Element) -> bytes:
    kept = [prefix for prefix in _IN_VALUES if root.nsmap.get(prefix) == _URIS[prefix]]
    etree.cleanup_namespaces(root, keep_ns_prefixes=kept)
    return b'<?xml version="1.0" encoding="UTF-8"?>\n' + etree.tostring(root, encoding="UTF-8")
