"""What the launcher's tests share. Other jobs may be on the same daemon, so each looks only at its own."""

import dataclasses
import os
import secrets
import time
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from scrubgate import model_store
from scrubgate.launcher.docker import DockerLauncher, DockerSettings


def new_job_id():
    return secrets.token_hex(16)


def settings_in(folder, **changes):
    key = folder / "signing.key"
    key.touch(0o600)
    key.write_bytes(
        Ed25519PrivateKey.generate().private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    (folder / "jobs").mkdir()
    settings = DockerSettings(
        jobs=folder / "jobs",
        jobs_on_host=folder / "jobs",
        models=model_store.default_folder(),
        signing_key=key,
        daemon=os.environ["DOCKER_HOST"],
        image_prefix=os.environ.get("SCRUBGATE_IMAGE_PREFIX", DockerSettings.image_prefix),
    )
    return dataclasses.replace(settings, **changes)


def altered(settings, service, **changes):
    """A launcher that gives one service's container other options."""

    class Altered(DockerLauncher):
        def options_for(self, name, job):
            return super().options_for(name, job) | (changes if name == service else {})

    return Altered(settings)


def containers_of(client, job_id):
    found = client.containers.list(
        all=True, filters={"label": f"scrubgate.job={job_id}"}, ignore_removed=True
    )
    return {each.labels["scrubgate.service"]: each for each in found}


def remains_of(client, job_id):
    ours = {"label": f"scrubgate.job={job_id}"}
    return [*client.api.containers(all=True, filters=ours), *client.volumes.list(filters=ours)]


def remains_under(client, jobs):
    """For a job whose id the test does not know."""
    ours = {"label": "scrubgate.folder"}
    volumes = [each.attrs for each in client.volumes.list(filters=ours)]
    found = [*client.api.containers(all=True, filters=ours), *volumes]
    return [each for each in found if Path(each["Labels"]["scrubgate.folder"]).parent == jobs]


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result
