"""What the confined child does with one file."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from scrubgate import wire
from scrubgate.recheck import rules
from scrubgate.recheck.owner import OwnerSearch
from scrubgate.recheck.readers.formats import read_file
from scrubgate.recheck.search import Finding, findings_in
from scrubgate.sandbox import specimen
from scrubgate.v1 import common_pb2
from scrubgate.v1.common_pb2 import FileHeader, SpanBatch
from scrubgate.v1.recheck_pb2 import CheckRequest, CheckResponse
from scrubgate.wire import FileFailure, Segment


def check(
    requests: Iterator[CheckRequest], send: Callable[[CheckResponse], None], only_text: bool = False
) -> None:
    """Send the file's readings and findings, or raise FileFailure if part of it cannot be read."""
    header, owner, passed = FileHeader(), None, set()
    with tempfile.SpooledTemporaryFile(wire.CHUNK_BYTES) as file:
        for request in requests:
            if request.HasField("header"):
                header = request.header
            elif request.HasField("owner"):
                owner = OwnerSearch(request.owner.names, request.owner.common_words)
            elif request.HasField("passed"):
                passed.add(request.passed)
            file.write(request.chunk)
        for batch in _batches(_readings(file, header, passed, only_text)):
            owners = _packed(owner.findings_in(batch)) if owner else None
            send(CheckResponse(readings=wire.pack(batch), findings=_packed(findings_in(batch)), owner=owners))


def warm() -> None:
    check(
        iter([CheckRequest(header=specimen.HEADER), CheckRequest(chunk=specimen.CONTENT)]), lambda reply: None
    )


def rules_hash() -> str:
    return hashlib.sha256(rules.rule_file()).hexdigest()


def _readings(file: IO[bytes], header: FileHeader, passed: set[bytes], only_text: bool) -> Iterator[Segment]:
    try:
        yield from read_file(file, header.name, header.media_type, header.charset, passed, only_text)
    except RecursionError:
        raise FileFailure(common_pb2.FAILURE_LIMIT_DEPTH) from None


def _batches(readings: Iterable[Segment]) -> Iterator[list[Segment]]:
    """At least one, so that a file with no text is told from a check that never ran."""
    batches = wire.in_batches(readings, lambda each: len(each.text), wire.BATCH_CHARS, wire.BATCH_SEGMENTS)
    yield next(batches, [])
    yield from batches


def _packed(found: list[Finding]) -> SpanBatch:
    return SpanBatch(
        segments=[finding.reading for finding in found],
        starts=[finding.start for finding in found],
        ends=[finding.end for finding in found],
        kinds=[finding.kind for finding in found],
    )
