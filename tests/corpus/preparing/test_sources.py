import gzip
import hashlib
import json
import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from google.protobuf.wrappers_pb2 import BytesValue

from scrubgate.corpus.preparing import hub
from scrubgate.corpus.preparing.reading import Reading
from scrubgate.corpus.preparing.setting import provenance_of
from scrubgate.errors import JobFailure, UsageProblem
from scrubgate.mail_rows import SourceKind
from scrubgate.parser.corpus import batches, sources
from scrubgate.parser.corpus.rows import Row
from scrubgate.v1.common_pb2 import FAILURE_CRASHED
from scrubgate.wire import FileFailure
from tests.corpus.preparing.samples import LIMITS, ROWS, jsonl, lines_in, prepared
from tests.jobs.running import User, mbox, message

COMMIT = "5e" * 20


def parquet(rows):
    table = pa.Table.from_pylist(
        [row | {"date": row["date"] and datetime.fromisoformat(row["date"])} for row in rows]
    )
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, row_group_size=2)
    return sink.getvalue().to_pybytes()


def rows_of(kind, path):
    return list(sources.Walk(SourceKind(kind), path, None, None).rows())


def test_neither_order_nor_transport_changes_the_manifest(user, source):
    shuffled = Random(1).sample(ROWS, len(ROWS))
    shards = user.write(
        {
            "a.jsonl.gz": gzip.compress(jsonl(shuffled[:2]).replace(b"\n", b"\r\n")),
            "b.ndjson": jsonl(shuffled[2:]).decode().encode("utf-16"),
            "x/1.parquet": parquet(shuffled[:3]),
            "x/2.parquet": parquet(shuffled[3:]),
            "README.md": "No shard.",
        },
        "shards",
    )
    ways = [("jsonl", source), ("jsonl", shards), ("parquet", shards)]
    first, *others = (prepared(*way, user.home / f"run{number}") for number, way in enumerate(ways))
    assert others == [first, first]
    receipt = json.loads((user.home / "run0/transport-receipt.json").read_bytes())
    assert receipt["transport"]["sha256"] == hashlib.sha256(source.read_bytes()).hexdigest()
    assert first["confined"]


def test_every_row_is_accounted_for_and_the_aggregates_name_nothing(run):
    records, rejections = lines_in(run / "prepared.jsonl"), lines_in(run / "rejections.jsonl")
    assert sorted(each["occurrences"] for each in records) == [1, 1, 1, 2]
    assert sorted(each["reason"] for each in rejections) == ["blank_line", "empty", "malformed_json"]
    profile = json.loads((run / "profile.json").read_bytes())
    assert list(profile["counts"].values()) == [8, 5, 3, 4, 3]
    assert profile["features"]["exact_content"]["group_sizes"]["up_to_2"] == 1
    assert profile["features"]["mailbox_owner"]["groups"] == 2
    public = ((run / "profile.json").read_text() + (run / "manifest.json").read_text()).lower()
    hashes = [each["source_sha256"] for each in records + rejections]
    assert [
        each for each in ("varnhagen", "pallets", "7001", "@", str(run.parent), *hashes) if each in public
    ] == []


def test_a_folder_of_mail(user):
    source = user.write(
        {
            "ilse/cur/17.host:2,S": message("Read"),
            "ilse/new/17.host": "\ufeff" + message("Read").replace("\n", "\r\n"),
            "ilse/Sent.mbox": mbox("One\n>From here", "Two"),
            "corwin/deleted_items/1.": message("Read"),
            "corwin/inbox/2.eml.gz": gzip.compress(message("Packed").encode()),
            "logo.png": b"\x89PNG\0\0",
        }
    )
    (source / "link.eml").symlink_to(source / "corwin/deleted_items/1.")
    summary = prepared("mail", source, user.home / "run", expected_rows=8)
    assert summary["rejected_by_reason"] == {"not_a_file": 1, "not_mail": 1}
    records = lines_in(user.home / "run/prepared.jsonl")
    assert {
        (each["views"]["current_body"], each["mailbox"]["folder_role"], each["occurrences"])
        for each in records
    } == {
        ("Read", "inbox", 2),
        ("Read", "deleted", 1),
        ("Packed", "inbox", 1),
        ("One\nFrom here", "sent", 1),
        ("Two", "sent", 1),
    }


def test_an_mbox_is_the_same_in_any_order_and_under_any_name(user):
    one, two = ("From - Fri Mar 15 10:00:00 2024\n" + message(body) for body in ("One", "Two"))
    folder = user.write({"a": f"{one}\n{two}", "b": f"{two}\n{one}\n"})
    assert prepared("mail", folder / "a", user.home / "a") == prepared("mail", folder / "b", user.home / "b")


def test_a_row_past_the_limit_is_rejected_and_the_next_is_read(user, monkeypatch):
    monkeypatch.setattr(sources, "MAX_ROW_BYTES", 10)
    folder = user.write({"rows": f"{'a' * 30}\n{'a' * 29}b\n0123456789\n", "mail": message("Long")})
    first, second, third = rows_of("jsonl", folder / "rows")
    assert (first.rejected, second.rejected, third) == ("too_large", "too_large", Row(b"0123456789"))
    assert first.digest() != second.digest()
    assert [row.rejected for row in rows_of("mail", folder / "mail")] == ["too_large"]


