"""The orchestrator's network reaches its pins and nothing else. Every host here is the test's own."""

import contextlib
import json
import secrets

import pytest
from docker.errors import ContainerError
from docker.types import IPAMConfig, IPAMPool

from scrubgate import __version__
from scrubgate.errors import JobFailure
from scrubgate.launcher.docker import DockerLauncher
from scrubgate.launcher.docker.container import JobContainer
from scrubgate.launcher.plan import Pin, Plan
from tests.containers.launching import altered, containers_of, new_job_id, remains_of, settings_in

HOST = """
import select, socket
both = {"family": socket.AF_INET6, "dualstack_ipv6": True}
listeners = [socket.create_server(("::", port), **both) for port in (8443, 9000)]
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.bind(("", 8443))
print("listening", flush=True)
while True:
    for ready in select.select([*listeners, udp], [], [])[0]:
        if ready is udp:
            udp.sendto(b"!", udp.recvfrom(1)[1])
        else:
            with ready.accept()[0] as caller:
                caller.send(b"!")
"""
PROBE = """
import json, os, socket, sys
from concurrent.futures import ThreadPoolExecutor
os.environ["RES_OPTIONS"] = "timeout:3 attempts:1"

def answers(kind, host, port):
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port)[0]
        with socket.socket(family, getattr(socket, kind)) as probe:
            probe.settimeout(4)
            probe.connect(address)
            if kind == "SOCK_DGRAM":
                probe.send(b"?")
            return probe.recv(1) == b"!"
    except OSError:
        return False

def resolves(name):
    try:
        return bool(socket.gethostbyname(name))
    except OSError:
        return False

targets = json.loads(sys.argv[1])
with ThreadPoolExecutor(len(targets)) as pool:
    results = pool.map(lambda to: resolves(to) if isinstance(to, str) else answers(*to), targets.values())
    print(json.dumps([name for name, result in zip(targets, results) if result]))
"""


class Site:
    """A network with two hosts on it."""

    def __init__(self, client, folder, stack):
        self.client = client
        self.network = f"egress-{secrets.token_hex(4)}"
        self.settings = settings_in(folder, network=self.network)
        subnet = IPAMPool(f"fd00:{secrets.token_hex(2)}:{secrets.token_hex(2)}::/64")
        network = client.networks.create(
            self.network, enable_ipv6=True, ipam=IPAMConfig(pool_configs=[subnet])
        )
        stack.callback(network.remove)
        self.first, self.second = (self._host(f"{self.network}-{number}", stack) for number in (1, 2))
        self.plan = Plan(pins=(Pin("vault.example", self.first["IPAddress"], 8443),))

    def image(self, name):
        return f"{self.settings.image_prefix}{name}:{__version__}"

    def _host(self, name, stack):
        host = self.client.containers.run(
            self.image("media"),
            entrypoint=["python", "-c", HOST],
            name=name,
            network=self.network,
            detach=True,
        )
        stack.callback(host.remove, force=True)
        with contextlib.closing(host.logs(stream=True)) as lines:
            assert next(lines) == b"listening\n"
        host.reload()
        return host.attrs["NetworkSettings"]["Networks"][self.network]

    def reached(self, targets, **where):
        """By a probe with none of a service's other confinement, so that only the lock can stop it."""
        command = ["python", "-c", PROBE, json.dumps(targets)]
        return json.loads(
            self.client.containers.run(self.image("media"), entrypoint=command, remove=True, **where)
        )


@pytest.fixture(scope="module")
def site(docker_client, tmp_path_factory):
    with contextlib.ExitStack() as stack:
        yield Site(docker_client, tmp_path_factory.mktemp("egress"), stack)


