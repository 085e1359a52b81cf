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
# SERVERBUG is also said of one damaged message, which no wait will mend.
_BUSY = re.compile(r"\[(?:UNAVAILABLE|INUSE|LIMIT|THROTTLED)\]", re.IGNORECASE)
_HANGS_UP = "FETCH failed"  # Dovecot's last words, when it cannot read a message.


class _Session(contextlib.ExitStack):
    """Logged in, with at most one folder open."""

    def __init__(self, reading: Reading) -> None:
        super().__init__()
        self.reading = reading

    def connect(self) -> None:
        origin, context = self.reading.origin, self.reading.tls_context()
        timeout = SocketTimeout(CONNECT_SECONDS, SILENCE_SECONDS)
        is_wrapped = origin.transport == pb.TRANSPORT_UNSPECIFIED
        self.client: Any = self.enter_context(
            IMAPClient(origin.host, origin.port, ssl=is_wrapped, ssl_context=context, timeout=timeout)
        )
        # A folder is asked for in the server's own spelling, which decoding may lose.
        self.client.folder_encode = self.client.normalise_times = False
        if origin.transport == pb.TRANSPORT_STARTTLS:
            if not self.client.has_capability("STARTTLS"):
                raise Failed(pb.FETCH_FAILURE_NO_TLS)
            self.client.starttls(context)
        _log_in(self.client, origin)

    def examine(self, folder: bytes) -> tuple[int, int]:
        opened = self.client.select_folder(folder, readonly=True)
        self._folder, self._validity = folder, opened[b"UIDVALIDITY"]
        return opened[b"EXISTS"], self._validity

    def fetched(
        self, uids: list[int], items: list[str], needed: bytes
    ) -> Iterator[tuple[int, dict[bytes, Any]]]:
        """A message that does not come with the others is asked for alone, and counted if that fails too."""
        answers = self._answers(uids, items)
        for uid in uids:
            if answers.get(uid, {}).get(needed) is not None:
                yield uid, answers[uid]
            elif len(uids) > 1:
                yield from self.fetched([uid], items, needed)
            else:
                self.reading.ending.unreadable += 1

    def _answers(self, uids: list[int], items: list[str]) -> dict[int, dict[bytes, Any]]:
        try:
            return dict(self.client.fetch(uids, items))
        except exceptions.IMAPClientAbortError as error:
            if _HANGS_UP not in str(error):
                raise
            validity = self._validity
            self.close()
            self.connect()
            if self.examine(self._folder)[1] != validity:  # The numbers now mean other messages.
                raise
        except exceptions.IMAPClientError as error:
            if _BUSY.search(str(error)):
                raise
        return {}


def files(reading: Reading) -> Iterator[File]:
    with _session(reading) as session:
        for folder, count, validity in _opened_folders(session):
            wanted: dict[int, File] = {}
            waiting_bytes = 0
            for uid, facts in _messages(session, count):
                arrived = facts[b"INTERNALDATE"]
                file = File(f"{folder}/{uid}.eml", validity, (), int(arrived.timestamp()) if arrived else 0)
                if file.stamp in reading.known:
                    yield file
                    continue
                wanted[uid] = file
                waiting_bytes += facts[b"RFC822.SIZE"]
                if len(wanted) >= _BATCH_MESSAGES or waiting_bytes >= _BATCH_BYTES:
                    yield from _with_bodies(session, wanted)
                    wanted, waiting_bytes = {}, 0
            yield from _with_bodies(session, wanted)


def sizes(reading: Reading) -> Iterator[tuple[str, int]]:
    with _session(reading) as session:
        for _, count, _ in _opened_folders(session):
            yield from (("mail", facts[b"RFC822.SIZE"]) for _, facts in _messages(session, count))


@contextlib.contextmanager
def _session(reading: Reading) -> Iterator[_Session]:
    try:
        with _Session(reading) as session:
            session.connect()
            yield session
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


def _opened_folders(session: _Session) -> Iterator[tuple[str, int, int]]:
    """Each one's path, how many messages it has, and a number that changes if they are numbered afresh."""
    top = [part.casefold() for part in session.reading.origin.path.split("/") if part]
    folders = {}
    for flags, delimiter, name in session.client.list_folders():
        spelled = name if isinstance(name, bytes) else str(name).encode()
        parts = [_decoded(part) for part in (spelled.split(delimiter) if delimiter else [spelled])]
        is_wanted = [part.casefold() for part in parts[: len(top)]] == top
        if is_wanted and _NOT_A_MAILBOX.isdisjoint(flag.lower() for flag in flags):
            folders[spelled] = "/".join(map(_folder_name, parts))
    if not folders:
        raise Failed(pb.FETCH_FAILURE_NOT_FOUND)
    for spelled, path in sorted(folders.items()):
        try:
            count, validity = session.examine(spelled)
        except exceptions.IMAPClientError as error:
            if isinstance(error, exceptions.IMAPClientAbortError) or _PASSING.search(str(error)):
                raise
            session.reading.ending.unreadable += 1
        else:
            yield path, count, validity


def _decoded(name: bytes) -> str:
    try:
        return str(imap_utf7.decode(name)) if name.isascii() else name.decode(errors="replace")
    except UnicodeError:
        return name.decode()


def _folder_name(name: str) -> str:
    """It must not be taken for a message of the folder above."""
    return re.sub(r"(?<=\d)\.(?=eml\Z)", "%2E", as_file_name(name))


def _messages(session: _Session, count: int) -> Iterator[tuple[int, dict[bytes, Any]]]:
    # SEARCH answers in one line, whose length is limited. From the end, since a deletion renumbers downwards.
    windows = (f"{max(last - _SEARCH_MESSAGES, 0) + 1}:{last}" for last in range(count, 0, -_SEARCH_MESSAGES))
    uids = sorted({uid for window in windows for uid in session.client.search([window])})
    for start in range(0, len(uids), _BATCH_MESSAGES):
        batch = uids[start : start + _BATCH_MESSAGES]
        yield from session.fetched(batch, ["RFC822.SIZE", "INTERNALDATE"], b"RFC822.SIZE")


def _with_bodies(session: _Session, wanted: dict[int, File]) -> Iterator[File]:
    for uid, answer in session.fetched(list(wanted), ["BODY.PEEK[]"], b"BODY[]"):
        yield wanted[uid]._replace(chunks=[answer[b"BODY[]"]])
