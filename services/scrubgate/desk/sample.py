"""What the desk is shown of one copy. It holds shipped text, so it is stored only under the deal's key."""

import hmac
import secrets
from enum import StrEnum
from typing import ClassVar, Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from pydantic import BaseModel, ConfigDict

from scrubgate.errors import JobFailure

FILE = "sample.sealed"  # Beside `clean/`, until the caller has taken it.
WINDOW_CHARS = 240
INTRUDER_WINDOWS = 50
MOST_OWNER_ITEMS = 2000

_VERSION, _NONCE_BYTES = 1, 12
_KEY_LABEL = b"scrubgate sample key v1"

Stretch = tuple[int, int]


class Queue(StrEnum):
    SAMPLE = "sample"  # The uniform one. No other counts towards the bound.
    OWNER = "owner"
    SECOND_READ = "second_read"
    NEAR_MISS = "near_miss"
    DISPUTED = "disputed"
    PICTURE = "picture"


class Private(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", defer_build=True)

    def __repr_args__(self) -> list[tuple[str, object]]:
        return []


class Sealable(Private):
    noun: ClassVar[str]  # Sealed in with it, so it can never change.

    def sealed(self, data_key: bytes) -> bytes:
        nonce, content = secrets.token_bytes(_NONCE_BYTES), self.model_dump_json(exclude_defaults=True)
        return (
            bytes([_VERSION]) + nonce + _cipher(data_key).encrypt(nonce, content.encode(), self.noun.encode())
        )

    @classmethod
    def opened(cls, sealed: bytes, data_key: bytes) -> Self:
        if sealed[:1] > bytes([_VERSION]):
            raise JobFailure(f"The {cls.noun} is damaged, or was made by a later release of Scrubgate.")
        nonce, content = sealed[1 : 1 + _NONCE_BYTES], sealed[1 + _NONCE_BYTES :]
        try:
            return cls.model_validate_json(_cipher(data_key).decrypt(nonce, content, cls.noun.encode()))
        except (InvalidTag, ValueError):
            raise JobFailure(
                f"The {cls.noun} does not open under the deal's key: it is damaged or another deal's."
            ) from None


class Entry(Private):
    """One thing to judge. Stretches count from the start of `before`."""

    id: str  # Random, so that marks for one sample never fit another.
    queue: Queue
    path: str = ""  # Of the shipped file that it is in.
    before: str = ""
    text: str = ""
    after: str = ""
    columns: list[str] = []
    replaced: list[Stretch] = []
    doubted: Stretch | None = None
    format: str = ""  # Of a picture: picture or pdf.
    content: bytes = b""  # Of a picture that lies inside another file.

    @property
    def whole(self) -> str:
        return self.before + self.text + self.after

    @property
    def shows_a_replacement(self) -> bool:
        first = len(self.before)
        return any(start < first + len(self.text) and end > first for start, end in self.replaced)


class Sample(Sealable):
    noun = "sample"

    report_sha256: str  # Of the envelope's bytes.
    merkle_root: str
    population: int  # Windows in all that shipped.
    entries: list[Entry]
    verifier: str = ""  # Its digest, if one read.

    def of(self, queue: Queue) -> list[Entry]:
        return [entry for entry in self.entries if entry.queue is queue]

    @property
    def intruder_ids(self) -> list[str]:
        """The windows come in random order, so the first are a uniform sample too."""
        return [entry.id for entry in self.of(Queue.SAMPLE)[:INTRUDER_WINDOWS]]


def _cipher(data_key: bytes) -> AESGCM:
    return AESGCM(hmac.digest(data_key, _KEY_LABEL, "sha256"))
