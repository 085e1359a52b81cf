"""What `pull` and `quantify` share: a remote source's settings, and its running fetcher."""

import contextlib
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scrubgate.cli.terminal import counted, warn
from scrubgate.errors import UsageProblem
from scrubgate.launcher import process
from scrubgate.launcher.pins import is_another_host
from scrubgate.launcher.plan import Launcher
from scrubgate.pulling.origin import CA_BYTES, CREDENTIAL_BYTES, add_credential, origin_of
from scrubgate.pulling.session import PullSession, plan_for
from scrubgate.v1.fetcher_pb2 import ORIGIN_KIND_BUCKET, Origin


def chosen_origin(url: str, credential_file: Path | None, ca_file: Path | None, no_tls: bool) -> Origin:
    ca_pem = _text(ca_file, "--ca-file", CA_BYTES) if ca_file else ""
    origin = origin_of(url, ca_pem=ca_pem, allows_plaintext=no_tls)
    credential = _text(credential_file, "--credential", CREDENTIAL_BYTES) if credential_file else ""
    if origin.kind == ORIGIN_KIND_BUCKET:
        from scrubgate.cli import aws_settings

        endpoint, region, bundle = aws_settings.server()
        ca_pem = ca_pem or (_text(bundle, "AWS_CA_BUNDLE", CA_BYTES) if bundle else "")
        origin = origin_of(url, ca_pem=ca_pem, allows_plaintext=no_tls, endpoint=endpoint, region=region)
        credential = credential or aws_settings.credential()
    add_credential(origin, credential)
    return origin


def _text(file: Path, flag: str, most_bytes: int) -> str:
    """No message names the file, since the secret itself may have been typed in its place."""
    try:
        with file.open("rb") as opened:
            content = opened.read(most_bytes + 1)
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise UsageProblem(f"Cannot read the file that {flag} names ({error.strerror}).") from None
    except UnicodeDecodeError:
        text = ""
    if len(content) > most_bytes or not text.strip():
        raise UsageProblem(
            f"The file that {flag} names must hold UTF-8 text, of at most {most_bytes >> 10} KiB."
        )
    return text


@contextlib.contextmanager
def running_fetcher(origin: Origin, launcher: str) -> Iterator[PullSession]:
    plan = plan_for(origin)
    launch: Launcher = process.launch
    if launcher == "docker":
        from scrubgate.launcher.docker import DockerLauncher, DockerSettings

        if not all(is_another_host(pin.address) for pin in plan.pins):
            raise UsageProblem(
                "A container is not pinned to a loopback or link-local address: use --launcher process."
            )
        launch = DockerLauncher(DockerSettings.from_environment(signs=False))
    with launch(secrets.token_hex(16), plan) as services, PullSession(services, origin) as session:
        yield session


def warn_of_gaps(result: dict[str, Any]) -> None:
    if count := result.get("unreadable"):
        warn(
            f"Of the source's tables, folders, messages or files, {count:,} may not be read, or only in part."
        )
    if count := result.get("outside_snapshot"):
        warn(f"The snapshot cannot cover {counted(count, 'table')} without transactions, such as MyISAM's.")
