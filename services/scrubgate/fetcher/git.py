"""A git remote's branches and tags, as one bundle. Its pack is passed on unopened."""

import contextlib
import hashlib
import tempfile
from collections.abc import Callable, Iterator
from typing import IO, Any

import urllib3
from dulwich import client as transports
from dulwich.errors import GitProtocolError, HangupException, NotGitRepository
from dulwich.object_store import ObjectStoreGraphWalker

from scrubgate.fetcher.reading import CONNECT_SECONDS, SILENCE_SECONDS, Failed, File, Reading, as_file_name
from scrubgate.v1 import fetcher_pb2 as pb
from scrubgate.wire import chunks_of

_SHA1_BYTES = 20
_PREFIXES = (b"HEAD", b"refs/heads/", b"refs/tags/")


def files(reading: Reading) -> Iterator[File]:
    name = reading.origin.path.removesuffix("/.git").rpartition("/")[2].removesuffix(".git")
    with _client(reading) as client:
        refs = _own(client.get_refs(f"/{reading.origin.path}".encode(), ref_prefix=_PREFIXES).refs)
    if any(len(target) != 2 * _SHA1_BYTES for _, target in refs):
        raise Failed(pb.FETCH_FAILURE_OBJECT_FORMAT)
    if refs:
        yield File(f"{as_file_name(name or 'repository')}.bundle", refs, _bundle(reading))


def sizes(reading: Reading) -> Iterator[tuple[str, int]]:
    """The protocol has no way to ask, so the pack is fetched and thrown away."""
    lengths = [0]

    def count(data: bytes) -> int:
        lengths[0] += len(data)
        return len(data)

    if _fetch(reading, count):
        yield "git", lengths[0]


def _bundle(reading: Reading) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as pack:
        refs = _fetch(reading, pack.write)
        _require_whole(pack)
        yield b"# v2 git bundle\n" + b"".join(b"%s %s\n" % (target, name) for name, target in refs) + b"\n"
        pack.seek(0)
        yield from chunks_of(pack)


def _require_whole(pack: IO[bytes]) -> None:
    """A pack ends in its own hash. One that was cut off would be kept until a ref moved."""
    content, tail = hashlib.sha1(usedforsecurity=False), b""
    pack.seek(0)
    for chunk in chunks_of(pack):
        content.update((tail := tail + chunk)[:-_SHA1_BYTES])
        tail = tail[-_SHA1_BYTES:]
    if content.digest() != tail:
        raise Failed(pb.FETCH_FAILURE_UNREACHABLE)


def _fetch(reading: Reading, write: Callable[[bytes], int]) -> list[tuple[bytes, bytes]]:
    with _client(reading) as client:
        result = client.fetch_pack(
            f"/{reading.origin.path}".encode(),
            lambda refs, depth=None: sorted({target for _, target in _own(refs)}),
            ObjectStoreGraphWalker([], lambda commit: []),
            write,
            ref_prefix=_PREFIXES,
        )
    return _own(result.refs)


def _own(refs: dict[bytes, bytes | None]) -> list[tuple[bytes, bytes]]:
    return sorted(
        (name, target)
        for name, target in refs.items()
        if target and name.startswith(_PREFIXES) and not name.endswith(b"^{}")
    )


@contextlib.contextmanager
def _client(reading: Reading) -> Iterator[Any]:
    origin = reading.origin
    options: dict[str, Any] = {"thin_packs": False, "quiet": True}
    try:
        if origin.kind == pb.ORIGIN_KIND_GIT:
            yield transports.TCPGitClient(origin.host, origin.port, timeout=SILENCE_SECONDS, **options)
            return
        timeout = urllib3.Timeout(connect=CONNECT_SECONDS, read=SILENCE_SECONDS)
        agent = {"User-Agent": transports.default_user_agent_string()}
        with urllib3.PoolManager(headers=agent, timeout=timeout, ssl_context=reading.tls_context()) as pool:
            if origin.secret:  # Hosts that take a token take any name with it.
                options |= {"username": origin.user or "token", "password": origin.secret}
            yield transports.Urllib3HttpGitClient(reading.web_address, pool_manager=pool, **options)
    except transports.HTTPUnauthorized:
        raise Failed(pb.FETCH_FAILURE_CREDENTIAL) from None
    except NotGitRepository:
        raise Failed(pb.FETCH_FAILURE_NOT_FOUND) from None
    except GitProtocolError as error:
        raise Failed(_code_of(error)) from error


def _code_of(error: GitProtocolError) -> pb.FetchFailure.ValueType:
    if "http resp 403" in str(error):
        return pb.FETCH_FAILURE_CREDENTIAL
    is_refused = not isinstance(error, HangupException) and "access denied" in str(error)
    return pb.FETCH_FAILURE_NOT_FOUND if is_refused else pb.FETCH_FAILURE_UNREACHABLE
