"""A release of the chart in the test cluster, installed as docs/kubernetes.md says."""

import json
import subprocess
import time

from tests.launcher.chart import helm

NAMESPACE = "scrubgate"
MARKER = b"scrubgate test marker, harmless"
_CONTAINERS = ("courier", "orchestrator", "parser", "detector", "recheck", "media", "signer", "clamd")
_LITTLE = {"requests": {"cpu": "10m", "memory": "64Mi"}}


def kubectl(*arguments, stdin=None, check=True):
    command = ["kubectl", "--namespace", NAMESPACE, *arguments]
    run = subprocess.run(command, input=stdin, capture_output=True, text=True)
    assert not (check and run.returncode), run.stderr
    return run.stdout


def listed(kind, labels="scrubgate/job"):
    return json.loads(kubectl("get", kind, "--selector", labels, "--output=json"))["items"]


def eventually(find, seconds=600):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, kubectl("get", "pods,events")
        time.sleep(0.5)
    return found


def working_pod(step, index):
    """One whose courier has started, if there is one."""
    pods = listed("pods", f"scrubgate/step={step},batch.kubernetes.io/job-completion-index={index}")
    return next((pod for pod in pods if pod["status"]["phase"] == "Running"), None)


def leftovers():
    return [each["metadata"]["name"] for each in listed("jobs,pods,secrets,networkpolicies")]


class Installation:
    def __init__(self, owner, node, s3, model_folder):
        self.s3, self.vault = s3, s3.new_bucket()
        self.certs, self.public_key = owner.home / "certs", owner.config / "signing.pub"
        assert owner.run("certs", self.certs, "--host", node).status == owner.run("keygen").status == 0
        credentials = f"[default]\naws_access_key_id={s3.access_key}\naws_secret_access_key={s3.secret_key}\n"
        owner.write({"credentials": credentials}, ".")
        signatures = owner.write({"test.ndb": f"Test.Marker:0:*:{MARKER.hex()}\n"}, "signatures")
        (store := owner.home / "store").mkdir()
        store.chmod(0o777)  # Kubernetes gives a pod's group no hostPath.

        kubectl("create", "namespace", NAMESPACE)
        modes = (f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn"))
        kubectl("label", "namespace", NAMESPACE, *modes)
        for name, path in {
            "tls": self.certs / "gateway",
            "storage-key": self.certs / "storage.key",
            "signing-key": owner.config / "signing.key",
            "vault": owner.home / "credentials",
        }.items():
            kubectl("create", "secret", "generic", f"scrubgate-{name}", f"--from-file={path}")
        _offer_volume("scrubgate-store", store)  # The chart makes this claim.
        self.values = {
            "vault": {"url": self.vault, "endpoint": s3.endpoint},
            "models": {"volume": _claimed("models", model_folder)},
            "clamd": {"signatures": _claimed("signatures", signatures)},
            "gateway": {"service": {"type": "NodePort"}},
            "jobs": {"resources": dict.fromkeys(_CONTAINERS, _LITTLE)},
        }
        self.install()
        port = kubectl("get", "service/scrubgate-gateway", "--output=jsonpath={.spec.ports[0].nodePort}")
        self.server = f"{node}:{port}"

    def install(self, *settings):
        flags = (
            "--namespace",
            NAMESPACE,
            "--wait",
            "--timeout=10m",
            "--force-conflicts",
            *(f"--set={each}" for each in settings),
        )
        run = helm("upgrade", "--install", *flags, "scrubgate", values=self.values)
        assert run.returncode == 0, run.stderr + kubectl("get", "pods")
        assert "PodSecurity" not in run.stderr

    @property
    def environment(self):
        """Of an operator with a kubeconfig, and of a client of the gateway."""
        return self.s3.environment | {
            "SCRUBGATE_KUBERNETES_NAMESPACE": NAMESPACE,
            "SCRUBGATE_SERVER": self.server,
            "SCRUBGATE_TLS": self.certs / "clients/control-plane",
        }


def _offer_volume(claim, folder):
    spec = {
        "capacity": {"storage": "1Ti"},
        "accessModes": ["ReadWriteOnce", "ReadOnlyMany"],
        "hostPath": {"path": str(folder)},
        "claimRef": {"namespace": NAMESPACE, "name": claim},
    }
    _create("PersistentVolume", claim, spec)


def _claimed(name, folder):
    _offer_volume(name, folder)
    spec = {"accessModes": ["ReadOnlyMany"], "resources": {"requests": {"storage": "1Gi"}}}
    _create("PersistentVolumeClaim", name, spec)
    return {"persistentVolumeClaim": {"claimName": name}}


def _create(kind, name, spec):
    manifest = {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, "spec": spec}
    kubectl("create", "--filename=-", stdin=json.dumps(manifest))
