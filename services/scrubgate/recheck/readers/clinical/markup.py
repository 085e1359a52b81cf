"""XML as a tree, and the text that a narrative displays."""

import re
from collections.abc import Iterator
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from scrubgate.recheck.readers.clinical import syntax
from scrubgate.recheck.readers.plain import labelled, readings
from scrubgate.recheck.readers.source import OtherFormatError
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_FIELD, ROLE_PROSE
from scrubgate.wire import Hint, Segment

_WITHIN_A_LINE = re.compile(
    r"content|linkHtml|footnoteRef|reference|su[bp]|[abiqsu]|abbr|acronym|big|cite|code|del|dfn|em|font|ins|kbd"
    r"|samp|small|span|strong|tt|var"
)
_TOUCHING = "\0"
# Elements that touch spell one word, but two numbers.
_SEAM = re.compile(r"(?<=\d)\0+(?=[^\W_])|(?<=[^\W_])\0+(?=\d)")
_ALONE = ("table", "td", "th", "caption", "item", "li")


def tree_of(text: str) -> tuple[Element, list[Segment]]:
    """Names lose their prefixes. With it come the comments, instructions and namespaces."""
    builder, parser, asides = TreeBuilder(), expat.ParserCreate("utf-8"), list[Segment]()

    def start(name: str, written: dict[str, str]) -> None:
        attributes: dict[str, str] = {}
        for key, value in written.items():
            if key.startswith("xmlns") or attributes.setdefault(_local(key), value) != value:
                asides.extend(syntax.url(value, ""))
        builder.start(_local(name), attributes)

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda name: builder.end(_local(name))
    parser.CharacterDataHandler = builder.data
    parser.CommentHandler = lambda words: asides.extend(readings(words, Hint(ROLE_PROSE)))
    parser.ProcessingInstructionHandler = lambda _, words: asides.extend(readings(words, Hint(ROLE_CODE)))
    parser.StartDoctypeDeclHandler = _refuse
    try:
        parser.Parse(text.lstrip().encode(errors="replace"), True)
    except expat.ExpatError:
        raise OtherFormatError from None
    return builder.close(), asides


def displayed(root: Element, path: str, label: str = "") -> Iterator[Segment]:
    """Each cell under its column's header, and the running text between cells."""
    blocks: list[tuple[str, list[str]]] = [("", [])]
    _gather(root, blocks, "", {})
    for header, pieces in blocks:
        hint = labelled(ROLE_FIELD if label else ROLE_PROSE, label, path)
        if header:
            hint = labelled(ROLE_FIELD, header, f"{path}.{header}")
        text = _SEAM.sub(" ", "".join(pieces)).replace(_TOUCHING, "")
        yield from readings(re.sub(r"[ \t]+", " ", text).strip(), hint)


def _gather(
    element: Element, blocks: list[tuple[str, list[str]]], outer: str, headers: dict[Element, str]
) -> None:
    header, has_lines = (
        headers.get(element, outer),
        element.tag == "pre" or not (len(element) or blocks[0][1]),
    )
    if element.tag == "table":
        headers = _headers(element)
    _edge(element, blocks, header)
    blocks[-1][1].append((element.text or "") if has_lines else _flowed(element.text))
    for child in element:
        _gather(child, blocks, header, headers)
        blocks[-1][1].append(_flowed(child.tail) or _TOUCHING * (child is not element[-1]))
    _edge(element, blocks, outer)


def _edge(element: Element, blocks: list[tuple[str, list[str]]], header: str) -> None:
    if element.tag in _ALONE:
        blocks.append((header, []))
    elif not _WITHIN_A_LINE.fullmatch(element.tag):
        blocks[-1][1].append("\n")


def _headers(table: Element) -> dict[Element, str]:
    names: list[str] = []
    headers = {}
    for row in (*table.iterfind("tr"), *table.iterfind("*/tr")):
        if all(cell.tag == "th" for cell in row):
            names = [" ".join("".join(cell.itertext()).split()) for cell in row]
        elif len(row) == len(names):
            headers.update({cell: name for cell, name in zip(row, names, strict=True) if len(name) <= 60})
    return headers


def _flowed(text: str | None) -> str:
    return re.sub(r"[\r\n]", " ", text or "")


def _local(name: str) -> str:
    return name.rpartition(":")[2]


def _refuse(*_: object) -> NoReturn:
    raise OtherFormatError
