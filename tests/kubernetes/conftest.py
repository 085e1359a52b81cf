"""These tests need a cluster and the images in it: run them with `make test-kubernetes`."""

import os

import pytest

from tests.jobs.running import User
from tests.kubernetes.installing import NAMESPACE, Installation, eventually, kubectl, leftovers
from tests.storage.server import S3Server


@pytest.fixture(scope="session")
def installation(tmp_path_factory, model_folder):
    # Never the cluster of the machine's own kubeconfig: the tests delete a namespace.
    if not (node := os.environ.get("SCRUBGATE_TEST_NODE")):
        pytest.fail("Run `make test-kubernetes`, or pytest under `cluster.sh run`.", pytrace=False)
    kubectl("delete", "namespace", NAMESPACE, "--ignore-not-found")
    kubectl("delete", "persistentvolumes", "--all")
    with S3Server(tmp_path_factory.mktemp("s3"), node) as s3:
        yield Installation(User(tmp_path_factory.mktemp("owner")), node, s3, model_folder)


@pytest.fixture
def operator(installation, new_user):
    """However a test's jobs end, nothing of them may stay in the cluster or in the vault's work area."""
    yield new_user(**installation.environment)
    eventually(lambda: not leftovers(), 120)
    assert installation.s3.keys(f"{installation.vault}/jobs") == []


@pytest.fixture
def upgrade(installation):
    """Changes values until the test ends."""
    yield installation.install
    installation.install()
