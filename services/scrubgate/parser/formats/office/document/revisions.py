"""What the author erased while changes were tracked is deleted outright."""

from scrubgate.parser.formats.office.elements import Element, local, named, remove, value_of
from scrubgate.parser.walk import Visitor
from scrubgate.v1.parser_pb2 import CONCEALED_TRACKED_DELETION

_RANGES = [
    f"{kind}Range{end}"
    for kind in ("moveFrom", "moveTo", "customXmlDel", "customXmlMoveFrom", "customXmlMoveTo")
    for end in ("Start", "End")
]
# Word keeps the earlier formatting in these, and in a `numberingChange` the earlier number.
_EARLIER = [
    f"{kind}Change" for kind in ("rPr", "pPr", "sectPr", "tblPr", "tblPrEx", "trPr", "tcPr", "tblGrid")
]
_ANCHORS = ("bookmarkStart", "bookmarkEnd", "commentRangeStart", "commentRangeEnd")
_NOTE_REFERENCES = ("footnoteReference", "endnoteReference", "commentReference")

Notes = set[tuple[str, str]]  # The name of a note's element, with its id.


def delete_erased(root: Element, visitor: Visitor) -> Notes:
    """Gives the notes and comments that hung on the deleted text."""
    remove(*named(root, *_RANGES, *_EARLIER, "numberingChange"))
    before = _notes_of(root)
    marks = named(root, "del", "moveFrom", "cellDel", "conflictDel")
    for mark in marks:
        _delete(mark, visitor)
    for mark in named(root, "moveTo"):
        mark.tag = str(mark.tag).removesuffix("moveTo") + "ins"
    # Deleted text with no mark around it.
    remove(*named(root, "delText", "delInstrText"))
    erased = before - _notes_of(root)
    ranges = named(root, "commentRangeStart", "commentRangeEnd")
    remove(*(each for each in ranges if ("comment", value_of(each, "id")) in erased))
    return erased


def _notes_of(root: Element) -> Notes:
    return {
        (local(each).removesuffix("Reference"), value_of(each, "id"))
        for each in named(root, *_NOTE_REFERENCES)
    }


def _delete(mark: Element, visitor: Visitor) -> None:
    parent = mark.getparent()
    owner = None if parent is None else parent.getparent()
    paragraph = None if owner is None else owner.getparent()
    if local(parent) == "rPr" and local(owner) == "pPr" and paragraph is not None:
        remove(mark)
        _join_to_next(paragraph)
    elif local(parent) == "trPr" and owner is not None:
        visitor.concealed(CONCEALED_TRACKED_DELETION)
        _remove_row(owner)
    elif local(parent) == "tcPr" and owner is not None:
        remove(mark, *named(owner, "r"))
    else:
        if len(mark) and local(mark) == "del":
            visitor.concealed(CONCEALED_TRACKED_DELETION)
        for anchor in named(mark, *_ANCHORS):
            if anchor.getparent() is mark:
                mark.addprevious(anchor)
        remove(mark)


def _join_to_next(paragraph: Element) -> None:
    """Its paragraph mark was deleted. A last paragraph, or one that ends a section, has to stay."""
    following = paragraph.getnext()
    if following is None or local(following) != "p" or named(paragraph, "sectPr"):
        return
    start = int(len(following) > 0 and local(following[0]) == "pPr")
    following[start:start] = [child for child in paragraph if local(child) != "pPr"]
    remove(paragraph)


def _remove_row(row: Element) -> None:
    table = next(row.iterancestors("{*}tbl"), row)
    remove(row)
    if not named(table, "tr"):
        remove(table)
