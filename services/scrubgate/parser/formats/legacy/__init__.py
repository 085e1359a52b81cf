"""Formats that ship in their modern form: DOC, RTF, XLS, PPT, and Outlook's."""

from scrubgate.parser.formats.legacy import documents, msg, ole, pst, tnef
from scrubgate.parser.walk import Format, Source

FORMATS: tuple[Format, ...] = (*documents.FORMATS, msg.FORMAT, pst.FORMAT, tnef.FORMAT)


def recognise(source: Source, head: bytes) -> str:
    if pst.is_pst(head):
        return "pst"
    if head.startswith(tnef.MAGIC):
        return "tnef"
    if head.startswith(ole.MAGIC):
        return ole.kind_of(source.file)
    return "rtf" if documents.RTF_START.match(head) else ""
