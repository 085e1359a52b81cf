"""The first job is paused while the second runs from start to end."""

import shutil

import pytest

from scrubgate.map_store import MapStore
from tests.faults.trial import PHASES
from tests.jobs.running import RULES


def second_job(trial, source, out):
    trial.prepare()
    return trial.user.start("scrub", source, out, *RULES, "--deal", trial.deal)


@pytest.mark.parametrize("phase", [PHASES[0], "Rewriting", PHASES[-1]])
def test_of_two_jobs_on_one_out_the_first_to_finish_keeps_it(trial, phase):
    first = trial.start(pause=phase)
    second = second_job(trial, trial.source, trial.out).finish()
    trial.resume()
    assert "appeared while this job ran" in first.finish().error
    assert trial.is_as_usual(trial.finish(second, 0))


def test_two_jobs_on_one_deal_both_add_to_it(trial):
    trial.user.write({"more.csv": "name\nOda Brekke\n"})
    first = trial.start(pause="Signing")
    other = trial.user.write({"more.csv": "name\nTobias Quillfeather\n"}, "other")
    assert second_job(trial, other, "other-out").finish().status == 0
    trial.finish(first, 0)
    assert MapStore(trial.deal).read().version == 3
    later = trial.user.write({"note.txt": "Ask Oda Brekke or Tobias Quillfeather.\n"}, "later")
    assert (
        trial.user.scrub(later, *RULES, "--deal", trial.deal, out="later-out")
        .text("note.txt")
        .count("[NAME_")
        == 2
    )


def test_jobs_that_start_together_on_a_new_deal_and_one_out(trial):
    trial.usual = None
    runs = [second_job(trial, trial.source, trial.out) for _ in range(3)]
    winner, *losers = sorted((run.finish() for run in runs), key=lambda run: run.status)
    assert all("never overwritten" in run.error for run in losers)
    files = trial.finish(winner, 0).files
    shutil.rmtree(trial.out)
    assert trial.finish(trial.start(), 0).files == files
