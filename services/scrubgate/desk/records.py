"""Where a deal keeps what its desk released."""

from pathlib import Path

FOLDER = "releases"


def record_of(deal_folder: Path, report_sha256: str) -> Path:
    """A copy of release.json, for as long as the release stands."""
    return deal_folder / FOLDER / f"{report_sha256}.json"
