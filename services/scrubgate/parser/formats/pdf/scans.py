"""Tells a scan from a page of text."""

from typing import NamedTuple

from scrubgate.parser.formats.pdf.geometry import Bands, Box
from scrubgate.parser.formats.pdf.outlines import Letter
from scrubgate.parser.formats.pdf.sheet import Sheet
from scrubgate.parser.formats.pdf.tracing import Glyph

_MARGIN = 0.08
_FEWEST_LETTERS_OF_A_PAGE = 100


class Survey(NamedTuple):
    page: Box
    # What has to be read by OCR, beside its pictures.
    letters: list[Letter]
    glyphs: list[Glyph]
    is_scan: bool  # It shows pictures, and no text but in its margins.
    has_text: bool
    is_counted: bool  # Most of it has to be read by OCR.


def drop_old_ocr(sheet: Sheet) -> None:
    """Invisible text on a picture may spell what was blacked out in it, or misspell a value past finding."""
    pictures = Bands((each.box, each) for each in sheet.pictures)
    kept = []
    for show in sheet.shows:
        below = pictures.meeting(show.box) if show.is_invisible else []
        for placement in below:
            placement.is_page = True
        if below:
            show.dropped.update(range(len(show.glyphs)))
        else:
            kept.append(show)
    sheet.shows = kept


def survey(sheet: Sheet, page: Box, letters: list[Letter], glyphs: list[Glyph]) -> Survey:
    """A scan may have been stamped in its margin, or filled in with annotations."""
    across, up = _MARGIN * page.width, _MARGIN * page.height
    body = Box(page.left + across, page.bottom + up, page.right - across, page.top - up)
    seen = in_the_body = 0
    for show in sheet.shows:
        if not show.is_invisible:
            count = sum(
                glyph.text != " " and index not in show.dropped for index, glyph in enumerate(show.glyphs)
            )
            seen += count
            in_the_body += count if not show.owner and show.box.meets(body) else 0
    for placement in sheet.pictures:
        placement.is_page |= placement.box.area > page.area / 2
    has_pictures = not all(each.picture.colour for each in sheet.pictures)
    is_filled = has_pictures and sum(each.box.area for each in sheet.pictures) > page.area / 2
    traced = len(letters) + len(glyphs)
    is_scan = not in_the_body and (is_filled or (has_pictures and not seen and not traced))
    is_counted = (is_scan and is_filled) or traced > max(seen, _FEWEST_LETTERS_OF_A_PAGE)
    has_text = not is_scan and bool(seen or traced)
    return Survey(page, letters, glyphs, is_scan, has_text, is_counted)
