"""The hashes and Merkle root of a finished output, worked out afresh from its bytes."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

from deid_engine.report import manifest
from scrubgate.errors import JobFailure
from scrubgate.orchestrator.source import Listed


def write_manifest(
    entries: Iterable[Listed], out: Path, progress: Callable[[str, int, int], None]
) -> dict[str, object]:
    """The source is a job's OUT, or its clean/ alone."""
    files = {entry.path: entry for entry in entries if not entry.is_empty_folder}
    envelope = f"{manifest.REPORT_FOLDER}/{manifest.ENVELOPE_FILE}"
    root = next((each for each in ("", "clean/") if each + envelope in files), None)
    if root is None:
        raise JobFailure(f"The source is not a finished output: it has no {envelope}.")
    shipped = [
        entry._replace(path=path.removeprefix(root))
        for path, entry in files.items()
        if path.startswith(root) and not manifest.is_proof(path.removeprefix(root))
    ]
    if any(entry.hold for entry in shipped):
        raise JobFailure("The output has a link, or a file that cannot be read, so it has no manifest.")
    digest, done, total = manifest.ManifestDigest(), 0, sum(entry.size for entry in shipped)
    with (out / manifest.MANIFEST_FILE).open("wb") as listing:
        for entry in sorted(shipped, key=lambda each: each.path.encode("utf-8", "surrogateescape")):
            progress("Hashing", done, total)
            content = hashlib.sha256()
            for chunk in entry.read():
                content.update(chunk)
            line = manifest.ManifestEntry(entry.path, entry.size, content.hexdigest()).line()
            digest.add(line)
            listing.write(line)
            done += entry.size
    return {"merkle_root": digest.section()["merkleRoot"], "files": len(shipped), "bytes": total}
