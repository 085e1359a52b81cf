"""Every string, name and stream that the trailer leads to."""

import io
import re
from collections.abc import Iterator
from typing import Any

import pikepdf

from scrubgate.recheck.readers.pdf.accounting import inflated, unaccounted
from scrubgate.recheck.readers.pdf.pictures import files_of
from scrubgate.recheck.readers.pdf.vocabulary import is_syntax
from scrubgate.recheck.readers.plain import labelled, readings
from scrubgate.recheck.readers.source import ReadInner, Source, text_of
from scrubgate.v1 import common_pb2
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_FIELD, ROLE_KEY, ROLE_NUMBER, ROLE_PATH, ROLE_PROSE
from scrubgate.wire import FileFailure, Hint, Segment

_DATE = re.compile(r"D:(\d{4})(\d\d)(\d\d)[-+Z'\d]{0,13}")
_SYNTAX_KEYS = ("/Type", "/Subtype", "/Filter", "/Differences", "/Registry", "/Ordering")
_FONT_PROGRAM = re.compile(rb"\x00\x01\x00\x00|true|OTTO|ttcf|\x80\x01|\s*%!|\x01[\x00-\x04]")
_HEX_STRING = re.compile(rb"<((?:[0-9a-fA-F]{4}){9,})>")
_STRING_OR_COMMENT = re.compile(rb"\((?:[^()\\]|\\.)*\)|%([^\r\n]*)")
_INVISIBLE = re.compile(rb"3\s+Tr\b")
_LARGEST_GLYPH_PIXELS = 512
_LARGEST_COLOUR_TABLE = 1024
# The keys of these dictionaries say nothing of what their values are.
_COLLECTIONS = ("/XObject", "/Pattern", "/Shading", "/CharProcs", "/EF", "/AP")


class Objects:
    def __init__(self, source: Source, read_inner: ReadInner) -> None:
        self._source, self._read_inner = source, read_inner
        self.reached: set[int] = set()
        self.drawings: list[Any] = []  # Forms and patterns.
        self.has_invisible_text = False
        self._names: dict[str, None] = {}

    def read(self, pdf: pikepdf.Pdf) -> Iterator[Segment]:
        for value, key, owner in self._reachable(pdf):
            if isinstance(value, pikepdf.Stream):
                yield from self._stream(value, key, owner)
            elif isinstance(value, pikepdf.String) and key not in _SYNTAX_KEYS:
                yield from _string(value, key, owner)
            elif isinstance(value, pikepdf.Name) and key not in _SYNTAX_KEYS:
                self._names[_name(value)] = None
        for name in self._names:
            if not is_syntax(name[1:]):
                yield from readings(name[1:], Hint(ROLE_NUMBER))

    def _reachable(self, pdf: pikepdf.Pdf) -> Iterator[tuple[Any, str, Any]]:
        """Each object, with the key that it is under and the dictionary that has the key."""
        waiting: list[tuple[Any, str, Any]] = [(pdf.trailer, "", None)]
        while waiting:
            value, key, owner = waiting.pop()
            if not isinstance(value, pikepdf.Object) or value.objgen[0] in self.reached:
                continue
            if value.is_indirect:
                self.reached.add(value.objgen[0])
            yield value, key, owner
            if isinstance(value, pikepdf.Array):
                waiting += [(item, key, owner) for item in _without_colour_table(list(value))]
            elif isinstance(value, pikepdf.Dictionary | pikepdf.Stream):
                is_collection = key in _COLLECTIONS and isinstance(value, pikepdf.Dictionary)
                for name, item in value.items():
                    self._names[name] = None
                    waiting.append((item, key, owner) if is_collection else (item, name, value))

    def _stream(self, stream: Any, key: str, owner: Any) -> Iterator[Segment]:
        if stream.get("/Subtype") == pikepdf.Name.Image:
            is_read_with_its_owner = key == "/SMask" and owner.get("/Subtype") == pikepdf.Name.Image
            for file in () if is_read_with_its_owner else files_of(stream):
                yield from self.inner(file, "")
            return
        data = inflated(stream)
        if key == "/EF":
            yield from self.inner(data, str(owner.get("/UF", owner.get("/F", ""))))
        elif key in ("/Contents", "/XObject", "/Pattern", "/AP", "/G", "/CharProcs"):
            if key not in ("/Contents", "/CharProcs"):
                self.drawings.append(stream)
            self.has_invisible_text |= _INVISIBLE.search(data) is not None
            yield from _beside_the_text(stream, data, is_glyph=key == "/CharProcs")
        else:
            yield from _support(stream, data, key)

    def inner(self, data: bytes, name: str) -> Iterator[Segment]:
        return self._read_inner(self._source.inner(io.BytesIO(data), name))


