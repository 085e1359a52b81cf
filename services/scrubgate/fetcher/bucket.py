"""The objects under a prefix of an S3-compatible bucket."""

import contextlib
import os
from collections.abc import Iterator

from scrubgate.errors import JobFailure, TransientFailure
from scrubgate.fetcher.reading import Failed, File, Reading
from scrubgate.quantity import kind_of
from scrubgate.storage import Entry, EntryType, Place, Unreadable, place_at
from scrubgate.storage.s3_client import Refused
from scrubgate.v1 import fetcher_pb2 as pb
from scrubgate.v1 import files_pb2
from scrubgate.wire import CHUNK_BYTES

_CODES = {
    "NoSuchBucket": pb.FETCH_FAILURE_NOT_FOUND,
    **dict.fromkeys(
        ("PermanentRedirect", "TemporaryRedirect", "AuthorizationHeaderMalformed"), pb.FETCH_FAILURE_ELSEWHERE
    ),
}


def files(reading: Reading) -> Iterator[File]:
    lost: list[File] = []

    def chunks(file: File) -> Iterator[bytes]:
        try:
            yield from place.read(file.path)
        except Unreadable:
            lost.append(file._replace(type=files_pb2.ENTRY_TYPE_UNREADABLE))

    def begun(entry: Entry) -> File:
        sort = files_pb2.EntryType.ValueType(entry.type)
        file = File(entry.path, (entry.version, entry.size), (), int(entry.modified), sort)
        if entry.type != EntryType.FILE or file.stamp in reading.known:
            return file
        return file._replace(chunks=list(chunks(file)) if entry.size <= CHUNK_BYTES else chunks(file))

    with _bucket(reading) as place:
        yield from place.each(begun, place.entries())
    # Each takes the place of what was sent of it, so that the scrub lists it as held.
    reading.ending.unreadable = len(lost)
    yield from lost


def sizes(reading: Reading) -> Iterator[tuple[str, int]]:
    with _bucket(reading) as place:
        yield from (
            (kind_of(each.path), each.size) for each in place.entries() if each.type == EntryType.FILE
        )


@contextlib.contextmanager
def _bucket(reading: Reading) -> Iterator[Place]:
    origin = reading.origin
    os.environ.update(
        AWS_ENDPOINT_URL=reading.web_address,
        AWS_DEFAULT_REGION=origin.region,
        AWS_CA_BUNDLE=str(reading.ca_file),
        AWS_ACCESS_KEY_ID=origin.user,
        AWS_SECRET_ACCESS_KEY=origin.secret,
        AWS_SESSION_TOKEN=origin.session_token,
        AWS_EC2_METADATA_DISABLED="true",
    )
    try:
        yield place_at(f"s3://{origin.path}", patience_seconds=origin.patience_seconds)
    except Refused as refusal:
        raise Failed(_CODES.get(refusal.code, pb.FETCH_FAILURE_CREDENTIAL)) from None
    except TransientFailure:
        raise Failed(pb.FETCH_FAILURE_UNREACHABLE) from None
    except JobFailure as failure:
        if "TLS" in failure.message:
            raise Failed(pb.FETCH_FAILURE_CERTIFICATE) from None
        raise
