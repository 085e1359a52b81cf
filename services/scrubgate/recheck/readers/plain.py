"""Plain text, and the cutting of any long text into readings."""

import re
from collections.abc import Iterable, Iterator

from scrubgate.recheck.readers import encoded
from scrubgate.recheck.readers.source import HEAD_CHARS, MAX_WHOLE_CHARS, Source
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_LOG, ROLE_PROSE, Role
from scrubgate.wire import MAX_SEGMENT_CHARS, Hint, Segment

OVERLAP_CHARS = 512

_MAX_LABEL_CHARS = 256
_CUT_SEARCH_CHARS = 8192
# From best to worst. A stand-in holds none of these characters.
_CUTS = tuple(
    re.compile(f"(?s).*{cut}") for cut in (r"\n", r"\r", r"[a-z]{2}[.;] ", r"\s", r"""[,;|"'<>&]""")
)
_NARROW_RUN = re.compile(r"[\t\n\r -\xff]{5,}")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_LOG_NAME = re.compile(r"(?i)\.log(?:\.\d+)?$")
_CODE_NAME = re.compile(
    r"(?i)\.(?:bat|c|cc|cfg|conf|cpp|cs|css|env|go|h|hpp|ini|java|js|json|jsx|kt|php|pl|properties|ps1|py|rb|rs"
    r"|scala|sh|sql|swift|tf|toml|ts|tsx|xml|ya?ml)$"
)


def read_plain(source: Source) -> Iterator[Segment]:
    hint = Hint(role_of(source))
    files: list[Segment] = []

    def without_files(piece: str) -> str:
        rest, found = encoded.split_files(piece)
        files.extend(Segment(each, encoded.FILE) for each in found)
        return rest

    with source.text() as text:
        # A piece ends with a line, so that no file in it is cut short.
        pieces = iter(lambda: text.read(HEAD_CHARS) + text.readline(MAX_WHOLE_CHARS), "")
        for piece in _cut(map(without_files, pieces)):
            yield from _cut_readings(piece, hint, 0)
            yield from files
            files.clear()


def read_narrow_runs(source: Source) -> Iterator[Segment]:
    """Text in UTF-8 or a code page amid UTF-16, whose readers take it for Chinese."""
    with source.text("latin_1") as text:
        for piece in _cut(iter(lambda: text.read(HEAD_CHARS), "")):
            runs = "\n".join(_NARROW_RUN.findall(piece))
            as_utf_8 = runs.encode("latin_1").decode(errors="replace")
            for spelling in dict.fromkeys((runs, as_utf_8)):
                yield from _cut_readings(spelling, Hint(ROLE_PROSE), 0)


def role_of(source: Source) -> Role.ValueType:
    if _LOG_NAME.search(source.name):
        return ROLE_LOG
    return ROLE_CODE if _CODE_NAME.search(source.name) else ROLE_PROSE


def labelled(role: Role.ValueType, label: str, path: str) -> Hint:
    return Hint(role, _sendable(label[:_MAX_LABEL_CHARS]), _sendable(path[-_MAX_LABEL_CHARS:]))


def readings(text: str, hint: Hint, record: int = 0) -> list[Segment]:
    if len(text) < encoded.SHORTEST_CHARS:
        return _cut_readings(text, hint, record)
    rest, files = encoded.split_files(text)
    return _cut_readings(rest, hint, record) + [Segment(each, encoded.FILE, record) for each in files]


def row_readings(stripped_cells: list[str], hints: list[Hint], record: int) -> list[Segment]:
    cells = zip(stripped_cells, hints, strict=False)
    if max(map(len, stripped_cells)) < encoded.SHORTEST_CHARS and "".join(stripped_cells).isascii():
        return [Segment(cell, hint, record) for cell, hint in cells if cell]
    return [reading for cell, hint in cells for reading in readings(cell, hint, record)]


def _cut_readings(text: str, hint: Hint, record: int) -> list[Segment]:
    if not text or text.isspace():
        return []
    text = _sendable(text)
    if len(text) <= MAX_SEGMENT_CHARS:
        return [Segment(text, hint, record)]
    return [Segment(piece, hint, record) for piece in _cut([text])]


def _sendable(text: str) -> str:
    """Half of a surrogate pair is legal in JSON, but not on the wire."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _cut(pieces: Iterable[str]) -> Iterator[str]:
    text = ""
    for piece in pieces:
        text += piece
        start = 0
        while len(text) - start > MAX_SEGMENT_CHARS:
            end = _cut_before(text, start + MAX_SEGMENT_CHARS)
            yield text[start:end]
            start = _cut_before(text, end - OVERLAP_CHARS)
        text = text[start:]
    yield text


def _cut_before(text: str, limit: int) -> int:
    matches = (cut.match(text, limit - _CUT_SEARCH_CHARS, limit) for cut in _CUTS)
    return next((match.end() for match in matches if match), limit)
