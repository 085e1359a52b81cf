"""Lookups, exclusions and shreds. The keys and the identifiers of the first two are never stored."""

import contextlib
import json
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime

from grpc import StatusCode

from deid_engine.deletion import identifiers
from deid_engine.report import certificate
from deid_engine.stand_ins import DIGIT_CHOICES
from scrubgate import ledger, trust
from scrubgate.deal_keys import LookupKey, deal_id_of
from scrubgate.deletion import answers, exclusion_list
from scrubgate.errors import JobFailure
from scrubgate.gateway.attempt import Attempt
from scrubgate.gateway.deal_index import DealIndex
from scrubgate.gateway.refusal import Refusal
from scrubgate.gateway.store import Store
from scrubgate.gateway.vault import Unreadable
from scrubgate.gateway.workbench import Workbench
from scrubgate.launcher.plan import Plan
from scrubgate.transfer import file_of
from scrubgate.v1 import gateway_pb2 as api
from scrubgate.v1.orchestrator_pb2 import MODE_CERTIFY, RunRequest

_KEYS = {api.SHRED_KEY_DATA: certificate.Key.DATA, api.SHRED_KEY_LOOKUP: certificate.Key.LOOKUP}
_DEAL_ID = re.compile("[0-9a-f]{32}")
_KEY_BYTES, _MOST_MAPS, _UPLOAD_BYTES, _LOOKUPS_AT_ONCE = 32, 8, 2 << 30, 4


def needs(request: api.SubmitJobRequest) -> dict[str, object]:
    """For `admit`: each complaint, and whether there is no cause for it."""
    order, exclusions = request.shred, request.deal.exclusions
    given = {field.name for field, _ in request.ListFields()}
    if request.type == api.JOB_TYPE_SHRED:
        return {
            "A shred job takes only its `shred`.": given == {"idempotency_key", "type", "shred"},
            "The deal's id must be 32 lower-case hex digits.": _DEAL_ID.fullmatch(order.deal_id),
            "A shred job must name the data key or the lookup key.": order.key in _KEYS,
            "Backups cannot be kept for so many days.": order.backup_days <= certificate.MOST_BACKUP_DAYS,
        }
    if exclusions and len(exclusions) <= exclusion_list.MOST_BYTES and request.deal.data_key:
        with _refusing():
            exclusion_list.opened(exclusions, request.deal.data_key)
    return {
        "Only a shred job takes a `shred`.": "shred" not in given,
        "Only a deal with a data key can have exclusions.": request.deal.data_key or not exclusions,
        "The exclusion list is too large.": len(exclusions) <= exclusion_list.MOST_BYTES,
    }


