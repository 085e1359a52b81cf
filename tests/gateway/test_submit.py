import re
import signal
import subprocess
import sys

import pytest

from tests.gateway.serving import STAFF
from tests.jobs.running import RULES, Output, tree


def flags(gateway):
    return ("--server", gateway.address, "--tls", gateway.tls(), *RULES)


def stored(gateway):
    with gateway.client() as client:
        return {each.id for each in (*client.jobs(), *client.uploads())}


def test_submit_gives_what_scrub_gives(gateway, user):
    before, deal = stored(gateway), ("--deal", user.pinned_deal())
    source = user.company_without_pictures()
    (source / "blob.bin").write_bytes(b"\0\1\2" * 100)
    local = user.scrub(source, *RULES, *deal, out="local")
    run = user.run("submit", source, "out", *flags(gateway), *deal)
    assert run.status == 0, run.stderr
    remote = Output(user, source, "out", run)
    assert remote.files == local.files and remote.holds == local.holds != {}
    assert run.stdout.splitlines()[1:-4] == local.run.stdout.replace("local", "out").splitlines()[1:-4]
    assert stored(gateway) == before


def test_held_files_can_be_named_and_the_job_kept(gateway, user):
    source = user.write({"staff.csv": STAFF, "blob.bin": b"\0\1\2" * 100})
    run = user.run(
        "submit", source, "out", *flags(gateway), "--ephemeral", "--keep", "--fail-on-hold", "--json"
    )
    assert run.status == 3 and run.json["deal"] is None
    assert Output(user, source, "out", run).holds == {("blob.bin", "file"): "unsupported_format"}
    assert run.json["job_id"] in stored(gateway)


def test_submit_outlasts_a_killed_gateway(own_gateway, user):
    run = user.start("submit", user.write({"staff.csv": STAFF}), "out", *flags(own_gateway.start()))
    assert run.reaches("Running the canaries")
    own_gateway.kill()
    own_gateway.start()
    assert run.finish().status == 0, run.stderr
    assert b"[NAME_" in tree(user.home / "out")["clean/staff.csv"]
    assert own_gateway.objects() == []


def test_an_interrupted_submit_leaves_nothing(own_gateway, user):
    before = stored(gateway := own_gateway.start())
    run = user.start("submit", user.write({"staff.csv": STAFF}), "out", *flags(gateway))
    assert run.reaches("Starting the services")
    run.process.send_signal(signal.SIGTERM)
    assert run.finish().status == 130
    assert stored(gateway) == before and not [*user.home.glob("out"), *user.home.glob(".scrubgate*")]


@pytest.mark.parametrize(
    ("extra", "files", "status", "words"),
    [
        (["--profile", "strict", "--detectors", "ensemble"], 1, 1, "models fetch"),
        ([], 51, 2, "at most 50 files"),
        (["--tls", "absent"], 1, 2, "Cannot read absent/ca.crt"),
        (["--tls", "other/clients/control-plane"], 1, 1, "does not accept the certificate"),
        (["--deal", "deal", "--ephemeral"], 1, 2, "not both"),
    ],
)
def test_submit_ends_with_one_sentence(gateway, user, extra, files, status, words):
    user.run("certs", "other")
    before, source = stored(gateway), user.write({f"{number}.txt": "text" for number in range(files)})
    run = user.run("submit", source, "out", *flags(gateway), *extra)
    assert run.status == status and words in run.error
    assert not (user.home / "out").exists() and stored(gateway) == before


def test_the_client_needs_only_grpcio_and_protobuf():
    script = (
        "import sys, grpc, google.protobuf.message; before = set(sys.modules); import scrubgate.client; "
        "print(*sorted({name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names))"
    )
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert set(imported) - {"google", "grpc"} == {"scrubgate"}


def test_submit_carries_the_deals_map_there_and_back(gateway, user):
    user.write({"p.yaml": "profile: {stand_ins: random}\n"}, ".")
    before, deal = stored(gateway), ("--deal", "deal", "--policy", "p.yaml")
    sources = {"table": "full name,desk\nIlse Varnhagen,1\n", "prose": "we met ilse varnhagen\n"}
    for name, content in sources.items():
        run = user.run("submit", user.write({"a.csv": content}, name), f"{name}-out", *flags(gateway), *deal)
        assert run.status == 0, run.stderr
    first, second = (tree(user.home / f"{name}-out") for name in sources)
    assert re.search(rb"\[NAME_\w+\]", first["clean/a.csv"])[0] in second["clean/a.csv"]
    assert not any(path.startswith("map") for path in second)
    assert stored(gateway) == before
