"""What the orchestrator allows one file, with all its parts."""

import gzip
import os
import random
import zipfile
import zlib
from itertools import repeat
from pathlib import Path
from types import SimpleNamespace

import pytest

from deid_engine.stand_ins import StandIns
from scrubgate.claim import Claim
from scrubgate.orchestrator import media, rewriting
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.extraction import extract
from scrubgate.orchestrator.items import MAX_FILE_BYTES, Held, Item
from scrubgate.orchestrator.store import Store
from scrubgate.orchestrator.workers import Workers
from scrubgate.parser import tasks
from scrubgate.v1.common_pb2 import FileHeader
from scrubgate.v1.media_pb2 import CleanResponse
from scrubgate.v1.parser_pb2 import ExtractRequest
from tests.capped import capped
from tests.jobs.running import RULES
from tests.limits.page import ROWS, lower
from tests.parser.packing import zip_of

NOTE = "Write to ilse.varnhagen@northfork.example about the pallets.\n"


def write_zip_of_zeros(path, mebibytes):
    """One deflated mebibyte, repeated: zipfile would take seconds to pack them all."""
    zeros, deflater, checksum = bytes(1 << 20), zlib.compressobj(9, wbits=-15), 0
    block = deflater.compress(zeros) + deflater.flush(zlib.Z_FULL_FLUSH)
    for _ in range(mebibytes):
        checksum = zlib.crc32(zeros, checksum)
    with zipfile.ZipFile(path, "w") as archive:
        with archive.open("zeros.bin", "w", force_zip64=True) as member:
            member.write(block * mebibytes + deflater.flush())
        [info] = archive.infolist()
        info.compress_type, info.file_size, info.CRC = zipfile.ZIP_DEFLATED, mebibytes << 20, checksum
        archive.fp.seek(0)
        archive.fp.write(info.FileHeader(zip64=True))


def test_a_zip_of_4_gib_of_zeros_is_held_and_the_file_beside_it_ships(user):
    long_path, long_name = ("d" * 199 + "/") * 18 + "a.txt", "n" * 250 + ".csv"
    files = {
        "note.txt": NOTE,
        "huge.log": NOTE,
        long_name: "bay\n4\n",
        ("e" * 199 + "/") * 5 + "a.csv": "bay\n4\n",
    }
    source = user.write(files)
    user.write({"long.zip": zip_of({long_path: "a"})})
    write_zip_of_zeros(source / "zeros.zip", 4096)
    os.truncate(source / "huge.log", MAX_FILE_BYTES + 1)
    # No process may use 30 s of CPU, or write a file of 64 MiB.
    caps = ("prlimit", "--cpu=30:1000", f"--fsize={64 << 20}:unlimited")
    output = user.scrub(source, *RULES, "--normalize", launcher=caps)
    assert {(Path(file).name, unit): reason for (file, unit), reason in output.holds.items()} == {
        ("zeros.zip", "part"): "limit_size",
        ("huge.log", "file"): "limit_size",
        ("long.zip", "part"): "limit_depth",
        ("a.csv", "part"): "normalize_failed",
    }
    assert output.text("note.txt").endswith(".invalid about the pallets.\n")
    assert "n" * 236 + ".csv" in output.files


def parsed(item):
    requests = [ExtractRequest(header=FileHeader(name=item.name))]
    requests += [ExtractRequest(chunk=chunk) for chunk in item.read()]
    tasks.extract(iter(requests), (replies := []).append)
    return replies


def context_with(claim=None, **workers):
    claim = claim or Claim(profile="standard")
    return Context(claim, StandIns(bytes(32)), SimpleNamespace(**workers), Store(Path(":memory:")))


def holds_in(data):
    file = Item(name="a", read=lambda: iter([data]), size=len(data))
    with capped():
        extract(context_with(extract=parsed), file)
    return {each.hold for each in file.family()} - {None}


def zips(count, text):
    return zip_of({f"{number}.zip": zip_of({"a.txt": text}) for number in range(count)})


def nested(depth):
    return gzip.compress(nested(depth - 1)) if depth else b"pallets"


@pytest.mark.parametrize(
    ("constant", "lowered", "make"),
    [
        ("MAX_DEPTH", None, nested),
        ("_LONGEST_PATH", None, lambda n: zip_of({"a" * n: "a"})),
        ("MAX_PARTS", 20, lambda n: zips(n // 2 + 1, "a")),
        ("MAX_UNPACKED_BYTES", 50_000, lambda n: zips(n // 1000 + 1, "pallets " * 60)),
        ("GROWTH_ALWAYS_ALLOWED_BYTES", 1 << 20, lambda n: zips(4, " " * (n // 4 + 1))),
    ],
)
def test_a_file_past_a_budget_is_held(monkeypatch, constant, lowered, make):
    limit, past_it = ROWS[name := f"orchestrator.extraction.{constant}"]
    if lowered:
        lower(monkeypatch, name, limit := lowered)
    assert holds_in(make(limit + 1)) == {past_it.split("`")[1] if past_it else "limit_size"}
    assert holds_in(make(limit // 2)) == set()


def test_nested_archives_may_grow_with_their_size(monkeypatch):
    lower(monkeypatch, "orchestrator.extraction.GROWTH_ALWAYS_ALLOWED_BYTES", 0)
    filler = " " * 200_000
    assert holds_in(zips(4, filler)) == {"limit_size"}
    assert holds_in(zips(4, filler + " ".join(map(str, random.Random(1).sample(range(9999), 900))))) == set()


def test_a_clean_file_is_limited_whatever_the_worker_sends(monkeypatch):
    lower(monkeypatch, "orchestrator.items.MAX_CLEAN_BYTES", 1000)
    context = context_with(apply=lambda item, changes: repeat(b"endless"))
    with capped(), pytest.raises(Held, match="limit_size"):
        rewriting._apply(context, Item(name="a", read=lambda: iter(())))


def test_what_is_read_in_a_clean_picture_is_limited(monkeypatch):
    lower(monkeypatch, "orchestrator.media._MAX_READING_BYTES", 1000)
    context = context_with(clean_media=lambda *_: repeat(CleanResponse(texts=[{"text": "endless"}])))
    with capped(), pytest.raises(Held, match="limit_size"):
        media._write(context, Item(name="a", read=lambda: iter(()), format="picture"), [])


@pytest.mark.parametrize(("mebibytes", "seconds"), [(63, 900), (64, 1800), (2048, 33 * 900)])
def test_a_large_file_has_more_time(tmp_path, mebibytes, seconds):
    for service in ("parser", "recheck", "media", "detector"):
        (tmp_path / service).mkdir()
    item = Item(name="a", read=lambda: iter(()), size=mebibytes << 20)
    assert next(Workers(tmp_path, 900)._file(ExtractRequest, item, [])).header.time_limit_seconds == seconds
