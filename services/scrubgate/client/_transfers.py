"""One try at sending a folder to the gateway, or at fetching one."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from stat import S_ISREG

import grpc

from scrubgate import transfer
from scrubgate.source_tree import entries_of
from scrubgate.v1 import gateway_pb2 as api
from scrubgate.v1.files_pb2 import FileItem
from scrubgate.v1.gateway_pb2_grpc import GatewayServiceStub

Progress = Callable[[int, int], None]  # Bytes done, and in all.


def volume_of(root: Path) -> api.Volume:
    volume = api.Volume()
    for entry in entries_of(root):
        volume.files += 1
        volume.bytes += entry.status.st_size if entry.status and S_ISREG(entry.status.st_mode) else 0
    return volume


def send(gateway: GatewayServiceStub, root: Path, expected: api.Volume, on_bytes: Progress) -> api.Upload:
    errors: list[Exception] = []

    def requests() -> Iterator[api.CreateUploadRequest]:
        yield api.CreateUploadRequest(expected=expected)
        try:
            items = _counted(transfer.items_of(root), expected.bytes, on_bytes)
            yield from (api.CreateUploadRequest(items=each) for each in transfer.in_messages(items))
        except Exception as error:
            errors.append(error)
            raise  # gRPC cancels the call, so that half a folder is not stored.

    try:
        return gateway.CreateUpload(requests()).upload
    except grpc.RpcError:
        if errors:
            raise errors[0] from None
        raise


def fetch(gateway: GatewayServiceStub, job_id: str, folder: Path, total: int, on_bytes: Progress) -> None:
    folder.mkdir(parents=True)
    replies = gateway.DownloadResult(api.DownloadResultRequest(job_id=job_id))
    try:
        items = (item for reply in replies for item in reply.items)
        transfer.write_items(_counted(items, total, on_bytes), folder)
    except BaseException:
        replies.cancel()
        shutil.rmtree(folder)
        raise


def _counted(items: Iterable[FileItem], total: int, on_bytes: Progress) -> Iterator[FileItem]:
    done = 0
    for item in items:
        yield item
        done += len(item.chunk)
        on_bytes(min(done, total), total)
