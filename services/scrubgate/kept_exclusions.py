"""The exclusion list in a deal's folder. Whoever starts a job passes it on unopened."""

from datetime import UTC, datetime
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
    """Empty if nobody was ever excluded. A broken log may hide an exclusion, so the list's age counts."""
    log, path = ledger.read(deal_folder), deal_folder / FILE
    times = [entry["time"] for entry in log.entries if entry["event"] == "exclusion"]
    if log.problem and not (times or path.exists()):
        raise JobFailure(
            f"The deal's log is broken ({log.problem}), and may hide an exclusion: restore {path} from a "
            "backup, or create it empty if nobody was ever excluded."
        )
    if log.problem and path.exists() and (status := path.stat()).st_size:
        times.append(datetime.fromtimestamp(status.st_mtime, UTC).strftime(ledger.TIME_FORMAT))
    return max(times, default="")
