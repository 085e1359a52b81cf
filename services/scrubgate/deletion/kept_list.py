"""The exclusion list in a deal's folder. Whoever starts a job passes it on unopened."""

from pathlib import Path

from scrubgate import ledger
from scrubgate.errors import JobFailure

FILE = "exclusions.jsonl"


def read(deal_folder: Path | None) -> bytes:
    if deal_folder is None:
        return b""
    try:
        return (deal_folder / FILE).read_bytes()
    except FileNotFoundError:
        if last_added_at(deal_folder):
            raise JobFailure(f"{deal_folder / FILE} is missing: restore it from a backup.") from None
        return b""


def last_added_at(deal_folder: Path) -> str:
    """Empty if nobody was ever excluded."""
    entries = ledger.read(deal_folder).entries
    return max((entry["time"] for entry in entries if entry["event"] == "exclusion"), default="")
