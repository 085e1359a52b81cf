"""`scrubgate audit` on the docker launcher: as it is, and with protections taken from its containers."""

import json

import pytest
from click.testing import CliRunner
from docker.types import Mount

from scrubgate.cli.audit import audit
from scrubgate.launcher.docker import DockerLauncher, confinement


def without(option):
    return lambda options, job: options.pop(option)


def given(**changes):
    return lambda options, job: options.update(changes)


def without_security(prefix):
    def change(options, job):
        options["security_opt"] = [each for each in options["security_opt"] if not each.startswith(prefix)]

    return change


def runnable_tmpfs(options, job):
    options["tmpfs"]["/tmp"] = "exec"


def foreign_mount(options, job):
    options["mounts"].append(Mount("/mnt", str(job.folder), "bind", read_only=True))


def as_user(user_id):
    def change(options, job):
        options["user"] = f"{user_id}:{user_id}"
        # The image's folders are not this user's.
        options["tmpfs"]["/scratch"] = "mode=777,noexec"
        options["mounts"] = [mount for mount in options["mounts"] if mount["Target"] != "/scratch"]

    return change


def media_as_the_signer(options, job):
    as_user(confinement.USERS["signer"])(options, job)
    home = job.folder / "media"
    home.mkdir()
    home.chmod(0o777)
    options["mounts"] = [Mount(f"{confinement.HOMES}/media", str(home), "bind")]
    options["tmpfs"]["/scratch"] = f"uid={confinement.USERS['signer']},noexec"  # Its children need one.


# A launch takes one thing from each container, and must show just these gaps in it.
LAUNCHES = [
    {
        "parser": (without_security("no-new-privileges"), {"container_no_new_privs"}),
        "detector": (without_security("seccomp"), {"container_seccomp"}),  # Docker's default then applies.
        "recheck": (without("read_only"), {"read_only_root"}),
        "media": (without("cap_drop"), {"container_capabilities"}),
        "signer": (without("pids_limit"), {"pids_limit"}),
        "orchestrator": (runnable_tmpfs, {"noexec_tmpfs"}),
    },
    {
        "parser": (given(mem_limit=None, memswap_limit=None), {"memory_limit"}),
        "detector": (without("nano_cpus"), {"cpu_limit"}),
        "recheck": (without("network_mode"), {"no_network"}),
        "media": (foreign_mount, {"mounts"}),
        "orchestrator": (as_user(0), {"user"}),
    },
]


def audit_with(changes, monkeypatch):
    options_for = DockerLauncher.options_for

    def changed(launcher, service, job):
        options = options_for(launcher, service, job)
        if service in changes:
            changes[service](options, job)
        return options

    monkeypatch.setattr(DockerLauncher, "options_for", changed)
    result = CliRunner().invoke(audit, ["--launcher", "docker", "--json"], catch_exceptions=False)
    assert result.exit_code == 1 and result.stdout, result.output
    gaps = {}
    for check in json.loads(result.stdout)["checks"]:
        assert check["status"] != "not_run", check
        if check["status"] == "gap":
            gaps.setdefault(check["service"], set()).add(check["name"])
    return gaps


def test_the_docker_launcher_has_no_gap(docker_client, user):
    run = user.run("audit", "--launcher", "docker", "--json")
    assert run.status == 0, run.stdout + run.stderr
    statuses = {(check["service"], check["name"]): check["status"] for check in run.json["checks"]}
    assert set(statuses.values()) == {"denied", "on", "allowed"}
    assert {key for key, status in statuses.items() if status == "allowed"} == {
        ("signer", "signing_key"),
        ("parser readpst", "seccomp"),
        ("orchestrator", "sibling_socket"),
        ("orchestrator", "pin"),
    }
    assert statuses["orchestrator", "pinned_egress"] == "on"
    assert set(run.json["image_digests"]) == set(confinement.USERS) - {"fetcher"}
    assert not user.config.exists()
    assert list(user.scratch.iterdir()) == []
    labels = [each["Labels"] for each in docker_client.api.containers(all=True)]
    assert not any(each.get(confinement.FOLDER_LABEL, "").startswith(str(user.scratch)) for each in labels)


@pytest.mark.parametrize("launch", LAUNCHES)
def test_each_missing_protection_is_a_gap_of_its_own(docker_client, monkeypatch, launch):
    gaps = audit_with({service: change for service, (change, _) in launch.items()}, monkeypatch)
    assert gaps == {service: names for service, (_, names) in launch.items()}


def test_an_open_orchestrator_and_a_shared_user_are_gaps(docker_client, monkeypatch):
    changes = {
        "egress": given(entrypoint=["true"]),
        "orchestrator": given(network_mode="bridge"),
        "media": media_as_the_signer,
    }
    assert audit_with(changes, monkeypatch) == {
        "orchestrator": {"tcp", "pinned_egress", "no_network"},
        "media": {"user"},
        "signer": {"user"},
    }
