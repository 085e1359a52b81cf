"""The compose stack as an operator sets it up, used as a control plane uses it."""

import functools
import http.server
import json
import secrets
import shutil
import subprocess
import sys
import threading
from email.message import EmailMessage
from pathlib import Path

import grpc
import pytest
from testcontainers.compose import DockerCompose

from images.build import tag
from scrubgate.client import Client, GatewayError, Source
from scrubgate.v1 import gateway_pb2 as api

ROOT = Path(__file__).parents[2]
COMPANY = ROOT / "docs" / "example" / "company"
RULES = {"profile": "standard", "detectors": "rules"}
SERVICES = {"gateway": "gateway", "launcher": "launcher", "clamd": "clamd", "updater": "clamd"}  # And images.
JOB_IMAGES = ("orchestrator", "parser", "detector", "recheck", "media", "signer")
MARKER = b"harmless-marker-for-the-compose-test"


class Site:
    """A folder with what a bundle holds of the stack, under a project name of its own."""

    def __init__(self, folder, docker_client):
        self.folder, self.docker = folder, docker_client
        self.project = f"test-{secrets.token_hex(4)}"
        for name in ("compose.yaml", "deploy/compose/setup.sh"):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
        (folder / ".env").write_text(f"COMPOSE_PROJECT_NAME={self.project}\nSCRUBGATE_LISTEN=127.0.0.1:0")
        (folder / "signatures").mkdir()
        # Not the updater, which would call ClamAV's mirror.
        self.stack = DockerCompose(folder, services=["gateway"], wait=True)

    def set_up(self, models):
        return self.run("deploy/compose/setup.sh", models, "signatures")

    def run(self, *command):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def remove(self):
        self.run("docker", "compose", "down", "--volumes", "--remove-orphans")
        assert self.owned("com.docker.compose.project", self.project) == []

    def owned(self, label, value):
        ours = {"label": f"{label}={value}"}
        return [*self.docker.api.containers(all=True, filters=ours), *self.docker.volumes.list(filters=ours)]

    def container(self, service):
        return self.docker.containers.get(f"{self.project}-{service}-1")

    @property
    def address(self):
        return f"localhost:{self.stack.get_service_port('gateway', 8443)}"

    def client(self):
        return Client(self.address, self.folder / "keys/clients/control-plane")

    def scrub(self, source, out, claim=RULES):
        """The job's states as they were watched, and its signed report."""
        with self.client() as client:
            job = client.scrub(Source(upload_id=client.upload(source).id), claim)
            states = list(client.watch(job.id))
            assert states[-1].state == api.JOB_STATE_SUCCEEDED, states[-1].error
            client.download(job.id, out)
        self.run(sys.executable, "-m", "scrubgate", "verify", out, "--public-key", "keys/signing.pub")
        envelope = json.loads((out / "clean/__report__/deid_report.json").read_text())
        return states, json.loads(envelope["payload"])


@pytest.fixture(scope="module")
def site(docker_client, tmp_path_factory, model_folder):
    site = Site(tmp_path_factory.mktemp("site"), docker_client)
    (site.folder / "signatures/test.ndb").write_text(f"Test.Marker:0:*:{MARKER.hex()}\n")
    site.set_up(model_folder)
    try:
        site.stack.start()
        site.run("docker", "compose", "create", "updater")
        yield site
    finally:
        site.remove()


def test_a_control_plane_scrubs_the_demo_folder_and_nothing_is_left(site, tmp_path):
    states, report = site.scrub(COMPANY, tmp_path / "out")

    assert api.JOB_STATE_RUNNING in {job.state for job in states}
    assert dict(states[-1].finish.held_parts) == {"unsupported_format": 1}  # Its one printer file.
    assert not states[-1].finish.held_files
    customers = (tmp_path / "out/clean/sales/customers.csv").read_text()
    assert "[NAME_" in customers
    assert customers.count("\n") == (COMPANY / "sales/customers.csv").read_text().count("\n")
    assert report["provenance"]["images"] == {
        name: site.docker.images.get(tag(name)).id for name in JOB_IMAGES
    }
    assert report["provenance"]["malwareScan"]["ran"]
    assert site.owned("scrubgate.job", states[-1].id) == []
    assert site.container("launcher").exec_run("find /exchange -mindepth 2").output.split() == [
        b"/exchange/launcher/socket"
    ]


def test_the_detector_finds_the_models(site, tmp_path):
    (tmp_path / "note.txt").write_text("The pallets were signed for by Marisol Okonkwo on arrival.\n")
    site.scrub(tmp_path / "note.txt", tmp_path / "out", RULES | {"detectors": "ensemble"})
    assert (tmp_path / "out/clean/note.txt").read_text().startswith("The pallets were signed for by [NAME_")


def test_a_marker_is_held_as_malware_alone_and_inside_a_mail(site, tmp_path):
    mail = EmailMessage()
    mail["Subject"] = "Stock list"
    mail.set_content("It is attached.")
    mail.add_attachment(MARKER, maintype="text", subtype="plain", filename="list.txt")
    (source := tmp_path / "source").mkdir()
    for name, content in {
        "marker.txt": MARKER,
        "mail.eml": bytes(mail),
        "plain.txt": b"Ten pallets.",
    }.items():
        (source / name).write_bytes(content)

    finish = site.scrub(source, tmp_path / "out")[0][-1].finish

    assert finish.held_files["malware"] + finish.held_parts["malware"] == 2
    assert (tmp_path / "out/clean/plain.txt").read_text() == "Ten pallets."
    assert not (tmp_path / "out/clean/marker.txt").exists()


