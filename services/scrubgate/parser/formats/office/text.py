"""Text that formatting cuts into runs, read whole, and the labels that a table gives its cells."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from scrubgate.parser.edits import merged, shifted, take_share
from scrubgate.parser.formats.office.elements import XML_SPACE, Element, children, local, named, split_name
from scrubgate.parser.formats.office.package import Part
from scrubgate.parser.formats.office.values import PROSE
from scrubgate.parser.formats.table.layout import HEAD_CHARS, is_column_name, layout_of
from scrubgate.parser.walk import Edit, Visitor, edited
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_KEY
from scrubgate.wire import Hint

Piece = (
    Element | str
)  # A string is how markup reads, such as a line break. It stays whatever the edits cover.

_MAX_LABEL_CHARS = 60
MAX_FIELD_CHARS = 200


def text_of(pieces: Iterable[Piece]) -> str:
    return "".join(piece if isinstance(piece, str) else piece.text or "" for piece in pieces)


def _edits(visitor: Visitor, pieces: Sequence[Piece], hint: Hint) -> list[Edit]:
    text = text_of(pieces)
    return shifted(visitor.edits(text.strip(), hint), len(text) - len(text.lstrip())) if text.strip() else []


def rewrite_runs(
    visitor: Visitor, pieces: Sequence[Piece], hint: Hint, fields: Iterable[tuple[slice, Hint]] = ()
) -> None:
    """A replacement goes into the run where its value began; the rest of the value leaves the later runs.

    `fields` are stretches of the pieces that have a label of their own. They are read both ways.
    """
    edits = _edits(visitor, pieces, hint)
    for stretch, label in fields:
        start = len(text_of(pieces[: stretch.start]))
        edits = merged([*edits, *shifted(_edits(visitor, pieces[stretch], label), start)])
    pending, end = edits[::-1], 0
    for piece in pieces:
        if not pending:
            return
        start, end = end, end + len(text_of([piece]))
        if isinstance(piece, str) or not piece.text:
            continue
        if share := take_share(pending, start, end):
            piece.text = edited(piece.text, share)
            if piece.text != piece.text.strip() and "drawingml" not in split_name(str(piece.tag))[0]:
                piece.set(XML_SPACE, "preserve")


def clean_runs(
    part: Part, pieces: Sequence[Piece], hint: Hint, fields: Iterable[tuple[slice, Hint]] = ()
) -> None:
    rewrite_runs(part.visitor, pieces, hint, fields)
    for piece in pieces:
        if not isinstance(piece, str):
            part.settle(piece)


def clean_drawing_text(part: Part, root: Element) -> None:
    """Every DrawingML text under the root: shapes, table cells, chart titles and SmartArt."""
    hints: dict[Element, Hint] = {}
    for table in filter(_is_drawing, named(root, "tbl")):
        rows = [list(children(row, "tc")) for row in children(table, "tr")]
        texts = [[text_of(_drawing_pieces(cell)).strip() for cell in row] for row in rows]
        for row, row_hints in zip(rows, cell_hints(texts), strict=True):
            for cell, hint in zip(row, row_hints, strict=True):
                hints.update(dict.fromkeys(children(cell, "txBody"), hint))
    for body in dict.fromkeys(each.getparent() for each in named(root, "p") if _is_drawing(each)):
        if body is not None:
            clean_runs(part, list(_drawing_pieces(body)), hints.get(body, PROSE))


def _is_drawing(element: Element) -> bool:
    return "drawingml" in split_name(str(element.tag))[0]


def _drawing_pieces(body: Element) -> Iterator[Piece]:
    for paragraph in named(body, "p"):
        yield from (each if local(each) == "t" else "\n" for each in named(paragraph, "t", "br"))
        yield "\n"


def cell_hints(rows: list[list[str]]) -> list[list[Hint]]:
    """Labels each cell with its column's header, or with the cell before it as on a form."""
    sample = io.StringIO()
    csv.writer(sample, "excel-tab").writerows(
        [" ".join(cell[:100].split()) for cell in row] for row in rows[:60]
    )
    layout = layout_of("sep=\t\n" + sample.getvalue()[:HEAD_CHARS])
    header_row = layout.first_row - 1 if layout.has_header and len(rows) > 1 else len(rows)
    # A column of labels, as on a form. One label alone is more likely a header.
    counts = Counter(place for row in rows for place, cell in enumerate(row) if is_column_name(cell))
    labelling = {place for place, count in counts.items() if count >= max(2, len(rows) / 3)}
    hints = []
    for number, row in enumerate(rows):
        header = rows[header_row] if number > header_row and len(rows[header_row]) == len(row) else None
        labels = list(header or [""] * len(row))
        for place, before in enumerate(row[:-1]):
            if before.endswith(":") or (place in labelling and not is_column_name(labels[place + 1])):
                labels[place + 1] = before
        hints.append([_cell_hint(*each, number == header_row) for each in zip(row, labels, strict=True)])
    return hints


def _cell_hint(cell: str, label: str, is_in_header: bool) -> Hint:
    if is_in_header and is_column_name(cell) and cell.count(" ") < 2:
        return Hint(ROLE_KEY)
    label = " ".join(label.rstrip(":").split())
    is_a_field = (
        0 < len(label) <= _MAX_LABEL_CHARS and len(cell) <= MAX_FIELD_CHARS and not cell.endswith(":")
    )
    return Hint(ROLE_FIELD, label, label) if is_a_field else PROSE
