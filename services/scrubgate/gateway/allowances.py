"""The folders, buckets and hosts that the operator lets jobs name."""

import contextlib
import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

from grpc import StatusCode

from scrubgate import transfer
from scrubgate.errors import UsageProblem
from scrubgate.gateway.buckets import AllowedPrefixes
from scrubgate.gateway.refusal import Refusal
from scrubgate.source_tree import Entry, Sight, entries_seen
from scrubgate.v1.files_pb2 import FileItem

_FOR_CLIENT = re.compile(r"(?:([^=/]+)=)?(.*)", re.DOTALL)
_HOST_AND_PORT = re.compile(r"([a-z0-9][a-z0-9.-]{0,252}):([0-9]{1,5})")
_PATH_BYTES = 4096
_MOVED = "A folder of the source was moved or replaced while it was read."


class Allowances:
    def __init__(
        self,
        roots: Sequence[str],
        hosts: Sequence[str],
        private: Sequence[Path],
        source_urls: Sequence[str] = (),
        out_urls: Sequence[str] = (),
    ) -> None:
        """Each is `VALUE` for every client or `CLIENT=VALUE`. No root may expose what is `private`."""
        self._roots = [(client, _root(value, private)) for client, value in map(_for_client, roots)]
        self._hosts = {(client, _endpoint(value)) for client, value in map(_for_client, hosts)}
        self.sources = AllowedPrefixes(map(_for_client, source_urls), "read")
        self.outs = AllowedPrefixes(map(_for_client, out_urls), "write to")
        if any(endpoint is None for _, endpoint in self._hosts):
            raise UsageProblem("--allow-host takes a host name or an IPv4 address, a colon and a port.")

    def path(self, client: str, untrusted_path: str) -> Path:
        """With links and `..` resolved. Outside the roots, the answer never shows what exists."""
        is_a_path = "\0" not in untrusted_path and len(untrusted_path.encode()) <= _PATH_BYTES
        if not (is_a_path and untrusted_path.startswith("/")):
            raise Refusal(StatusCode.INVALID_ARGUMENT, "The source's path must be an absolute path.")
        path = Path(os.path.realpath(untrusted_path))
        # After a loop of links, realpath leaves the rest of a path unresolved.
        is_resolved = Path(os.path.realpath(path)) == path
        if not (
            is_resolved and any(path.is_relative_to(r) for who, r in self._roots if who in (None, client))
        ):
            message = "The source's path is outside the roots that this client may read."
            raise Refusal(StatusCode.PERMISSION_DENIED, message)
        if not (os.path.isdir(path) or os.path.isfile(path)):  # noqa: PTH112, PTH113 (these never raise)
            raise Refusal(StatusCode.NOT_FOUND, "There is no file or folder at the source's path.")
        return path

    def endpoints(self, client: str, untrusted_hosts: Iterable[str]) -> list[tuple[str, int]]:
        endpoints = set()
        for endpoint in map(_endpoint, untrusted_hosts):
            if endpoint is None or self._hosts.isdisjoint({(None, endpoint), (client, endpoint)}):
                message = "A host is not a `host:port` that this client may name."
                raise Refusal(StatusCode.PERMISSION_DENIED, message)
            endpoints.add(endpoint)
        return sorted(endpoints)


def items_under(source: Path) -> Iterator[FileItem]:
    """As `transfer.items_of`, for a folder in which a client may swap a subfolder for a link meanwhile."""
    return transfer.items_for(entries_under(source), _open_where_listed)


def entries_under(source: Path) -> Iterator[Entry]:
    def look(location: Path) -> Sight:
        with _held_where_listed(location) as (held, status):
            if location == source and stat.S_ISLNK(status.st_mode):
                raise Refusal(StatusCode.PERMISSION_DENIED, _MOVED)
            return status, [each.name for each in held.iterdir()] if stat.S_ISDIR(status.st_mode) else []

    return entries_seen(source, look)


def _open_where_listed(location: Path) -> IO[bytes]:
    with _held_where_listed(location) as (held, status):
        if not stat.S_ISREG(status.st_mode):
            raise PermissionError
        return held.open("rb")


@contextlib.contextmanager
def _held_where_listed(location: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """A path that no rename can redirect. The folder is checked first, so no name is tried in another."""
    with contextlib.ExitStack() as handles:

        def hold(path: Path) -> Path:
            handle = os.open(path, os.O_PATH | os.O_NOFOLLOW)
            handles.callback(os.close, handle)
            return Path(f"/proc/self/fd/{handle}")

        try:
            folder = hold(location.parent)
            # The kernel's word on where the folder really is.
            is_in_place = folder.readlink() == location.parent and stat.S_ISDIR(folder.stat().st_mode)
        except OSError:
            is_in_place = False
        if not is_in_place:
            raise Refusal(StatusCode.PERMISSION_DENIED, _MOVED)
        held = hold(folder / location.name)
        yield held, held.stat()


def _for_client(allowance: str) -> tuple[str | None, str]:
    [(client, value)] = _FOR_CLIENT.findall(allowance)[:1]
    return client or None, value


def _root(value: str, private: Sequence[Path]) -> Path:
    root = Path(os.path.realpath(value))
    if not (value and root.is_dir()):
        raise UsageProblem(f"--allow-root takes a folder, and `{value}` is not one.")
    for path in private:
        if Path(os.path.realpath(path)).is_relative_to(root):
            raise UsageProblem(f"The root {value} would let a job read {path}: keep them apart.")
    return root


def _endpoint(text: str) -> tuple[str, int] | None:
    match = _HOST_AND_PORT.fullmatch(text.strip().lower())
    return (match[1], int(match[2])) if match and 0 < int(match[2]) < 1 << 16 else None
