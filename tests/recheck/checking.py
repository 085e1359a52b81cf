"""Calls the re-check as its service does."""

from scrubgate import wire
from scrubgate.recheck.task import check
from scrubgate.v1.common_pb2 import FileHeader
from scrubgate.v1.recheck_pb2 import CheckRequest


def responses(content, name="file", **header):
    data = content.encode() if isinstance(content, str) else content
    requests = [CheckRequest(header=FileHeader(name=name, **header))]
    requests += [CheckRequest(chunk=half) for half in (data[: len(data) // 2], data[len(data) // 2 :])]
    sent = []
    check(iter(requests), sent.append)
    return sent


def readings(content, name="file", **header):
    return [reading for sent in responses(content, name, **header) for reading in wire.unpack(sent.readings)]


def findings(content, name="file", **header):
    """Each finding's kind and the text under its span."""
    return [
        (kind, sent.readings.texts[reading][start:end])
        for sent in responses(content, name, **header)
        for reading, start, end, kind in zip(
            sent.findings.segments, sent.findings.starts, sent.findings.ends, sent.findings.kinds, strict=True
        )
    ]
