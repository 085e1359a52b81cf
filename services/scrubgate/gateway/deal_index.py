"""Which jobs and uploads are a deal's, so that a shred can erase them. A deal is known by a keyed digest."""

import sqlite3
import time
from collections.abc import Iterable, Iterator

from google.protobuf.message import Message
from grpc import StatusCode

from scrubgate.deal_keys import deal_id_of
from scrubgate.gateway.refusal import Refusal
from scrubgate.gateway.store import Store, Table
from scrubgate.v1 import gateway_pb2 as api

_NAMED_BY_ANOTHER_DEAL = (
    "SELECT 1 FROM deal_items WHERE id = ?1 AND deal != ?2 UNION ALL SELECT 1 FROM jobs WHERE source_id = ?1"
)


class DealIndex:
    """One client's: no client can shred, or learn of, another's deal."""

    def __init__(self, store: Store, client: str) -> None:
        self._store = store
        self._client = client

    def note_job(self, request: api.SubmitJobRequest, job_id: str) -> None:
        """A job that reads another's result is of that job's deal, even if it has no key."""
        if request.deal.data_key:
            deal_id = deal_id_of(request.deal.data_key)
            self.require_unshredded(deal_id, api.SHRED_KEY_DATA)
            self.note(deal_id, [job_id, *_ids_in(request)])
        else:
            self._store.change(
                "INSERT OR IGNORE INTO deal_items SELECT deal, ? FROM deal_items WHERE id = ?",
                *(job_id, request.source.job_id),
            )

    def note(self, deal_id: str, ids: Iterable[str]) -> None:
        for its_id in ids:
            self._store.change(
                "INSERT OR IGNORE INTO deal_items VALUES (?, ?)", self._digest(deal_id), its_id
            )

    def require_unshredded(self, deal_id: str, key: api.ShredKey.ValueType) -> None:
        if self._shred_of(deal_id, key):
            which = "data" if key == api.SHRED_KEY_DATA else "lookup"
            raise Refusal(StatusCode.FAILED_PRECONDITION, f"The deal's {which} key was shredded.")

    def shred(self, order: api.Shred) -> tuple[sqlite3.Row, list[str]]:
        """Gives its record, and the jobs that it erased. Repeating it finishes one that was cut short."""
        deal, store = self._digest(order.deal_id), self._store
        with store.changed:
            for key in {api.SHRED_KEY_DATA, order.key}:  # The data key would give the lookup key again.
                store.change(
                    "INSERT OR IGNORE INTO shreds (deal, key, time) VALUES (?, ?, ?)",
                    deal,
                    key,
                    time.time_ns(),
                )
            # The newest first, since a job may read an earlier one's result.
            jobs = [each for each in self._items("jobs", deal) if self._erased("jobs", each, deal, order.key)]
            for upload_id in self._items("uploads", deal):
                self._erased("uploads", upload_id, deal, order.key)
            return self._shred_of(order.deal_id, order.key)[0], jobs

    def _erased(self, table: Table, its_id: str, deal: bytes, key: int) -> bool:
        """An upload or a pull may be the source of another deal too."""
        row = self._store.row(table, self._client, its_id)
        is_a_source = table == "uploads" or row["type"] == api.JOB_TYPE_PULL
        if is_a_source and self._store.query(_NAMED_BY_ANOTHER_DEAL, its_id, deal):
            self._store.change("DELETE FROM deal_items WHERE deal = ? AND id = ?", deal, its_id)
            return False
        self._store.change(f"UPDATE shreds SET {table} = {table} + 1 WHERE deal = ? AND key = ?", deal, key)
        self._store.remove((table, its_id))
        return True

    def _items(self, table: Table, deal: bytes) -> list[str]:
        rows = self._store.query(
            f"SELECT id FROM {table} JOIN deal_items USING (id) WHERE deal = ? AND client = ? "
            "ORDER BY created DESC",
            *(deal, self._client),
        )
        return [row["id"] for row in rows]

    def _shred_of(self, deal_id: str, key: int) -> list[sqlite3.Row]:
        return self._store.query(
            "SELECT * FROM shreds WHERE deal = ? AND key = ?", self._digest(deal_id), key
        )

    def _digest(self, deal_id: str) -> bytes:
        return self._store.vault.digest(f"deal {deal_id} of {self._client}".encode())


def _ids_in(message: Message) -> Iterator[str]:
    """Of every upload and job that a request names, whatever its type."""
    for field, content in message.ListFields():
        for each in content if field.is_repeated else [content]:
            if isinstance(each, Message):
                yield from _ids_in(each)
            elif field.name.endswith(("upload_id", "upload_ids", "job_id")):
                yield each
