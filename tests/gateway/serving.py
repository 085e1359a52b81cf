"""A real `scrubgate serve` on loopback, with certificates from `scrubgate certs`."""

import json
import subprocess
import sys
import time
import urllib.request

import grpc
import pytest

from scrubgate.client import Client, GatewayError
from scrubgate.v1.gateway_pb2_grpc import GatewayServiceStub
from tests.jobs.running import ENTRY

RULES_CLAIM = {"profile": "standard", "detectors": "rules"}
STAFF = "name,email\nIlse Varnhagen,ilse.varnhagen@northfork.example\n"


class Gateway:
    def __init__(self, operator):
        self.operator = operator
        self.certs, self.store = operator.home / "certs", operator.home / "store"
        self.address = "127.0.0.1:0"
        self.entry = ENTRY
        self.process = None
        self._log = operator.home / "gateway.log"
        self._log.touch()
        assert operator.run("certs", self.certs, "--client", "alice", "--client", "bob").status == 0

    @property
    def arguments(self):
        keys = ("--tls", self.certs / "gateway", "--storage-key", self.certs / "storage.key")
        return ["serve", "--store", self.store, *keys]

    def borrowing(self):
        """For a test that kills neither it nor a service. The lent workers have the speech model."""
        self.entry = self.operator.lender.entry if self.operator.lender else ENTRY
        return self

    def start(self, *flags):
        """Again on the same port, if it ran before."""
        earlier = len(self.events("serving"))
        places = ("--listen", self.address, "--metrics", "127.0.0.1:0")
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, *self.entry, *self.arguments, *places, *flags],
                env=self.operator.environment,
                stdin=subprocess.DEVNULL,
                stderr=log,
            )
        until(lambda: self.process.poll() is not None or len(self.events("serving")) > earlier)
        assert self.process.poll() is None, self.log
        serving = self.events("serving")[-1]
        self.address, self._metrics_port = serving["address"], serving["metrics_port"]
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def tls(self, name="alice"):
        return self.certs / "clients" / name

    def client(self, name="alice"):
        return Client(self.address, self.tls(name), patience_seconds=120)

    def channel(self, tls=None):
        """With no `tls`, it shows no certificate."""
        pair = [(tls / name).read_bytes() for name in ("tls.key", "tls.crt")] if tls else []
        credentials = grpc.ssl_channel_credentials((self.certs / "ca.crt").read_bytes(), *pair)
        return grpc.secure_channel(self.address, credentials)

    def stub(self, name="alice"):
        return GatewayServiceStub(self.channel(self.tls(name)))

    def http(self, path):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self._metrics_port}{path}") as reply:
            return reply.read().decode()

    @property
    def log(self):
        return self._log.read_text()

    def events(self, name):
        whole_lines = self.log.split("\n")[:-1]
        return [json.loads(line) for line in whole_lines if f'"event": "{name}"' in line]

    def objects(self, its_id=""):
        return sorted(path.name for path in (self.store / "objects").glob(f"{its_id}*"))


def until(is_so, seconds=120):
    deadline = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def refusal(call, *arguments, **options):
    """The status that a Client's or a stub's call ends with, and its words."""
    with pytest.raises((GatewayError, grpc.RpcError)) as raised:
        call(*arguments, **options)
    error = raised.value
    if isinstance(error, GatewayError):
        return f"{error.code.name}: {error}"
    return f"{error.code().name}: {error.details()}"
