"""Runs a real job with a fault in it, and checks all that must hold after any fault."""

import contextlib
import io
import json
import os
import shutil
import time
import zipfile
from pathlib import Path

import psutil

from scrubgate import custody, sealed_map, signing_key, verification
from scrubgate.map_store import MapStore
from tests.faults.injected.spoiling import mark
from tests.jobs.running import RULES, Output, message, readable, tree

PLANTED = ("Varnhagen", "varnhagen", "Blakeslee", "555-0142", "219-09-9999")
PHASES = (
    "Starting",
    "Running the canaries",
    "Reading",
    "Detecting",
    "Rewriting",
    "Sealing the map",
    "Signing",
)
KEEPING = "Keeping the map"  # The services have gone by then.
STAFF = "name,email,ssn\nIlse Varnhagen,ilse.varnhagen@northfork.example,219-09-9999\n"


def zipped(name, content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


SOURCE = {
    "staff.csv": STAFF,
    "Ilse Varnhagen/call.txt": "Corwin Blakeslee is on (415) 555-0142.\n",
    "mail.eml": message("See the list.", attachment=("staff.csv", STAFF.encode())),
    "staff.zip": zipped("staff.csv", STAFF),
}


def until(condition, every=0.2):
    deadline = time.monotonic() + 300
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(every)
    return result


def is_gone(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def planted_in(text):
    return [value for value in PLANTED if value in text]


class Trial:
    def __init__(self, user, usual=None):
        """`usual` is the same job without a fault. This one goes on with a copy of its deal."""
        self.user, self.usual = user, usual
        self.out, self.deal = user.home / "outs/out", user.home / "deals/deal"
        self.root = Path("/")  # Through which this process sees what the job sees.
        self.launcher = ()
        self.logs, self._logs, self._runs = "", [], []
        for folder in (self.out.parent, self.deal.parent):
            folder.mkdir()
        self.source = user.write(SOURCE)

    def seen(self, path):
        return self.root / path.relative_to("/")

    def prepare(self, pause="", always="", marked=(), ping_ms=0):
        injected = self.user.home / "injected"
        shutil.copytree(Path(__file__).with_name("injected"), injected, dirs_exist_ok=True)
        orders = {"pause": pause, "always": always, "marked": marked, "ping_ms": ping_ms}
        (injected / "orders.json").write_text(json.dumps(orders))
        paths = filter(None, (str(injected), os.environ.get("PYTHONPATH")))
        self.user.environment["PYTHONPATH"] = os.pathsep.join(paths)
        if self.usual and not self.seen(self.deal).exists():
            # Without its vault, or the detector would be spared its work.
            shutil.copytree(self.usual.deal, self.seen(self.deal), ignore=shutil.ignore_patterns("vault"))
        self._source_before = self._state_of_source()

    def start(self, *flags, pause="Starting", **orders):
        """The job is paused as that phase begins, until `finish`."""
        self.prepare(pause, **orders)
        arguments = ("scrub", self.source, self.out, *RULES, "--deal", self.deal, *flags)
        self._runs.append(run := self.user.start(*arguments, launcher=self.launcher))
        self.await_pause(run.process)
        assert pause == "never" or run.process.poll() is None, run.finish().stderr
        return run

    def await_pause(self, process):
        self.command = psutil.Process(process.pid)
        self.paused = until(lambda: process.poll() is not None or self._stopped())
        if process.poll() is None:
            scratch = self.seen(self.user.scratch)
            self._logs += [path.open(errors="replace") for path in scratch.glob("*/*/stderr")]
            assert planted_in(readable(tree(scratch) | tree(self.seen(self.out.parent)))) == []

    def _stopped(self):
        for process in (self.command, *self.command.children()):
            with contextlib.suppress(psutil.NoSuchProcess):
                if process.status() == psutil.STATUS_STOPPED:
                    return process
        return None

    def service(self, name):
        wanted = f"scrubgate.{name}"
        return until(lambda: [each for each in self.command.children() if wanted in each.cmdline()])[0]

    def resume(self):
        with contextlib.suppress(psutil.NoSuchProcess, AttributeError):
            self.paused.resume()

    def finish(self, run, status=None):
        """Gives the last line of a job that failed, or the output of one that finished."""
        self.resume()
        if not run.process.stderr.closed:
            run.finish()
        assert status in (None, run.status), run.stderr
        self.check_what_is_left(run.stdout + run.stderr)
        if run.status == 0:
            return self.checked_output(run)
        assert list(self.seen(self.out.parent).iterdir()) == []
        assert "Traceback" not in run.stderr and "internal error" not in run.stderr, run.stderr
        return run.error if run.status == 1 else run.stderr.splitlines()[-1]

    def check_what_is_left(self, printed):
        until(lambda: not self.processes())
        assert list(self.seen(self.user.scratch).iterdir()) == []
        assert list(self.seen(self.out.parent).glob(".scrubgate*")) == []
        assert self._state_of_source() == self._source_before
        self.logs = "".join(log.read() for log in self._logs)
        assert planted_in(printed + self.logs + readable(tree(self.seen(self.deal)))) == []
        deal = custody.open_deal(self.seen(self.deal))
        version, parts = MapStore(deal.folder).read()
        sealed_map.opened([b"".join(parts)] if version else [], sealed_map.DealKeys(deal.data_key))
        if self.usual:
            assert version >= 1
            assert deal.data_key == custody.open_deal(self.usual.deal).data_key

    def checked_output(self, run):
        key = signing_key.read_public_key(self.user.config / "signing.pub")
        assert verification.verify(self.seen(self.out), [key]).ok
        assert planted_in(readable(tree(self.seen(self.out)))) == []
        return Output(self.user, self.source, self.seen(self.out), run)

    def shipped_despite(self, cases):
        """Runs one job, in which each case spoils the replies about a file of its own."""
        text = "On March 1, 2024 Corwin Blakeslee wrote to ilse.varnhagen@northfork.example about {}.\n"
        self.user.write({f"note-{number}.txt": text.format(mark(number)) for number in range(len(cases))})
        files = self.finish(self.start(marked=cases), 0).files
        shipped = [case for number, case in enumerate(cases) if f"note-{number}.txt" in files]
        assert len(files) == len(SOURCE) + len(shipped)
        assert not self.usual or files.items() >= self.usual.output.files.items()
        return shipped

    def is_as_usual(self, output):
        return output.files == self.usual.output.files

    def recovers(self):
        """The same command, with the same deal, now gives what it would have given."""
        shutil.rmtree(self.seen(self.out), ignore_errors=True)
        return self.is_as_usual(self.finish(self.start(), 0))

    def processes(self):
        """The command, its services, their children and its watchers all name the user's folder."""
        home = f"{self.user.home}/"
        found = psutil.process_iter(["cmdline"])
        return [each for each in found if home in " ".join(each.info["cmdline"] or ()) and not is_gone(each)]

    def close(self):
        for run in self._runs:
            run.process.kill()
        for log in self._logs:
            log.close()

    def _state_of_source(self):
        return tree(self.source), {path: path.stat().st_ctime_ns for path in self.source.rglob("*")}
