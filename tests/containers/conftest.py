"""These tests need a Docker daemon and the images: run them with `make test-containers`."""

import os
from contextlib import closing

import docker
import pytest


@pytest.fixture(scope="session")
def docker_client():
    # Never the machine's own daemon by default: the tests kill and remove what they find labelled as ours.
    if "DOCKER_HOST" not in os.environ:
        pytest.fail("Run `make test-containers`, or name a daemon in DOCKER_HOST.", pytrace=False)
    with closing(docker.from_env(version="auto", timeout=180)) as client:
        yield client
