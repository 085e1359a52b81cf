"""Is this copy, byte for byte, the one that a trusted key signed?

Everything in the folder is untrusted. Files are found by walking it and are only compared with the
manifest, so no path in a manifest is ever opened, and no link is followed.
"""

import functools
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import IO, NamedTuple

from deid_engine.report import envelope, manifest, merkle, schema
from deid_engine.report.manifest import (
    DELIVERY_FILE,
    ENVELOPE_FILE,
    LEAVES_FILE,
    MANIFEST_FILE,
    PAGE_FILE,
    RELEASE_FILE,
    RELEASE_PAGE_FILE,
    REPORT_FOLDER,
)
from deid_engine.report.schema import Report
from scrubgate import trust

_MAX_LISTED_PROBLEMS = 100
_MAX_ENVELOPE_BYTES = 4 * schema.MAX_REPORT_CHARS
_PROOF_FILES = frozenset({ENVELOPE_FILE, MANIFEST_FILE, PAGE_FILE})
_RELEASE_FILES = frozenset({RELEASE_FILE, RELEASE_PAGE_FILE})
_DELIVERY_FILES = _RELEASE_FILES | {DELIVERY_FILE, LEAVES_FILE}

_PHRASES = {
    "missing": "is missing",
    "added": "was added",
    "changed": "has changed",
    "not_a_file": "is a link or a special file",
    "unreadable": "cannot be read",
    "untrusted_key": "is signed by a key that you have not trusted",
    "revoked_key": "is signed by a revoked key",
    "retired_key": "is dated after its key was retired",
    "bad_signature": "does not match its signature",
    "newer_version": "comes from a later release of Scrubgate",
    "invalid_report": "does not fit the report's schema",
    "wrong_parent": "was signed for another copy",
}


# A path, and what gives the code for how that file differs from its line in the manifest.
Found = tuple[str, Callable[[manifest.ManifestEntry], str | None]]


class Problem(NamedTuple):
    code: str
    path: str  # Relative to the verified folder.

    def __str__(self) -> str:
        # A stranger chose the name, and it must not steer the terminal.
        return f"{self.path if self.path.isprintable() else ascii(self.path)} {_PHRASES[self.code]}"


@dataclass
class Verdict:
    folder: Path
    key_id: str | None = None  # As the envelope names it, trusted or not.
    key: trust.TrustedKey | None = None  # What you hold of that key.
    report: Report | None = None  # Set once its signature, key and schema hold.
    release: Report | None = None  # Likewise, if the copy has one that names this report.
    delivery: Report | None = None  # Likewise, if it is an unpacked package.
    most_listed: int = _MAX_LISTED_PROBLEMS
    files: int = 0  # Those that match.
    problem_count: int = 0
    problems: list[Problem] = field(default_factory=list)  # The first `most_listed`.

    @property
    def ok(self) -> bool:
        return self.report is not None and not self.problem_count

    def note(self, code: str, path: str) -> None:
        self.problem_count += 1
        if len(self.problems) < self.most_listed:
            self.problems.append(Problem(code, path))


def clean_folder(out: Path) -> Path:
    is_out = not os.path.lexists(out / REPORT_FOLDER) and os.path.lexists(out / "clean" / REPORT_FOLDER)
    return out / "clean" if is_out else out


def verify(
    out: Path,
    public_keys: Iterable[bytes],
    listed: Iterable[trust.TrustedKey] = (),
    files: Iterable[Found] | None = None,
    most_listed: int = _MAX_LISTED_PROBLEMS,
) -> Verdict:
    """Check OUT, or its clean/ folder under any name, against raw Ed25519 public keys and a trust file's.

    If only the report's folder is in `out`, `files` are the rest, in the byte order of their paths.
    """
    keys = trust.strictest([*map(trust.TrustedKey, public_keys), *listed])
    verdict = Verdict(clean_folder(out), most_listed=most_listed)
    try:
        # Each step relies on the one before it: the signature, the two hashes it covers, the files.
        proof = _check_proof_folder(verdict)
        if proof and (report := _check_envelope(verdict, keys, ENVELOPE_FILE, schema.REPORT)):
            verdict.report = report
            _check_page(verdict, PAGE_FILE, report["provenance"]["pageSha256"])
            if RELEASE_FILE in proof:
                _check_release(verdict, keys, report)
            # A package's files are marked, so its delivery lists them anew.
            lister = _check_delivery(verdict, keys) if DELIVERY_FILE in proof else report["provenance"]
            with (verdict.folder / REPORT_FOLDER / MANIFEST_FILE).open("rb") as listing:
                if lister and _check_manifest(verdict, lister["manifest"], listing):
                    _check_files(
                        verdict, map(manifest.parse_line, _lines(listing)), files or _walk(verdict.folder)
                    )
    except manifest.InvalidManifest:
        verdict.note("changed", f"{REPORT_FOLDER}/{MANIFEST_FILE}")
    except OSError as error:
        verdict.note("unreadable", os.path.relpath(error.filename or verdict.folder, verdict.folder))
    return verdict


