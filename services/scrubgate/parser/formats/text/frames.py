"""Tables that pandas and R print, whose columns line up on their right edge."""

import re
from collections.abc import Iterable, Iterator

from scrubgate.parser.formats.table.layout import is_column_name
from scrubgate.parser.formats.text.cells import Cell, Part
from scrubgate.v1.common_pb2 import ROLE_FIELD
from scrubgate.wire import Hint

_MAX_ROW_CHARS = 4096
_WORDS = re.compile(r"\S+")

_Header = list[tuple[str, int]]


def with_frames(lines: Iterable[Part]) -> Iterator[Part]:
    """The same text, with the rows under such a header cut into cells."""
    header: _Header = []
    for line in lines:
        if not isinstance(line, str) or len(line) > _MAX_ROW_CHARS:
            header = []
            yield line
        elif columns := _lined_up(line, header):
            yield from _row(line, columns)
        else:
            # A named index has a line to itself under the header.
            is_index_name = header and len(line.split()) == 1 and not line[0].isspace()
            header = header if is_index_name else _header_of(line)
            yield line


def _header_of(line: str) -> _Header:
    """It is indented, because the index has no name."""
    names = [(word[0], word.end()) for word in _WORDS.finditer(line.rstrip().removesuffix("\\"))]
    is_header = line.startswith("  ") and any(is_column_name(name) for name, _ in names)
    return names if is_header else []


def _lined_up(line: str, header: _Header) -> _Header:
    """A word of the header that no cell ends under begins a name of several words."""
    if not header or line[0].isspace():
        return []
    ends = {word.end() for word in _WORDS.finditer(line)}
    columns: _Header = []
    words: list[str] = []
    for (name, end), following in zip(header, [*header[1:], None], strict=True):
        words.append(name)
        is_one_name = (
            following and following[1] - len(following[0]) == end + 1 and line[end + 1 : end + 2] != " "
        )
        if end in ends and not (is_one_name and name.istitle()):
            columns.append((" ".join(words), end))
            words = []
    return [] if words or len(line.rstrip(" \\\r\n")) > header[-1][1] else columns


def _row(line: str, columns: _Header) -> Iterator[Cell]:
    # The index is set to the left, and two spaces or its first word end it.
    first = line[: columns[0][1]]
    start = first.index("  ") if "  " in first else len(first.partition(" ")[0])
    yield Cell(line[:start], Hint(ROLE_FIELD))
    for name, end in columns:
        value = line[start:end].lstrip()
        yield Cell(line[start : end - len(value)])
        yield Cell(value, Hint(ROLE_FIELD, name, name))
        start = end
    yield Cell(line[start:])
