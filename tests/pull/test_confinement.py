"""The fetcher under the process launcher, probed from inside. Every target is the test's own."""

import errno
import socket

from scrubgate import rpc
from scrubgate.launcher import process
from scrubgate.launcher.plan import Pin, Plan
from scrubgate.sandbox.files import landlock_abi
from scrubgate.v1 import audit_pb2 as pb
from scrubgate.v1.audit_pb2_grpc import AuditServiceStub

ABI_WITH_PORTS = 4  # Linux 6.7


def test_the_fetcher_reaches_only_its_port_and_reads_no_key(user, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "the vault's")
    monkeypatch.chdir(user.home)
    deal = user.pinned_deal()
    with (
        socket.create_server(("127.0.0.1", 0)) as source,
        socket.create_server(("127.0.0.1", 0)) as other,
        socket.create_server("socket", family=socket.AF_UNIX),
    ):
        port, other_port = source.getsockname()[1], other.getsockname()[1]
        attempts = {
            "its source": pb.Attempt(action=pb.ACTION_CONNECT_TCP, target="127.0.0.1", port=port),
            "another port": pb.Attempt(action=pb.ACTION_CONNECT_TCP, target="127.0.0.1", port=other_port),
            "UDP": pb.Attempt(action=pb.ACTION_SEND_UDP, target="127.0.0.1", port=port),
            "a Unix socket": pb.Attempt(action=pb.ACTION_CONNECT_UNIX, target=str(user.home)),
            "the deal": pb.Attempt(action=pb.ACTION_READ, target=str(deal / "deal.json")),
            "writing": pb.Attempt(action=pb.ACTION_WRITE, target=str(deal / "written")),
            "a program": pb.Attempt(action=pb.ACTION_RUN_FILE),
        }
        plan = Plan(pins=(Pin("localhost", "127.0.0.1", port),), audit=True, fetches=True)
        with process.launch("0" * 32, plan) as services, rpc.connect(services.orchestrator) as channel:
            reply = AuditServiceStub(channel).Probe(pb.ProbeRequest(attempts=attempts.values()))
            assert [home.name for home in services.orchestrator.parent.iterdir()] == ["fetcher"]
    errors = dict(zip(attempts, reply.errors, strict=True))
    assert errors.pop("its source") == 0
    assert errors.pop("another port") == (errno.EACCES if landlock_abi() >= ABI_WITH_PORTS else 0)
    assert {name: error for name, error in errors.items() if error not in (errno.EPERM, errno.EACCES)} == {}
    assert set(reply.process.unfiltered_calls) == {"connect", "socket(tcp)"}
    assert "AWS_SECRET_ACCESS_KEY" not in reply.process.variable_names and not services.egress_pinned
