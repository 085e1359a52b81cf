"""Pages whose writing is drawn as paths, as pictures."""

import math
from collections.abc import Iterator

import pypdfium2
from pypdfium2 import raw

from scrubgate.recheck.readers.pdf.pictures import png_of

_FEWEST_SEGMENTS = 1000  # About a line of letters. A logo has fewer.
_PIXELS_PER_POINT = 300 / 72
_MOST_PIXELS = 36_000_000
_DEEPEST_FORM = 32


def outlined_pages(data: bytes) -> Iterator[bytes]:
    """Those with many paths under a text layer, which tells them from charts. Real text is left out."""
    for page in pypdfium2.PdfDocument(data):
        objects = list(page.get_objects(max_depth=_DEEPEST_FORM))
        texts = [each.raw for each in objects if each.type == raw.FPDF_PAGEOBJ_TEXT]
        paths = [each.raw for each in objects if each.type == raw.FPDF_PAGEOBJ_PATH]
        has_a_layer = raw.FPDF_TEXTRENDERMODE_INVISIBLE in map(raw.FPDFTextObj_GetTextRenderMode, texts)
        if has_a_layer and sum(map(raw.FPDFPath_CountSegments, paths)) >= _FEWEST_SEGMENTS:
            for text in texts:
                raw.FPDFPageObj_SetIsActive(text, False)
            scale = min(_PIXELS_PER_POINT, math.sqrt(_MOST_PIXELS / math.prod(page.get_size())))
            yield png_of(page.render(scale, grayscale=True, draw_annots=False).to_pil())
        page.close()
