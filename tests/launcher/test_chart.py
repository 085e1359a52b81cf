"""What the chart installs, and the Job that a stage makes of it. tests/kubernetes runs them in a cluster."""

import dataclasses
import subprocess

import pytest
from lightkube.resources.batch_v1 import Job

from scrubgate import __version__
from scrubgate.errors import JobFailure
from scrubgate.launcher.docker.confinement import USERS
from scrubgate.launcher.kubernetes import manifests
from scrubgate.launcher.kubernetes.cluster import Release
from scrubgate.launcher.plan import Pin, Plan, Stage
from scrubgate.step_names import Step
from tests.launcher.chart import CHART, Rendered, containers_of, helm, pod_of

DIGEST = "sha256:" + "ab" * 32
EVERYTHING = {
    "images": {"prefix": "registry.example/sg/", "digests": {"parser": DIGEST}, "pullSecrets": ["pull"]},
    "vault": {"url": "s3://vault/a", "endpoint": "https://S3.example", "hosts": ["b.s3.example:9000"]},
    "models": {"volume": {"persistentVolumeClaim": {"claimName": "models"}}},
    "clamd": {"enabled": True, "signatures": {"persistentVolumeClaim": {"claimName": "signatures"}}},
    "jobs": {"runtimeClassName": "kata", "gpu": {"count": 1}, "parallelism": 2, "deadlineSeconds": 2_000_000},
    "gateway": {"sources": {"/data": {"persistentVolumeClaim": {"claimName": "data"}}}},
}
STAGE = Stage("0123456789abcdef" * 2, Step.WHOLE, 1, Plan(models=("ner-a", "ner-b")), bytes(range(32)))
PINS = (Pin("s3.example", "192.0.2.7", 443), Pin("192.0.2.8", "192.0.2.8", 9000))


@pytest.fixture(scope="module")
def default():
    return Rendered()


@pytest.fixture(scope="module")
def full():
    return Rendered(EVERYTHING, name="a-release-whose-name-is-as-long-as-helm-lets-it-be-53")


def job_of(chart, **changes):
    return manifests.job_for(dataclasses.replace(STAGE, **changes), chart.release, PINS, "command")


def holders(workload, volume, *, writing=False):
    return {
        name
        for name, container in containers_of(workload).items()
        for mount in container["volumeMounts"]
        if mount["name"] == volume and not (writing and mount.get("readOnly"))
    }


@pytest.mark.parametrize("values", [{}, EVERYTHING])
def test_the_chart_passes_helms_lint(values):
    run = helm("lint", "--strict", values=values)
    assert run.returncode == 0, run.stdout


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"jobs": {"paralelism": 3}}, "paralelism"),
        ({"jobs": {"seccompProfile": {"type": "Unconfined"}}}, "seccompProfile"),
        ({"jobs": {"resources": {"parser": {"limits": {"memory": None}}}}}, "memory"),
        ({"vault": {"url": "s3://name:password@vault", "hosts": ["s3.example:443"]}}, "url"),
        ({"vault": {"url": "s3://vault"}}, "vault.endpoint or vault.hosts"),
        ({"clamd": {"enabled": True}}, "clamd.signatures"),
        ({"network": {"dns": []}}, "dns"),
    ],
)
def test_wrong_values_are_refused_by_name(values, cause):
    run = helm("template", values=values)
    assert run.returncode != 0
    assert cause in run.stderr


