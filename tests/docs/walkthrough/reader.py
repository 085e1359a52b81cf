"""Types the docs' blocks into bash and Python, in a folder that looks like a clone."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

import psutil

from tests.docs.pages import ROOT, blocks
from tests.jobs.running import RULES, User, message

PEOPLE = "name,email,phone\n" + "".join(
    f"{given} Varnhagen,{given.lower()}@northfork.example,415-555-01{10 + number}\n"
    for number, given in enumerate(("Ilse", "Orla", "Marit", "Corwin", "Tamsin", "Oriel", "Maren", "Tobias"))
)
SOURCE = {"people.csv": PEOPLE, "prices.csv": "item,price\nPallet,12\n", "note.eml": message("Ten are ready.")}

_FROM_THE_CLONE = ("Makefile", "constraints.txt", "docs", "engine", "services", "tests")
_SHELL = rf"""
set -euo pipefail
# Or it would install this folder into the environment.
make() {{ command make --old-file=.venv/installed "$@"; }}
scrubgate() {{
    case "$*" in
        serve*)  # It would have a terminal of its own.
            rm -f serve.log
            command scrubgate "$@" >serve.log 2>&1 &
            until grep -qs '"serving"' serve.log; do kill -0 $! || {{ cat serve.log; exit 1; }}; sleep 0.1; done ;;
        shred*) command scrubgate "$@" <<<y ;;
        *hipaa_*) command scrubgate "$@" ;;
        # Loading the large models would be most of the time. `make demo` and the HIPAA profiles do.
        scrub* | explain* | submit*) command scrubgate "$@" {" ".join(RULES)} ;;
        *) command scrubgate "$@" ;;
    esac
}}
"""


class Reader(User):
    def __init__(self, home):
        tools = (Path(sys.prefix, folder) for folder in ("bin", "grpcurl/bin"))
        path = os.pathsep.join((*map(str, tools), os.environ["PATH"]))
        super().__init__(home, PATH=path, XDG_STATE_HOME=home / "state")
        self.placeholders = {}
        self.names = {}  # What the Python blocks have defined, or take as given.
        self._shells = []
        for name in _FROM_THE_CLONE:
            (home / name).symlink_to(ROOT / name)
        (home / ".venv").symlink_to(sys.prefix)

    def follow(self, block):
        """Fails at the first command that does. Gives what a shell printed."""
        code = block.to_run
        for placeholder, value in self.placeholders.items():
            code = code.replace(placeholder, value)
        if block.language == "python":
            with contextlib.chdir(self.home):
                return exec(compile(code, block.place, "exec"), self.names)
        return self._follow_session(code) if block.language == "console" else self.type(code)

    def follow_all(self, page):
        return "".join(self.follow(block) or "" for block in blocks(page, "sh", "console", "python"))

    def _follow_session(self, code):
        """What the page shows under a command must be printed, numbers and ids aside."""
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", code):
            printed = self.type(f"{command} || true" if shown else command)
            assert _outline(shown) in _outline(printed), printed

    def type(self, commands):
        if "scrubgate serve" in commands:
            socket.create_server(("127.0.0.1", 8443)).close()  # No other gateway may get these jobs.
        shell = subprocess.Popen(
            ["bash", "-c", _SHELL + commands],
            cwd=self.home,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self._shells.append(shell.pid)
        printed = ""
        with shell:
            for line in shell.stdout:
                printed += line
                if desk := re.match(r"The desk is at (\S+)/#(\S+)", line):
                    try:
                        _release_at_the_desk(*desk.groups())
                    finally:
                        psutil.Process(shell.pid).children()[0].send_signal(signal.SIGINT)
        assert shell.returncode == 0, f"{commands}\n{printed}"
        return printed

    def close_terminals(self):
        left = [each for each in psutil.process_iter() if _session_of(each) in self._shells]
        for each in left:
            with contextlib.suppress(psutil.NoSuchProcess):
                each.terminate()
        psutil.wait_procs(left, timeout=30)


def _session_of(process):
    with contextlib.suppress(ProcessLookupError):
        return os.getsid(process.pid)


def _outline(text):
    return re.sub(r"[\da-f.e-]*\d[\da-f.e-]*", "#", text)


def _release_at_the_desk(origin, token):
    def call(action, credential, **body):
        headers = {"Origin": origin, "Authorization": f"Bearer {credential}"}
        request = urllib.request.Request(f"{origin}/api/{action}", json.dumps(body).encode(), headers)
        with urllib.request.urlopen(request, timeout=300) as reply:
            return json.load(reply)

    granted = call("enter", token)["pass"]
    for entry in call("load", granted)["entries"]:
        call("mark", granted, id=entry["id"], said={"verdict": "clean"})
    assert call("release", granted)["released"]
