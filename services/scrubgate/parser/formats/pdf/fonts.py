"""What each code of a font says, and how far it advances."""

import ctypes
import re
import unicodedata
from collections.abc import Iterator
from statistics import fmean
from typing import Any, NamedTuple

from pymupdf import mupdf

from scrubgate.parser.formats.pdf.fresh import Node
from scrubgate.parser.formats.pdf.original import LIBRARY_ERRORS, Original
from scrubgate.parser.formats.pdf.syntax import Ref, operations

_SYMBOLS = re.compile(r"(?i)symbol|dings|dingbats|awesome|icons|emoji|MT.?Extra|CM(?:EX|SY|MI)\d|MS[AB]M\d")
_TWO_BYTES = re.compile(r"Identity|UCS2|UTF16|^[HV]$")
_UNREADABLE = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\ud800-\uf8ff\ufffd-\uffff\U000f0000-\U0010ffff]")
_LONGEST_LIGATURE = 8
_MOST_MAPPED_CODES = 1 << 18


class Glyph(NamedTuple):
    code: bytes
    text: str  # Empty if it cannot be read. Otherwise one space, or no white space at all.
    advance: float


class Font:
    def __init__(self, original: Original, source: Any) -> None:
        self._original = original
        self.source = original.dictionary(source)
        self.subtype = original.name(source, "Subtype")
        self.node = Node()
        # What is still on a page once it is cleaned.
        self.shown: dict[bytes, str] = {}
        self.glyphs: dict[bytes, Glyph] = {}
        self.differences = dict(self._differences())
        self._to_unicode = dict(_mapped(original.stream(self.source.get("ToUnicode"))))
        name = original.name(source, "BaseFont")
        self._is_symbols = bool(_SYMBOLS.search(name)) and "Segoe" not in name  # That one has letters too.
        self._loaded: Any = None if self.subtype == "Type3" else self._load(source)
        self.is_vertical = bool(self._loaded and self._loaded.wmode)
        self.code_ranges = self._code_ranges()
        self._code = re.compile(b"(?s)" + b"|".join([*(_pattern(*each) for each in self.code_ranges), b"."]))
        self._scale = (original.numbers(source, "FontMatrix", count=6) or [0.001])[0]
        widths = original.numbers(source, "Widths") if self.subtype == "Type3" else []
        self._widths = dict(enumerate(widths, int(original.number(source, "FirstChar"))))
        # The size of a Type 3 font's letters is its own affair.
        self.em = abs(2 * fmean(filter(None, widths)) * self._scale) if any(widths) else 1.0

    @property
    def is_embedded(self) -> bool:
        return bool(self._loaded and self._loaded.is_embedded)

    @property
    def likeness(self) -> str:
        """The nearest of the fonts that every viewer has."""
        name = self._original.name(self.source, "BaseFont").lower()
        is_bold = bool(re.search("bold|black|heavy|cmbx", name))
        if re.search("courier|mono|consol|cmtt", name):
            return "Courier-Bold" if is_bold else "Courier"
        if re.search(
            r"times|roman|(?<!sans)serif|georgia|garamond|cambria|century|book|minion|cmr|cmbx", name
        ):
            return "Times-Bold" if is_bold else "Times-Roman"
        return "Helvetica-Bold" if is_bold else "Helvetica"

    def decoded(self, string: bytes) -> list[Glyph]:
        known = self.glyphs
        return [known.get(code) or self._learn(code) for code in self._code.findall(string)]

    def cid(self, code: bytes) -> int:
        if not self._loaded:
            return -1
        return int(mupdf.ll_pdf_lookup_cmap(self._loaded.encoding, int.from_bytes(code)))

    def _learn(self, code: bytes) -> Glyph:
        number, cid = int.from_bytes(code), self.cid(code)
        text = readable(self._to_unicode.get(number, ""))
        # A map that gives private codes is there because the font's own encoding says nothing true.
        if not text and (self.subtype != "Type0" or number not in self._to_unicode):
            text = readable(self._by_glyph_name(number)) or readable(self._by_encoding(cid))
        if cid < 0:
            advance = self._widths.get(number, 0) * self._scale
        else:
            metrics = mupdf.ll_pdf_lookup_vmtx if self.is_vertical else mupdf.ll_pdf_lookup_hmtx
            advance = metrics(self._loaded, cid).w / 1000
        self.glyphs[code] = Glyph(code, text or ("•" if self._is_symbols else ""), advance)
        return self.glyphs[code]

    def _by_glyph_name(self, number: int) -> str:
        name = self.differences.get(number, "")
        if self.subtype == "Type3" and name == f"a{number}":  # As pdfTeX names them.
            return chr(number)
        letters = (
            mupdf.fz_unicode_from_glyph_name_strict(part) for part in name.partition(".")[0].split("_")
        )
        return "".join(map(chr, letters)) if name.isascii() else ""

    def _by_encoding(self, cid: int) -> str:
        loaded = self._loaded
        # Such a subset numbers its glyphs as it meets them, and any reading of them is a guess.
        is_renumbered = (
            self.subtype == "TrueType"
            and self.is_embedded
            and ("Encoding" not in self.source or self._original.number(self.source, "FirstChar") == 1)
        )
        if cid < 0 or is_renumbered or (self.subtype != "Type0" and cid in self.differences):
            return ""
        if self.subtype == "Type0":
            return chr(max(0, mupdf.ll_pdf_lookup_cmap(loaded.to_unicode, cid))) if loaded.to_unicode else ""
        if cid >= loaded.cid_to_ucs_len:
            return ""
        return chr((ctypes.c_ushort * loaded.cid_to_ucs_len).from_address(int(loaded.cid_to_ucs))[cid])

    def _load(self, source: Any) -> Any:
        pdf = self._original.pdf
        try:
            if not isinstance(source, Ref):
                source = self._original.added(self.source)
            reference = mupdf.pdf_new_indirect(pdf, source.number, 0)
            return mupdf.ll_pdf_load_font(pdf.m_internal, None, reference.m_internal) if self.source else None
        except LIBRARY_ERRORS:
            return None

    def _differences(self) -> Iterator[tuple[int, str]]:
        code = 0
        for each in map(self._original.get, self._original.array(self.source, "Encoding", "Differences")):
            if isinstance(each, str):
                yield code, each
                code += 1
            elif isinstance(each, int):
                code = each

    def _code_ranges(self) -> list[tuple[bytes, bytes]]:
        if self.subtype != "Type0":
            return [(b"\0", b"\xff")]
        encoding = self.source.get("Encoding")
        name = self._original.name(encoding)
        if name and not _TWO_BYTES.search(name):
            kana = [(b"\xa0", b"\xdf")] if "RKSJ" in name else []
            return [(b"\0", b"\x80"), *kana, (b"\x81\0", b"\xfe\xff")]
        declared = [
            (low, high)
            for operator, operands in operations(self._original.stream(encoding))
            if operator == b"endcodespacerange" and all(isinstance(each, bytes) for each in operands)
            for low, high in zip(operands[::2], operands[1::2], strict=False)
            if 0 < len(low) == len(high) <= 4 and all(a <= b for a, b in zip(low, high, strict=True))
        ]
        return declared[:100] or [(b"\0\0", b"\xff\xff")]


