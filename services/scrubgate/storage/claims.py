"""One job at a time writes to an OUT.

A job makes a numbered claim there, and rewrites it every few seconds. The highest number holds. A claim that
has stood still for longer than its job would try a request is a dead job's, and the next number replaces it.
"""

import contextlib
import json
import threading
import time
from collections.abc import Iterator
from typing import NamedTuple

from deid_engine.report.manifest import ENVELOPE_FILE, REPORT_FOLDER
from scrubgate.errors import JobFailure, UsageProblem
from scrubgate.storage.addresses import patience
from scrubgate.storage.place import EntryType, Place

CLEAN = "clean"
ENVELOPE = f"{CLEAN}/{REPORT_FOLDER}/{ENVELOPE_FILE}"
RENEWAL_SECONDS = 2
_CLAIMS = ".scrubgate-claim"
_CLOCK = "clock"


class _Claim(NamedTuple):
    number: int
    job_id: str
    seconds: int
    renewed: float  # By the storage's clock.


def check_unused(out: Place) -> None:
    """What a job began and did not finish is no use of it."""
    if out.get(ENVELOPE) is not None or (_holds_files(out) and not is_claimed(out)):
        raise UsageProblem(f"{out} already exists and is never overwritten: choose another OUT.")


def is_claimed(out: Place) -> bool:
    return _latest(out) is not None


@contextlib.contextmanager
def claim_out(out: Place, job_id: str) -> Iterator[None]:
    """OUT is empty and this job's alone. If it has no report at the end, it is emptied again."""
    check_unused(out)
    earlier = _latest(out)
    if earlier and earlier.job_id != job_id:
        _outwait(out, earlier)
    name = f"{_CLAIMS}/{earlier.number + 1 if earlier else 1}"
    content = json.dumps({"job_id": job_id, "seconds": patience() + 3 * RENEWAL_SECONDS}).encode()
    if not out.create(name, content):
        raise _in_use(out)
    # Another job may have come and gone since the first look.
    if out.get(ENVELOPE) is not None or (not earlier and _holds_files(out)):
        out.remove([name])
        raise _in_use(out)
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(RENEWAL_SECONDS):
            with contextlib.suppress(JobFailure):
                check_claim(out, job_id)
                out.write(name, [content])

    renewing = threading.Thread(target=renew, daemon=True)
    renewing.start()
    try:
        _empty(out)
        yield
    finally:
        ended.set()
        with contextlib.suppress(JobFailure):  # The next job clears what is left.
            check_claim(out, job_id)
            if out.get(ENVELOPE) is None:
                _empty(out)
            renewing.join()
            (out / _CLAIMS).clear()


def check_claim(out: Place, job_id: str) -> None:
    if not (claim := _latest(out)) or claim.job_id != job_id:
        raise JobFailure("Another job has taken over this job's OUT.")


def _latest(out: Place) -> _Claim | None:
    times = {int(each.path): each.modified for each in (out / _CLAIMS).entries() if each.path.isdecimal()}
    if not times or (content := out.get(f"{_CLAIMS}/{max(times)}")) is None:
        return None
    try:
        told = json.loads(content)
        return _Claim(max(times), told["job_id"], int(told["seconds"]), times[max(times)])
    except (ValueError, KeyError, TypeError):
        raise UsageProblem(f"{out} holds a damaged {_CLAIMS}: choose another OUT.") from None


def _outwait(out: Place, claim: _Claim) -> None:
    claims = out / _CLAIMS
    claims.write(_CLOCK, [])
    now = max((each.modified for each in claims.entries()), default=0)
    claims.remove([_CLOCK])
    # Counted in looks, since an outage stops the renewals too.
    for _ in range(max(int(claim.seconds - (now - claim.renewed)), 3 * RENEWAL_SECONDS)):
        time.sleep(1)
        if _latest(out) != claim:
            raise _in_use(out)


def _holds_files(out: Place) -> bool:
    return any(each.path.partition("/")[0] != _CLAIMS for each in out.entries())


def _empty(out: Place) -> None:
    """Of what a job writes, and nothing else."""
    (out / CLEAN).clear()
    out.remove([each.path for each in out.entries() if "/" not in each.path and each.type == EntryType.FILE])


def _in_use(out: Place) -> UsageProblem:
    return UsageProblem(f"Another job is writing to {out}: choose another OUT.")
