"""What must hold for any bytes at all. A check raises if it does not."""

import io
import re
from collections import deque
from contextlib import contextmanager, suppress
from functools import cache
from unittest.mock import patch

from scrubgate.corpus.scrubbing import batches
from scrubgate.corpus.scrubbing.scrubber import Result, Scrubber
from scrubgate.parser import tasks
from scrubgate.parser.formats.legacy import rtf_body
from scrubgate.parser.registry import format_of
from scrubgate.parser.visitors import Applier
from scrubgate.parser.walk import Source
from scrubgate.recheck.readers.formats import read_file
from scrubgate.v1 import common_pb2
from scrubgate.v1.parser_pb2 import ApplyRequest, CleanPart, EditBatch
from scrubgate.wire import FileFailure
from tests.corpus.preparing.samples import line_of
from tests.parser.running import extract

_READ_BY_OTHERS = ("doc", "rtf", "xls", "ppt", "pst", "metafile", "parquet", "picture", "sound", "video")
_FAULTS = (common_pb2.FAILURE_CRASHED, common_pb2.FAILURE_LIMIT_MEMORY)
_WORD = re.compile(r"[A-Z][a-z]{2,}|\d{4,}")


@contextmanager
def refusing():
    """A file may be refused, but not because its reader crashed or swelled."""
    try:
        yield
    except FileFailure as failure:
        if failure.code in _FAULTS:
            raise


def rewrites(data, name):
    """Extract and Apply see the same texts, and both readers open what Apply writes."""
    extracted = None
    with refusing(), suppress(UnicodeError, RecursionError):
        if format_of(Source(io.BytesIO(data), name)).name in _READ_BY_OTHERS:
            return
    with refusing():
        extracted = extract(data, name)
    if extracted is None or any(part.essential for part in extracted.parts):
        return
    with refusing():
        rereads(_applied(data, name, extracted, _changed_word), name)
    # What is left without held parts may pass for another format, and a code page is judged by its mess.
    if not extracted.parts and data.isascii():
        extract(_applied(data, name, extracted, lambda text: (0, 0, "")), name)


def rereads(data, name):
    with refusing(), suppress(RecursionError):
        deque(read_file(io.BytesIO(data), name, "", ""), maxlen=0)


def reads_rtf(data):
    with refusing():
        rtf_body.body_of(data)[1].encode()
        rtf_body.pictures_of(data)


def prepares(data, file_name):
    line_of(data, file_name=file_name)


def scrubs_row(data):
    if not isinstance(row := batches._parsed(data), Result):
        _scrubber().scrub_row(row)


@cache
def _scrubber():
    return Scrubber()


def _changed_word(text):
    found = _WORD.search(text)
    return (*found.span(), "912345678901234" if found[0].isdigit() else "NAME_0a") if found else (0, 0, "")


def _applied(data, name, extracted, edit_for):
    """With an edit in every segment, and every inner part held."""
    texts, seen, written = [segment.text for segment in extracted.segments], [], []

    class Noting(Applier):
        def _next_segment(self, text, hint):
            seen.append(len(text))
            return super()._next_segment(text, hint)

    edits = EditBatch(segments=range(len(texts)))
    for start, end, replacement in map(edit_for, texts):
        edits.starts.append(start)
        edits.ends.append(end)
        edits.replacements.append(replacement)
    requests = [
        ApplyRequest(header=common_pb2.FileHeader(name=name, format=extracted.format)),
        ApplyRequest(chunk=data),
        ApplyRequest(edits=edits),
        *(ApplyRequest(part=CleanPart(held=True, path=part.path)) for part in extracted.parts),
    ]
    with patch.object(tasks, "Applier", Noting):
        tasks.apply(iter(requests), written.append)
    assert seen == list(map(len, texts)), "Extract and Apply disagree"
    return b"".join(response.chunk for response in written)
