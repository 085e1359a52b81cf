"""Cuts HTML into tokens that add up to the source. `html.parser` keeps neither bytes nor offsets."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from scrubgate.parser.formats.markup.html_vocabulary import TAGS

_MARKUP = re.compile(
    r"""
    <!--(?P<comment>.*?)(?:--!?>|(?<=<!--)-?>|\Z)
  | <[!?](?P<declaration>[^>]*+)>?
  | </?(?P<name>[A-Za-z][\w:.-]*+)(?=[\s/>])
    (?P<attributes>(?:[^<>=]++|=\s*+(?:"[^"]*+"|'[^']*+')|=|(?!))*+)(?P<closed>>)?
    """,
    re.DOTALL | re.VERBOSE,
)
_RAW_TEXT_ENDS = {
    name: re.compile(rf"</{name}[\s/>]|\Z", re.IGNORECASE)
    for name in ("script", "style", "textarea", "title")
}


class Tag(NamedTuple):
    name: str
    attributes: str
    is_end: bool


class Text(NamedTuple):
    raw: str
    inside: str = ""  # Set in the elements whose content is not markup.


class Aside(NamedTuple):
    """A comment or a declaration."""

    opening: str
    raw: str
    closing: str


def tokens(page: str) -> Iterator[Tag | Text | Aside]:
    written = position = 0
    while found := _MARKUP.search(page, position):
        position = found.end()
        name = found["name"]
        if name and not (found["closed"] and _is_tag(name, found["attributes"])):
            continue
        if written < found.start():
            yield Text(page[written : found.start()])
        if name:
            is_end = found[0].startswith("</")
            yield Tag(name, found["attributes"], is_end)
            ends = None if is_end else _RAW_TEXT_ENDS.get(name.lower())
            if ends and not found[0].endswith("/>") and (end := ends.search(page, position)):
                yield Text(page[position : end.start()], name.lower())
                position = end.start()
        else:
            start, stop = found.span("declaration" if found["comment"] is None else "comment")
            yield Aside(page[found.start() : start], page[start:stop], page[stop:position])
        written = position
    if written < len(page):
        yield Text(page[written:])


def _is_tag(name: str, attributes: str) -> bool:
    """People write `<Jane Doe>` and `<j.doe>` without escaping them."""
    return name.lower() in TAGS or "=" in attributes or (name.islower() and "." not in name) or ":" in name
