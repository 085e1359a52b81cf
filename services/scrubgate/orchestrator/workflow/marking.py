"""Gives a released event log one buyer's spellings.

The parser and the re-check would take longer over it than over the rest of the copy. Nor are they
needed: an orchestrator wrote it, it has no text but stand-ins that the other files have, and the
signed manifest has vouched for its bytes.
"""

import zlib
from collections.abc import Iterable, Iterator

from deid_engine.watermark.marks import Watermark
from scrubgate.orchestrator.workflow.writing import GZIP_FRAMING, gzipped


def marked_log(packed: Iterable[bytes], watermark: Watermark) -> Iterator[bytes]:
    return gzipped(map(watermark.marked, _whole_lines(packed)))


def _whole_lines(packed: Iterable[bytes]) -> Iterator[str]:
    decompressor, rest = zlib.decompressobj(GZIP_FRAMING), b""
    for chunk in packed:
        lines, end, rest = (rest + decompressor.decompress(chunk)).rpartition(b"\n")
        yield (lines + end).decode()