def verify_certificate(path: Path, listed: Iterable[trust.TrustedKey]) -> Verdict:
    """A deletion certificate takes the place of the report."""
    verdict = Verdict(path.parent)
    try:
        verdict.report = _check_signed(verdict, trust.strictest(listed), path.name, schema.CERTIFICATE)
    except OSError:
        verdict.note("unreadable", path.name)
    return verdict


def _check_proof_folder(verdict: Verdict) -> frozenset[str]:
    """The files that must be there, if they all are."""
    folder = verdict.folder / REPORT_FOLDER
    if folder.is_symlink() or not folder.is_dir():
        verdict.note("not_a_file" if folder.is_symlink() else "missing", REPORT_FOLDER)
        return frozenset()
    is_file = {
        entry.name: entry.is_file(follow_symlinks=False)
        for entry in _listing(folder)
        if manifest.is_proof(f"{REPORT_FOLDER}/{entry.name}")
    }
    expected = _PROOF_FILES | _RELEASE_FILES if RELEASE_FILE in is_file else _PROOF_FILES
    expected |= _DELIVERY_FILES if DELIVERY_FILE in is_file else frozenset()
    for name in sorted(expected | is_file.keys()):
        if name not in expected:
            verdict.note("added", f"{REPORT_FOLDER}/{name}")
        elif not is_file.get(name):
            verdict.note("not_a_file" if name in is_file else "missing", f"{REPORT_FOLDER}/{name}")
    return expected if all(is_file.get(name) for name in expected) else frozenset()


def _check_envelope(verdict: Verdict, keys: list[trust.TrustedKey], name: str, title: str) -> Report | None:
    return _check_signed(verdict, keys, f"{REPORT_FOLDER}/{name}", title)


def _check_signed(verdict: Verdict, keys: list[trust.TrustedKey], path: str, title: str) -> Report | None:
    with (verdict.folder / path).open("rb") as file:
        return check_envelope_text(verdict, keys, path, file.read(_MAX_ENVELOPE_BYTES), title)


def check_envelope_text(
    verdict: Verdict, keys: list[trust.TrustedKey], path: str, untrusted_bytes: bytes, title: str
) -> Report | None:
    """The verdict names the report's key, unless a later envelope's key is at fault."""
    earlier = (verdict.key_id, verdict.key)
    try:
        opened = envelope.open_envelope(untrusted_bytes.decode(), (key.public_key for key in keys))
        verdict.key_id = opened.kid.hex()
        verdict.key = next(key for key in keys if envelope.key_id(key.public_key) == verdict.key_id)
        if verdict.key.status is trust.Status.REVOKED:
            verdict.note("revoked_key", path)
        elif _is_too_late(payload := schema.parse(opened.payload.decode(), title), verdict.key.retired_at):
            verdict.note("retired_key", path)
        else:
            if verdict.report:
                verdict.key_id, verdict.key = earlier
            return payload
    except (envelope.MalformedEnvelope, UnicodeDecodeError):
        verdict.note("changed", path)
    except envelope.UnknownKey as unknown:
        verdict.key_id, verdict.key = unknown.kid, None
        verdict.note("untrusted_key", path)
    except envelope.BadSignature:
        verdict.note("bad_signature", path)
    except schema.InvalidReport as invalid:
        verdict.note("newer_version" if isinstance(invalid, schema.NewerReport) else "invalid_report", path)
    return None


