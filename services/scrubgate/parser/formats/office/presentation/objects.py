"""Gives each embedded object its picture in DrawingML, so that a slide needs no VML."""

from copy import deepcopy

from lxml import etree

from scrubgate.parser.formats.office.elements import (
    Element,
    children,
    key_of,
    named,
    parsed_vml,
    split_name,
    value_of,
)
from scrubgate.parser.formats.office.package import Part
from scrubgate.parser.formats.office.stored import Relationship


def modernise_objects(part: Part, root: Element) -> None:
    for frame in named(root, "graphicFrame"):
        if not (forms := named(frame, "oleObj")):
            continue
        embedded = forms[-1]
        for holder in named(frame, "graphicData")[:1]:
            holder[:] = [embedded]
        shape = str(embedded.attrib.pop("spid", ""))
        if not named(embedded, "pic") and key_of(embedded, "id") and (preview := _preview(part, shape)):
            part.relationships[f"preview of {shape}"] = preview
            embedded.append(_picture(frame, embedded, f"preview of {shape}"))


def _preview(part: Part, shape_id: str) -> Relationship | None:
    stored = part.package.stored
    for drawing in part.relationships.values():
        if drawing.kind == "vmlDrawing" and stored.has(drawing.target):
            for shape in named(parsed_vml(stored.chunks(drawing.target)), "shape"):
                if shape_id in (shape.get("id"), value_of(shape, "spid")):
                    picture = next(children(shape, "imagedata"), None)
                    return stored.relationships(drawing.target).get(value_of(picture, "relid"))
    return None


def _picture(frame: Element, embedded: Element, identifier: str) -> Element:
    keys = (frame.tag, named(frame, "graphic")[0].tag, key_of(embedded, "id"))
    slide, drawing, relationships = (split_name(str(key))[0] for key in keys)
    picture = etree.Element(f"{{{slide}}}pic")
    names, fill, shape = (
        etree.SubElement(picture, f"{{{slide}}}{tag}") for tag in ("nvPicPr", "blipFill", "spPr")
    )
    etree.SubElement(names, f"{{{slide}}}cNvPr", id="0", name="")
    names.extend(etree.Element(f"{{{slide}}}{tag}") for tag in ("cNvPicPr", "nvPr"))
    etree.SubElement(fill, f"{{{drawing}}}blip", {f"{{{relationships}}}embed": identifier})
    etree.SubElement(fill, f"{{{drawing}}}stretch")
    place = etree.SubElement(shape, f"{{{drawing}}}xfrm")
    place.extend(deepcopy(corner) for box in children(frame, "xfrm") for corner in box)
    etree.SubElement(shape, f"{{{drawing}}}prstGeom", prst="rect")
    return picture
