"""Fonts in the new file. Their maps are written anew, for the codes that are still shown."""

import re
from typing import Any

from scrubgate.parser.formats.pdf.copier import Copier
from scrubgate.parser.formats.pdf.fonts import Font
from scrubgate.parser.formats.pdf.fresh import Node
from scrubgate.parser.formats.pdf.original import Original
from scrubgate.parser.formats.pdf.syntax import Dict, Ref, are_numbers, operations, spelled

_PROGRAMS = ("FontFile", "FontFile2", "FontFile3")
_ORDERINGS = ("Identity", "Japan1", "GB1", "CNS1", "Korea1", "KR")
_OUTLINE_OPERATOR = re.compile(rb"d[01]?|[qQmlcvyhSsfFnwJjMgGkK]|[fBbW]\*?|re|cm|rg|RG")
_BITMAP_KEYS = {"W": "Width", "H": "Height", "D": "Decode", "F": "Filter", "DP": "DecodeParms"}
_BITMAP_FILTER = re.compile(r"CCF|CCITTFaxDecode|Fl|FlateDecode|A85|ASCII85Decode|AHx|RL|LZW|")
_LARGEST_GLYPH_PIXELS = 512


class Fonts:
    def __init__(self, original: Original, copier: Copier) -> None:
        self._original, self._copier = original, copier
        self._fonts: dict[bytes, Font] = {}
        self._standard: dict[str, Node] = {}
        self._programs: dict[Ref, Node] = {}

    def of(self, source: Any) -> Font:
        key = spelled(source, lambda ref: ref.number)
        if key not in self._fonts:
            font = self._fonts[key] = Font(self._original, source)
            font.node.value = self._copy(font, font.source)
        return self._fonts[key]

    def standard(self, name: str) -> Node:
        encoding = None if name == "ZapfDingbats" else "WinAnsiEncoding"
        font = {"Type": "Font", "Subtype": "Type1", "BaseFont": name, "Encoding": encoding}
        return self._standard.setdefault(name, Node(font))

    def finish(self) -> None:
        for font in self._fonts.values():
            shown = sorted(font.shown.items())
            entries = font.node.value
            texts = [(code, spelled(text.encode("utf_16_be"))) for code, text in shown]
            entries["ToUnicode"] = Node().fill({}, cmap(font.code_ranges, b"bfchar", texts, font.is_vertical))
            if font.subtype != "Type0":
                self._finish_simple(font, [code[0] for code, _ in shown])
            elif not entries["Encoding"]:
                cids = [(code, b"%d" % max(0, font.cid(code))) for code, _ in shown]
                header = {"Type": "CMap", "CMapName": "Custom", "WMode": int(font.is_vertical)}
                entries["Encoding"] = Node().fill(
                    header, cmap(font.code_ranges, b"cidchar", cids, font.is_vertical)
                )

    def _copy(self, font: Font, source: Any, *, is_descendant: bool = False) -> Dict:
        original, copier = self._original, self._copier
        source = original.dictionary(source)
        entries = {"Type": "Font", **copier.entries(source, "font")}
        if descriptor := original.dictionary(source, "FontDescriptor"):
            # What MuPDF could not load as a font may be anything.
            programs = [key for key in _PROGRAMS if font.is_embedded and key in descriptor][:1]
            kept = {key: self._program(descriptor[key]) for key in programs}
            entries["FontDescriptor"] = Node(copier.entries(descriptor, "descriptor") | kept)
        if is_descendant:
            ordering = original.text(source, "CIDSystemInfo", "Ordering")
            entries["CIDSystemInfo"] = {
                "Registry": b"Adobe",
                "Ordering": (ordering if ordering in _ORDERINGS else "Identity").encode(),
                "Supplement": original.number(source, "CIDSystemInfo", "Supplement"),
            }
            if glyph_numbers := original.stream(source.get("CIDToGIDMap")):
                entries["CIDToGIDMap"] = Node().fill({}, glyph_numbers)
            elif entries.get("Subtype") == "CIDFontType2":
                entries["CIDToGIDMap"] = "Identity"
            return entries
        base = original.get(source, "Encoding", "BaseEncoding") or source.get("Encoding")
        entries["Encoding"] = copier.name(base)
        if descendants := original.array(source, "DescendantFonts"):
            entries["DescendantFonts"] = [Node(self._copy(font, descendants[0], is_descendant=True))]
        return entries

    def _program(self, source: Any) -> Node | None:
        original = self._original
        if not original.is_stream(source):
            return None
        if source not in self._programs:
            lengths = ("Length1", "Length2", "Length3")
            header = {key: self._copier.plain(original.get(source, key)) for key in lengths}
            header["Subtype"] = self._copier.name(original.get(source, "Subtype"))
            self._programs[source] = Node().fill(header, original.stream(source))
        return self._programs[source]

    def _finish_simple(self, font: Font, codes: list[int]) -> None:
        entries = font.node.value
        names = {code: font.differences[code] for code in codes if code in font.differences}
        if font.subtype == "Type3":
            sources = self._original.dictionary(font.source, "CharProcs")
            entries["CharProcs"] = {
                f"a{code}": Node().fill({}, _glyph(self._original.stream(sources.get(name))))
                for code, name in names.items()
            }
            names = {code: f"a{code}" for code in names}
        if font.differences:
            differences = [each for entry in names.items() for each in entry]
            entries["Encoding"] = {"BaseEncoding": entries["Encoding"], "Differences": differences}


def cmap(
    code_ranges: list[tuple[bytes, bytes]],
    section: bytes,
    entries: list[tuple[bytes, bytes]],
    is_vertical: bool = False,
) -> bytes:
    lines = [
        b"/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /Custom def",
        b"/WMode %d def %d begincodespacerange" % (is_vertical, len(code_ranges)),
        *(spelled(low) + spelled(high) for low, high in code_ranges),
        b"endcodespacerange",
    ]
    for start in range(0, len(entries), 100):
        batch = [b"%b %b" % (spelled(code), target) for code, target in entries[start : start + 100]]
        lines += [b"%d begin%b" % (len(batch), section), *batch, b"end" + section]
    return b"\n".join([*lines, b"endcmap CMapName currentdict /CMap defineresource pop end end\n"])


def _glyph(procedure: bytes) -> bytes:
    """A Type 3 glyph keeps its outline, or its bitmap if that is the size of a letter."""
    lines = []
    for operator, operands in operations(procedure):
        if operator == b"ID":
            lines.append(_bitmap(*operands))
        elif _OUTLINE_OPERATOR.fullmatch(operator) and are_numbers(operands):
            lines.append(b" ".join([*map(spelled, operands), operator]))
    return b"\n".join(lines) or b"0 0 d0"


def _bitmap(header: Dict, data: bytes) -> bytes:
    kept: Dict = {short: header.get(short, header.get(long)) for short, long in _BITMAP_KEYS.items()}
    size, parameters = [kept["W"], kept["H"]], kept["DP"] if isinstance(kept["DP"], dict) else {}
    kept["DP"] = {key: parameters.get(key) for key in ("K", "Columns", "Rows", "BlackIs1")}
    is_plain = all(isinstance(each, int | None) for each in kept["DP"].values()) and are_numbers(
        kept["D"] or []
    )
    if not (header.get("IM") or header.get("ImageMask")) or not _BITMAP_FILTER.fullmatch(
        str(kept["F"] or "")
    ):
        return b""
    if not (is_plain and are_numbers(size) and max(size) <= _LARGEST_GLYPH_PIXELS):
        return b""
    return b"BI /IM true %b ID %b\nEI" % (spelled(kept)[2:-2], data)
