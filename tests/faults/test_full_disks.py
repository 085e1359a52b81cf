"""Each disk is a small tmpfs, in a mount namespace that only the test's own jobs enter."""

import contextlib
import errno
import itertools
import os
import re
import subprocess
from pathlib import Path

import pytest

from scrubgate.parser.formats.legacy.pst_canary import pst_file
from tests.faults.trial import KEEPING, zipped

AS_ROOT = ["--user", "--map-root-user"] if os.geteuid() else []
MOUNT = 'mount -t tmpfs -o "size=$2,nr_inodes=400" none "$1" && echo mounted && exec cat'
NAMED = {"scratch": "temporary files", "out": "OUT|/outs/", "deal": "deal"}


@pytest.fixture
def small_disk(trial):
    def mount(disk, size="16m"):
        folder = {"scratch": trial.user.scratch, "out": trial.out.parent, "deal": trial.deal.parent}[disk]
        command = ["unshare", *AS_ROOT, "--mount", "sh", "-c", MOUNT, "sh", folder, size]
        holder = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert holder.stdout.readline() == b"mounted\n"
        trial.root = Path(f"/proc/{holder.pid}/root")
        as_user = ["--user", "--preserve-credentials"] if AS_ROOT else []
        trial.launcher = ["nsenter", f"--target={holder.pid}", *as_user, "--mount"]
        return trial.seen(folder)

    with contextlib.ExitStack() as stack:
        yield mount


@contextlib.contextmanager
def filled(disk, *, of_inodes=False):
    """By files with no name, so nothing else sees them."""
    with contextlib.ExitStack() as stack:
        with pytest.raises(OSError, check=lambda error: error.errno == errno.ENOSPC):
            for _ in itertools.count():
                filler = os.open(disk, os.O_TMPFILE | os.O_WRONLY)
                stack.callback(os.close, filler)
                while not of_inodes:
                    os.write(filler, bytes(1 << 16))
        yield


def assert_names_the_full_disk(error, disk):
    assert re.search(NAMED[disk], error) and re.search("is full|No space left", error)


def ending_on_a_full_disk(trial, disk, phase, **how):
    if phase == "before":
        trial.prepare()
        with filled(disk, **how):
            run = trial.start(pause="never")
    else:
        run = trial.start(pause=phase)
        with filled(disk, **how):
            trial.resume()
            run.process.wait()
    return trial.finish(run)


@pytest.mark.parametrize("phase", ["before", "Reading", "Detecting", "Rewriting", "Signing", KEEPING])
@pytest.mark.parametrize("disk", NAMED)
def test_a_disk_fills(trial, small_disk, disk, phase):
    ending = ending_on_a_full_disk(trial, small_disk(disk), phase)
    if (phase == KEEPING and disk != "deal") or (phase, disk) == ("Signing", "scratch"):
        assert trial.is_as_usual(ending)  # Nothing more is written there.
    else:
        assert_names_the_full_disk(ending, disk)
        assert disk != "deal" or phase not in ("Detecting", KEEPING) or trial.recovers()


@pytest.mark.parametrize("phase", ["before", "Running the canaries", "Rewriting"])
@pytest.mark.parametrize("disk", NAMED)
def test_a_disk_has_no_room_for_another_file(trial, small_disk, disk, phase):
    ending = ending_on_a_full_disk(trial, small_disk(disk), phase, of_inodes=True)
    assert_names_the_full_disk(ending, disk)


LARGE = {
    "an archive's member": lambda: {"large.zip": zipped("large.txt", "Pallets and crates.\n" * 1_000_000)},
    "a mailbox": lambda: {"mail.pst": pst_file("Inbox", [])},
    "a converted document": lambda: {"letter.rtf": r"{\rtf1 Ilse Varnhagen counted the pallets.}"},
}


@pytest.mark.parametrize("files", LARGE.values(), ids=LARGE)
def test_no_file_is_held_or_cut_short_for_want_of_room(trial, small_disk, files):
    small_disk("scratch", "4m")
    trial.user.write(files())
    assert "temporary files is full" in trial.finish(trial.start(), 1)
