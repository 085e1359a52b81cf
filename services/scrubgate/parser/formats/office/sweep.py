"""The last pass over a tree, which reads or drops whatever no handler has dealt with."""

import re
from collections.abc import Container
from functools import cache
from typing import cast

from lxml import etree

from scrubgate.parser.formats.office.elements import (
    OFFICE_NAMESPACE,
    Element,
    local,
    named,
    remove,
    split_name,
)
from scrubgate.parser.formats.office.references import is_reference, remove_with_wrappers
from scrubgate.parser.formats.office.values import ISO_DATE, PROSE, clean_author, clean_date, labelled
from scrubgate.parser.walk import VOCABULARY, Visitor
from scrubgate.typefaces import STANDARD_TYPEFACE
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import FileFailure, Hint

# An element with an attribute's qualified name, or with "" for its text.
Settled = Container[tuple[Element, str]]

_GUID = r"\{?[\dA-Fa-f]{8}(?:-[\dA-Fa-f]{4}){3}-[\dA-Fa-f]{12}\}?"
_MEASURE = r"[-+]?(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?\d+)?(?:%|pt|in|cm|mm|px|pc|pi|em|fd?)?"
_CELLS = r"\$?[A-Z]{1,3}\$?\d{1,7}(?::\$?[A-Z]{1,3}\$?\d{1,7})?"
# Numbers, colours, ids, keywords, languages, cell ranges and Office's own addresses.
_SYNTAX = re.compile(
    rf"{_MEASURE}(?:, ?{_MEASURE})*|#?[\dA-Fa-f]{{1,32}}|{_GUID}|"
    r"[a-z][A-Za-z]{0,39}\d{0,4}[A-Za-z]{0,12}"
    rf"|[a-z]{{2,3}}(?:-[A-Za-z]{{2,4}}){{1,2}}|{_CELLS}(?: {_CELLS})*|#?_x0000_[a-z]\d+|_\d+|[A-Z]|"
    r"(?:DefaultPlaceholder_-?|PowerPlusWaterMarkObject|WordPictureWatermark)\d+|"
    r"ppaction://[a-z]+(?:\?jump=[a-z]+)?|"
    rf"{OFFICE_NAMESPACE.pattern}(?:#\d+)?|urn:microsoft\.com/office/officeart/[\w/#+ ]+|"
)
_GEOMETRY = re.compile(r"(?:[-+*/?:\d\s.,;#%]|@\d|[a-z][A-Za-z]{0,11}+)*+")
_GEOMETRY_ATTRIBUTES = frozenset(
    {"adj", "connectangles", "connectlocs", "coordorigin", "coordsize", "eqn", "fmla", "formulas", "from"}
    | {"inset", "limo", "matrix", "path", "points", "position", "style", "textboxrect", "to", "wrapcoords"}
)
_ENCODED = re.compile(r"[A-Za-z\d+/=\s]{120,}")
# Encoded copies of a shape, hashes of passwords, the path of a picture's original, and a date picker's
# copy of its text, which keeps the day of a birth date.
_DROPPED_ATTRIBUTES = frozenset(
    {"gfxdata", "equationxml", "hashValue", "saltValue", "hashData", "saltData", "althref", "fullDate"}
)
_DROPPED_ELEMENTS = (
    "binData",
    "fldData",
    "ink",
    "signatureline",
    "imgProps",
    "absPath",
    "webVideoPr",
)
# Names that people give, which can look like keywords: `jsmith`.
_GIVEN_NAMES = re.compile(
    r"(?:name|aliases)@val|(?:theme|\w+Scheme|font|custClr)@name|\w+@(?:typeface|ascii|hAnsi)"
)
_WRITTEN_ATTRIBUTES = frozenset(
    {"alt", "altText", "altTextSummary", "caption", "descr", "description", "displayText", "href", "label"}
    | {"prompt", "promptTitle", "error", "errorTitle", "string", "text", "title", "tooltip", "phldrT", "src"}
)
_NAMED_BY_PEOPLE = frozenset({"cNvPr", "docPr", "cSld", "section", "custShow"})
_DEFAULT_NAME = re.compile(
    r"(?:(?:Title|Subtitle|Text|Box|Content|Placeholder|Picture|Image|Chart|Table|Date|Footer|Header|Slide"
    r"|Number|Notes|Group|Object|Diagram|Rectangle|Rounded|Oval|Line|Straight|Arrow|Connector|Shape|Freeform"
    r"|AutoShape|Vertical|Frame|PlaceHolder|CustomShape|Google|Section|Two|Comparison|Only|Blank|Caption|and|with)"
    r"[ ;]?)+[\d;p ]{0,12}"
)
_SYNTAX_ELEMENTS = frozenset(
    {
        "posOffset",
        "align",
        "pctWidth",
        "pctHeight",
        "pctPosHOffset",
        "pctPosVOffset",
        "tableStyleId",
        "attrName",
    }
    | {"col", "colOff", "row", "rowOff", "x", "y", "sqref"}
)


