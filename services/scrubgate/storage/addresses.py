"""From what a user typed to a place. A URL that is refused is never echoed, since it may hold a secret."""

import os
import re
from pathlib import Path

from scrubgate.errors import UsageProblem
from scrubgate.storage.folder import Folder
from scrubgate.storage.place import Place
from scrubgate.storage.urls import parse_url

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.:-]*://")
_PATIENCE = "SCRUBGATE_STORAGE_PATIENCE"
_EXTRAS = {"s3": "s3", "gs": "gcs", "az": "azure"}


def is_url(location: str | Path) -> bool:
    return isinstance(location, str) and bool(_URL.match(location))


def patience() -> int:
    """For how many seconds a request is tried again."""
    seconds = os.environ.get(_PATIENCE, "").strip() or "60"
    if not re.fullmatch("[0-9]{1,5}", seconds):
        raise UsageProblem(f"{_PATIENCE} must be a whole number of seconds.")
    return int(seconds)


def place_at(location: str | Path, *, patience_seconds: int | None = None) -> Place:
    """Sends no request."""
    if not is_url(location):
        return Folder(Path(location).absolute())
    url = parse_url(str(location))
    seconds = patience() if patience_seconds is None else patience_seconds
    try:
        if url.scheme == "s3":
            from scrubgate.storage.s3 import S3Prefix
            from scrubgate.storage.s3_client import S3Client

            return S3Prefix(url, S3Client(url.bucket, seconds))
        from scrubgate.storage.other_clouds import FsspecPrefix

        return FsspecPrefix.at(url, seconds)
    except ImportError:
        raise UsageProblem(
            f"A URL in {url.scheme}:// needs Scrubgate's `{_EXTRAS[url.scheme]}` extra: install it."
        ) from None
