"""What a person or a control plane gives, past a limit."""

import socket
import threading

import certifi
import pytest
from grpc import StatusCode

from deid_engine.deletion import identifiers
from scrubgate.claim import Claim
from scrubgate.cli.fetching import chosen_origin
from scrubgate.client import Deal, lookup_key_of
from scrubgate.deletion.exclusion_list import with_a_person
from scrubgate.delivery.package import checked_buyer
from scrubgate.errors import UsageProblem
from scrubgate.fetcher import mailbox
from scrubgate.fetcher.reading import Reading
from scrubgate.gateway.allowances import Allowances
from scrubgate.gateway.calls import Calls
from scrubgate.gateway.deletion import Lookups
from scrubgate.gateway.refusal import Refusal
from scrubgate.gateway.store import Limits, Store
from scrubgate.gateway.telemetry import Metrics
from scrubgate.gateway.workbench import Workbench
from scrubgate.pulling.origin import origin_of
from scrubgate.storage.urls import parse_url
from scrubgate.v1 import gateway_pb2 as api
from tests.capped import capped
from tests.corpus.tickets import Audit, tickets
from tests.gateway.test_outages import FILE, queued
from tests.limits.page import ROWS, lower

DATA_KEY = bytes(range(32))


def numbered(count):
    return [f"bay{number}" for number in range(count)]


CLAIMS = {
    "Policy keep_patterns": lambda n: {"policy": {"keep_patterns": numbered(n)}},
    "Policy extra_patterns": lambda n: {"policy": {"extra_patterns": numbered(n)}},
    "Claim systems": lambda n: {"systems": dict.fromkeys(numbered(n), "crm")},
    "IdFormat patterns": lambda n: {"id_formats": {"order": {"patterns": numbered(n)}}},
    "one_pagers.MAX_CHARACTERS": lambda n: {"one_pagers": {"a": "a" * n}},
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_past_a_limit_is_refused(name):
    limit = ROWS[name].value
    Claim.model_validate(CLAIMS[name](2))
    with capped(), pytest.raises(ValueError, match=f"{limit}|{limit:,}|page"):
        Claim.model_validate(CLAIMS[name](limit + 1))


def test_arguments_past_a_limit_are_refused(tmp_path):
    (large := tmp_path / "large").write_bytes(b"a" * (ROWS["pulling.origin.CA_BYTES"].value + 1))
    refused = {
        "100 printable": lambda: checked_buyer("a" * 101),
        "1,024 bytes": lambda: parse_url("s3://bucket/" + "a" * 1025),
        "--credential.*16 KiB": lambda: chosen_origin("imaps://ada@mail.example", large, None, False),
        "--ca-file.*1,?024 KiB": lambda: chosen_origin("imaps://ada@mail.example", None, large, False),
    }
    for words, call in refused.items():
        with capped(), pytest.raises(UsageProblem, match=words):
            call()


def test_a_silent_source_is_given_up(monkeypatch):
    def greet():
        with server.accept()[0] as client:
            client.sendall(b"* OK ready\r\n")
            tag = client.recv(99).split()[0]
            client.sendall(b"* CAPABILITY IMAP4rev1\r\n%s OK done\r\n" % tag)
            while client.recv(99):
                pass

    lower(monkeypatch, "fetcher.reading.SILENCE_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=greet, daemon=True).start()
        origin = origin_of(f"imap://ada@127.0.0.1:{server.getsockname()[1]}", allows_plaintext=True)
        with pytest.raises(TimeoutError):
            next(mailbox.files(Reading(origin, certifi.where())))


def test_a_full_exclusion_list_is_refused(monkeypatch):
    one = with_a_person(b"", DATA_KEY, identifiers.read(["ada@x.example"])).content
    lower(monkeypatch, "deletion.exclusion_list.MOST_BYTES", len(one))
    with pytest.raises(identifiers.UnusableRequest, match="would pass"):
        with_a_person(one, DATA_KEY, identifiers.read(["bo@x.example"]))


@pytest.mark.parametrize(
    ("name", "lowered", "columns", "words"),
    [
        ("reading._LONGEST_LINE", 100, {}, "is longer than"),
        ("records.MOST_COLUMNS", 3, {}, "columns to more than 3"),
        ("records._MOST_SPLITS", 1, {"split": "topic", "keep_together": None}, "there may be 1"),
        ("description._MOST_CATEGORIES", 1, {}, "more than 1 categories"),
    ],
)
def test_an_audit_past_a_limit_is_refused(tmp_path, monkeypatch, name, lowered, columns, words):
    lower(monkeypatch, f"corpus.auditing.{name}", lowered)
    result = Audit(tmp_path, tickets(20), **columns)
    assert result.status == 2 and words in result.output


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store", bytes(32), Limits(1 << 30, 100, 1 << 30, keep_seconds=3600))


def look_up(store, maps):
    key, upload_id = lookup_key_of(Deal(data_key=DATA_KEY)), store.add_upload("alice", FILE)["id"]
    request = api.LookupRequest(key=key, identifiers=["ada@x.example"], map_upload_ids=[upload_id] * maps)
    Lookups(store).answer("alice", request)


def open_streams(store):
    calls = Calls(Metrics(store))
    with calls._stream_of("alice"), calls._stream_of("bob"):
        pass


def read_map(store):
    Workbench(store, Allowances([], [], []), None, None).map_parts(
        "alice", store.add_upload("alice", FILE)["id"]
    )


@pytest.mark.parametrize(
    ("name", "lowered", "call"),
    [
        ("store._UNFINISHED_JOBS", 2, lambda store: [queued(store) for _ in range(3)]),
        ("calls._STREAMS", 1, open_streams),
        ("workbench._MAP_BYTES", 1, read_map),
        ("deletion._UPLOAD_BYTES", 1, lambda store: look_up(store, 1)),
        ("deletion._MOST_MAPS", 8, lambda store: look_up(store, 9)),
        ("deletion._LOOKUPS_AT_ONCE", 0, lambda store: look_up(store, 0)),
    ],
)
def test_a_call_past_a_limit_has_the_documented_status(store, monkeypatch, name, lowered, call):
    lower(monkeypatch, name := f"gateway.{name}", lowered)
    with pytest.raises(Refusal) as refused:
        call(store)
    assert refused.value.code == StatusCode[ROWS[name].past_it.strip("`")]
