"""Style sheets, whose typefaces are named like people and places."""

from scrubgate.parser.edits import shifted
from scrubgate.parser.formats.markup.blobs import edits_with_blobs
from scrubgate.parser.formats.markup.html_vocabulary import FONT_LIST, TYPEFACE
from scrubgate.parser.walk import VOCABULARY, Edit, Visitor
from scrubgate.v1.common_pb2 import ROLE_CODE
from scrubgate.wire import Hint


def style_edits(css: str, visitor: Visitor) -> list[Edit]:
    edits: list[Edit] = []
    position = 0
    for fonts in FONT_LIST.finditer(css):
        for face in TYPEFACE.finditer(css, *fonts.span()):
            before = css[position : face.start()]
            edits += shifted(edits_with_blobs(before, Hint(ROLE_CODE), visitor), position)
            edits += shifted(visitor.edits(face[0], VOCABULARY), face.start())
            position = face.end()
    return edits + shifted(edits_with_blobs(css[position:], Hint(ROLE_CODE), visitor), position)