def test_only_the_pinned_host_answers(docker_client, site):
    targets = {
        "the pin": ["SOCK_STREAM", site.first["IPAddress"], 8443],
        "another host": ["SOCK_STREAM", site.second["IPAddress"], 8443],
        "another port": ["SOCK_STREAM", site.first["IPAddress"], 9000],
        "UDP": ["SOCK_DGRAM", site.first["IPAddress"], 8443],
        "IPv6": ["SOCK_STREAM", site.first["GlobalIPv6Address"], 8443],
        "DNS": f"{site.network}-2",
    }
    assert site.reached(targets, network=site.network) == list(targets)

    job_id = new_job_id()
    with DockerLauncher(site.settings)(job_id, site.plan) as services:
        containers = containers_of(docker_client, job_id)
        orchestrator = containers["orchestrator"]
        targets["the pin's name"] = ["SOCK_STREAM", "vault.example", 8443]
        assert site.reached(targets, network_mode=f"container:{orchestrator.id}") == [
            "the pin",
            "the pin's name",
        ]
        assert services.egress_pinned and "egress" in services.image_digests
        assert "SCRUBGATE_PINNED_PORTS=8443" in orchestrator.attrs["Config"]["Env"]
        assert containers["parser"].attrs["HostConfig"]["NetworkMode"] == "none"
        # The container's own allowlist lets the pin through too.
        call = "import socket; print(socket.create_connection(('vault.example', 8443), 9).recv(1))"
        assert orchestrator.exec_run(["python", "-c", call]).output == b"b'!'\n"
    assert remains_of(docker_client, job_id) == []


def test_a_lock_that_cannot_be_set_fails_the_job_before_the_orchestrator_runs(
    docker_client, site, monkeypatch
):
    job_id, run_to_end, programs = new_job_id(), JobContainer.run_to_end, []

    def then_look(helper):
        ending = run_to_end(helper)
        processes = containers_of(docker_client, job_id)["orchestrator"].top(ps_args="-o pid,comm")[
            "Processes"
        ]
        programs.extend(name for _, name in processes)
        return ending

    monkeypatch.setattr(JobContainer, "run_to_end", then_look)
    launcher = altered(site.settings, "egress", cap_add=[])
    with pytest.raises(JobFailure, match="could not be locked"), launcher(job_id, site.plan):
        pass
    assert sorted(programs) == ["docker-init", "sh"]
    assert remains_of(docker_client, job_id) == []


@pytest.mark.parametrize(
    "pins", [[], ["192.0.2.1"], ["vault.example:443"], ["192.0.2.1:443 }"], ["192.0.2.1:70000"]]
)
def test_the_helper_refuses_what_is_not_a_pin(docker_client, site, pins):
    with pytest.raises(ContainerError):
        docker_client.containers.run(
            site.image("egress"), pins, cap_add=["NET_ADMIN"], network_mode="none", remove=True
        )


@pytest.mark.parametrize("network", ["none", "absent"])
def test_pins_need_a_network_of_their_own(site, tmp_path, network):
    launcher = DockerLauncher(settings_in(tmp_path, network=network))
    with pytest.raises(JobFailure, match="SCRUBGATE_DOCKER_NETWORK"), launcher(new_job_id(), site.plan):
        pass


def test_a_fetcher_runs_alone_and_reaches_only_its_source(docker_client, site):
    targets = {
        "the source": ["SOCK_STREAM", site.first["IPAddress"], 8443],
        "another host": ["SOCK_STREAM", site.second["IPAddress"], 8443],
        "another port": ["SOCK_STREAM", site.first["IPAddress"], 9000],
        "UDP": ["SOCK_DGRAM", site.first["IPAddress"], 8443],
        "DNS": f"{site.network}-2",
    }
    job_id = new_job_id()
    with DockerLauncher(site.settings)(job_id, Plan(pins=site.plan.pins, fetches=True)) as services:
        fetcher = containers_of(docker_client, job_id)["fetcher"]
        assert site.reached(targets, network_mode=f"container:{fetcher.id}") == ["the source"]
        assert set(services.image_digests) == {"fetcher", "egress"}
        assert {each["Destination"] for each in fetcher.attrs["Mounts"]} == {
            "/run/scrubgate/fetcher",
            "/scratch",
        }
        assert (
            fetcher.attrs["HostConfig"]["ReadonlyRootfs"] and fetcher.attrs["Config"]["User"] == "10010:10010"
        )
    assert remains_of(docker_client, job_id) == []
