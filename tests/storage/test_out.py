"""An OUT belongs to one job, and counts only with its report."""

import hashlib
import json
import os
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from deid_engine.report.manifest import ManifestEntry
from scrubgate import storage, transfer
from scrubgate.errors import JobFailure, TransientFailure, UsageProblem
from scrubgate.storage import claims, place_at
from scrubgate.storage.claims import ENVELOPE

NOTE = b"Pallets"
OUT = {
    "clean/note.txt": NOTE,
    "clean/__report__/manifest.jsonl": ManifestEntry("note.txt", 7, hashlib.sha256(NOTE).hexdigest()).line(),
    ENVELOPE: b"signed",
    "forensics.json": b"{}",
}
FOR_THE_DEAL = {"map/00000.part": b"sealed", "sample.sealed": b"sealed too"}


@pytest.fixture(params=["folder", "s3"])
def out(request, tmp_path):
    return place_at(request.getfixturevalue("bucket") + "/out" if request.param == "s3" else tmp_path / "out")


@pytest.fixture
def items(user):
    return list(transfer.items_of(user.write(OUT | FOR_THE_DEAL)))


def paths(out):
    return {entry.path for entry in out.entries()}


def test_the_deal_gets_its_files_before_the_envelope_appears(out, items):
    seen = []
    with storage.claim_out(out, "a"):
        storage.write_out(items, out, "a", lambda files: seen.append((files, out.get(ENVELOPE))))
    assert seen == [(FOR_THE_DEAL, None)]
    assert paths(out) == OUT.keys()
    with pytest.raises(UsageProblem, match="never overwritten"), storage.claim_out(out, "b"):
        pass
    assert paths(out) == OUT.keys()


def test_a_failed_job_leaves_nothing(out, items):
    def refuse(files):
        raise JobFailure("The deal is gone.")

    with pytest.raises(JobFailure, match="gone"), storage.claim_out(out, "a"):
        storage.write_out(items, out, "a", refuse)
    assert paths(out) == set()


@pytest.mark.parametrize("harm", [{"clean/extra.txt": b"x"}, {"clean/note.txt": b"cut"}, None])
def test_no_report_stands_over_other_files_than_it_lists(out, items, harm):
    withheld = storage.write_files(items, out)
    out.put_many(harm) if harm else out.remove(["clean/note.txt"])
    with pytest.raises(TransientFailure, match="no report"):
        storage.finish_out(out, withheld.envelope)
    assert out.get(ENVELOPE) is None


def test_of_jobs_that_start_together_one_gets_the_place(out, items):
    together = Barrier(4)

    def try_for_it(job_id):
        together.wait()
        try:
            with storage.claim_out(out, job_id):
                together.wait()
                storage.write_out(items, out, job_id)
        except UsageProblem:
            together.wait()
            return False
        return True

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(try_for_it, "abcd")) == [False, False, False, True]
    assert paths(out) == OUT.keys()


def test_a_job_at_work_keeps_its_place(out, items):
    with storage.claim_out(out, "first"):
        withheld = storage.write_files(items, out, "first")
        with pytest.raises(UsageProblem, match="Another job is writing"), storage.claim_out(out, "second"):
            pass
        storage.finish_out(out, withheld.envelope, "first")
    assert paths(out) == OUT.keys()


def test_a_dead_job_is_replaced_and_cannot_come_back(tmp_path, items, monkeypatch):
    monkeypatch.setattr(claims, "RENEWAL_SECONDS", 1)
    out = place_at(tmp_path / "out")
    claim = json.dumps({"job_id": "dead", "seconds": 66}).encode()
    out.put_many({".scrubgate-claim/1": claim, "clean/stale.txt": b"x", "someone's/own.txt": b"x"})
    os.utime(tmp_path / "out/.scrubgate-claim/1", (0, 0))
    with storage.claim_out(out, "next"):
        with pytest.raises(JobFailure, match="taken over"):
            storage.write_files(items, out, "dead")
        with pytest.raises(JobFailure, match="taken over"):
            storage.finish_out(out, b"signed", "dead")
        storage.write_out(items, out, "next")
    assert paths(out) == {*OUT, "someone's/own.txt"}
