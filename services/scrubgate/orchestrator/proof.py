"""Writes clean/__report__: the manifest, the page, and the signed envelope that covers both."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

from deid_engine.report import envelope, manifest, schema
from deid_engine.report.facts import Facts
from deid_engine.report.manifest import ManifestEntry
from deid_engine.report.payload import build
from deid_engine.report.schema import Report
from scrubgate.errors import JobFailure
from scrubgate.orchestrator.report_page import render_page

# The page is drawn from the report and the report holds the page's hash, which the page never shows.
_NO_PAGE_YET = "0" * 64


def write_proof(
    clean: Path, entries: Iterable[ManifestEntry], facts: Facts, sign: Callable[[str], str]
) -> Report:
    """`entries` come sorted by the UTF-8 bytes of their paths. Returns the payload that was signed."""
    folder = clean / manifest.REPORT_FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    try:
        digest = write_listing(folder / manifest.MANIFEST_FILE, entries)
        page = render_page(build(facts, digest, _NO_PAGE_YET)).encode()
        report = build(facts, digest, hashlib.sha256(page).hexdigest())
    except (manifest.InvalidManifest, schema.InvalidReport) as problem:
        raise JobFailure(f"The report could not be made: {problem}.") from None
    (folder / manifest.PAGE_FILE).write_bytes(page)
    # Last, since a copy counts as finished once its envelope exists.
    (folder / manifest.ENVELOPE_FILE).write_bytes(signed(schema.serialize(report), sign).encode())
    return report


def write_listing(path: Path, entries: Iterable[ManifestEntry]) -> manifest.ManifestDigest:
    digest = manifest.ManifestDigest()
    with path.open("wb") as file:
        for line in map(ManifestEntry.line, entries):
            digest.add(line)
            file.write(line)
    return digest


def signed(payload: str, sign: Callable[[str], str]) -> str:
    untrusted_reply = sign(payload)
    if not envelope.is_around(untrusted_reply, payload):
        raise JobFailure("The signer's reply is not an envelope around this job's report.")
    return untrusted_reply
