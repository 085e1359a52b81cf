import gc
import os
import signal

import pytest
from hypothesis import settings

from scrubgate import model_store
from tests.jobs.lending import Lender
from tests.jobs.running import User
from tests.storage.server import S3Server

# A machine with real signatures would otherwise load them for every job. The malware tests set their own.
os.environ["SCRUBGATE_CLAMD"] = "off"

# No test has a reason to ask the machine's cloud for credentials.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

# The workers share the cores, so no library's idle threads may spin on one.
os.environ.update(OMP_WAIT_POLICY="PASSIVE", OPENBLAS_NUM_THREADS="1")

# A suite that is started in the background ignores Ctrl-C, and the jobs that it starts would too.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Property tests draw the same examples on every run, and speed is the benchmarks' business.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


# A worker keeps every test module and its libraries, which each full collection would go through.
gc.set_threshold(100_000)


def pytest_addoption(parser):
    parser.addoption("--lend-workers", action="store_true", help="see tests/jobs/lending.py")


def pytest_collection_finish():
    gc.freeze()


def pytest_sessionfinish():
    gc.freeze()  # pytest collects five times over as it ends.


def pytest_make_parametrize_id(val, argname):
    """Workers must agree on every test's name, and a file's content may hold the time it was made."""
    return argname if isinstance(val, bytes) or (isinstance(val, str) and len(val) > 120) else None


@pytest.fixture(scope="session", autouse=True)
def lender(pytestconfig):
    with Lender() as lender:
        User.lender = lender if pytestconfig.getoption("--lend-workers") else None
        yield User.lender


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


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    """A test that stops it starts it again."""
    with S3Server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def bucket(s3, monkeypatch):
    """The URL of a new bucket, which this process and a `User` made after it can reach."""
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)
    return s3.new_bucket()
