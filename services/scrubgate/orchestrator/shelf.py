"""What the orchestrator keeps with its caller, since it reaches no storage itself."""

import queue
import secrets
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from scrubgate.shelved import in_pieces
from scrubgate.v1.orchestrator_pb2 import RunResponse, Wanted

_NONCE_BYTES = 12

Answers = queue.SimpleQueue[dict[str, bytes]]


class Slot(NamedTuple):
    name: str
    key: bytes

    def __repr__(self) -> str:
        return f"Slot({self.name})"


class Shelf:
    def __init__(self, send: Callable[[RunResponse], None], answers: Answers) -> None:
        self._send, self._answers = send, answers
        self._asking, self._sending = threading.Lock(), threading.Lock()

    def get(self, slots: Sequence[Slot]) -> list[bytes | None]:
        """What does not open is as good as missing."""
        with self._asking:
            self._send(RunResponse(wanted=Wanted(names={slot.name for slot in slots})))
            sealed = self._answers.get()
        return [_opened(slot, sealed[slot.name]) if slot.name in sealed else None for slot in slots]

    def put(self, contents: Mapping[Slot, bytes]) -> None:
        sealed = {slot.name: _sealed(slot, content) for slot, content in contents.items()}
        with self._sending:
            for message in in_pieces(sealed):
                self._send(RunResponse(shelved=message))


def _sealed(slot: Slot, content: bytes) -> bytes:
    nonce = secrets.token_bytes(_NONCE_BYTES)
    return nonce + AESGCM(slot.key).encrypt(nonce, content, slot.name.encode())


def _opened(slot: Slot, sealed: bytes) -> bytes | None:
    try:
        return AESGCM(slot.key).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], slot.name.encode())
    except (InvalidTag, ValueError):
        return None