def test_every_container_is_locked_and_limited(default, full):
    for workload in (*default.all("Deployment"), *full.all("Deployment"), job_of(default), job_of(full)):
        pod, containers = pod_of(workload), containers_of(workload)
        assert pod["securityContext"]["runAsNonRoot"] is True
        assert pod["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
        assert not {"hostNetwork", "hostPID", "hostIPC", "shareProcessNamespace"} & set(pod)
        assert pod["automountServiceAccountToken"] is (list(containers) == ["launcher"])
        assert len({each["securityContext"]["runAsUser"] for each in containers.values()}) == len(containers)
        for name, container in containers.items():
            context = container["securityContext"]
            assert context["runAsUser"] == USERS.get(name, context["runAsGroup"])
            assert context["readOnlyRootFilesystem"] is True
            assert context["allowPrivilegeEscalation"] is False
            assert context["capabilities"] == {"drop": ["ALL"]}
            assert {"cpu", "memory"} <= set(container["resources"]["limits"])
        assert all(volume["emptyDir"]["sizeLimit"] for volume in pod["volumes"] if "emptyDir" in volume)


def test_only_the_launcher_has_a_role_and_it_reads_no_secret(full):
    assert not full.all("ClusterRole") + full.all("ClusterRoleBinding")
    [role], [binding] = full.all("Role"), full.all("RoleBinding")
    launcher = pod_of(full.find("Deployment", "launcher"))["serviceAccountName"]
    assert [subject["name"] for subject in binding["subjects"]] == [launcher]
    assert launcher not in [
        pod_of(each)["serviceAccountName"] for each in (full.find("Deployment", "gateway"), job_of(full))
    ]
    assert [rule["verbs"] for rule in role["rules"] if "secrets" in rule["resources"]] == [["create"]]


def test_each_container_of_a_job_mounts_only_its_own(full):
    job = job_of(full)
    for name in set(containers_of(job)) - {"courier"}:
        caller = "courier" if name == "orchestrator" else "orchestrator"
        assert containers_of(job)[name]["restartPolicy"] == "Always"
        assert holders(job, f"{name}-socket") == {name, caller}
        assert holders(job, f"{name}-socket", writing=True) == holders(job, f"{name}-scratch") == {name}
    assert holders(job, "signer-key") == {"signer"}
    assert holders(job, "stage") == holders(job, "vault") == {"courier"}
    assert holders(job, "models") == {"detector", "recheck", "media"}
    assert holders(job, "models", writing=True) == set()


@pytest.mark.parametrize("step", Step)
def test_only_a_step_that_signs_has_the_signing_key(default, step):
    assert ("scrubgate-signing-key" in str(job_of(default, step=step))) == (step in ("whole", "report"))
    assert "scrubgate-signing-key" not in str(default.all("Deployment"))


def test_an_audit_has_a_signing_key_of_its_own_and_no_job_answers_probes(default):
    audit = job_of(default, plan=Plan(audit=True))
    assert "scrubgate-signing-key" not in str(audit)
    assert "SCRUBGATE_AUDIT" in str(audit)
    assert "SCRUBGATE_AUDIT" not in str(job_of(default))


def test_a_stage_is_one_indexed_job_that_the_library_sends_unchanged(full):
    job = job_of(full, step=Step.REWRITE, shards=256)
    spec = job["spec"]
    assert Job.from_dict(job).to_dict() == job
    assert (spec["completionMode"], spec["completions"], spec["parallelism"]) == ("Indexed", 256, 2)
    assert spec["activeDeadlineSeconds"] == 2_000_000
    assert len(job["metadata"]["name"] + "-9999") <= 63
    assert pod_of(job)["runtimeClassName"] == "kata"
    assert containers_of(job)["parser"]["image"] == f"registry.example/sg/parser:{__version__}@{DIGEST}"
    with pytest.raises(JobFailure, match="at most 256 shards"):
        full.release.require(257)


def test_the_default_images_are_never_pulled(default):
    for workload in (*default.all("Deployment"), job_of(default)):
        assert {each["imagePullPolicy"] for each in containers_of(workload).values()} == {"Never"}


def test_a_gpu_is_held_only_while_large_models_run(full):
    def with_a_gpu(job):
        return [name for name, each in containers_of(job).items() if "nvidia" in str(each["resources"])]

    assert with_a_gpu(job_of(full)) == ["detector"]
    assert containers_of(job_of(full))["detector"]["args"] == ["/models", "ner-a", "ner-b"]
    assert with_a_gpu(job_of(full, plan=Plan())) == with_a_gpu(job_of(full, plan=Plan(("ner-b",)))) == []


def test_a_job_may_reach_only_its_pins_and_its_key_goes_with_it(full):
    job = job_of(full)
    job["metadata"]["uid"] = "its-uid"
    policy, secret = manifests.policy_for(job, PINS), manifests.secret_for(job, {"key": STAGE.key})
    assert full.release.hosts == [("b.s3.example", 9000), ("s3.example", 443)]
    assert policy["spec"]["egress"] == [
        {"to": [{"ipBlock": {"cidr": "192.0.2.7/32"}}], "ports": [{"protocol": "TCP", "port": 443}]},
        {"to": [{"ipBlock": {"cidr": "192.0.2.8/32"}}], "ports": [{"protocol": "TCP", "port": 9000}]},
    ]
    assert pod_of(job)["hostAliases"] == [{"ip": "192.0.2.7", "hostnames": ["s3.example"]}]
    assert [each["metadata"]["ownerReferences"][0]["uid"] for each in (policy, secret)] == ["its-uid"] * 2
    assert secret["data"]["key"] not in str(job)


def test_every_pod_is_denied_by_default_and_no_rule_is_left_open(default, full):
    for chart in (default, full):
        deny = chart.find("NetworkPolicy", "default-deny")["spec"]
        assert deny.keys() == {"podSelector", "policyTypes"}
        assert deny["policyTypes"] == ["Ingress", "Egress"]
        for workload in (*chart.all("Deployment"), job_of(chart)):
            labels = workload["spec"]["template"]["metadata"]["labels"]
            assert deny["podSelector"]["matchLabels"].items() <= labels.items()
        for policy in chart.all("NetworkPolicy"):
            for way, peers in (("ingress", "from"), ("egress", "to")):
                assert all(rule[peers] and rule["ports"] for rule in policy["spec"].get(way, ()))


def test_a_release_of_another_version_is_refused(default):
    with pytest.raises(JobFailure, match="upgrade"):
        Release.of("scrubgate", default.find("ConfigMap", "jobs")["data"] | {"version": "0.0.1"})


def test_the_script_of_a_sidecar_is_one_that_sh_reads_and_kubernetes_leaves_alone():
    script = CHART / "files/sidecar.sh"
    subprocess.run(["sh", "-n", script], check=True)
    assert not any(expanded in script.read_text() for expanded in ("$$", "$("))
