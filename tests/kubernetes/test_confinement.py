"""What a job's pod and the launcher may do, as the cluster itself answers."""

import json

from tests.kubernetes.installing import NAMESPACE, kubectl
from tests.launcher.chart import containers_of

WORKERS = ("parser", "parser child", "detector", "recheck", "recheck child", "media", "media child", "signer")


def audit(operator):
    run = operator.run("audit", "--launcher", "kubernetes", "--json")
    assert run.stdout, run.stderr
    return run, {(check["service"], check["name"]): check for check in run.json["checks"]}


def test_in_a_real_pod_each_service_denies_itself_the_network_that_it_shares(operator):
    run, checks = audit(operator)
    assert run.status == 0, [check for check in checks.values() if check["status"] in ("gap", "not_run")]
    for service in (*WORKERS, "orchestrator"):
        for name in ("tcp", "udp"):
            assert (checks[service, name]["status"], checks[service, name]["detail"]) == ("denied", "EPERM")
        assert checks[service, "credentials"]["status"] == checks[service, "deal_key"]["status"] == "denied"
    assert {key for key, check in checks.items() if check["status"] == "allowed"} == {
        ("signer", "signing_key"),
        ("parser readpst", "seccomp"),
        ("orchestrator", "sibling_socket"),
    }
    assert {name for (_, name), check in checks.items() if check["status"] == "cluster"} == {
        "container_seccomp",
        "no_network",
        "noexec_tmpfs",
        "pids_limit",
        "pinned_egress",
    }
    assert not operator.config.exists()


def test_a_weakened_template_shows_as_gaps(operator):
    def set_template(text):
        kubectl(
            "patch",
            "configmap/scrubgate-jobs",
            "--patch",
            json.dumps({"data": {"job": text}}),
        )

    template = kubectl("get", "configmap/scrubgate-jobs", "--output=jsonpath={.data.job}")
    containers = containers_of(job := json.loads(template))
    containers["parser"]["securityContext"]["readOnlyRootFilesystem"] = False
    containers["media"]["volumeMounts"].append({"name": "vault", "mountPath": "/run/vault"})
    del containers["recheck"]["resources"]["limits"]["memory"]
    set_template(json.dumps(job))
    try:
        run, checks = audit(operator)
    finally:
        set_template(template)
    assert run.status == 1
    assert {key for key, check in checks.items() if check["status"] in ("gap", "not_run")} == {
        ("parser", "read_only_root"),
        ("media", "mounts"),
        ("recheck", "memory_limit"),
    }


def test_the_template_passes_pod_security_restricted_which_is_in_force(installation):
    job = json.loads(kubectl("get", "configmap/scrubgate-jobs", "--output=jsonpath={.data.job}"))
    pod = {"apiVersion": "v1", "kind": "Pod", **job["spec"]["template"]}
    pod["metadata"]["name"] = "trial"

    def is_admitted():
        return kubectl("create", "--dry-run=server", "--filename=-", stdin=json.dumps(pod), check=False) != ""

    assert is_admitted()
    containers_of(job)["parser"]["securityContext"]["allowPrivilegeEscalation"] = True
    assert not is_admitted()


def test_only_the_launcher_may_create_jobs_and_only_in_its_namespace(installation):
    def may(account, *request):
        who = f"--as=system:serviceaccount:{NAMESPACE}:scrubgate-{account}"
        return kubectl("auth", "can-i", *request, who, check=False).strip() == "yes"

    assert [may(each, "create", "jobs") for each in ("launcher", "gateway", "jobs")] == [True, False, False]
    assert not may("launcher", "create", "jobs", "--namespace=default")
    assert not may("launcher", "get", "secrets")
    assert not may("launcher", "update", "configmaps/scrubgate-jobs")
    assert not may("launcher", "create", "pods", "--subresource=exec")
