"""The `deliveries/` folder of a deal on this machine."""

import contextlib
import fcntl
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from scrubgate import custody, ledger, releases
from scrubgate.delivery import record
from scrubgate.errors import JobFailure

_DRAFT = ".draft"


@contextlib.contextmanager
def alone(deal: Path) -> Iterator[None]:
    """Each delivery builds on those before it, for its version and for the buyer's spellings."""
    (deal / record.FOLDER).mkdir(mode=0o700, exist_ok=True)
    descriptor = os.open(deal / record.FOLDER, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def marks_in(deal: Path) -> list[Path]:
    paths = [folder / record.MARKS_FILE for folder in sorted((deal / record.FOLDER).glob("[!.]*/"))]
    if missing := next((path for path in paths if not path.is_file()), None):
        raise JobFailure(f"{missing} is missing: restore the deal from a backup.")
    return paths


def commit(deal: Path, files: Mapping[str, bytes]) -> None:
    """Before the package appears, since one that the deal does not know could not be traced or recalled."""
    facts, draft = json.loads(files[record.FACTS_FILE]), deal / record.FOLDER / _DRAFT
    with custody.locked(deal):
        custody.require_unshredded(deal)
        releases.require_standing(deal, facts["report_sha256"])
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        for name in record.FILES:
            (draft / name).write_bytes(files[name])
            custody.sync(draft / name)
        custody.sync(draft)
        custody.sync(draft.rename(draft.with_name(facts["id"])).parent)
    logged = ("id", "buyer", "recipient", "copy_version", "merkle_root", "report_sha256")
    ledger.append(deal, "delivery", {key: facts[key] for key in logged})
