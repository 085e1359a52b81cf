"""A prefix on an S3-compatible server."""

import base64
import contextlib
import hashlib
import itertools
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from scrubgate.errors import JobFailure
from scrubgate.storage.bucket import Prefix
from scrubgate.storage.place import Changed, Entry, Missing, Unreadable, in_blocks
from scrubgate.storage.s3_client import Refused, S3Client
from scrubgate.storage.urls import Url
from scrubgate.wire import CHUNK_BYTES

PART_BYTES = 8 << 20
_PARTS_OF_ONE_SIZE = 1000  # Then it doubles, since an object has at most 10,000.
_PARTS_IN_FLIGHT = 4
_KEYS_PER_DELETE = 1000
_UNREADABLE = {"AccessDenied", "InvalidObjectState", "ChecksumMismatch"}


class S3Prefix(Prefix):
    def __init__(self, url: Url, client: S3Client) -> None:
        self.url = url
        self._client = client

    def __truediv__(self, path: str) -> "S3Prefix":
        return S3Prefix(self._below(path), self._client)

    def objects(self) -> Iterator[Entry]:
        going_on: dict[str, str] = {}
        while True:
            page = self._client.call("list_objects_v2", Prefix=self.url.prefix, **going_on)
            for each in page.get("Contents", ()):
                yield _entry(each["Key"].removeprefix(self.url.prefix), each["Size"], each)
            if not page.get("IsTruncated"):
                return
            going_on = {"ContinuationToken": page["NextContinuationToken"]}

    def _itself(self) -> Entry | None:
        try:
            head = self._client.call("head_object", Key=self.url.key)
        except Refused as refusal:
            # Credentials that are limited to what lies under the prefix get 403.
            if refusal.code in ("403", "404"):
                return None
            raise
        return _entry(self.url.key.rpartition("/")[2], head["ContentLength"], head)

    def read(self, path: str, start: int = 0, end: int | None = None, version: str = "") -> Iterator[bytes]:
        if end is not None and end <= start:
            return
        download = _Download(self._client, self._key_to_read(path), start, end, version)
        try:
            yield from iter(lambda: self._client.patiently(download.next_chunk), b"")
        except Refused as refusal:
            if refusal.code == "NoSuchKey":
                raise Missing from None
            if refusal.code == "PreconditionFailed":
                raise Changed from None
            if refusal.code in _UNREADABLE:
                raise Unreadable(refusal.message) from None
            if refusal.code != "InvalidRange":  # Which is a read past the end.
                raise
        finally:
            download.close()

    def write(self, path: str, chunks: Iterable[bytes], modified: float | None = None) -> None:
        self._upload(path, chunks, modified)

    def write_new(self, path: str, chunks: Iterable[bytes]) -> bool:
        try:
            self._upload(path, chunks, None, IfNoneMatch="*")
        except Refused as refusal:
            if refusal.code != "PreconditionFailed":
                raise
            return False
        return True

    def _upload(self, path: str, chunks: Iterable[bytes], modified: float | None, **condition: str) -> None:
        key = self._below(path).key
        metadata = {} if modified is None else {"mtime": str(int(modified))}  # Where rclone looks for it.
        numbers = itertools.count()
        parts = in_blocks(chunks, lambda: PART_BYTES << next(numbers) // _PARTS_OF_ONE_SIZE)
        if len(first := next(parts)) < PART_BYTES:
            self._client.call(
                "put_object", Key=key, Metadata=metadata, **self._checksummed(first), **condition
            )
            return
        algorithm = {"ChecksumAlgorithm": "CRC32"} if self._client.takes_crc32 else {}
        started = self._client.call("create_multipart_upload", Key=key, Metadata=metadata, **algorithm)
        upload = {"Key": key, "UploadId": started["UploadId"]}
        try:
            sent = self._send_parts(upload, itertools.chain([first], filter(None, parts)))
            self._client.call(
                "complete_multipart_upload", MultipartUpload={"Parts": sent}, **upload, **condition
            )
        except BaseException:
            with contextlib.suppress(Exception):
                self._client.call_once("abort_multipart_upload", **upload)
            raise

    def create(self, path: str, content: bytes) -> bool:
        key = self._below(path).key
        try:
            self._client.call("put_object", Key=key, IfNoneMatch="*", **self._checksummed(content))
        except Refused as refusal:
            if refusal.code != "PreconditionFailed":
                raise
            return self.get(path) == content  # Our own first try may have arrived, and its answer not.
        return True

    def make_folder(self, path: str) -> None:
        self._client.call("put_object", Key=self._below(path).prefix, Body=b"")

    def remove(self, paths: Iterable[str]) -> None:
        self._delete(self._below(path).key for path in paths)

    def clear(self) -> None:
        self._delete(self.url.prefix + each.path for each in self.objects())

    def _delete(self, keys: Iterator[str]) -> None:
        while batch := [{"Key": key} for key in itertools.islice(keys, _KEYS_PER_DELETE)]:
            if self._client.call("delete_objects", Delete={"Objects": batch, "Quiet": True}).get("Errors"):
                raise JobFailure(f"The server did not delete some objects in the bucket {self.url.bucket}.")

    def _send_parts(self, upload: dict[str, str], parts: Iterable[bytes]) -> list[dict[str, object]]:
        def send(number: int, part: bytes) -> dict[str, object]:
            body = self._checksummed(part)
            reply = self._client.call("upload_part", PartNumber=number, **upload, **body)
            checksum = {name: body[name] for name in body.keys() & {"ChecksumCRC32"}}
            return {"PartNumber": number, "ETag": reply["ETag"], **checksum}

        sending: list[Future[dict[str, object]]] = []
        with ThreadPoolExecutor(_PARTS_IN_FLIGHT) as pool:
            for number, part in enumerate(parts, 1):
                sending.append(pool.submit(send, number, part))
                if number >= _PARTS_IN_FLIGHT:
                    sending[-_PARTS_IN_FLIGHT].result()
        return [each.result() for each in sending]

    def _checksummed(self, body: bytes) -> dict[str, object]:
        if self._client.takes_crc32:
            return {"Body": body, "ChecksumCRC32": base64.b64encode(zlib.crc32(body).to_bytes(4)).decode()}
        digest = hashlib.md5(body, usedforsecurity=False).digest()
        return {"Body": body, "ContentMD5": base64.b64encode(digest).decode()}


class _Download:
    """After a broken connection it goes on where it was, and only in the same version of the object."""

    def __init__(self, client: S3Client, key: str, start: int, end: int | None, version: str) -> None:
        self._client, self._key, self._at, self._end, self._version = client, key, start, end, version
        self._body: Any = None

    def next_chunk(self) -> bytes:
        if self._at == self._end:
            return b""
        try:
            self._body = self._body or self._open()
            chunk: bytes = self._body.read(CHUNK_BYTES)
        except BaseException:
            self.close()
            raise
        self._at += len(chunk)
        return chunk

    def close(self) -> None:
        if self._body:
            self._body.close()
        self._body = None

    def _open(self) -> Any:
        conditions = {"IfMatch": self._version} if self._version else {}
        if self._at or self._end:
            conditions["Range"] = f"bytes={self._at}-{self._end - 1 if self._end else ''}"
        reply = self._client.call_once("get_object", Key=self._key, **conditions)
        self._version = reply["ETag"]
        return reply["Body"]


def _entry(path: str, size: int, facts: dict[str, Any]) -> Entry:
    return Entry(path, size, int(facts["LastModified"].timestamp()), version=facts["ETag"])
