import os
from pathlib import Path
from typing import Any

import click

from scrubgate.cli.options import ANY_PATH

_GIB = click.FloatRange(min=0, max=1 << 20, min_open=True)


@click.command(context_settings={"show_default": True})
@click.option("--listen", default="127.0.0.1:8443", metavar="HOST:PORT", help="Where the API answers.")
@click.option("--tls", type=ANY_PATH, required=True, metavar="DIR", help="Has tls.crt, tls.key and ca.crt.")
@click.option("--storage-key", type=ANY_PATH, required=True, metavar="FILE", help="Encrypts the store.")
@click.option(
    "--store",
    type=ANY_PATH,
    metavar="DIR",
    help="The queue, uploads and results.  [default: scrubgate/gateway in your state folder]",
)
@click.option(
    "--launcher",
    type=click.Choice(["process", "docker", "remote", "kubernetes"]),
    default="process",
    help="How a job's services run.",
)
@click.option("--exchange", type=ANY_PATH, metavar="DIR", help="The folder shared with a remote launcher.")
@click.option("--launcher-address", metavar="HOST:PORT", help="The launcher service of a cluster.")
@click.option("--launcher-tls", type=ANY_PATH, metavar="DIR", help="The certificates with which to call it.")
@click.option("--vault", metavar="DIR|URL", help="Keeps what jobs have detected, and the work of shards.")
@click.option(
    "--allow-root", "roots", multiple=True, metavar="[CLIENT=]DIR", help="Jobs may read what is under it."
)
@click.option(
    "--allow-source-url", "source_urls", multiple=True, metavar="[CLIENT=]URL", help="Jobs may read under it."
)
@click.option(
    "--allow-out-url", "out_urls", multiple=True, metavar="[CLIENT=]URL", help="Jobs may write OUT under it."
)
@click.option("--allow-host", "hosts", multiple=True, metavar="[CLIENT=]HOST:PORT", help="Jobs may name it.")
@click.option("--concurrency", type=click.IntRange(1, 64), default=1, help="Jobs that run at once.")
@click.option("--attempts", type=click.IntRange(1, 10), default=3, help="Tries, not counting outages.")
@click.option(
    "--keep-hours",
    type=click.FloatRange(min=0, max=24 * 366, min_open=True),
    default=24,
    metavar="HOURS",
    help="Until an upload or a finished job is erased.",
)
@click.option("--max-source-gib", type=_GIB, default=20, metavar="GIB", help="The largest source.")
@click.option("--max-source-files", type=click.IntRange(1), default=1_000_000, help="Its most files.")
@click.option("--quota-gib", type=_GIB, default=100, metavar="GIB", help="What one client may store.")
@click.option("--metrics", metavar="HOST:PORT", help="Serve /metrics and /healthz there, over plain HTTP.")
def serve(**settings: Any) -> None:
    """Run the gateway: the gRPC API that control planes and `submit` call.

    `scrubgate certs` makes what --tls and --storage-key need. Logs are JSON lines on standard error.
    """
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # Its own lines are not JSON.
    from platformdirs import user_state_path

    from scrubgate.gateway.server import Settings, run

    store: Path = settings.pop("store") or user_state_path("scrubgate") / "gateway"
    run(Settings(store=store, **settings))
