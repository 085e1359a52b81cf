"""Shared, inline and rich strings."""

import re
from collections.abc import Callable, Iterable, Iterator
from html import escape

from scrubgate.parser.formats.office.elements import Element, local
from scrubgate.parser.formats.office.workbook.streams import Stream, token_text
from scrubgate.parser.formats.office.workbook.values import (
    Run,
    Value,
    escaped,
    shortened,
    text_value,
    unescaped,
)
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_COUNT
from scrubgate.wire import FileFailure

DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'

PLAIN_TEXT = '<t(?: xml:space="preserve")?>([^<]*+)</t>'

_MAX_SHARED_STRINGS = 4_000_000
_MAX_CELL_CHARS = 32_767
_LOOKS = {"b", "i", "strike", "outline", "shadow", "condense", "extend", "color", "sz", "u", "vertAlign"}
_LOOKS |= {"charset", "family", "scheme"}
_LOOK_ATTRIBUTES = {"val", "auto", "indexed", "rgb", "theme", "tint"}
_LOOK = re.compile(
    r"-?\d{1,3}(?:\.\d+)?(?:[eE]-?\d+)?|[0-9A-Fa-f]{6}(?:[0-9A-Fa-f]{2})?|true|false|none|major|minor|baseline"
    r"|(?:super|sub)script|(?:single|double)(?:Accounting)?"
)
_NEEDS_NO_CARE = re.compile(r"(?! )[^\x00-\x1f&<>\ud800-\udfff\ufffe\uffff]{0,9999}+(?<! )").fullmatch


def shared_strings(chunks: Iterable[bytes], typeface: Callable[[str], str]) -> list[Value]:
    strings: list[Value] = []
    stream = Stream(chunks, "sst", "si", f"<si>{PLAIN_TEXT}</si>")
    for item in stream:
        if isinstance(item, list):
            strings += [text_value(unescaped(token_text(text))) for text, _ in item]
        else:
            strings.append(read_string(item, typeface))
        if len(strings) > _MAX_SHARED_STRINGS:
            raise FileFailure(FAILURE_LIMIT_COUNT)
    stream.rest()
    return strings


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
            written += f'<rFont val="{escape(typeface(child.get("val", "")))}"/>'
        elif name in _LOOKS:
            looks = ((key, value) for key, value in child.items() if key in _LOOK_ATTRIBUTES)
            written += "<{}{}/>".format(
                name, "".join(f' {k!s}="{v!s}"' for k, v in looks if _LOOK.fullmatch(v))
            )
    return written and f"<rPr>{written}</rPr>"


def text_xml(text: str) -> str:
    return escape(escaped(shortened(text, _MAX_CELL_CHARS)), quote=False)


def string_xml(value: Value) -> str:
    if not value.runs and _NEEDS_NO_CARE(value.stored) and "_x" not in value.stored:
        return f"<t>{value.stored}</t>"
    if value.runs and len(value.stored) <= _MAX_CELL_CHARS:
        return "".join(
            f'<r>{looks}<t xml:space="preserve">{text_xml(text)}</t></r>' for looks, text in value.runs
        )
    return f'<t xml:space="preserve">{text_xml(value.stored)}</t>'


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
