"""Archives and compressed files."""

from scrubgate.parser import zipped
from scrubgate.parser.formats import compressed
from scrubgate.parser.formats.archives import seven_zip, tars, zips
from scrubgate.parser.walk import Format, Source

FORMATS: tuple[Format, ...] = (zips.FORMAT, tars.FORMAT, seven_zip.FORMAT, *compressed.FORMATS)


def recognise(source: Source, head: bytes) -> str:
    # A tar opens with a member's name, which can be anything.
    if tars.looks_like_tar(source, head):
        return "tar"
    if head.startswith(zipped.MAGIC):
        return "zip"
    return "7z" if head.startswith(seven_zip.MAGIC) else compressed.recognise(head)
