import os
import signal

import pytest
from hypothesis import settings

from scrubgate import model_store
from tests.jobs.running import User

# A machine with real signatures would otherwise load them for every job. The malware tests set their own.
os.environ["SCRUBGATE_CLAMD"] = "off"

# A suite that is started in the background ignores Ctrl-C, and the jobs that it starts would too.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Property tests draw the same examples on every run, and speed is the benchmarks' business.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


@pytest.fixture(scope="module")
def new_user(tmp_path_factory):
    """For a job that a module's tests share."""
    return lambda **environment: User(tmp_path_factory.mktemp("user"), **environment)


@pytest.fixture(scope="session")
def model_folder():
    model_store.fetch(model_store.default_folder(), model_store.LOCKED)
    return model_store.default_folder()
