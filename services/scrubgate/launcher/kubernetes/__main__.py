"""Runs the launcher service of a Helm release. See docs/kubernetes.md."""

import signal
from pathlib import Path

import click

from scrubgate.launcher.kubernetes import KubernetesRunner, cluster
from scrubgate.launcher.kubernetes.service import start_server


@click.command()
@click.option("--listen", required=True, metavar="HOST:PORT")
@click.option(
    "--tls", type=click.Path(path_type=Path), required=True, help="Has tls.crt, tls.key and ca.crt."
)
@click.option("--max-jobs", type=click.IntRange(1, 256), required=True)
def main(listen: str, tls: Path, max_jobs: int) -> None:
    """Run each step of the gateway's jobs as a Job."""
    runner = KubernetesRunner(cluster.connect(), "launcher")
    runner.sweep()  # Nobody waits for these any more.
    server, _ = start_server(listen, tls, runner, max_jobs)
    for stop in (signal.SIGTERM, signal.SIGINT):
        # Ending its call deletes a stage's Job, and the interpreter waits for that.
        signal.signal(stop, lambda *_: server.stop(grace=None))
    server.wait_for_termination()


if __name__ == "__main__":
    main()