def readable(text: str) -> str:
    if text.isspace():
        return " "
    if _UNREADABLE.search(text) or len(text) > _LONGEST_LIGATURE:
        return ""
    # Ligatures, and the shapes of Arabic and Hebrew letters.
    is_a_shape = "\ufb00" <= text < "\ufe00" or "\ufe70" <= text < "\ufeff"
    text = unicodedata.normalize("NFKC", text) if is_a_shape else text
    # A soft hyphen that is drawn is a hyphen.
    return "".join(text.split()).replace("\xad", "-")


def _pattern(low: bytes, high: bytes) -> bytes:
    return b"".join(rb"[\x%02x-\x%02x]" % pair for pair in zip(low, high, strict=True))


def _mapped(cmap: bytes) -> Iterator[tuple[int, str]]:
    budget = _MOST_MAPPED_CODES
    for operator, operands in operations(cmap):
        ranges: Iterator[tuple[Any, Any, Any]] = iter(())
        if operator == b"endbfchar":
            ranges = zip(operands[::2], operands[::2], operands[1::2], strict=False)
        elif operator == b"endbfrange":
            ranges = zip(operands[::3], operands[1::3], operands[2::3], strict=False)
        for low, high, target in ranges:
            if isinstance(low, bytes) and isinstance(high, bytes):
                codes = range(int.from_bytes(low[:4]), int.from_bytes(high[:4]) + 1)[:budget]
                budget -= len(codes)
                yield from zip(codes, _texts(target), strict=False)


def _texts(target: Any) -> Iterator[str]:
    if isinstance(target, list):
        yield from (next(_texts(each), "") for each in target)
    elif isinstance(target, bytes) and (text := target.rjust(2, b"\0").decode("utf_16_be", "replace")):
        yield from (text[:-1] + chr(last) for last in range(ord(text[-1]), 0x110000))
