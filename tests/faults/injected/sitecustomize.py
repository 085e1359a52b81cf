"""Python runs this in the command and in every service, if a test has put this folder on their path."""

import json
import os
import signal
import sys
from importlib.machinery import PathFinder
from pathlib import Path

ORDERS = json.loads(Path(__file__).with_name("orders.json").read_text())


def pause_before(owner, name, phase=None):
    """Its process stops once, for the test to act. Without `phase`, the first argument names it."""
    working, has_paused = getattr(owner, name), []

    def paused(*arguments):
        if ORDERS["pause"] == (phase or arguments[1]) and not has_paused:
            has_paused.append(True)
            os.kill(os.getpid(), signal.SIGSTOP)
        return working(*arguments)

    setattr(owner, name, paused)


def spoil_replies(rpc):
    from spoiling import Spoiler

    server = rpc.grpc.server
    if ORDERS["always"] or ORDERS["marked"]:
        rpc._OPTIONS[:] = [each for each in rpc._OPTIONS if each[0] != "grpc.max_send_message_length"]
        rpc.grpc.server = lambda *arguments, **options: server(
            *arguments, interceptors=[Spoiler(ORDERS["always"], ORDERS["marked"])], **options
        )
    rpc._PING_MS = ORDERS["ping_ms"] or rpc._PING_MS


PATCHES = {
    "scrubgate.rpc": spoil_replies,
    "scrubgate.launcher.process": lambda module: pause_before(module, "_await_health", "Starting"),
    "scrubgate.orchestrator.job": lambda module: pause_before(module.Job, "_progress"),
    "scrubgate.orchestrator.memory": lambda module: pause_before(
        module.DealMemory, "seal_into", "Sealing the map"
    ),
    "scrubgate.orchestrator.workers": lambda module: pause_before(module.Workers, "sign", "Signing"),
    "scrubgate.map_store": lambda module: pause_before(module.MapStore, "_move_head", "Keeping the map"),
}


class Patcher:
    """Waits for the product's own import: a service must confine itself and fork before it loads grpc."""

    @staticmethod
    def find_spec(name, path, target=None):
        if name not in PATCHES:
            return None
        spec = PathFinder.find_spec(name, path)
        load = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (load(module), PATCHES[name](module))
        return spec


sys.meta_path.insert(0, Patcher)
