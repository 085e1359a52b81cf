"""Shared, inline and rich strings."""

import re
from collections.abc import Callable, Iterator
from xml.sax.saxutils import escape, quoteattr

from scrubgate.parser.formats.office.elements import Element, local
from scrubgate.parser.formats.office.workbook.values import (
    Run,
    Value,
    escaped,
    shortened,
    text_value,
    unescaped,
)

DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'

_MAX_CELL_CHARS = 32_767
_LOOKS = {"b", "i", "strike", "outline", "shadow", "condense", "extend", "color", "sz", "u", "vertAlign"}
_LOOKS |= {"charset", "family", "scheme"}
_LOOK_ATTRIBUTES = {"val", "auto", "indexed", "rgb", "theme", "tint"}
_LOOK = re.compile(
    r"-?\d{1,3}(?:\.\d+)?(?:[eE]-?\d+)?|[0-9A-Fa-f]{6}(?:[0-9A-Fa-f]{2})?|true|false|none|major|minor|baseline"
    r"|(?:super|sub)script|(?:single|double)(?:Accounting)?"
)
_IS_PLAIN = re.compile(r"[^\x00-\x1f&<>\ud800-\udfff\ufffe\uffff]*").fullmatch


def read_string(element: Element, typeface: Callable[[str], str]) -> Value:
    """Phonetic runs are left behind: they spell out the names beside them."""
    if len(element) == 1 and str(element[0].tag).endswith("}t"):
        return text_value(unescaped(element[0].text or ""))
    runs = [
        Run("", unescaped(child.text or ""))
        if local(child) == "t"
        else Run(_properties(child.find("{*}rPr"), typeface), unescaped(child.findtext("{*}t") or ""))
        for child in element.iterchildren("{*}t", "{*}r")
    ]
    return text_value("".join(run.text for run in runs), runs if any(run.properties for run in runs) else ())


def _properties(element: Element | None, typeface: Callable[[str], str]) -> str:
    written = ""
    for child in () if element is None else element:
        if (name := local(child)) == "rFont":
            written += f"<rFont val={quoteattr(typeface(child.get('val', '')))}/>"
        elif name in _LOOKS:
            looks = ((key, value) for key, value in child.items() if key in _LOOK_ATTRIBUTES)
            written += "<{}{}/>".format(
                name, "".join(f' {k!s}="{v!s}"' for k, v in looks if _LOOK.fullmatch(v))
            )
    return written and f"<rPr>{written}</rPr>"


def text_xml(text: str) -> str:
    if len(text) > _MAX_CELL_CHARS:
        text = shortened(text, _MAX_CELL_CHARS)
    return text if _IS_PLAIN(text) and "_x" not in text else escape(escaped(text))


def string_xml(value: Value) -> str:
    if value.runs and len(value.stored) <= _MAX_CELL_CHARS:
        return "".join(
            f'<r>{looks}<t xml:space="preserve">{text_xml(text)}</t></r>' for looks, text in value.runs
        )
    is_padded = len(value.text) != len(value.stored) or "\n" in value.stored
    return ('<t xml:space="preserve">' if is_padded else "<t>") + text_xml(value.stored) + "</t>"


class CleanStrings:
    """The new shared strings. Only what a cell of the output shows gets in."""

    def __init__(self) -> None:
        self._indexes: dict[str, int] = {}

    def index(self, value: Value) -> int:
        return self._indexes.setdefault(string_xml(value), len(self._indexes))

    def chunks(self, namespace: str) -> Iterator[bytes]:
        yield f'{DECLARATION}<sst xmlns="{namespace}">'.encode()
        strings = list(self._indexes)
        for start in range(0, len(strings), 4096):
            yield "<si>{}</si>".format("</si><si>".join(strings[start : start + 4096])).encode()
        yield b"</sst>"
