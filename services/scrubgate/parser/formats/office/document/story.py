"""The text of a body, header, note, comment or text box."""

from collections.abc import Iterator

from scrubgate.parser.formats.office.elements import Element, local, named, value_of
from scrubgate.parser.formats.office.package import Part
from scrubgate.parser.formats.office.text import MAX_FIELD_CHARS, Piece, cell_hints, clean_runs, text_of
from scrubgate.parser.formats.office.values import PROSE, labelled
from scrubgate.wire import Hint

_READS_AS = {"br": "\n", "cr": "\n", "tab": "\t", "ptab": "\t", "noBreakHyphen": "-"}
# They hold no text, or text that is not part of the sentence around them.
_APART = frozenset(
    {"pPr", "rPr", "sdtPr", "tcPr", "sectPr", "drawing", "pict", "object", "txbxContent", "rt"}
)
_STORIES = ("txbxContent", "footnote", "endnote", "comment", "docPartBody", "rt")


def clean_stories(part: Part, root: Element) -> None:
    for story in [root, *named(root, *_STORIES)]:
        _clean_blocks(part, story, PROSE)


def _flow(parent: Element) -> Iterator[Piece]:
    """Text and what parts it, with a table as its own element."""
    for child in parent:
        name = local(child)
        if name in ("t", "tbl"):
            yield child
        elif name in _READS_AS:
            yield _READS_AS[name]
        elif name not in _APART and name not in _STORIES:
            yield from _flow(child)
            if name in ("p", "Choice"):
                yield "\n"


def _clean_blocks(part: Part, parent: Element, hint: Hint) -> None:
    """Paragraphs are read together, as the lines of a text file are."""
    pieces: list[Piece] = []
    for piece in _flow(parent):
        if isinstance(piece, str) or local(piece) == "t":
            pieces.append(piece)
        else:
            clean_runs(part, pieces, hint, _controls(pieces))
            pieces = []
            _clean_table(part, piece)
    clean_runs(part, pieces, hint, _controls(pieces))


def _controls(pieces: list[Piece]) -> Iterator[tuple[slice, Hint]]:
    """A content control's title labels what was typed into it."""
    places: dict[Element, list[int]] = {}
    for place, piece in enumerate(pieces):
        if not isinstance(piece, str) and (control := next(piece.iterancestors("{*}sdt"), None)) is not None:
            places.setdefault(control, []).append(place)
    for control, inside in places.items():
        label = value_of(control.find("{*}sdtPr/{*}alias")) or value_of(control.find("{*}sdtPr/{*}tag"))
        stretch = slice(inside[0], inside[-1] + 1)
        is_filled = control.find("{*}sdtPr/{*}showingPlcHdr") is None
        if label and is_filled and len(text_of(pieces[stretch])) <= MAX_FIELD_CHARS:
            yield stretch, labelled(label)


def _within(parent: Element, name: str) -> Iterator[Element]:
    """Rows and cells may be wrapped in content controls."""
    for child in parent:
        if local(child) == name:
            yield child
        elif local(child) in ("sdt", "sdtContent", "customXml"):
            yield from _within(child, name)


def _clean_table(part: Part, table: Element) -> None:
    rows = [list(_within(row, "tc")) for row in _within(table, "tr")]
    texts = [[text_of(_flow(cell)).strip() for cell in row] for row in rows]
    for row, hints in zip(rows, cell_hints(texts), strict=True):
        for cell, hint in zip(row, hints, strict=True):
            _clean_blocks(part, cell, hint)
