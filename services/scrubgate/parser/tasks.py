"""What a confined child does with one file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO

from scrubgate.file_formats import NORMALIZED_EXTENSIONS
from scrubgate.parser.formats.pdf.canary import scan_canary
from scrubgate.parser.mending import mend
from scrubgate.parser.registry import FORMATS, format_of
from scrubgate.parser.spool import EditSpool, PartSpool, RecordSet
from scrubgate.parser.visitors import Applier, Extractor, even_chunks
from scrubgate.parser.walk import Format, Planted, Source
from scrubgate.sandbox import specimen
from scrubgate.sandbox.arrow import keep_arrow_small
from scrubgate.v1 import common_pb2
from scrubgate.v1.parser_pb2 import (
    ApplyRequest,
    ApplyResponse,
    ExtractRequest,
    ExtractResponse,
    LayOutRequest,
    LayOutResponse,
    NormalizedFile,
    NormalizeRequest,
    NormalizeResponse,
    PlantRequest,
    PlantResponse,
)
from scrubgate.wire import CHUNK_BYTES, FileFailure

MAX_OUTPUT_BYTES = 8 << 30
_PLAIN_TEXT = ("empty", "text", "markdown", "log", "config", "code", "csv", "eml")


def extract(
    requests: Iterator[ExtractRequest], send: Callable[[ExtractResponse], None], only_text: bool = False
) -> None:
    with _failures_as_codes(), _scratch() as file:
        header = next(requests).header
        for request in requests:
            file.write(request.chunk)
        mend(file, header.charset)
        source = Source(file, header.name, header.media_type, header.charset)
        name, walk, _ = _permitted(format_of(source), only_text)
        send(ExtractResponse(format=name))
        if walk is None:
            return
        extractor = Extractor(send)
        for _ in walk(source, extractor):
            pass
        extractor.flush()


def apply(
    requests: Iterator[ApplyRequest], send: Callable[[ApplyResponse], None], only_text: bool = False
) -> None:
    with _failures_as_codes(), _scratch() as file, _scratch() as edit_file, _scratch() as part_file:
        header = next(requests).header
        edits, held_records, parts = EditSpool(edit_file), RecordSet(), PartSpool(part_file)
        _receive(requests, file, edits, held_records, parts)
        added = mend(file, header.charset)
        source = Source(file, header.name, header.media_type, header.charset)
        walk = _permitted(format_of(source, header.format), only_text).walk
        if walk is None:
            raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
        applier = Applier(iter(edits), held_records, iter(parts))
        written = 0
        for chunk in even_chunks(walk(source, applier)):
            chunk = chunk if written else chunk.removeprefix(added)
            written += len(chunk)
            if written > MAX_OUTPUT_BYTES:
                raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)
            send(ApplyResponse(chunk=chunk))
        if not written:
            send(ApplyResponse(chunk=b""))
        applier.check_all_used()
        if held_records.highest > applier.record_count:
            raise FileFailure(common_pb2.FAILURE_CRASHED)


def normalize(requests: Iterator[NormalizeRequest], send: Callable[[NormalizeResponse], None]) -> None:
    keep_arrow_small()
    from scrubgate.parser.normalizing import READERS, spooling, writing

    with _failures_as_codes(), _scratch() as file, _scratch() as spool:
        header = next(requests).header
        for request in requests:
            file.write(request.chunk)
        mend(file, header.charset)
        file.seek(0)
        rows = READERS[header.format](Source(file, header.name, header.media_type, header.charset))
        table = None
        for table in spooling.spooled(rows, spool):
            for extension in NORMALIZED_EXTENSIONS:
                send(NormalizeResponse(file=NormalizedFile(table=writing.encodable(table.name[:1024]))))
                for chunk in even_chunks(writing.WRITERS[extension](table)):
                    send(NormalizeResponse(chunk=chunk))
        if table is None:
            send(NormalizeResponse(has_no_table=True))


def warm() -> None:
    requests = [ExtractRequest(header=specimen.HEADER), ExtractRequest(chunk=specimen.CONTENT)]
    extract(iter(requests), lambda reply: None)
    apply(
        iter([ApplyRequest(header=specimen.HEADER), ApplyRequest(chunk=specimen.CONTENT)]), lambda reply: None
    )


def plant(requests: Iterator[PlantRequest], send: Callable[[PlantResponse], None]) -> None:
    request = next(requests)
    if request.format == "scan":
        file = scan_canary(request.picture)
    elif canary := FORMATS[request.format].canary:
        file = canary(Planted(**request.values))
    else:
        raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
    for chunk in even_chunks([file]):
        send(PlantResponse(chunk=chunk))


def lay_out(requests: Iterator[LayOutRequest], send: Callable[[LayOutResponse], None]) -> None:
    from scrubgate.parser.one_pager import laid_out  # Few jobs need MuPDF, which is slow to load.

    reply = laid_out(next(requests).blocks)
    if reply.pdf:
        # The re-check reads only PDFs as `apply` writes them, with no byte that it cannot account for.
        header, chunks = common_pb2.FileHeader(format="pdf"), list[ApplyResponse]()
        apply(iter([ApplyRequest(header=header), ApplyRequest(chunk=reply.pdf)]), chunks.append)
        reply.pdf = b"".join(each.chunk for each in chunks)
    send(reply)


def _permitted(chosen: Format, only_text: bool) -> Format:
    if only_text and chosen.name not in _PLAIN_TEXT:
        raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
    return chosen


def _receive(
    requests: Iterator[ApplyRequest],
    file: IO[bytes],
    edits: EditSpool,
    held_records: RecordSet,
    parts: PartSpool,
) -> None:
    for request in requests:
        match request.WhichOneof("item"):
            case "chunk":
                file.write(request.chunk)
            case "edits":
                edits.add(request.edits)
                for record in request.edits.held_records:
                    # A record takes at least a byte, which bounds the set.
                    if not 0 < record <= file.tell():
                        raise FileFailure(common_pb2.FAILURE_CRASHED)
                    held_records.add(record)
            case "part":
                parts.start(request.part)
            case "part_chunk":
                parts.add(request.part_chunk)
            case _:
                raise FileFailure(common_pb2.FAILURE_CRASHED)


def _scratch() -> IO[bytes]:
    return SpooledTemporaryFile(max_size=4 * CHUNK_BYTES)


@contextmanager
def _failures_as_codes() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise FileFailure(common_pb2.FAILURE_LIMIT_DEPTH) from None
    except MemoryError:
        raise FileFailure(common_pb2.FAILURE_LIMIT_MEMORY) from None
    except UnicodeError:
        raise FileFailure(common_pb2.FAILURE_MALFORMED) from None
