"""Manifest v1: one JSON line for each shipped file, under the Merkle tree of RFC 6962."""

import hashlib
import json
import re
from typing import NamedTuple

from deid_engine.report.merkle import Tree

VERSION = 1
MAX_LINE_BYTES = 1 << 15  # A path of 4,096 bytes, every one of them escaped.

REPORT_FOLDER = "__report__"
LINKAGE_FOLDER = "__linkage__"
NORMALIZED_FOLDER = "__normalized__"
WORKFLOW_FOLDER = "__workflow__"
EVENT_LOG, WORKFLOW_METRICS = f"{WORKFLOW_FOLDER}/ocel.json.gz", f"{WORKFLOW_FOLDER}/metrics.json"
ENVELOPE_FILE = "deid_report.json"
PAGE_FILE = "deid_report.html"
MANIFEST_FILE = "manifest.jsonl"
RELEASE_FILE = "release.json"
RELEASE_PAGE_FILE = "release.html"
DELIVERY_FILE = "delivery.json"
LEAVES_FILE = "leaves.jsonl"
ONE_PAGER_NAME = "[a-z0-9][a-z0-9_-]{0,39}"
_ONE_PAGER = re.compile(rf"{REPORT_FOLDER}/{ONE_PAGER_NAME}\.(md|pdf)")


class InvalidManifest(ValueError):
    """The message never quotes a path."""


class ManifestEntry(NamedTuple):
    path: str  # Relative to clean/, with forward slashes.
    size: int
    sha256: str  # Lower-case hex.

    @property
    def path_bytes(self) -> bytes:
        return self.path.encode("utf-8", "surrogateescape")

    def line(self) -> bytes:
        return json.dumps(self._asdict(), separators=(",", ":")).encode() + b"\n"


def is_proof(path: str) -> bool:
    """Whether no manifest may list it: all of the report's folder, but for the one-pagers."""
    return path.partition("/")[0] == REPORT_FOLDER and not _ONE_PAGER.fullmatch(path)


def parse_line(untrusted_line: bytes) -> ManifestEntry:
    try:
        entry = ManifestEntry(**json.loads(untrusted_line))
        is_valid = entry.line() == untrusted_line and _is_valid(entry)
    except (ValueError, TypeError, AttributeError, RecursionError):
        is_valid = False
    if not is_valid:
        raise InvalidManifest("a line is not a path inside the copy, a size and a hash")
    return entry


def _is_valid(entry: ManifestEntry) -> bool:
    names = entry.path_bytes.split(b"/")
    return (
        not is_proof(entry.path)
        and {b"", b".", b".."}.isdisjoint(names)
        and "\0" not in entry.path
        and type(entry.size) is int
        and entry.size >= 0
        and re.fullmatch("[0-9a-f]{64}", entry.sha256) is not None
        and len(entry.line()) <= MAX_LINE_BYTES
    )


class ManifestDigest:
    """Checks and hashes a manifest line by line, in logarithmic memory."""

    def __init__(self) -> None:
        self.files = 0
        self.bytes = 0
        self._last_path = b""
        self._whole = hashlib.sha256()
        self._tree = Tree()

    def add(self, untrusted_line: bytes) -> None:
        entry = parse_line(untrusted_line)
        if entry.path_bytes <= self._last_path:
            raise InvalidManifest("the paths are repeated or out of order")
        self._last_path = entry.path_bytes
        self._whole.update(untrusted_line)
        self._tree.add(untrusted_line)
        self.files += 1
        self.bytes += entry.size

    def section(self) -> dict[str, int | str]:
        """What the report says of the lines so far."""
        return {"version": VERSION, "sha256": self._whole.hexdigest(), "merkleRoot": self._tree.root().hex()}