@pytest.mark.parametrize("fault", ["dies", "says too much"])
def test_a_row_that_breaks_its_child_costs_no_other_row(fault):
    class Nursery:
        def run(self, task, requests, seconds):
            replies = []
            batches.answer(LIMITS, requests, lambda reply: replies.append(reply.SerializeToString()))
            yield from replies
            if b"poison" in b"".join(replies):
                if fault == "dies":
                    raise FileFailure(FAILURE_CRASHED)
                yield BytesValue().SerializeToString()

    rows = [Row(json.dumps({"body": body}).encode()) for body in ("one", "poison", "three")]
    replies = map(json.loads, batches.replies_to(rows, Nursery()))
    assert [reply.get("reason") for reply in replies] == [None, "parser_crashed", None]


@pytest.mark.parametrize(
    "frames", [[(b"r", b'{"sha256": "Ilse", "reason": "empty"}')], [(b"x", b'"Ilse"')], []]
)
def test_the_parser_is_not_believed(source, monkeypatch, frames):
    monkeypatch.setattr(Reading, "_frames", lambda self: iter(frames))
    with pytest.raises(JobFailure, match="makes no sense") as failure:
        prepared("jsonl", source, source.parent / "run")
    assert "Ilse" not in failure.value.message


@pytest.mark.parametrize(
    ("kind", "content", "words"),
    [
        ("jsonl", b"", "no rows"),
        ("jsonl", b'{"note": "x"}\n', "name it `body`"),
        ("jsonl", gzip.compress(jsonl(ROWS))[:-20], "cut short"),
        ("jsonl", jsonl(ROWS[:5]), "5 rows where 6"),
        ("parquet", parquet([{"date": None, "note": "x"}]), "name it `body`"),
        ("parquet", parquet(ROWS)[:-20], "not Parquet"),
    ],
    ids=range(6),
)
def test_a_source_that_cannot_be_used_leaves_nothing(tmp_path, kind, content, words):
    (tmp_path / "source").write_bytes(content)
    with pytest.raises(JobFailure, match=words):
        prepared(kind, tmp_path / "source", tmp_path / "run", expected_rows=6 if "6" in words else None)
    assert [each.name for each in tmp_path.iterdir()] == ["source"]


def test_a_prefix_does_not_pass_for_the_whole(source):
    summary = prepared("jsonl", source, source.parent / "run", max_rows=2)
    assert (summary["source_rows"], summary["records"], summary["max_rows"]) == (2, 1, 2)
    enron = ("corbt/enron-emails", "cfc06c758093d90993abce1a43668fb7357258a6", "train")
    assert provenance_of(*enron, None, None)["expected_rows"] == 517_401
    assert provenance_of(*enron, None, 10)["expected_rows"] is None


@pytest.mark.parametrize(
    ("told", "words"),
    [
        (("Ilse's mail", None, None, None, None), "public manifest"),
        (("a/b", COMMIT, "train", 5, 5), "cannot go with"),
        (("a/b", "main", "train", 5, None), "can move"),
        (("a/b", COMMIT, "train", None, None), "--expected-rows"),
        ((None, None, "train", None, None), "Give a source"),
    ],
)
def test_a_download_must_be_pinned(told, words):
    with pytest.raises(UsageProblem, match=words):
        hub.require_pin(provenance_of(*told))


class MockHub(BaseHTTPRequestHandler):
    def do_GET(self):
        files, path = self.server.files, self.path.partition("?")[0]
        listing = [
            {"type": "file", "path": name, "size": len(data), "oid": "0" * 40} for name, data in files.items()
        ]
        if path.rstrip("/") == f"/api/datasets/northfork/mail/tree/{COMMIT}":
            content = json.dumps(listing).encode()
        else:
            content = files.get(path.removeprefix(f"/datasets/northfork/mail/resolve/{COMMIT}/"), b"")
        self.send_response(200 if content else 404)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", len(content))
        self.end_headers()
        self.wfile.write(content if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


def test_a_split_is_downloaded_at_its_commit_and_not_kept(tmp_path, run):
    with ThreadingHTTPServer(("127.0.0.1", 0), MockHub) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        server.files = {
            "data/train-00000-of-00002.parquet": parquet(ROWS[:4]),
            "data/train-00001-of-00002.parquet": parquet(ROWS[4:]),
            "data/train_small-00000-of-00001.parquet": b"Another split",
        }
        endpoint = f"http://127.0.0.1:{server.server_port}"
        user = User(tmp_path, HF_ENDPOINT=endpoint, HF_HUB_OFFLINE=0, HF_HOME=tmp_path / "hf", NO_PROXY="*")
        flags = ("corpus", "prepare", "--dataset", "northfork/mail", "--expected-rows", "6", "--json")
        try:
            good = user.run(*flags, "--dataset-revision", COMMIT, "--output-dir", "new/run")
            absent = user.run(*flags, "--dataset-revision", "0" * 40, "--output-dir", "new/other")
        finally:
            server.shutdown()
    assert (good.status, good.json["records"]) == (0, 4), good.stderr
    assert (absent.status, "Cannot download northfork/mail" in absent.error) == (1, True)
    downloaded, local = (lines_in(each / "prepared.jsonl") for each in (tmp_path / "new/run", run))
    assert sorted(map(json.dumps, downloaded)) == sorted(map(json.dumps, local))
    assert [each.name for each in (tmp_path / "new").iterdir()] == ["run"]
    assert list(tmp_path.rglob("*.parquet")) == []