class Sweeper:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        # A style's id or an author's name must be the same wherever it is used.
        self._name = cache(
            lambda name: name if STANDARD_TYPEFACE.fullmatch(name) else visitor.text(name, VOCABULARY)
        )
        self.author = cache(lambda name: clean_author(visitor, name))
        self._attribute = cache(self._clean_attribute)

    def word(self, word: str) -> str:
        return word if _SYNTAX.fullmatch(word) else self._name(word)

    def sweep(self, root: Element, settled: Settled) -> None:
        drop_foreign(root)
        for element in root.iter():
            name = local(element)
            if element.tail and not element.tail.isspace():
                element.tail = None
            if element.text and not element.text.isspace() and (element, "") not in settled:
                element.text = self._clean_text(element, name, element.text)
            for key, value in element.items():
                if (element, key) in settled or is_reference(key):
                    continue
                clean = self._attribute(name, key, value)
                if clean is None:
                    del element.attrib[key]
                elif clean != value:
                    element.set(key, clean)

    def _clean_text(self, element: Element, name: str, text: str) -> str:
        if name in _SYNTAX_ELEMENTS or local(element.getparent()) == "ClientData":
            return text if _GEOMETRY.fullmatch(text) else self.word(text)
        if ISO_DATE.fullmatch(text):
            return clean_date(self._visitor, text, name)
        return "" if _is_encoded(text) else self._visitor.text(text, PROSE)

    def _clean_attribute(self, element: str, key: str, value: str) -> str | None:
        namespace, name = split_name(key)
        if name in _DROPPED_ATTRIBUTES or (namespace and not _is_office(namespace)):
            return None
        if name == "author":
            return self.author(value)
        if name == "initials":
            return ""
        if hint := _hint_of(element, name, value):
            return self._visitor.text(value, hint)
        if ISO_DATE.fullmatch(value):
            return clean_date(self._visitor, value)
        return (
            None
            if _is_encoded(value) and name not in _GEOMETRY_ATTRIBUTES
            else self._markup(element, name, value)
        )

    def _markup(self, element: str, name: str, value: str) -> str:
        if name in ("Ignorable", "Requires"):
            return value
        if name in _GEOMETRY_ATTRIBUTES:
            return ";".join(
                each if _GEOMETRY.fullmatch(each) else self.word(each) for each in value.split(";")
            )
        if name == "id" and "_x0020_" in value:  # A VML shape's name.
            return self.word(value.replace("_x0020_", " ")).replace(" ", "_x0020_")
        return self._name(value) if _GIVEN_NAMES.fullmatch(f"{element}@{name}") else self.word(value)


def _hint_of(element: str, attribute: str, value: str) -> Hint | None:
    if attribute in ("href", "src"):
        return labelled("link")
    is_a_name = attribute == "name" and element in _NAMED_BY_PEOPLE and not _DEFAULT_NAME.fullmatch(value)
    return PROSE if is_a_name or attribute in _WRITTEN_ATTRIBUTES else None


def _is_encoded(text: str) -> bool:
    return bool(_ENCODED.fullmatch(text)) and max(map(len, text.split()), default=0) >= 60


@cache
def _is_office(namespace: str) -> bool:
    return bool(OFFICE_NAMESPACE.fullmatch(namespace))


def drop_foreign(root: Element) -> None:
    """Other programs' extensions, their namespaces, and Office's own opaque data."""
    if (namespace := split_name(str(root.tag))[0]) and not _is_office(namespace):
        raise FileFailure(FAILURE_MALFORMED)
    prefixes: set[str] = set()
    has_foreign = False
    for _, declaration in etree.iterwalk(root, events=("start-ns",)):
        prefix, namespace = cast(tuple[str | None, str], declaration)
        if _is_office(namespace) or not namespace:
            prefixes.add(prefix or "")
        else:
            has_foreign = True
    for element in named(root, *_DROPPED_ELEMENTS):
        remove_with_wrappers(element)
    if has_foreign:
        _keep_only(root, prefixes)


def _keep_only(root: Element, prefixes: set[str]) -> None:
    for element in list(root.iter()):
        namespace = split_name(str(element.tag))[0]
        if namespace and not _is_office(namespace):
            remove_with_wrappers(element)
        elif not prefixes.issuperset(element.get("Requires", "").split()):
            remove(element)
        for key, value in element.items():
            namespace, name = split_name(key)
            if namespace and not _is_office(namespace):
                del element.attrib[key]
            elif name == "Ignorable":
                element.set(key, " ".join(prefix for prefix in value.split() if prefix in prefixes))
    etree.cleanup_namespaces(root, keep_ns_prefixes=sorted(prefixes - {""}))
