"""The `deliveries/` folder of a deal on this machine."""

import contextlib
import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from deid_engine.report import envelope
from deid_engine.report.manifest import ENVELOPE_FILE, RELEASE_FILE, REPORT_FOLDER
from scrubgate import custody, durable, kept_exclusions, ledger, locks, releases
from scrubgate.delivery import record
from scrubgate.errors import JobFailure
from scrubgate.storage import Place

_DRAFT = ".draft"


@contextlib.contextmanager
def alone(deal: Path) -> Iterator[None]:
    """Each delivery builds on those before it, for its version and for the buyer's spellings."""
    (deal / record.FOLDER).mkdir(mode=0o700, exist_ok=True)
    with locks.locked(deal / record.FOLDER):
        yield


def marks_in(deal: Path) -> list[Path]:
    paths = [folder / record.MARKS_FILE for folder in sorted((deal / record.FOLDER).glob("[!.]*/"))]
    if missing := next((path for path in paths if not path.is_file()), None):
        raise JobFailure(f"{missing} is missing: restore the deal from a backup.")
    return paths


def other_names(deal: Path, buyer: str, recipient: str) -> list[str]:
    """The names under which this key has had packages, unless `buyer` is one of them."""
    earlier = (each["facts"] for each in ledger.read(deal).entries if each["event"] == "delivery")
    names = {
        record.buyer_id(each["buyer"]): each["buyer"] for each in earlier if each["recipient"] == recipient
    }
    return [] if record.buyer_id(buyer) in names else list(names.values())


def require_current(deal: Path, clean: Place) -> None:
    """What `commit` will ask, before a job is spent on it. The job refuses a copy with no release."""
    report, release = clean.get_many([f"{REPORT_FOLDER}/{name}" for name in (ENVELOPE_FILE, RELEASE_FILE)])
    if report and release:
        releases.require_standing(deal, *(hashlib.sha256(each).hexdigest() for each in (report, release)))
        # The deal's record is named by this report's hash, so the report needs no other check.
        _require_no_exclusion_since(deal, _payload(report)["subject"]["startedAt"])


def _require_no_exclusion_since(deal: Path, scrubbed_at: str) -> None:
    if kept_exclusions.last_added_at(deal) >= scrubbed_at:
        raise JobFailure(
            "Someone was excluded after this copy was made, and may be in it: "
            "scrub the source again, review the new copy, and deliver that."
        )


def _payload(signed: bytes) -> Any:
    return json.loads(envelope.parse(signed.decode()).payload)


def commit(deal: Path, files: Mapping[str, bytes], scrubbed_at: str) -> None:
    """Before the package appears, since one that the deal does not know could not be traced or recalled."""
    facts, draft = json.loads(files[record.FACTS_FILE]), deal / record.FOLDER / _DRAFT
    with custody.locked(deal):
        custody.require_unshredded(deal)
        # The deal, or a copy on a bucket, may have changed while the job ran.
        releases.require_standing(
            deal, facts["report_sha256"], _payload(files[record.ENVELOPE_FILE])["parent"]
        )
        _require_no_exclusion_since(deal, scrubbed_at)
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        for name in record.FILES:
            (draft / name).write_bytes(files[name])
            durable.sync(draft / name)
        durable.sync(draft)
        durable.sync(draft.rename(draft.with_name(facts["id"])).parent)
    logged = ("id", "buyer", "recipient", "copy_version", "merkle_root", "report_sha256")
    ledger.append(deal, "delivery", {key: facts[key] for key in logged})
