"""Manifest v1: one JSON line for each shipped file, under the Merkle tree of RFC 6962."""

import hashlib
import json
import re
from typing import NamedTuple

VERSION = 1
MAX_LINE_BYTES = 1 << 15  # A path of 4,096 bytes, every one of them escaped.

REPORT_FOLDER = "__report__"
LINKAGE_FOLDER = "__linkage__"
ENVELOPE_FILE = "deid_report.json"
PAGE_FILE = "deid_report.html"
MANIFEST_FILE = "manifest.jsonl"
RELEASE_FILE = "release.json"
RELEASE_PAGE_FILE = "release.html"

# Distinct prefixes keep a line from passing for an inner node.
_LEAF = b"\x00"
_NODE = b"\x01"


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
        names[0] != REPORT_FOLDER.encode()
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
        self._subtrees: list[bytes] = []  # One perfect tree for each set bit of `files`, largest first.

    def add(self, untrusted_line: bytes) -> None:
        entry = parse_line(untrusted_line)
        if entry.path_bytes <= self._last_path:
            raise InvalidManifest("the paths are repeated or out of order")
        self._last_path = entry.path_bytes
        self._whole.update(untrusted_line)
        node = hashlib.sha256(_LEAF + untrusted_line.removesuffix(b"\n")).digest()
        carry = self.files
        while carry & 1:
            node = _parent(self._subtrees.pop(), node)
            carry >>= 1
        self._subtrees.append(node)
        self.files += 1
        self.bytes += entry.size

    def section(self) -> dict[str, int | str]:
        """What the report says of the lines so far."""
        *larger, root = self._subtrees or [hashlib.sha256().digest()]
        for left in reversed(larger):
            root = _parent(left, root)
        return {"version": VERSION, "sha256": self._whole.hexdigest(), "merkleRoot": root.hex()}


def _parent(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(_NODE + left + right).digest()
