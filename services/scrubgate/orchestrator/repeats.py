"""A logo is in every mail of a mailbox, and is read, painted and checked once."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from google.protobuf.message import Message

from scrubgate.holds import Reason
from scrubgate.orchestrator.items import MAX_CLEAN_BYTES, Held
from scrubgate.orchestrator.store import Store

Reply = TypeVar("Reply", bound=Message)


class Repeats:
    def __init__(self, store: Store) -> None:
        self.copies: Counter[bytes] = Counter()  # By a file's digest.
        self._store = store
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._holds: dict[str, str | None] = {}
        self._lock = threading.Lock()

    def count(self, digest: bytes) -> None:
        with self._lock:
            self.copies[digest] += 1

    def once(self, key: str, call: Callable[[], Iterable[Reply]], reply: type[Reply]) -> Iterator[Reply]:
        """The replies to a call, or its hold. The call is made only for the first with this key."""
        stream = f"once/{key}"
        with self._lock:
            lock = self._locks[key]
        with lock:
            if key not in self._holds:
                self._holds[key] = self._keep(stream, call)
        if code := self._holds[key]:
            raise Held(code)
        return map(reply.FromString, self._store.read(stream))

    def _keep(self, stream: str, call: Callable[[], Iterable[Message]]) -> str | None:
        self._store.drop(stream)
        size = 0
        try:
            for untrusted in call():
                size += untrusted.ByteSize()
                if size > MAX_CLEAN_BYTES:
                    raise Held(Reason.LIMIT_SIZE)
                self._store.append(stream, untrusted.SerializeToString())
        except Held as held:
            return held.code
        return None
