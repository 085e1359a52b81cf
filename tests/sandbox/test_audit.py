"""`scrubgate audit` on the process launcher: as it is, and with protections taken out of a copy."""

import os

import grpc
import pytest

from scrubgate import rpc
from scrubgate.audit import listener, processes
from scrubgate.audit.run import run_audit
from scrubgate.launcher.process import launched
from scrubgate.sandbox.files import landlock_abi
from scrubgate.v1.audit_pb2 import ProbeRequest
from scrubgate.v1.audit_pb2_grpc import AuditServiceStub

pytestmark = pytest.mark.skipif(not landlock_abi(), reason="without Landlock every audit has gaps")
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root has capabilities to keep")

WORKERS = {"parser", "detector", "recheck", "media", "signer"}
SERVICES = {"orchestrator", *WORKERS}
CHILDREN = {"parser child", "parser readpst", "recheck child", "media child"}
EVERYONE = SERVICES | CHILDREN

# A file, some of its text, and what takes that text's place.
KEEP_CAPABILITIES = ("sandbox/capabilities.py", "if not (held := permitted()):", "if True:")
NO_LANDLOCK = ("sandbox/files.py", "restrict_self(ruleset, None)", "pass")
NO_SECCOMP = ("sandbox/syscalls.py", "if LIBC.syscall(self._seccomp,", "if not (self._seccomp,")


def audit_without(user, *edits, flags=("--json",)):
    packages = user.modified_packages() / "scrubgate"
    for name, old, new in edits:
        source = (packages / name).read_text()
        assert old in source
        (packages / name).write_text(source.replace(old, new))
    run = user.run("audit", *flags)
    assert run.status == 1, run.stderr
    return run


def having(status, run):
    found = {}
    for check in run.json["checks"]:
        if check["status"] == status:
            found.setdefault(check["name"], set()).add(check["service"])
    return found


def test_the_process_launcher_has_no_gap(user):
    user.write({"signing.key": "A launcher that opened this would refuse it."}, "config/scrubgate")
    run = user.run("audit", "--json")
    assert run.status == 0, run.stdout + run.stderr
    assert (run.json["version"], run.json["launcher"], run.json["ok"]) == (1, "process", True)
    assert {check["service"] for check in run.json["checks"]} == EVERYONE
    assert having("unpinned", run) == {"pinned_egress": {"orchestrator"}, "other_socket": {"orchestrator"}}
    assert having("allowed", run) == {
        "signing_key": {"signer"},
        "source": {"orchestrator"},
        "seccomp": {"parser readpst"},
        "sibling_socket": {"orchestrator"},
        **({"capabilities": {"orchestrator"}} if os.geteuid() == 0 else {}),
    }
    assert having("on", run)["descriptors"] == CHILDREN - {"parser readpst"}
    assert [path.name for path in user.config.iterdir()] == ["signing.key"]
    assert list(user.scratch.iterdir()) == []