def test_a_certificate_from_another_authority_is_refused(site, tmp_path):
    site.run(sys.executable, "-m", "scrubgate", "certs", tmp_path / "other")
    stranger = tmp_path / "other/clients/control-plane"
    shutil.copy(site.folder / "keys/ca.crt", stranger)
    with Client(site.address, stranger) as client, pytest.raises(GatewayError) as refusal:
        list(client.jobs())
    assert refusal.value.code is grpc.StatusCode.UNAVAILABLE


def test_the_stack_has_no_other_service(site):
    assert set(site.run("docker", "compose", "config", "--services").stdout.split()) == set(SERVICES)


@pytest.mark.parametrize("service", SERVICES)
def test_a_service_is_confined(site, service):
    container = site.container(service)
    host = container.attrs["HostConfig"]
    assert container.attrs["Image"] == site.docker.images.get(tag(SERVICES[service])).id
    assert int(container.attrs["Config"]["User"].partition(":")[0]) > 10000
    assert (host["ReadonlyRootfs"], host["Privileged"]) == (True, False)
    assert (host["CapDrop"], host["CapAdd"]) == (["ALL"], None)
    assert host["SecurityOpt"] == ["no-new-privileges"]
    assert min(host["PidsLimit"], host["NanoCpus"], host["Memory"]) > 0
    assert host["MemorySwap"] == host["Memory"]
    assert all("noexec" in options for options in host["Tmpfs"].values())


@pytest.mark.parametrize(
    ("service", "network", "writes", "reads"),
    [
        ("gateway", "api", "/exchange /var/lib/scrubgate", "ca.crt storage.key tls.crt tls.key"),
        ("launcher", "none", "/exchange /var/run/docker.sock", "clamd signing.key"),
        ("clamd", "none", "/run/scrubgate/clamd", "clamav"),
        ("updater", "updates", "/var/lib/clamav", ""),
    ],
)
def test_a_service_reaches_only_its_own(site, service, network, writes, reads):
    attributes = site.container(service).attrs
    networks = attributes["NetworkSettings"]["Networks"]
    assert [name.removeprefix(f"{site.project}_") for name in networks] == [network]
    mounts = attributes["Mounts"]
    assert sorted(each["Destination"] for each in mounts if each["RW"]) == writes.split()
    assert sorted(Path(each["Destination"]).name for each in mounts if not each["RW"]) == reads.split()


def test_keys_are_files_that_only_their_users_can_read(site):
    keys = site.folder / "keys"
    assert keys.stat().st_mode & 0o777 == 0o700
    assert site.container("launcher").exec_run("test -e /run/secrets/signing.key").exit_code == 0
    assert site.container("launcher").exec_run("test -r /run/secrets/signing.key").exit_code == 1
    settings = (
        json.dumps([site.container(name).attrs for name in SERVICES]) + (site.folder / ".env").read_text()
    )
    for key in keys.rglob("*.key"):
        assert max(key.read_text().splitlines(), key=len) not in settings


def test_setting_up_again_changes_nothing(site, model_folder):
    def state():
        return {path: path.read_bytes() for path in site.folder.rglob("*") if path.is_file()}

    before = state()
    assert site.set_up(model_folder).stderr == ""
    assert state() == before


def test_the_updater_downloads_signatures_for_clamd(site, tmp_path):
    (tmp_path / "fresh.ndb").write_text(f"Test.Fresh:0:*:{b'another-harmless-marker'.hex()}\n")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    bridge = site.docker.networks.get(f"{site.project}_updates").attrs["IPAM"]["Config"][0]["Gateway"]
    with http.server.ThreadingHTTPServer((bridge, 0), handler) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        url = f"http://{bridge}:{mirror.server_port}"
        shipped = (ROOT / "deploy/clamd/freshclam.conf").read_text().splitlines()
        lines = [line for line in shipped if not line.startswith("DatabaseMirror")]
        lines += [f"PrivateMirror {url}", f"DatabaseCustomURL {url}/fresh.ndb"]
        (tmp_path / "freshclam.conf").write_text("\n".join(lines) + "\n")
        (tmp_path / "freshclam.conf").chmod(0o644)
        site.run(
            *("docker", "compose", "run", "--rm", "--no-TTY"),
            f"--volume={tmp_path}/freshclam.conf:/etc/clamav/freshclam.conf:ro",
            *("updater", "freshclam", "--no-dns", "--update-db=custom"),
        )
        mirror.shutdown()
    assert site.container("clamd").exec_run("cat /var/lib/clamav/fresh.ndb").output.startswith(b"Test.Fresh")


def test_a_site_with_no_signatures_is_warned_and_still_works(docker_client, tmp_path, model_folder):
    (tmp_path / "site").mkdir()
    (tmp_path / "marker.txt").write_bytes(MARKER)
    site = Site(tmp_path / "site", docker_client)
    try:
        assert "no file will be scanned" in site.set_up(model_folder).stderr
        site.stack.start()
        _, report = site.scrub(tmp_path / "marker.txt", tmp_path / "out")
    finally:
        site.remove()
    assert report["provenance"]["malwareScan"] == {"ran": False}
