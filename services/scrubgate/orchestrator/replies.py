"""What a worker's reply must satisfy before it is counted, or kept for the deal's later jobs."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf.message import Message

from deid_engine.hits import Detector
from deid_engine.sensitive import Category
from scrubgate.spans import KINDS, check_found, stretches_of
from scrubgate.v1 import detector_pb2 as pb
from scrubgate.v1.common_pb2 import FAILURE_CRASHED
from scrubgate.v1.media_pb2 import ReadResponse
from scrubgate.wire import FileFailure, hints_of

_LANGUAGE = re.compile("[a-z]{2}|other")
_DETECTORS, _CATEGORIES = frozenset(Detector), frozenset(Category)


def check_detectors_reply(request: Any, untrusted: Message) -> None:
    _require(untrusted.ByteSize() > 0)  # An empty one would read as "nothing found".
    match untrusted:
        case pb.ConfigureResponse():
            _require(_DETECTORS.issuperset(untrusted.model_hashes))
        case pb.ClassifyResponse():
            _require(KINDS.keys() >= set(untrusted.kinds.values()))
        case pb.DetectResponse():
            _require(len(untrusted.findings) == len(request.work))
            for work, finding in zip(request.work, untrusted.findings, strict=True):
                _check_finding(finding, work.segments.texts[:])
        case pb.ResolveResponse():
            _require(untrusted.HasField("found") and _CATEGORIES.issuperset(untrusted.sensitive.kinds))


def checked_reading(replies: Iterable[ReadResponse]) -> Iterator[ReadResponse]:
    has_layout = False
    for untrusted in replies:
        hints_of(untrusted.segments)
        has_layout |= bool(untrusted.layout_chunk)
        yield untrusted
    _require(has_layout)  # Even a reading of no words has one.


def _check_finding(untrusted: pb.Finding, texts: list[str]) -> None:
    _require(untrusted.HasField("found"))
    check_found(untrusted.found, texts)
    stretches_of(untrusted.near_misses, texts)
    _require(_DETECTORS.issuperset(untrusted.failed) and all(map(_LANGUAGE.fullmatch, untrusted.languages)))
    lessons = untrusted.lessons
    _require(len(lessons.kinds) == len(lessons.values) == len(lessons.sure) == len(lessons.times))
    _require(KINDS.keys() >= set(lessons.kinds[:]))


def _require(is_so: bool) -> None:
    if not is_so:
        raise FileFailure(FAILURE_CRASHED)
