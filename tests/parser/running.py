"""Extract and Apply over bytes, as the orchestrator drives them."""

import re
from dataclasses import dataclass, field

from scrubgate.parser import tasks
from scrubgate.v1.common_pb2 import FileHeader
from scrubgate.v1.parser_pb2 import ApplyRequest, CleanPart, EditBatch, ExtractRequest
from scrubgate.wire import unpack


@dataclass
class Extracted:
    format: str = ""
    segments: list = field(default_factory=list)
    parts: list = field(default_factory=list)
    part_bytes: list = field(default_factory=list)
    part_failures: list = field(default_factory=list)


def as_bytes(data):
    return data.encode() if isinstance(data, str) else data


def extract(data, name=""):
    result = Extracted()

    def receive(response):
        result.format = result.format or response.format
        result.segments += unpack(response.segments)
        if response.HasField("part"):
            result.parts.append(response.part)
            result.part_bytes.append(bytearray())
        if response.part_chunk:
            result.part_bytes[-1] += response.part_chunk
        if response.part_failure:
            result.part_failures.append(response.part_failure)

    requests = [ExtractRequest(header=FileHeader(name=name)), ExtractRequest(chunk=as_bytes(data))]
    tasks.extract(iter(requests), receive)
    return result


def apply(data, name="", edits=(), held_records=(), parts=(), known=""):
    """Each edit is (segment, start, end, replacement); a part that is None is held."""
    requests = [ApplyRequest(header=FileHeader(name=name, format=known)), ApplyRequest(chunk=as_bytes(data))]
    for segment, start, end, replacement in edits:
        batch = EditBatch(segments=[segment], starts=[start], ends=[end], replacements=[replacement])
        requests.append(ApplyRequest(edits=batch))
    requests.append(ApplyRequest(edits=EditBatch(held_records=held_records)))
    for part in parts:
        requests.append(ApplyRequest(part=CleanPart(held=part is None)))
        if part:
            requests.append(ApplyRequest(part_chunk=part))
    responses = []
    tasks.apply(iter(requests), responses.append)
    return b"".join(response.chunk for response in responses)


def scrub(data, replacements, name="", held_records=()):
    pattern = "|".join(map(re.escape, sorted(replacements, key=len, reverse=True))) or "(?!)"
    extracted = extract(data, name)
    edits = [
        (number, *found.span(), replacements[found[0]])
        for number, segment in enumerate(extracted.segments)
        for found in re.finditer(pattern, segment.text)
    ]
    clean = apply(data, name, edits, held_records, known=extracted.format)
    return clean.decode() if isinstance(data, str) else clean
