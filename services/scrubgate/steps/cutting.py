"""Finds where a huge line file can be cut between two records. It only looks for bytes, in small windows."""

import re
from collections.abc import Callable
from itertools import islice, pairwise

from scrubgate.steps.sharing import Portion
from scrubgate.storage import Entry, Place, Unreadable

Boundary = Callable[[bytes], int | None]

_WINDOW_BYTES = 1 << 20
_LINES_TRIED = 200
_ROW_BYTES_CHECKED = 1 << 17
_TABLES = ("csv", "tsv")
_BETWEEN_OBJECTS = re.compile(rb"\}\r?\n(?=\{)")
_ENTRY = rb"\{|\S{0,12} {0,2}\d\S{0,64}[ \t]"
_BOUNDARIES = {
    "jsonl": _BETWEEN_OBJECTS,
    "ndjson": _BETWEEN_OBJECTS,
    "mbox": re.compile(rb"\n\r?\n(?=From \S+ [^\n]{10,80}\n[\w-]+:)"),
    # Between two lines that open with a time or an address, so never inside a key or a stack trace.
    "log": re.compile(rb"^(?=%b)[^\n]*+\n(?=%b)" % (_ENTRY, _ENTRY), re.MULTILINE),
}


def cut(place: Place, entry: Entry, count: int, *, tables_too: bool) -> list[Portion]:
    """Into at most `count` pieces. Where there is any doubt, the file stays whole."""

    def window(at: int) -> bytes:
        return b"".join(place.read(entry.path, at, at + _WINDOW_BYTES, entry.version))

    extension = entry.path.rpartition(".")[2].lower()
    if extension not in _BOUNDARIES and not (tables_too and extension in _TABLES):
        return [Portion(entry)]
    try:
        head = window(0)
        header, boundary = _table(head) if extension in _TABLES else (b"", _after(_BOUNDARIES[extension]))
        if boundary is None or b"\0" in head:  # UTF-16, or not what its name says.
            return [Portion(entry)]
        aims = (entry.size * number // count for number in range(1, count))
        cuts = sorted({at + found for at in aims if (found := boundary(window(at)))})
    except Unreadable:
        return [Portion(entry)]
    bounds: list[int | None] = [0, *cuts, None]
    return [Portion(entry, start or 0, end, len(header) if start else 0) for start, end in pairwise(bounds)]


def _after(pattern: re.Pattern[bytes]) -> Boundary:
    return lambda window: found.end() if (found := pattern.search(window, window.find(b"\n") + 1)) else None


def _table(head: bytes) -> tuple[bytes, Boundary | None]:
    """The first line is taken for the header. The freeze checks that against what the parser made of it."""
    header = head.partition(b"\n")[0]
    separator = max((b",", b";", b"\t", b"|"), key=header.count)
    names = header.split(separator)
    if len(names) < 2:
        return b"", None
    field = rb'(?:"(?:[^"]++|"")*+"|[^"%b\r\n]*+)' % re.escape(separator)
    row = rb"%b(?:%b%b){%d}\r?\n" % (field, re.escape(separator), field, len(names) - 1)
    if not re.fullmatch(row, header.removeprefix(b"\xef\xbb\xbf") + b"\n"):
        return b"", None
    rows = re.compile(rb"(?:%b|(?!))*+" % row)

    def boundary(window: bytes) -> int | None:
        """A line break inside quotes is not followed by a long run of whole rows."""
        for line_end in islice(re.finditer(b"\n", window), _LINES_TRIED):
            if (run := rows.match(window, line_end.end())) and len(run[0]) >= _ROW_BYTES_CHECKED:
                return line_end.end()
        return None

    return header + b"\n", boundary
