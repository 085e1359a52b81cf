"""Starts the confined parser on a source, and checks what it says."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import NamedTuple, final

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict

from scrubgate.corpus.preparing.schemas import Count, Headers, Positive, Sha256, Transport, closed
from scrubgate.errors import JobFailure
from scrubgate.launcher.process import inherited_environment
from scrubgate.mail_rows import Frame, Limits, Refusal, Rejection, SourceKind, Transform, Truncation
from scrubgate.sandbox import frames
from scrubgate.wire import FileFailure

Progress = Callable[[str, int, int], None]  # A phase, the bytes done, and the bytes in all.

NO_BODY_COLUMN = "No column holds the mail's text: name it `body`, `text`, `content` or `message`."
_REFUSALS = {
    Refusal.UNREADABLE: "A file or folder of the source cannot be read, or a shard is a link.",
    Refusal.CHANGED: "A file of the source changed while it was read.",
    Refusal.DAMAGED_GZIP: "A gzip file of the source is cut short or damaged.",
    Refusal.DAMAGED_PARQUET: "A file of the source is not Parquet, or is cut short or damaged.",
    Refusal.DAMAGED_MBOX: "An mbox of the source does not decode, or has a message of over 256 MiB.",
    Refusal.NO_BODY_COLUMN: NO_BODY_COLUMN,
}


@closed
class _Message(TypedDict):
    headers: Headers
    body: str
    file_name: str
    truncated: list[Truncation]
    cleaning: dict[Transform, Positive]


@final
@closed
class _Parsed(TypedDict):
    sha256: Sha256
    message: _Message


@final
@closed
class _Rejected(TypedDict):
    sha256: Sha256
    reason: Rejection


Reply = _Parsed | _Rejected
REPLY: TypeAdapter[Reply] = TypeAdapter(Reply)
_PROGRESS, _TRANSPORT = TypeAdapter(tuple[Count, Count]), TypeAdapter(Transport)


class Source(NamedTuple):
    kind: SourceKind
    path: Path


class Reading:
    transport: Transport  # Set once the last row has been read.

    def __init__(self, source: Source, limits: Limits, max_rows: int | None, home: Path) -> None:
        module = [sys.executable, "-P", "-X", "utf8", "-m", "scrubgate.parser.corpus"]
        numbers = map(str, (*limits, max_rows or 0))
        self._command = [*module, str(home), source.kind, str(source.path.resolve()), *numbers]
        self._environment = inherited_environment() | {
            "HOME": str(home),
            "TMPDIR": str(home),
            "OPENBLAS_NUM_THREADS": "1",
            "SCRUBGATE_PARENT": str(os.getpid()),
        }

    def rows(self, progress: Progress) -> Generator[tuple[str, bytes], None, None]:
        """Each row's digest, with a reply that `REPLY` is known to accept."""
        try:
            for frame, untrusted_content in self._frames():
                if frame == Frame.ROW:
                    yield REPLY.validate_json(untrusted_content)["sha256"], untrusted_content
                elif frame == Frame.PROGRESS:
                    progress("Reading", *_PROGRESS.validate_json(untrusted_content))
                elif frame == Frame.REFUSAL:
                    raise JobFailure(_REFUSALS[TypeAdapter(Refusal).validate_json(untrusted_content)])
                else:
                    self.transport = _TRANSPORT.validate_json(untrusted_content)
                    return
        except (FileFailure, ValidationError):
            pass
        raise JobFailure("The parser stopped, or gave an answer that makes no sense; try `scrubgate doctor`.")

    def _frames(self) -> Iterator[tuple[bytes, bytes]]:
        with subprocess.Popen(
            self._command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # A traceback could quote the source.
            env=self._environment,
            start_new_session=True,
        ) as parser:
            assert parser.stdout
            try:
                for message in frames.read_messages(parser.stdout.read):
                    yield message[:1], message[1:]
            finally:
                os.killpg(parser.pid, signal.SIGKILL)  # With its children.
