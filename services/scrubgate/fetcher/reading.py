"""What every kind of source is given, and what it gives."""

import hashlib
import os
import re
import ssl
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from scrubgate.v1.fetcher_pb2 import TRANSPORT_PLAINTEXT, FetchEnding, FetchFailure, Origin
from scrubgate.v1.files_pb2 import ENTRY_TYPE_UNSPECIFIED, EntryType

CONNECT_SECONDS = 30
SILENCE_SECONDS = 900  # A server may sort a table, or pack a history, before it says anything.
_NAME_BYTES = 200
_NOT_IN_A_NAME = re.compile(r"^\.|[\x00-\x1f/\\]|%(?=[0-9A-F]{2})")


class Failed(Exception):
    """It carries a code, since a server's words may quote its data."""

    def __init__(self, code: FetchFailure.ValueType) -> None:
        super().__init__(FetchFailure.Name(code))
        self.code = code


@dataclass(frozen=True)
class Reading:
    origin: Origin = field(repr=False)
    ca_file: Path
    known: set[bytes] = field(default_factory=set, repr=False)  # The stamps of what the caller has.
    ending: FetchEnding = field(default_factory=FetchEnding)

    @property
    def uses_tls(self) -> bool:
        return self.origin.transport != TRANSPORT_PLAINTEXT

    def tls_context(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self.ca_file)

    @property
    def web_address(self) -> str:
        scheme, usual_port = ("https", 443) if self.uses_tls else ("http", 80)
        return f"{scheme}://{self.origin.host}:{self.origin.port}".removesuffix(f":{usual_port}")


class File(NamedTuple):
    path: str
    version: object  # Its text changes whenever the content does.
    chunks: Iterable[bytes]  # Not drawn if the caller has the file.
    modified: int = 0
    type: EntryType.ValueType = ENTRY_TYPE_UNSPECIFIED

    @property
    def stamp(self) -> bytes:
        return hashlib.sha256(os.fsencode(f"{self.path}\0{self.version}")).digest()[:16]


class Source(Protocol):
    def files(self, reading: Reading) -> Iterator[File]:
        """Each file is read before the next is drawn."""

    def sizes(self, reading: Reading) -> Iterator[tuple[str, int]]:
        """Each file's kind and bytes."""


def as_file_name(untrusted_name: str) -> str:
    """One part of a path. Different names stay different."""
    name = _NOT_IN_A_NAME.sub(lambda match: f"%{ord(match[0]):02X}", untrusted_name) or "%00"
    if len(whole := name.encode(errors="replace")) <= _NAME_BYTES:
        return name
    return f"{whole[:_NAME_BYTES].decode(errors='ignore')}~{hashlib.sha256(whole).hexdigest()[:8]}"
