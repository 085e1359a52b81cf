"""Whole jobs through `scrubgate scrub --launcher docker`."""

import signal

import pytest

from scrubgate.model_store import LOCKED, TEXT_MODELS
from scrubgate.orchestrator.workers import SERVICES
from tests.containers.launching import eventually, remains_under
from tests.jobs.running import COMPANY, RULES, tree

IN_DOCKER = ("--launcher", "docker")


@pytest.fixture(scope="module")
def jobs(docker_client, new_user):
    user = new_user()
    return {
        name: user.scrub(COMPANY, *RULES, "--deal", "deal", "--launcher", name, out=name)
        for name in ("docker", "process")
    }


def test_both_launchers_give_the_same_files(jobs):
    def times(job):
        return {path: (job.clean / path).stat().st_mtime for path in job.files}

    assert len(jobs["docker"].files) > 5 and jobs["docker"].files != tree(COMPANY)
    assert jobs["docker"].files == jobs["process"].files
    assert times(jobs["docker"]) == times(jobs["process"])
    assert jobs["docker"].holds == jobs["process"].holds


def test_the_copy_verifies_and_nothing_else_is_left(docker_client, jobs):
    job = jobs["docker"]
    assert job.user.run("verify", job.folder).status == 0
    assert remains_under(docker_client, job.user.scratch) == []
    assert list(job.user.scratch.iterdir()) == []


def test_the_report_names_the_images_that_ran(docker_client, jobs):
    digests = jobs["docker"].report["provenance"]["images"]
    assert set(digests) == {"orchestrator", "parser", "detector", "recheck", "media", "signer"}
    for name, digest in digests.items():
        assert f"scrubgate.{name}" in docker_client.images.get(digest).attrs["Config"]["Entrypoint"]


def test_shards_that_take_turns_in_one_set_of_containers_give_the_same_files(docker_client, jobs):
    user = jobs["docker"].user
    sharded = user.scrub(COMPANY, *RULES, "--deal", "deal", *IN_DOCKER, "--shards", "2", out="sharded")
    assert "Rewriting in 2 shards" in sharded.run.stderr
    assert (sharded.files, sharded.holds) == (jobs["docker"].files, jobs["docker"].holds)
    assert user.run("verify", "sharded").status == 0
    assert remains_under(docker_client, user.scratch) == []


def test_a_job_goes_from_bucket_to_bucket(docker_client, s3, bucket, user):
    s3.put(f"{bucket}/in", {"note.txt": "Write to ilse@northfork.example"})
    user.scrub(f"{bucket}/in", *RULES, *IN_DOCKER, out=f"{bucket}/out")
    assert s3.tree(f"{bucket}/out")["clean/note.txt"].startswith(b"Write to user_")
    assert user.run("verify", f"{bucket}/out", "--json").json["ok"]


def test_both_models_run_in_the_detectors_container(docker_client, user, model_folder):
    source = user.write({"note.txt": "Yesterday Ilse Varnhagen drove the pallets to the depot herself.\n"})
    job = user.scrub(source, "--profile", "strict", *IN_DOCKER)
    assert "Varnhagen" not in job.text("note.txt")
    assert all(LOCKED[alias].digest in str(job.report) for alias in TEXT_MODELS)


@pytest.mark.parametrize(("phase", "sent"), [("Starting", signal.SIGINT), ("Running", signal.SIGTERM)])
def test_a_cancelled_job_leaves_nothing(docker_client, user, phase, sent):
    run = user.start("scrub", COMPANY, "out", *RULES, *IN_DOCKER)
    assert run.reaches(phase)
    eventually(lambda: remains_under(docker_client, user.scratch))
    run.process.send_signal(sent)
    assert run.finish().status == 130
    assert remains_under(docker_client, user.scratch) == []
    assert not (user.home / "out").exists() and list(user.scratch.iterdir()) == []


@pytest.mark.parametrize("service", SERVICES)
def test_a_killed_container_fails_the_job_and_leaves_nothing(docker_client, user, service):
    run = user.start("scrub", COMPANY, "out", *RULES, *IN_DOCKER)
    assert run.reaches("Running the canaries")
    run.process.send_signal(signal.SIGSTOP)  # The survey asks it for the vault, so the job cannot end.
    try:
        ours = remains_under(docker_client, user.scratch)
        [victim] = [each for each in ours if "Id" in each and each["Labels"]["scrubgate.service"] == service]
        docker_client.api.kill(victim["Id"])
    finally:
        run.process.send_signal(signal.SIGCONT)
    assert run.finish().status == 1
    assert run.error.startswith(f"Error: The {service} ")
    assert remains_under(docker_client, user.scratch) == []
    assert [*user.home.glob("out"), *user.home.glob(".scrubgate-*"), *user.scratch.iterdir()] == []
