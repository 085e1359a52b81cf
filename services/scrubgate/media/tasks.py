"""What a confined child does with one picture, sound or video."""

import functools
import importlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import cast

from scrubgate import wire
from scrubgate.media.medium import Edit, Marked, Medium, Reading
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE
from scrubgate.v1.media_pb2 import (
    CleanRequest,
    CleanResponse,
    ReadRequest,
    ReadResponse,
    ShowRequest,
    ShowResponse,
)
from scrubgate.wire import CHUNK_BYTES, FileFailure, chunks_of

_MAX_PICTURE_BYTES = 512 << 20
_SEGMENTS_PER_BATCH = 256
# In the child's own scratch folder.
_ORIGINAL, _CLEAN = Path("original"), Path("clean")


@functools.cache
def medium(format_name: str) -> Medium:
    return cast(Medium, importlib.import_module(f"scrubgate.media.{format_name}"))


def warm(format_name: str) -> None:
    medium(format_name).warm()


def read(requests: Iterator[ReadRequest], send: Callable[[ReadResponse], None]) -> None:
    _, settings = next(requests), next(requests).settings
    with _ORIGINAL.open("wb") as file:
        file.writelines(request.chunk for request in requests)
    if settings.format == "picture" and _ORIGINAL.stat().st_size > _MAX_PICTURE_BYTES:
        raise FileFailure(FAILURE_LIMIT_SIZE)
    for reply in _replies(medium(settings.format).read(_ORIGINAL, settings)):
        send(reply)


def clean(requests: Iterator[CleanRequest], send: Callable[[CleanResponse], None]) -> None:
    _, settings = next(requests), next(requests).settings
    rounds = _receive(requests)
    reading = medium(settings.format).clean(_ORIGINAL, _CLEAN, rounds, settings)
    with _CLEAN.open("rb") as file:
        for chunk in chunks_of(file):
            send(CleanResponse(chunk=chunk))
    for reply in _replies(reading):
        send(CleanResponse(reading=reply))
    send(CleanResponse(texts=reading.texts))


def show(requests: Iterator[ShowRequest], send: Callable[[ShowResponse], None]) -> None:
    request = next(requests)
    send(ShowResponse(chunk=medium(request.format).show(dict(request.values))))


def _receive(requests: Iterator[CleanRequest]) -> list[Marked]:
    rounds: list[tuple[bytearray, list[Edit]]] = []
    with _ORIGINAL.open("wb") as file:
        for request in requests:
            match request.WhichOneof("item"):
                case "chunk":
                    file.write(request.chunk)
                case "round":
                    rounds.append((bytearray(), []))
                case "layout_chunk":
                    rounds[-1][0].extend(request.layout_chunk)
                case "edits":
                    batch = request.edits
                    rounds[-1][1].extend(
                        map(Edit, batch.segments, batch.starts, batch.ends, batch.replacements)
                    )
    return [Marked(json.loads(layout), edits) for layout, edits in rounds]


def _replies(reading: Reading) -> Iterator[ReadResponse]:
    batch: list[wire.Segment] = []
    size = 0
    for segment in reading.segments:
        if batch and (size + len(segment.text) > wire.BATCH_CHARS or len(batch) == _SEGMENTS_PER_BATCH):
            yield ReadResponse(segments=wire.pack(batch))
            batch, size = [], 0
        batch.append(segment)
        size += len(segment.text)
    if batch:
        yield ReadResponse(segments=wire.pack(batch))
    layout = json.dumps(reading.layout, separators=(",", ":")).encode()
    for start in range(0, len(layout), CHUNK_BYTES):
        yield ReadResponse(layout_chunk=layout[start : start + CHUNK_BYTES])
    yield ReadResponse(facts=reading.facts)
