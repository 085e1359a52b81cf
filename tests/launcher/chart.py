"""The Helm chart, as helm renders it. `make test` installs helm."""

import json
import subprocess
import sys
from pathlib import Path

import yaml

from scrubgate.launcher.kubernetes.cluster import Release

HELM = Path(sys.prefix) / "helm/bin/helm"
CHART = Path(__file__).parents[2] / "deploy/helm/scrubgate"


def helm(*arguments, values=None):
    command = [HELM, *arguments, CHART, "--values=-"]
    return subprocess.run(command, input=json.dumps(values or {}), capture_output=True, text=True)


class Rendered:
    def __init__(self, values=None, name="scrubgate"):
        run = helm("template", name, values=values)
        assert run.returncode == 0, run.stderr
        self.name, self.objects = name, list(filter(None, yaml.safe_load_all(run.stdout)))
        self.release = Release.of(name, self.find("ConfigMap", "jobs")["data"])

    def all(self, kind):
        return [each for each in self.objects if each["kind"] == kind]

    def find(self, kind, part):
        return next(each for each in self.all(kind) if each["metadata"]["name"] == f"{self.name}-{part}")


def pod_of(workload):
    return workload["spec"]["template"]["spec"]


def containers_of(workload):
    pod = pod_of(workload)
    return {each["name"]: each for each in (*pod.get("initContainers", ()), *pod["containers"])}
