import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import grpc
import pytest

from deid_engine.hits import Detector
from deid_engine.kinds import Kind
from deid_engine.report import schema
from deid_engine.report.facts import Confinement, MalwareScan, MediaFacts, PolicyFacts
from scrubgate import holds
from scrubgate.errors import JobFailure
from scrubgate.orchestrator.report_page import render_page
from scrubgate.signer.service import Signer
from scrubgate.v1 import signer_pb2_grpc
from scrubgate.v1.signer_pb2 import SignRequest
from scrubgate.verification import verify
from tests.report.sample import FACTS, HASH, PUBLIC_KEY, SEED, report_with, sign, write_copy


@pytest.fixture(scope="module")
def sign_remotely(tmp_path_factory):
    address = f"unix:{tmp_path_factory.mktemp('signer')}/socket"
    server = grpc.server(ThreadPoolExecutor(1))
    signer_pb2_grpc.add_SignerServiceServicer_to_server(Signer(SEED), server)
    server.add_insecure_port(address)
    server.start()
    with grpc.insecure_channel(address) as channel:
        stub = signer_pb2_grpc.SignerServiceStub(channel)
        yield lambda payload: stub.Sign(SignRequest(report_json=payload), timeout=30).envelope_json
    server.stop(None).wait()


def test_proof_through_the_signer_verifies(tmp_path, sign_remotely):
    report = write_copy(tmp_path, sign=sign_remotely)
    verdict = verify(tmp_path, [PUBLIC_KEY])
    assert verdict.ok
    assert verdict.report == report
    assert (tmp_path / "__report__/deid_report.html").read_text(encoding="utf-8") == render_page(report)


@pytest.mark.parametrize("payload", ["Odile", schema.serialize({**report_with(), "Odile": "Odile"})], ids=len)
def test_signer_refuses_what_the_schema_does(sign_remotely, payload):
    with pytest.raises(grpc.RpcError) as refusal:
        sign_remotely(payload)
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert "Odile" not in refusal.value.details()


@pytest.mark.parametrize("reply", [lambda _: "", lambda _: sign("{}"), lambda payload: sign(payload) + "\n"])
def test_wrong_reply_from_the_signer_is_not_written(tmp_path, reply):
    with pytest.raises(JobFailure):
        write_copy(tmp_path, sign=reply)
    assert not (tmp_path / "__report__/deid_report.json").exists()


def test_shipped_file_may_not_lie_in_the_report_folder(tmp_path):
    with pytest.raises(JobFailure):
        write_copy(tmp_path, {"__report__/notes.txt": b""})


def test_page_has_words_for_every_code():
    categories = {code.partition(":")[2]: 12 for code in holds.RELEASABLE if ":" in code}
    report = report_with(
        removed=dict.fromkeys(Kind, 1234),
        held_files=dict.fromkeys(holds.CODES, 3),
        sensitive_flagged=categories,
        released_reasons=holds.RELEASABLE,
        policy=PolicyFacts(sha256=HASH),
        profile=replace(FACTS.profile, age_cap=None, overridden=["age_cap"]),
        engine=replace(FACTS.engine, detectors=list(Detector), failed_detectors=["langid-a"]),
    )
    codes = schema.definition()["properties"]["dataCard"]["properties"]["limitations"]["items"]["enum"]
    report["dataCard"]["limitations"] = codes
    page = render_page(report)
    page = page.split("<h2>Coverage")[0]
    assert page.count(">1,234<") == len(Kind)
    assert page.count(">&lt;11<") == len(holds.CODES)
    assert page.count(">12<") == len(categories)
    assert page.split('id="limits"')[1].split("</ul>")[0].count("<li>") == len(codes)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({}, "engine 1.4.3, signatures 27800"),
        ({"malware_scan": MalwareScan()}, "scanned for known malware"),
        ({"media": MediaFacts(pictures=3, faces_blurred=1200)}, "Faces were blurred (1,200)"),
        ({"media": MediaFacts(videos=1), "profile": replace(FACTS.profile, faces="keep")}, "Faces were kept"),
        (
            {"media": MediaFacts(sounds=1), "profile": replace(FACTS.profile, voices="keep")},
            "a tone replaces",
        ),
        ({"engine": replace(FACTS.engine, model_hashes={"speech": HASH})}, "Hash of the speech model"),
        ({"engine": replace(FACTS.engine, model_hashes={"faces": HASH})}, "Hash of the face detector"),
        ({"malware_scan": None}, "No malware scan ran"),
        ({"image_digests": {"parser": f"sha256:{HASH}"}}, f"Image of parser</th><td><code>sha256:{HASH}"),
        ({"confinement": {"orchestrator": Confinement(egress_pinned=True)}}, "<td>pinned</td>"),
    ],
)
def test_page_says_how_the_job_ran(changes, words):
    assert words in render_page(report_with(**changes))


def test_page_is_self_contained_and_escaped():
    report = report_with()
    report["subject"]["jobId"] = "<script>"
    page = render_page(report)
    assert "&lt;script&gt;" in page
    assert not re.search(r'<script|<link|<img|src=|url\(|@import|href="[^#]', page)
