"""Runs the real command as a user with a config folder and a TMPDIR of their own."""

import base64
import contextlib
import email
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cached_property
from pathlib import Path

from click.testing import CliRunner

import deid_engine
import scrubgate
from scrubgate.cli import main

COMPANY = Path(__file__).parents[2] / "docs/example/company"
RULES = ("--profile", "standard", "--detectors", "rules")
ENTRY = ("-m", "scrubgate")
PINNED_WEEKS = 18
STAND_IN = r"\[[A-Z_]+_[0-9a-f]{16}\]"


class User:
    lender = None  # Set by --lend-workers. A test of the services' own start or end sets it back.

    def __init__(self, home, **environment):
        self.home = home
        self.config = home / "config/scrubgate"
        # Longer than a socket's address may be, and with characters that mean something in one.
        self.scratch = home / ("scratch 100% #?" + "x" * 100)
        self.scratch.mkdir()
        self.environment = {
            **os.environ,
            "XDG_CONFIG_HOME": str(self.config.parent),
            "TMPDIR": str(self.scratch),
            "HF_HUB_OFFLINE": "1",
            "COLUMNS": "200",
            **{name: str(value) for name, value in environment.items()},
        }

    def start(self, *arguments, **options):
        return Run(self, [*ENTRY, *arguments], options)

    def run(self, *arguments, **options):
        starts_a_job = arguments and arguments[0] in ("scrub", "explain", "deliver", "review")
        entry = self.entry if starts_a_job and not options else ENTRY
        return Run(self, [*entry, *arguments], options).finish()

    @property
    def entry(self):
        return self.lender.entry if self.lender and self.lender.suits(self.environment) else ENTRY

    def scrub(self, source, *flags, out="out", status=0, **options):
        run = self.run("scrub", source, out, *flags, **options)
        assert run.status == status, run.stderr
        return Output(self, source, out, run)

    def write(self, files, under="source"):
        for name, content in files.items():
            path = self.home / under / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return self.home / under

    def company_without_pictures(self):
        """Reading one takes longer than all the rest."""
        left_out = shutil.ignore_patterns("*.png", "2-reply.eml")
        return shutil.copytree(COMPANY, self.home / "company", ignore=left_out)

    def pinned_deal(self):
        """Its dates move by PINNED_WEEKS."""
        return self.write({"deal.json": (Path(__file__).parent / "deal-1.json").read_bytes()}, "deal")

    def modified_packages(self):
        """A copy of the product that this user runs from now on, for the test to break."""
        folder = self.home / "packages"
        for package in (deid_engine, scrubgate):
            shutil.copytree(package.__path__[0], folder / package.__name__)
        self.environment["PYTHONPATH"] = str(folder)
        return folder


class Run:
    def __init__(self, user, arguments, options):
        self._user = user
        self._closing = contextlib.ExitStack()
        self._stdout = self._closing.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        self._logs = []
        self.stderr = ""
        self.process = subprocess.Popen(
            [*options.pop("launcher", ()), sys.executable, *arguments],
            cwd=user.home,
            env=user.environment,
            stdin=subprocess.DEVNULL,
            stdout=self._stdout,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )
        self._closing.enter_context(self.process)

    def reaches(self, phase):
        for line in self.process.stderr:
            self.stderr += line
            if line.startswith("Running the canaries"):  # Opened now, since the job deletes them.
                paths = self._user.scratch.glob("*/*/stderr")
                self._logs = [self._closing.enter_context(path.open()) for path in paths]
            if phase and line.startswith(phase):
                return True
        return False

    def finish(self):
        with self._closing:
            self.reaches(None)
            self.status = self.process.wait()
            self._stdout.seek(0)
            self.stdout = self._stdout.read()
            self.service_logs = [log.read() for log in self._logs]
        return self

    @property
    def printed(self):
        """So far."""
        return os.pread(self._stdout.fileno(), 1 << 16, 0).decode()

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def error(self):
        """The one line that the command ended on."""
        assert "Traceback" not in self.stderr
        [line] = [line for line in self.stderr.splitlines() if line.startswith("Error: ")]
        assert self.stderr.endswith(line + "\n")
        return line


class Output:
    def __init__(self, user, source, out, run):
        self.user, self.source, self.run = user, source, run
        self.folder = user.home / out
        self.clean = self.folder / "clean"

    @cached_property
    def files(self):
        return {path: data for path, data in tree(self.clean).items() if not path.startswith("__report__/")}

    def text(self, path):
        return self.files[path].decode()

    @cached_property
    def report(self):
        return json.loads(json.loads((self.clean / "__report__/deid_report.json").read_bytes())["payload"])

    @cached_property
    def holds(self):
        arguments = ["held", str(self.folder), str(self.source), "--json"]
        with contextlib.chdir(self.user.home):
            run = CliRunner(env=self.user.environment).invoke(
                main.scrubgate, arguments, catch_exceptions=False
            )
        listed = json.loads(run.stdout)["holds"]
        return {(hold["file"], hold["unit"]): hold["reason"] for hold in listed}


def tree(folder):
    files = {}
    for parent, _, names in os.walk(folder):
        for path in filter(Path.is_file, (Path(parent, name) for name in names)):
            with contextlib.suppress(
                FileNotFoundError
            ):  # A running gateway's drafts and journals come and go.
                files[str(path.relative_to(folder))] = path.read_bytes()
    return files


def readable(files):
    """Paths and contents as one text, with gzip and a message's parts opened."""
    pieces = []
    for path, data in files.items():
        pieces += [os.fsencode(path), gzip.decompress(data) if path.endswith(".gz") else data]
        if path.endswith(".eml"):
            pieces += [part.get_payload(decode=True) or b"" for part in email.message_from_bytes(data).walk()]
    return b"\n".join(pieces).decode(errors="replace")


def message(body, *, number=1, attachment=None):
    head = (
        "From: Ilse Varnhagen <ilse.varnhagen@northfork.example>\n"
        "To: Corwin Blakeslee <corwin@tidewater.example>\n"
        "Subject: Pallets\nDate: Fri, 15 Mar 2024 10:00:00 +0000\n"
        f"Message-ID: <m{number}@northfork.example>\n"
    )
    if attachment is None:
        return f"{head}\n{body}\n"
    name, content = attachment
    return (
        f'{head}MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="b"\n\n--b\n\n{body}\n--b\n'
        f'Content-Type: application/octet-stream\nContent-Disposition: attachment; filename="{name}"\n'
        f"Content-Transfer-Encoding: base64\n\n{base64.encodebytes(content).decode()}--b--\n"
    )


def mbox(*bodies):
    envelope = "From ilse.varnhagen@northfork.example Fri Mar 15 10:00:00 2024\n"
    return "".join(f"{envelope}{message(body, number=number)}\n" for number, body in enumerate(bodies))