def _support(stream: Any, data: bytes, key: str) -> Iterator[Segment]:
    """The streams of fonts and of colours. Any other kind is refused."""
    if key in ("/ToUnicode", "/Encoding"):
        yield from _comments(data)
        for long_target in _HEX_STRING.findall(data):
            text = bytes.fromhex(long_target.decode()).decode("utf_16_be", "replace")
            yield from readings(text, Hint(ROLE_PROSE))
    elif key.startswith("/FontFile"):
        if not _FONT_PROGRAM.match(data):
            raise unaccounted()
    elif stream.get("/FunctionType") == 4:
        yield from _comments(data)
    elif not (key == "/CIDToGIDMap" or "/FunctionType" in stream or "/ShadingType" in stream):
        raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)


def _without_colour_table(items: list[Any]) -> list[Any]:
    is_table = len(items) == 4 and items[0] == pikepdf.Name.Indexed and isinstance(items[3], pikepdf.String)
    return items[:3] if is_table and len(bytes(items[3])) <= _LARGEST_COLOUR_TABLE else items


def _name(name: Any) -> str:
    return text_of(
        re.sub(rb"#([0-9a-fA-F]{2})", lambda code: bytes.fromhex(code[1].decode()), name.unparse())
    )


def _string(string: Any, key: str, owner: Any) -> list[Segment]:
    text = bytes(string).decode(errors="replace") if key == "/URI" else str(string)
    if date := _DATE.fullmatch(text):
        return readings("-".join(date.groups()), Hint(ROLE_FIELD, "date"))
    if key in ("/F", "/UF"):
        return readings(text, Hint(ROLE_PATH))
    if key == "/V":
        label = str(owner.get("/TU", owner.get("/T", ""))).rstrip(": ")
        return readings(text, labelled(ROLE_FIELD, label, label))
    if key == "/TU" or (key == "/T" and owner.get("/Subtype", pikepdf.Name.Widget) == pikepdf.Name.Widget):
        return readings(text, Hint(ROLE_KEY))
    return readings(text, Hint(ROLE_CODE if key in ("/URI", "/DA", "/JS") else ROLE_PROSE))


def _beside_the_text(stream: Any, data: bytes, *, is_glyph: bool) -> Iterator[Segment]:
    """What a content stream holds that is not drawn as text."""
    if not is_glyph:
        yield from _comments(data)
    for instruction in pikepdf.parse_content_stream(stream, "BDC DP BI ID EI" + " Tj TJ ' \"" * is_glyph):
        if isinstance(instruction, pikepdf.ContentStreamInlineImage):
            bitmap = instruction.iimage
            if not (is_glyph and bitmap.image_mask and max(bitmap.size) <= _LARGEST_GLYPH_PIXELS):
                raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
        elif is_glyph:
            raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
        else:
            for text in _strings_in(list(instruction.operands)):
                yield from readings(text, Hint(ROLE_PROSE))


def _strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, pikepdf.String):
        yield str(value)
    elif isinstance(value, list | pikepdf.Array | pikepdf.Dictionary):
        for item in value.values() if isinstance(value, pikepdf.Dictionary) else value:
            yield from _strings_in(item)


def _comments(data: bytes) -> Iterator[Segment]:
    for comment in filter(None, _STRING_OR_COMMENT.findall(data) if b"%" in data else ()):
        yield from readings(text_of(comment), Hint(ROLE_PROSE))