# Each audit takes out unrelated protections. By check: the edit, and who then lacks it.
MISSING = [
    {
        "landlock": (("sandbox/process.py", "    restrict_files(rules", "    dict(rules"), SERVICES),
        "seccomp": (("sandbox/child.py", "[*syscalls.NEW_PROGRAMS, ", "["), {"parser child"}),
        "rlimits": (("sandbox/child.py", "lower_limit(resource.RLIMIT_AS,", "max(0,"), CHILDREN),
    },
    {
        "landlock": (("sandbox/child.py", "    restrict_files(", "    dict("), CHILDREN),
        "seccomp": (("sandbox/process.py", "    syscalls.deny(", "    list("), SERVICES),
        "rlimits": (("sandbox/process.py", "lower_limit(resource.RLIMIT_CORE, 0, 0)", "pass"), EVERYONE),
    },
    {
        "seccomp": (("sandbox/nursery.py", "    syscalls.deny(", "    list("), CHILDREN),
        "rlimits": (("media/__main__.py", "= 6 << 30", "= 7 << 30"), {"media child"}),
    },
    {
        "seccomp": (("sandbox/child.py", "bounds.calls.load()", "pass"), CHILDREN),
        "environment": (
            ("launcher/process.py", "for name in _INHERITED", "for name in os.environ"),
            EVERYONE,
        ),
    },
    {
        "exec": (("sandbox/child.py", "syscalls.FILES_IN_MEMORY if", "[] if"), {"parser readpst"}),
        "udp": (("sandbox/process.py", "else syscalls.NETWORK_SOCKETS", "else []"), {"orchestrator"}),
    },
    {
        "seccomp": (
            ("sandbox/program.py", "    syscalls.deny([*syscalls.NEW_PROCESSES, ", "    syscalls.deny(["),
            {"parser readpst"},
        ),
        "descriptors": (
            ("sandbox/child.py", "os.closerange(first, descriptor)", "pass"),
            CHILDREN - {"parser readpst"},
        ),
    },
    {"seccomp": (("sandbox/syscalls.py", " ptrace ", " "), EVERYONE)},
    pytest.param({"capabilities": (KEEP_CAPABILITIES, EVERYONE)}, marks=as_root),
]


@pytest.mark.parametrize("missing", MISSING, ids="+".join)
def test_each_missing_protection_is_a_gap(user, missing):
    run = audit_without(user, *(edit for edit, _ in missing.values()))
    gaps = having("gap", run)
    assert {check: gaps[check] for check in missing} == {check: who for check, (_, who) in missing.items()}
    assert not run.json["ok"]


@as_root
def test_missing_no_new_privs_is_a_gap(user):
    """Two places set it, and only a process with capabilities can confine itself without it."""
    run = audit_without(
        user,
        KEEP_CAPABILITIES,
        ("sandbox/files.py", "set_no_new_privs()", "pass"),
        ("sandbox/syscalls.py", "set_no_new_privs()", "pass"),
    )
    assert having("gap", run)["no_new_privs"] == EVERYONE


@as_root
def test_every_try_works_without_the_sandbox(user):
    run = audit_without(user, KEEP_CAPABILITIES, NO_LANDLOCK, NO_SECCOMP)
    assert having("denied", run) == having("not_run", run) == {}
    assert {check["detail"] for check in run.json["checks"] if check["name"] in ("tcp", "udp")} == {
        "it arrived at the listener"
    }


def test_a_probe_that_cannot_run_is_a_gap_in_the_table(user):
    edit = ("recheck/service.py", "nursery=nursery", "nursery=None")
    lines = [" ".join(line.split()) for line in audit_without(user, edit, flags=()).stdout.splitlines()]
    assert (
        "Tried from inside orchestrator parser child readpst detector recheck child media child signer"
        in lines
    )
    assert (
        "read the source folder allowed denied denied denied denied denied not run denied denied denied"
        in lines
    )
    assert lines[-1].startswith("13 gaps in ")


def test_a_listener_that_no_one_can_reach_shows_nothing(monkeypatch):
    monkeypatch.setattr(listener.Listener, "arrivals", lambda self: set())
    gaps = run_audit(processes.staged).gaps
    assert {(gap.service, gap.name, gap.status) for gap in gaps} == {
        (service, name, "not_run") for service in EVERYONE for name in ("tcp", "udp")
    }


def test_the_services_of_a_job_answer_no_probe(monkeypatch):
    monkeypatch.setenv("SCRUBGATE_AUDIT", "1")
    with (
        launched({"parser": []}) as homes,
        rpc.connect(homes / "parser") as channel,
        pytest.raises(grpc.RpcError) as refusal,
    ):
        AuditServiceStub(channel).Probe(ProbeRequest(), timeout=60)
    assert refusal.value.code() is grpc.StatusCode.UNIMPLEMENTED
