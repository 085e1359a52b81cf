"""The signed release, and the page on which a recipient reads it."""

import hashlib
from collections.abc import Callable
from datetime import UTC, datetime

import jinja2

from deid_engine.report import envelope, release, schema
from deid_engine.report.manifest import RELEASE_FILE, RELEASE_PAGE_FILE
from deid_engine.report.schema import Report
from scrubgate.errors import JobFailure


def release_files(
    report: Report, parent: str, figures: Report, sign: Callable[[str], str]
) -> dict[str, bytes]:
    """For `__report__`, in the order in which to write them."""
    payload = {
        **figures,
        "schema": schema.RELEASE,
        "schemaVersion": schema.definition(schema.RELEASE)["version"],
        "releasedAt": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "parent": parent,
        "merkleRoot": report["provenance"]["manifest"]["merkleRoot"],
    }
    page = _page(payload).encode()
    text = schema.serialize({**payload, "pageSha256": hashlib.sha256(page).hexdigest()})
    untrusted_reply = sign(text)
    if not envelope.is_around(untrusted_reply, text):
        raise JobFailure("The signer's reply is not an envelope around this release.")
    return {RELEASE_PAGE_FILE: page, RELEASE_FILE: untrusted_reply.encode()}


def _page(payload: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters.update(percent=release.percent, stated=release.stated)
    return environment.get_template("release.html.j2").render(**payload, consents=release.CONSENTS)
