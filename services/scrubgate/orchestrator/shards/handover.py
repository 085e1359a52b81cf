"""How one step leaves things for the next."""

import json
import os
import pickle
import secrets
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Protocol

from deid_engine.identity.map import IdentityMap
from deid_engine.surrogates.originals import Originals
from scrubgate.errors import JobFailure
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.scrub import Scrub
from scrubgate.orchestrator.shelf import Shelf, Slot
from scrubgate.orchestrator.store import Store
from scrubgate.shelved import HANDOVER
from scrubgate.v1.orchestrator_pb2 import Share
from scrubgate.wire import in_batches

_PART_BYTES = 8 << 20


class NewScrub(Protocol):
    def __call__(self, identity: IdentityMap, originals: Originals | None = None) -> Scrub: ...


class Handover:
    def __init__(self, share: Share, shelf: Shelf) -> None:
        self.share = share
        self.shards = range(share.shards)
        self.repeated_bytes = {os.fsdecode(cut.path): cut.repeated_bytes for cut in share.cuts}  # By path.
        self._shelf = shelf

    def write(self, name: str, things: Iterable[object]) -> None:
        """The head comes last and names the parts, so two tries at one step never mix."""
        attempt, count = secrets.token_hex(8), 0
        for count, part in enumerate(_in_parts(things), 1):
            self._shelf.put({self._slot(f"{name}-{attempt}-{count}"): part})
        self._shelf.put({self._slot(name): json.dumps([attempt, count]).encode()})

    def read(self, name: str) -> Iterator[Any]:
        attempt, count = json.loads(self._whole(name))
        for number in range(1, count + 1):
            # It has opened under a key that was drawn for this job, and that no client is given.
            yield from map(pickle.loads, pickle.loads(self._whole(f"{name}-{attempt}-{number}")))

    def write_items(self, name: str, items: Iterable[Item], store: Store, streams: Sequence[str]) -> None:
        def things() -> Iterator[Item | tuple[str, bytes]]:
            for item in items:
                yield item
                yield from ((what, chunk) for what in streams for chunk in store.read(item.stream(what)))

        self.write(name, things())

    def read_items(self, name: str, store: Store) -> list[Item]:
        items: list[Item] = []
        for thing in self.read(name):
            if isinstance(thing, Item):
                items.append(thing)
            else:
                store.append(items[-1].stream(thing[0]), thing[1])
        return items

    def _whole(self, name: str) -> bytes:
        [content] = self._shelf.get([self._slot(name)])
        if content is None:
            raise JobFailure(
                "What an earlier step left in the vault is missing or damaged: run the job again."
            )
        return content

    def _slot(self, name: str) -> Slot:
        return Slot(f"{HANDOVER}/{name}", self.share.key)


def _in_parts(things: Iterable[object]) -> Iterator[bytes]:
    return map(pickle.dumps, in_batches(map(pickle.dumps, things), len, _PART_BYTES))
