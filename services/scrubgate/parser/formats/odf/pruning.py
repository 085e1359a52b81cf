"""What is deleted before anything is read: erased text, scripts, foreign markup and machine settings."""

import re

from lxml import etree

from scrubgate.parser.formats.odf.flow import PARAGRAPHS
from scrubgate.parser.formats.odf.tree import Element, find_all, get, name_of, q, remove, spelled
from scrubgate.parser.walk import Visitor
from scrubgate.v1.common_pb2 import FAILURE_MACRO
from scrubgate.v1.parser_pb2 import CONCEALED_HIDDEN_SHEET, CONCEALED_HIDDEN_SLIDE, CONCEALED_TRACKED_DELETION

_DROPPED = (
    *("office:scripts", "script:event-listener", "text:script", "draw:applet", "table:error-macro"),
    *(
        "table:tracked-changes",
        "svg:font-face-src",
        "meta:template",
        "meta:auto-reload",
        "meta:editing-duration",
    ),
    *("meta:creator-initials", "text:sender-initials", "loext:sender-initials", "meta:date-string"),
)
# An office suite lays a document out as the version that wrote it did.
_GENERATOR = re.compile(
    r"(?:LibreOffice(?:Dev)?|OpenOffice(?:\.org)?|StarOffice|NeoOffice|Collabora_Office|MicrosoftOffice)"
    r"/[\d.]{1,12}(?:\$\w{1,16} (?:LibreOffice|OpenOffice\.org)_project/[\da-z]{1,40}(?:\$Build-\d{1,5})?)?"
)
_SETTING = re.compile(r"true|false|-?\d{1,8}")


def prune(root: Element, visitor: Visitor) -> None:
    _count_hidden(root, visitor)
    _erase_deletions(root, visitor)
    if find_all(root, "ooo:source-code", "text:script", "draw:applet"):
        visitor.left_out(FAILURE_MACRO)
    for element in find_all(root, *_DROPPED):
        remove(element)
    for generator in find_all(root, "meta:generator"):
        known = _GENERATOR.match(generator.text or "")
        generator[:], generator.text = [], known[0] if known else ""
    for item in find_all(root, "config:config-item"):
        # Texts and blobs name printers, databases and folders.
        is_plain = get(item, "config:type") in ("boolean", "short", "int", "long") and not len(item)
        if not is_plain or not _SETTING.fullmatch(item.text or "") or "Rsid" in get(item, "config:name"):
            remove(item)
    _drop_foreign(root)


def _count_hidden(root: Element, visitor: Visitor) -> None:
    hidden = {
        get(style, "style:name")
        for style in find_all(root, "style:style")
        for properties in style
        if get(properties, "table:display") == "false"
        or get(properties, "presentation:visibility") == "hidden"
    }
    for element, style, what in (
        ("table:table", "table:style-name", CONCEALED_HIDDEN_SHEET),
        ("draw:page", "draw:style-name", CONCEALED_HIDDEN_SLIDE),
    ):
        for each in find_all(root, element) if hidden else ():
            if get(each, style) in hidden:
                visitor.concealed(what)


def _erase_deletions(root: Element, visitor: Visitor) -> None:
    for _ in find_all(root, "text:deletion", "table:deletion", "table:cell-content-change"):
        visitor.concealed(CONCEALED_TRACKED_DELETION)
    erased: set[str] = set()
    for deletion in find_all(root, "text:deletion"):
        if (region := deletion.getparent()) is not None and name_of(region) == "text:changed-region":
            erased |= {get(region, "text:id"), get(region, "xml:id")} - {""}
            remove(region)
        remove(deletion)
    marks = find_all(root, "text:change", "text:change-start", "text:change-end") if erased else []
    marks = [mark for mark in marks if get(mark, "text:change-id") in erased]
    if len(marks) > sum(name_of(mark) == "text:change" for mark in marks):
        _erase_between(root, marks)
    for mark in marks:
        remove(mark)


def _erase_between(root: Element, marks: list[Element]) -> None:
    """Some writers leave deleted text where it stood, between two marks."""
    ends = {get(mark, "text:change-id") for mark in marks if name_of(mark) == "text:change-end"}
    opened: set[str] = set()
    anchored = []
    for event, element in etree.iterwalk(root, events=("start", "end")):
        name, change = name_of(element), get(element, "text:change-id")
        if name == "text:change-start" and change in ends:
            opened.add(change)
        elif name == "text:change-end":
            opened.discard(change)
        if opened:
            setattr(element, "text" if event == "start" else "tail", None)
            if event == "start" and name not in (
                "text:span",
                "text:p",
                "text:h",
                "text:list",
                "text:list-item",
            ):
                anchored.append(element)
    for element in anchored:
        if not name_of(element).startswith(("table:", "text:section", "text:change")):
            remove(element)


def _drop_foreign(root: Element) -> None:
    """Inside a paragraph, the standard has a foreign element's content shown."""
    foreign = [tag for tag in {str(element.tag) for element in root.iter()} if not spelled(tag)]
    for element in list(root.iter(*foreign)) if foreign else ():
        if any(name_of(each) in PARAGRAPHS for each in element.iterancestors()):
            element.tag = q("text:span")
            element.attrib.clear()
        else:
            remove(element)