def _is_too_late(payload: Report, retired_at: datetime | None) -> bool:
    """The times are the signer's own word. They catch a key left in use, and not a stolen one."""
    times: list[str] = [time for key, time in payload.get("subject", payload).items() if key.endswith("At")]
    return retired_at is not None and max(times) > trust.spelled(retired_at)


def _check_page(verdict: Verdict, name: str, sha256: str) -> None:
    path = f"{REPORT_FOLDER}/{name}"
    if _sha256(verdict.folder / path) != sha256:
        verdict.note("changed", path)


def _check_release(verdict: Verdict, keys: list[trust.TrustedKey], report: Report) -> None:
    if release := _check_envelope(verdict, keys, RELEASE_FILE, schema.RELEASE):
        _check_page(verdict, RELEASE_PAGE_FILE, release["pageSha256"])
        parent = _sha256(verdict.folder / REPORT_FOLDER / ENVELOPE_FILE)
        if (release["parent"], release["merkleRoot"]) == (
            parent,
            report["provenance"]["manifest"]["merkleRoot"],
        ):
            verdict.release = release
        else:
            verdict.note("wrong_parent", f"{REPORT_FOLDER}/{RELEASE_FILE}")


def _check_delivery(verdict: Verdict, keys: list[trust.TrustedKey]) -> Report | None:
    folder = verdict.folder / REPORT_FOLDER
    if not (verdict.release and (delivery := _check_envelope(verdict, keys, DELIVERY_FILE, schema.DELIVERY))):
        return None
    with (folder / LEAVES_FILE).open("rb") as leaves:
        root = merkle.Tree(_lines(leaves)).root().hex()
    if delivery["parent"] != _sha256(folder / RELEASE_FILE):
        verdict.note("wrong_parent", f"{REPORT_FOLDER}/{DELIVERY_FILE}")
    elif root != delivery["leaves"]["merkleRoot"]:
        verdict.note("changed", f"{REPORT_FOLDER}/{LEAVES_FILE}")
    else:
        verdict.delivery = delivery
    return delivery


def _check_manifest(verdict: Verdict, signed: Report, listing: IO[bytes]) -> bool:
    digest = manifest.ManifestDigest()
    for line in _lines(listing):
        digest.add(line)
    if digest.section() != signed:
        verdict.note("changed", f"{REPORT_FOLDER}/{MANIFEST_FILE}")
        return False
    return True


def _lines(listing: IO[bytes]) -> Iterator[bytes]:
    listing.seek(0)
    return iter(lambda: listing.readline(manifest.MAX_LINE_BYTES), b"")


def _check_files(verdict: Verdict, entries: Iterator[manifest.ManifestEntry], files: Iterable[Found]) -> None:
    """Both sides come in the same order, so neither is held in memory."""
    expected = next(entries, None)
    for path, difference in files:
        path_bytes = os.fsencode(path)
        while expected and expected.path_bytes < path_bytes:
            verdict.note("missing", expected.path)
            expected = next(entries, None)
        if not expected or expected.path_bytes != path_bytes:
            verdict.note("added", path)
            continue
        if code := difference(expected):
            verdict.note(code, path)
        else:
            verdict.files += 1
        expected = next(entries, None)
    while expected:
        verdict.note("missing", expected.path)
        expected = next(entries, None)


def _difference(found: os.DirEntry[str], expected: manifest.ManifestEntry) -> str | None:
    if not found.is_file(follow_symlinks=False):
        return "not_a_file"
    if found.stat().st_size != expected.size or _sha256(Path(found.path)) != expected.sha256:
        return "changed"
    return None


def _walk(root: Path) -> Iterator[Found]:
    """Everything but folders and the proof, in the byte order of whole paths."""
    pending = [(entry.name, entry) for entry in reversed(_listing(root))]
    while pending:
        path, entry = pending.pop()
        if path != REPORT_FOLDER and manifest.is_proof(path):
            continue
        if entry.is_dir(follow_symlinks=False):
            pending += ((f"{path}/{child.name}", child) for child in reversed(_listing(Path(entry.path))))
        else:
            yield path, functools.partial(_difference, entry)


def _listing(folder: Path) -> list[os.DirEntry[str]]:
    def path_order(entry: os.DirEntry[str]) -> bytes:
        return os.fsencode(entry.name) + (b"/" if entry.is_dir(follow_symlinks=False) else b"")

    with os.scandir(folder) as entries:
        return sorted(entries, key=path_order)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
