"""The desk's work for a control plane, which keeps the sample and the marks itself."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

from deid_engine.report import envelope, manifest, schema
from scrubgate.desk import exchange, sample
from scrubgate.desk.certificate import release_files
from scrubgate.desk.judgement import judged
from scrubgate.desk.review import Review
from scrubgate.desk.sample import Sample
from scrubgate.errors import JobFailure, UsageProblem
from scrubgate.orchestrator.output import write_file
from scrubgate.orchestrator.source import Listed
from scrubgate.v1.orchestrator_pb2 import RunRequest

EXPORT_FILE = "sample.jsonl"
_CLEAN = "clean/"
_PROOF = f"{manifest.REPORT_FOLDER}/"
_OF_THE_REPORT = (manifest.ENVELOPE_FILE, manifest.PAGE_FILE, manifest.MANIFEST_FILE)
_MOST_BYTES = 64 << 20  # Of a sample or an envelope.


def write_export(source: Sequence[Listed], out: Path, request: RunRequest) -> dict[str, object]:
    """The sample that the scrub drew. Asking again gives the same one."""
    drawn = _sample_in(source, request.data_key)
    (out / EXPORT_FILE).write_bytes(exchange.exported(drawn))
    return {"merkle_root": drawn.merkle_root, "files": 0, "bytes": 0}


def write_release(
    source: Sequence[Listed], out: Path, request: RunRequest, sign: Callable[[str], str]
) -> dict[str, object]:
    """Writes the copy again, with its release."""
    drawn = _sample_in(source, request.data_key)
    signed = _content(source, _CLEAN + _PROOF + manifest.ENVELOPE_FILE)
    # Only the job that wrote this report could seal its hash, so no public key is needed.
    if hashlib.sha256(signed).hexdigest() != drawn.report_sha256:
        raise JobFailure("The sample was drawn from another copy.")
    report = schema.parse(envelope.parse(signed.decode()).payload.decode())
    try:
        review = exchange.marks_in(request.marks, drawn, "the marks")
    except UsageProblem as problem:
        raise JobFailure(problem.message) from None
    review.consent = Review.model_validate({"consent": request.consent[:]}).consent
    judgement = judged(report, drawn, review)
    if judgement.shortfalls:
        raise JobFailure(judgement.failure)
    inside = [
        each._replace(path=each.path.removeprefix(_CLEAN)) for each in source if each.path.startswith(_CLEAN)
    ]
    digest = _copy(inside, out / _CLEAN, report)
    files = release_files(report, drawn.report_sha256, judgement.figures, sign)
    for name, content in files.items():
        (out / _CLEAN / manifest.REPORT_FOLDER / name).write_bytes(content)
    return {
        "merkle_root": drawn.merkle_root,
        "files": digest.files,
        "bytes": digest.bytes,
        "release_json": files[manifest.RELEASE_FILE].decode(),
    }


def _copy(inside: list[Listed], clean: Path, report: schema.Report) -> manifest.ManifestDigest:
    """Fails unless it is what the report was signed for."""
    changed = JobFailure("Not released: the copy has changed since its report was signed.")
    signed, digest, proof = report["provenance"], manifest.ManifestDigest(), {}
    for each in sorted(inside, key=lambda each: each.path.encode("utf-8", "surrogateescape")):
        if each.hold:
            raise changed
        if each.is_empty_folder:
            (clean / each.path).mkdir(parents=True, exist_ok=True)
        elif not manifest.is_proof(each.path):
            digest.add(write_file(clean, each.path, each.read(), each.modified).line())
        elif (name := each.path.removeprefix(_PROOF)) in _OF_THE_REPORT:
            proof[name] = write_file(clean, each.path, each.read(), each.modified).sha256
    found = (digest.section(), proof.get(manifest.MANIFEST_FILE), proof.get(manifest.PAGE_FILE))
    if found != (signed["manifest"], signed["manifest"]["sha256"], signed["pageSha256"]):
        raise changed
    return digest


def _sample_in(source: Sequence[Listed], data_key: bytes) -> Sample:
    return Sample.opened(_content(source, sample.FILE), data_key)


def _content(source: Sequence[Listed], path: str) -> bytes:
    found = next((each for each in source if each.path == path and each.size <= _MOST_BYTES), None)
    if found is None:
        raise JobFailure(f"The source has no {path}: give the OUT of a scrub job that had a data key.")
    return b"".join(found.read())
