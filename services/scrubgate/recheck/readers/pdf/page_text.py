"""The text that is drawn, whether or not it can be seen."""

import ctypes
import io
import re
from collections.abc import Iterator
from typing import Any

import pikepdf
import pypdfium2
from pypdfium2 import raw

from scrubgate.recheck.readers.pdf.accounting import inflated
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure

# A gap of this many heights between two numbers parts two cells.
_CELL_GAP = 0.7
_SPACE_BESIDE_A_DIGIT = re.compile(r"(?<=\d) | (?=\d)")
_DRAWN = re.compile(rb"(/[^\s/]+)\s+Do\b")
_HIDES_GLYPHS = b"/ActualText"


def staged(pdf: pikepdf.Pdf, drawings: list[Any]) -> bytes:
    """A copy in which PDFium reads glyphs, not what stands for them, and each loose drawing is a page."""
    drawn: set[tuple[int, int]] = set()
    for page in pdf.pages:
        contents = page.obj.get("/Contents", pikepdf.Array())
        for stream in contents if isinstance(contents, pikepdf.Array) else [contents]:
            _prepare(stream, page.obj, drawn)
    for drawing in drawings:
        _prepare(drawing, drawing, drawn)
    for drawing in drawings:
        if drawing.objgen not in drawn:
            page = pdf.add_blank_page()
            page.obj.Contents, page.obj.Resources = drawing, drawing.get("/Resources", pikepdf.Dictionary())
    file = io.BytesIO()
    pdf.save(file, compress_streams=False, stream_decode_level=pikepdf.StreamDecodeLevel.none)
    return file.getvalue()


def _prepare(stream: Any, owner: Any, drawn: set[tuple[int, int]]) -> None:
    data = inflated(stream)
    objects = owner.get("/Resources", {}).get("/XObject", {})
    names = {name.decode("latin_1") for name in _DRAWN.findall(data)}
    drawn.update(objects[name].objgen for name in names if name in objects)
    if _HIDES_GLYPHS in data:
        stream.write(data.replace(_HIDES_GLYPHS, b"/Alt"))


def page_texts(data: bytes) -> Iterator[str]:
    document = pypdfium2.PdfDocument(data)
    for page in document:
        text_page = page.get_textpage()
        handle, indexes = text_page.raw, range(text_page.count_chars())
        has_no_map = raw.FPDFText_HasUnicodeMapError
        if any(has_no_map(handle, index) == 1 for index in indexes):
            raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
        yield _with_cells_parted(text_page.get_text_range(), handle)
        page.close()


def _with_cells_parted(text: str, handle: Any) -> str:
    """PDFium writes one space for any gap, which would run a row of amounts into one number."""

    def box(offset: int) -> Any:
        found = raw.FS_RECTF()
        raw.FPDFText_GetLooseCharBox(
            handle, raw.FPDFText_GetCharIndexFromTextIndex(handle, offset), ctypes.byref(found)
        )
        return found

    def parted(space: re.Match[str]) -> str:
        before, after = box(space.start() - 1), box(space.end())
        gap = max(after.left - before.right, before.left - after.right)
        gap = max(gap, after.bottom - before.top, before.bottom - after.top)
        return "\t" if gap > _CELL_GAP * max(before.top - before.bottom, before.right - before.left) else " "

    text = _SPACE_BESIDE_A_DIGIT.sub(parted, text)
    # PDFium marks a hyphen at the end of a line, and leaves out the line break.
    return re.sub("[\x02\ufffe]", "-\n", text).replace("\r\n", "\n")
