"""A resource in XML, which is cleaned as the JSON that it stands for."""

from collections.abc import Iterator
from typing import Any

from lxml import etree

from scrubgate.fhir_types import RESOURCES
from scrubgate.parser.formats.fhir.elements import Object
from scrubgate.parser.formats.fhir.resources import Resources
from scrubgate.parser.formats.markup.trees import (
    DECLARATION,
    Element,
    legal_name,
    local_name,
    parsed,
    whole_text,
)
from scrubgate.parser.walk import Source, Visitor

_FHIR = "http://hl7.org/fhir"


def walk_xml(source: Source, visitor: Visitor) -> Iterator[bytes]:
    clean = Resources(visitor).cleaned(_resource(parsed(whole_text(source))))
    root = etree.Element(f"{{{_FHIR}}}{clean['resourceType']}", nsmap={None: _FHIR})
    _fill(root, clean)
    _indent(root, "\n")
    yield f"{DECLARATION}{etree.tostring(root, encoding='unicode')}\n".encode()


def _resource(element: Element) -> Object:
    return {"resourceType": local_name(element.tag), **_members(element)}


def _members(element: Element) -> Object:
    members: Object = {name: value for name, value in element.items() if name in ("id", "url")}
    listed: dict[str, list[Any]] = {}
    for child in element:
        key = local_name(child.tag)
        value, extras = _value(child)
        listed.setdefault(key, []).append(value)
        listed.setdefault(f"_{key}", []).append(extras)
    return members | {key: each if len(each) > 1 else each[0] for key, each in listed.items() if any(each)}


def _value(element: Element) -> tuple[Any, Object | None]:
    """With a primitive's id and extensions."""
    if local_name(element.tag) == "div":
        return etree.tostring(element, encoding="unicode", with_tail=False), None
    if len(element) == 1 and local_name(element[0].tag) in RESOURCES:
        return _resource(element[0]), None
    if text := element.get("value") or (element.text or "").strip():
        return text, _members(element) or None
    return _members(element), None


def _fill(element: Element, members: Object) -> None:
    is_a_resource = "resourceType" in members
    for key, value in members.items():
        if key == "resourceType" or key.startswith("_"):
            continue
        is_an_attribute = (
            not is_a_resource if key == "id" else key == "url" and str(element.tag).endswith("xtension")
        )
        if is_an_attribute and isinstance(value, str):
            element.set(key, value)
            continue
        extras = _listed(members.get(f"_{key}"))
        for index, item in enumerate(_listed(value)):
            _add(element, key, item, extras[index] if index < len(extras) else None)


def _add(parent: Element, key: str, item: Any, extras: Object | None) -> None:
    if key == "div":
        parent.append(parsed(item))
        return
    child = etree.SubElement(parent, f"{{{_FHIR}}}{legal_name(key)}")
    if isinstance(item, str):
        child.set("value", item)
        _fill(child, extras or {})
    elif "resourceType" in item:
        _fill(etree.SubElement(child, f"{{{_FHIR}}}{item['resourceType']}"), item)
    else:
        _fill(child, item)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _indent(element: Element, line_break: str) -> None:
    """Not inside a narrative, where a blank may show."""
    if len(element) and local_name(element.tag) != "div":
        element.text = inside = f"{line_break}  "
        for child in element:
            _indent(child, inside)
            child.tail = inside
        element[-1].tail = line_break
