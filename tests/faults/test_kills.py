"""A service that is killed or frozen."""

import pytest

from scrubgate.client import JOB_STATE_SUCCEEDED, Source
from scrubgate.orchestrator.workers import SERVICES
from tests.faults.trial import PHASES
from tests.gateway.serving import RULES_CLAIM, Gateway
from tests.jobs.running import RULES, readable, tree


@pytest.mark.parametrize("phase", PHASES)
@pytest.mark.parametrize("service", SERVICES)
def test_a_killed_service(trial, service, phase):
    run = trial.start(pause=phase)
    trial.service(service).kill()
    if phase == "Signing" and service in ("parser", "recheck", "media"):  # Its work is done.
        assert trial.is_as_usual(trial.finish(run, 0))
    else:
        assert trial.finish(run, 1).startswith(f"Error: The {service} ")


@pytest.mark.parametrize("method", ["Extract", "Detect", "Resolve", "Apply", "Check", "Residual"])
def test_a_service_that_dies_half_way_through_its_reply(trial, method):
    trial.user.write({"last.txt": "This is spoil case 0, for Corwin Blakeslee.\n"})
    assert "service stopped working" in trial.finish(trial.start(marked=[f"{method} dies"]), 1)


@pytest.mark.parametrize("service", ["parser", "recheck", "detector"])
def test_the_processes_under_a_service(trial, service):
    run = trial.start(pause="Rewriting")
    helpers = trial.service(service).children()
    if not helpers:
        pytest.skip("with one core, the detector has no crew")
    for process in helpers:
        process.kill()
    assert trial.finish(run, 1).startswith(f"Error: The {service} service stopped working")


def test_an_idle_child_costs_no_file(trial):
    run = trial.start(pause="Rewriting")
    [fork_server] = trial.service("parser").children()
    assert [child.kill() for child in fork_server.children()]
    assert trial.is_as_usual(trial.finish(run, 0))


@pytest.mark.parametrize("service", ["detector", "orchestrator"])
def test_a_frozen_service_is_given_up(trial, service):
    run = trial.start(pause="Detecting", ping_ms=5000)
    trial.service(service).suspend()
    trial.paused = trial.paused if service == "detector" else None
    assert trial.finish(run, 1).startswith(f"Error: The {service} ")


def test_a_service_that_is_only_slow_is_waited_for(trial):
    assert trial.is_as_usual(trial.finish(trial.start(always="Sign slow 25", ping_ms=5000), 0))


@pytest.mark.parametrize("phase", ["Running the canaries", "Reading"])
def test_a_killed_virus_scanner(trial, phase):
    signatures = trial.user.write(
        {"test.ndb": f"Test.Harmless:0:*:{b'harmless marker'.hex()}\n"}, "signatures"
    )
    trial.user.environment["SCRUBGATE_CLAMAV_DB"] = str(signatures)
    del trial.user.environment["SCRUBGATE_CLAMD"]
    run = trial.start(pause=phase)
    [scanner] = [each for each in trial.command.children() if each.name() == "clamd"]
    scanner.kill()
    assert "malware scan" in trial.finish(run, 1).lower()


def test_a_service_of_a_shard(trial):
    run = trial.start("--shards", "2", pause="Detecting")
    trial.service("detector").kill()
    assert trial.finish(run, 1).startswith("Error: The detector service stopped working")


def test_a_fetcher_that_dies_half_way(trial, s3):
    s3.put(source := s3.new_bucket(), tree(trial.source))
    trial.user.environment |= s3.environment
    trial.prepare(always="Fetch dies")
    run = trial.user.run("pull", source, "vault", "--deal", trial.deal)
    assert "fetcher stopped" in trial.finish(run, 1)
    assert list(tree(trial.user.home / "vault")) == ["raw/scrubgate-vault.json"]
    run = trial.user.run("scrub", "vault", trial.out, *RULES, "--deal", trial.deal)
    assert run.status and "pull" in trial.finish(run)


def test_the_gateway_tries_again_and_tells_nothing(trial):
    gateway = Gateway(trial.user)
    trial.prepare(pause="Rewriting")
    try:
        gateway.start()
        with gateway.client() as client:
            job = client.scrub(Source(upload_id=client.upload(trial.source).id), RULES_CLAIM)
            trial.await_pause(gateway.process)
            trial.prepare()  # The second try is not paused.
            trial.service("parser").kill()
            trial.resume()
            done = client.wait(job.id)
        assert (done.state, done.attempts) == (JOB_STATE_SUCCEEDED, 2)
        told = f"{done}{gateway.log}{gateway.http('/metrics')}{readable(tree(gateway.store))}"
    finally:
        gateway.kill()
    trial.check_what_is_left(told)
