"""A file that ships in another format."""

from collections.abc import Iterator

from scrubgate import file_formats
from scrubgate.parser.walk import Inner, Source, Visitor


def as_modern(
    old_format: str, lazy_chunks: Iterator[bytes], source: Source, visitor: Visitor
) -> Iterator[bytes]:
    """Only Extract draws the chunks, so the file is converted once."""
    name = file_formats.renamed(source.name, file_formats.CONVERTED[old_format])
    yield from visitor.hand_over(Inner(lazy_chunks, name, essential=True)).chunks or ()
