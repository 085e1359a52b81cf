"""XML as a tree, for the formats whose elements are understood by their type."""

import html
import re

from lxml import etree

from scrubgate.parser.encoding import open_text
from scrubgate.parser.formats.markup.xml_tokens import root_tag
from scrubgate.parser.walk import Source
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_DEPTH, FAILURE_LIMIT_SIZE, FAILURE_MALFORMED
from scrubgate.wire import FileFailure

Element = etree._Element

MAX_CHARS = 128 << 20
DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_MAX_DEPTH = 200
_USUAL = {"xsi": "http://www.w3.org/2001/XMLSchema-instance", "sdtc": "urn:hl7-org:sdtc"}
_DECLARED = re.compile(r"\A\s*(?:<\?xml\s[^>]*>)?")
# What systems write when they build XML from strings: `&nbsp;`, `R&D`, `<5 mg`, a form feed.
_SLIP = re.compile(
    r"(?s)(<!\[CDATA\[.*?(?:\]\]>|\Z))|<!--.*?(?:-->|\Z)|<\?xml\s[^<>]*>|(&(?:#?\w{1,31};)?|<(?=[\s\d=.]))"
)
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f]")


def whole_text(source: Source) -> str:
    text = open_text(source).reader.read(MAX_CHARS + 1)
    if len(text) > MAX_CHARS:
        raise FileFailure(FAILURE_LIMIT_SIZE)
    return text


def parsed(text: str) -> Element:
    """Without comments, and without the processing instructions inside the root."""
    text = _DECLARED.sub("", text)
    if (root := _root(text)) is None and (root := _root(_mended(text))) is None:
        raise FileFailure(FAILURE_MALFORMED)
    if root.xpath("boolean(" + "/*" * _MAX_DEPTH + ")"):
        raise FileFailure(FAILURE_LIMIT_DEPTH)
    etree.strip_tags(root, etree.ProcessingInstruction, etree.Entity)
    return root


def local_name(name: object) -> str:
    """Of a tag, an attribute or a type."""
    return str(name).rpartition("}")[2].rpartition(":")[2]


def legal_name(name: str) -> str:
    """For a name with a stand-in in it."""
    return re.sub(r"\A(?=[^A-Za-z_])|[^\w.-]", "_", name)


def _root(text: str) -> Element | None:
    """Recovery is only for faults of namespaces: after any other, text may have been lost."""
    parser = etree.XMLParser(resolve_entities="internal", remove_comments=True, huge_tree=True, recover=True)
    try:
        root = etree.fromstring(text.encode(errors="replace"), parser)
    except etree.XMLSyntaxError:
        return None
    if any(error.domain_name != "NAMESPACE" for error in parser.error_log.filter_from_errors()):
        return None
    names = (str(name) for each in root.iter("{*}*") for name in (each.tag, *each.keys()))
    prefixes = (
        {name.partition(":")[0] for name in names if re.match(r"\w+:", name)} if parser.error_log else ()
    )
    if prefixes and (first := root_tag(text)):  # lxml cannot write under a prefix that is not declared.
        declared = "".join(f' xmlns:{each}="{_USUAL.get(each, each)}"' for each in sorted(prefixes))
        return _root(text[: first.end("name")] + declared + text[first.end("name") :])
    return root


def _mended(text: str) -> str:
    escaped = _SLIP.sub(lambda slip: slip[1] or html.escape(html.unescape(slip[2] or "")), text)
    return _CONTROL.sub(" ", escaped)
