"""An IMAP account, as one file for each message. Folders are opened read-only, and bodies only peeked at."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from imapclient import IMAPClient, SocketTimeout, exceptions, imap_utf7

from scrubgate.fetcher.reading import CONNECT_SECONDS, SILENCE_SECONDS, Failed, File, Reading, as_file_name
from scrubgate.v1 import fetcher_pb2 as pb

_BATCH_MESSAGES, _BATCH_BYTES = 500, 16 << 20
_SEARCH_MESSAGES = 10_000
_NOT_A_MAILBOX = {b"\\noselect", b"\\nonexistent"}
_PASSING = re.compile(r"\[(?:UNAVAILABLE|INUSE|SERVERBUG|LIMIT|THROTTLED)\]", re.IGNORECASE)


def files(reading: Reading) -> Iterator[File]:
    with _session(reading) as client:
        for folder, count, validity in _opened_folders(client, reading):
            wanted: dict[int, File] = {}
            waiting_bytes = 0
            for uid, facts in _messages(client, count):
                arrived = facts[b"INTERNALDATE"]
                file = File(f"{folder}/{uid}.eml", validity, (), int(arrived.timestamp()) if arrived else 0)
                if file.stamp in reading.known:
                    yield file
                    continue
                wanted[uid] = file
                waiting_bytes += facts[b"RFC822.SIZE"]
                if len(wanted) >= _BATCH_MESSAGES or waiting_bytes >= _BATCH_BYTES:
                    yield from _with_bodies(client, wanted)
                    wanted, waiting_bytes = {}, 0
            yield from _with_bodies(client, wanted)


def sizes(reading: Reading) -> Iterator[tuple[str, int]]:
    with _session(reading) as client:
        for _, count, _ in _opened_folders(client, reading):
            yield from (("mail", facts[b"RFC822.SIZE"]) for _, facts in _messages(client, count))


@contextlib.contextmanager
def _session(reading: Reading) -> Iterator[Any]:
    origin, context = reading.origin, reading.tls_context()
    timeout = SocketTimeout(CONNECT_SECONDS, SILENCE_SECONDS)
    is_wrapped = origin.transport == pb.TRANSPORT_UNSPECIFIED
    try:
        with IMAPClient(
            origin.host, origin.port, ssl=is_wrapped, ssl_context=context, timeout=timeout
        ) as client:
            # A folder is asked for in the server's own spelling, which decoding may lose.
            client.folder_encode = client.normalise_times = False
            if origin.transport == pb.TRANSPORT_STARTTLS:
                if not client.has_capability("STARTTLS"):
                    raise Failed(pb.FETCH_FAILURE_NO_TLS)
                client.starttls(context)
            _log_in(client, origin)
            yield client
    except exceptions.IMAPClientError:
        raise Failed(pb.FETCH_FAILURE_UNREACHABLE) from None


def _log_in(client: Any, origin: pb.Origin) -> None:
    try:
        if origin.is_oauth:
            client.oauth2_login(origin.user, origin.secret)
        elif client.has_capability("AUTH=PLAIN"):  # LOGIN takes only ASCII.
            client.plain_login(origin.user, origin.secret)
        else:
            client.login(origin.user, origin.secret)
    except exceptions.IMAPClientAbortError:
        raise
    except exceptions.IMAPClientError as error:
        if _PASSING.search(str(error)):
            raise
        raise Failed(pb.FETCH_FAILURE_CREDENTIAL) from None


def _opened_folders(client: Any, reading: Reading) -> Iterator[tuple[str, int, int]]:
    """Each one's path, how many messages it has, and a number that changes if they are numbered afresh."""
    top = [part.casefold() for part in reading.origin.path.split("/") if part]
    folders = {}
    for flags, delimiter, name in client.list_folders():
        spelled = name if isinstance(name, bytes) else str(name).encode()
        parts = [_decoded(part) for part in (spelled.split(delimiter) if delimiter else [spelled])]
        is_wanted = [part.casefold() for part in parts[: len(top)]] == top
        if is_wanted and _NOT_A_MAILBOX.isdisjoint(flag.lower() for flag in flags):
            folders[spelled] = "/".join(map(_folder_name, parts))
    if not folders:
        raise Failed(pb.FETCH_FAILURE_NOT_FOUND)
    for spelled, path in sorted(folders.items()):
        try:
            opened = client.select_folder(spelled, readonly=True)
        except exceptions.IMAPClientError as error:
            if isinstance(error, exceptions.IMAPClientAbortError) or _PASSING.search(str(error)):
                raise
            reading.ending.unreadable += 1
        else:
            yield path, opened[b"EXISTS"], opened[b"UIDVALIDITY"]


def _decoded(name: bytes) -> str:
    try:
        return str(imap_utf7.decode(name)) if name.isascii() else name.decode(errors="replace")
    except UnicodeError:
        return name.decode()


def _folder_name(name: str) -> str:
    """It must not be taken for a message of the folder above."""
    return re.sub(r"(?<=\d)\.(?=eml\Z)", "%2E", as_file_name(name))


def _messages(client: Any, count: int) -> Iterator[tuple[int, dict[bytes, Any]]]:
    # SEARCH answers in one line, whose length is limited. From the end, since a deletion renumbers downwards.
    windows = (f"{max(last - _SEARCH_MESSAGES, 0) + 1}:{last}" for last in range(count, 0, -_SEARCH_MESSAGES))
    uids = sorted({uid for window in windows for uid in client.search([window])})
    for start in range(0, len(uids), _BATCH_MESSAGES):
        batch = uids[start : start + _BATCH_MESSAGES]
        facts = client.fetch(batch, ["RFC822.SIZE", "INTERNALDATE"])
        # One that is absent has been deleted meanwhile.
        yield from ((uid, facts[uid]) for uid in batch if b"RFC822.SIZE" in facts.get(uid, ()))


def _with_bodies(client: Any, wanted: dict[int, File]) -> Iterator[File]:
    bodies = client.fetch(list(wanted), ["BODY.PEEK[]"])
    for uid, file in wanted.items():
        if (body := bodies.get(uid, {}).get(b"BODY[]")) is not None:
            yield file._replace(chunks=[body])
