"""A real job for each case, so these run only with `make test-faults`."""

import contextlib

import pytest

pytest.register_assert_rewrite("tests.faults.trial")

from tests.faults.trial import SOURCE, Trial  # noqa: E402
from tests.jobs.running import User  # noqa: E402


@pytest.fixture(scope="session")
def usual(tmp_path_factory):
    with contextlib.closing(Trial(User(tmp_path_factory.mktemp("usual")))) as trial:
        trial.output = trial.finish(trial.start(), 0)
    assert len(trial.output.files) == len(SOURCE)
    return trial


@pytest.fixture
def trial(user, usual):
    with contextlib.closing(Trial(user, usual)) as trial:
        yield trial
