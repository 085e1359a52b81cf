"""Ctrl-C, and a command that is ended in other ways."""

import signal
import time

import pytest

from tests.faults.trial import KEEPING, PHASES


@pytest.mark.parametrize("phase", [*PHASES, KEEPING])
def test_ctrl_c(trial, phase):
    run = trial.start(pause=phase)
    run.process.send_signal(signal.SIGINT)
    assert trial.finish(run, 130) == "Stopped."
    assert phase != KEEPING or trial.recovers()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda each: each.name)
def test_a_signal_that_is_sent_again_and_again(trial, ending):
    run = trial.start(pause="Sealing the map")
    while trial.processes() and any(trial.out.parent.iterdir()):
        run.process.send_signal(ending)
        time.sleep(0.001)
    assert trial.finish(run, 130) == "Stopped."


@pytest.mark.parametrize("phase", [*PHASES, KEEPING])
def test_a_killed_command(trial, phase):
    run = trial.start(pause=phase)
    run.process.kill()
    trial.finish(run, -signal.SIGKILL)
    assert phase not in ("Rewriting", KEEPING) or trial.recovers()


def test_a_killed_command_with_shards_and_no_vault_of_its_own(trial):
    trial.prepare(pause="Detecting")
    flags = ("--profile", "standard", "--detectors", "rules", "--ephemeral", "--shards", "2")
    run = trial.user.start("scrub", trial.source, trial.out, *flags)
    trial.await_pause(run.process)
    run.process.kill()
    trial.finish(run, -signal.SIGKILL)
