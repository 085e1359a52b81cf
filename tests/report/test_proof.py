from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from deid_engine.report import schema
from scrubgate.errors import JobFailure
from scrubgate.orchestrator.report_page import render_page
from scrubgate.signer.service import Signer
from scrubgate.v1 import signer_pb2_grpc
from scrubgate.v1.signer_pb2 import SignRequest
from scrubgate.verification import verify
from tests.report.sample import PUBLIC_KEY, SEED, report_with, sign, write_copy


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
