"""The `kubernetes` launcher: one Indexed Job for each step of a job, from the template of a Helm release."""

from scrubgate.launcher.kubernetes.runner import KubernetesRunner

__all__ = ["KubernetesRunner"]