def certify(bench: Workbench, attempt: Attempt, request: api.SubmitJobRequest) -> api.Finish:
    """The erasing was done when the job was submitted, so that it waited for none of the deal's jobs."""
    order = request.shred
    record, _ = DealIndex(bench.store, attempt.client).shred(order)
    erased = {table: record[table] for table in ("jobs", "uploads")}
    times = trust.spelled(datetime.fromtimestamp(record["time"] // 10**9, UTC)), ledger.now()
    days = order.backup_days if order.HasField("backup_days") else None
    payload = certificate.of_a_gateway(_KEYS[order.key], order.deal_id, times, days, erased)
    with bench.session(attempt, Plan()) as session:
        signing = RunRequest(job_id=attempt.job_id, mode=MODE_CERTIFY, certificate_json=payload)
        envelope = session.run(signing, attempt.note)["envelope_json"]
    bench.keep(attempt, file_of("certificate.json", [envelope.encode()]))
    return api.Finish(envelope_json=envelope)


def exclude(store: Store, client: str, request: api.ExcludeRequest) -> api.ExcludeResponse:
    _require(len(request.data_key) == _KEY_BYTES, f"The data key must be {_KEY_BYTES} bytes.")
    DealIndex(store, client).require_unshredded(deal_id_of(request.data_key), api.SHRED_KEY_DATA)
    with _refusing():
        person = identifiers.read(_lines(request.identifiers))
        added = exclusion_list.with_a_person(request.exclusions, request.data_key, person)
    return api.ExcludeResponse(
        exclusions=added.content, unused_lines=added.entry.unused_lines, by_name=added.entry.has_a_name
    )


class Lookups:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._running: Counter[str] = Counter()

    def answer(self, client: str, request: api.LookupRequest) -> api.LookupResponse:
        key = LookupKey(
            request.key.salt, request.key.deal_id, request.key.stand_in_digits or DIGIT_CHOICES[0]
        )
        _require(len(key.salt) == _KEY_BYTES, f"The lookup key's salt must be {_KEY_BYTES} bytes.")
        _require(_DEAL_ID.fullmatch(key.deal_id), "The deal's id must be 32 lower-case hex digits.")
        _require(key.stand_in_digits in DIGIT_CHOICES, "Stand-ins have 16 or 10 digits.")
        _require(len(request.map_upload_ids) <= _MOST_MAPS, f"A lookup takes at most {_MOST_MAPS} maps.")
        self._note_uploads(client, request)
        maps = (b"".join(self._files(each, lambda name: True).values()) for each in request.map_upload_ids)
        with self._turn(client), _refusing():
            person = identifiers.read(_lines(request.identifiers))
            result = answers.look_up(person, key, maps, self._records(request.deliveries_upload_id))
        return api.LookupResponse(result_json=json.dumps(result))

    def _note_uploads(self, client: str, request: api.LookupRequest) -> None:
        index, ids = DealIndex(self._store, client), [*request.map_upload_ids, request.deliveries_upload_id]
        with self._store.changed:
            index.require_unshredded(request.key.deal_id, api.SHRED_KEY_LOOKUP)
            for upload_id in filter(None, ids):
                if self._store.row("uploads", client, upload_id)["bytes"] > _UPLOAD_BYTES:
                    raise Refusal(
                        StatusCode.OUT_OF_RANGE,
                        f"A lookup reads uploads of at most {_UPLOAD_BYTES >> 30} GiB.",
                    )
                index.note(request.key.deal_id, [upload_id])

    def _records(self, upload_id: str) -> Iterator[dict[str, bytes]]:
        if upload_id:
            records: dict[str, dict[str, bytes]] = defaultdict(dict)
            for path, content in self._files(upload_id, answers.RECORD_FILES.__contains__).items():
                folder, _, name = path.rpartition("/")
                records[folder][name] = content
            _require(records, "The upload holds no record of a delivery.")
            yield from records.values()

    def _files(self, upload_id: str, is_wanted: Callable[[str], bool]) -> dict[str, bytes]:
        """In the order of their paths."""
        chunks: dict[str, list[bytes]] = defaultdict(list)
        path = ""
        for item in self._store.read_files(upload_id):
            path = item.entry.path.decode(errors="surrogateescape") or path
            if is_wanted(path.rpartition("/")[2]):
                chunks[path].append(item.chunk)
        return {path: b"".join(chunks.pop(path)) for path in sorted(chunks)}

    @contextlib.contextmanager
    def _turn(self, client: str) -> Iterator[None]:
        """Each holds a map in memory."""
        with self._lock:
            if self._running[client] >= _LOOKUPS_AT_ONCE:
                raise Refusal(
                    StatusCode.RESOURCE_EXHAUSTED, f"A client may run {_LOOKUPS_AT_ONCE} lookups at once."
                )
            self._running[client] += 1
        try:
            yield
        finally:
            with self._lock:
                self._running[client] -= 1


def _lines(given: Sequence[str]) -> Iterator[str]:
    return (line for each in given for line in each.splitlines() or [""])


def _require(is_met: object, complaint: str) -> None:
    if not is_met:
        raise Refusal(StatusCode.INVALID_ARGUMENT, complaint)


@contextlib.contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except identifiers.UnusableRequest as problem:
        raise Refusal(StatusCode.INVALID_ARGUMENT, f"The identifiers cannot be used: {problem}.") from None
    except JobFailure as failure:
        raise Refusal(StatusCode.INVALID_ARGUMENT, failure.message) from None
    except Unreadable:
        raise Refusal(StatusCode.DATA_LOSS, "An upload is damaged, or was just deleted.") from None
