"""How a received copy differs from what was signed, and the check of one record's proof."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from deid_engine.report import leaves, merkle, schema
from scrubgate import trust, verification
from scrubgate.errors import JobFailure, UsageProblem

MOST_LISTED = 1_000_000
_LISTS = {"missing": "missing", "changed": "changed", "not_a_file": "changed", "added": "extra"}


class Proved(NamedTuple):
    path: str
    record: int
    fields: leaves.Fields
    delivery: schema.Report


def of_files(verdict: verification.Verdict) -> dict[str, Any]:
    lists: dict[str, list[str]] = {name: [] for name in _LISTS.values()}
    for code, path in verdict.problems:
        lists.get(_LISTS.get(code, ""), []).append(path)
    return {
        "version": 1,
        "ok": verdict.ok,
        "files": verdict.files,
        **lists,
        "records": {},
        "other_problems": [each._asdict() for each in verdict.problems if each.code not in _LISTS],
        "delivery": verdict.delivery,
    }


def check_proof(untrusted_text: bytes, keys: Iterable[trust.TrustedKey]) -> Proved:
    """It takes nothing of the copy."""
    try:
        proof = json.loads(untrusted_text)
        if proof["version"] != 1:
            raise UsageProblem("This proof comes from a later release: upgrade Scrubgate.")
        path, number, fields, index = proof["path"], proof["record"], proof["fields"], int(proof["leaf"])
        beside, envelope = list(map(bytes.fromhex, proof["merkle_path"])), proof["envelope"].encode()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        raise UsageProblem("This is not a proof as `scrubgate reconcile --prove` writes it.") from None
    verdict = verification.Verdict(Path())
    delivery = verification.check_envelope_text(
        verdict, trust.strictest(keys), "envelope", envelope, schema.DELIVERY
    )
    if not delivery:
        raise JobFailure(f"The proof does not hold: its {verdict.problems[0]}.")
    signed, line = delivery["leaves"], leaves.Record.of(number, fields).line(path)
    if not merkle.leads_to(
        bytes.fromhex(signed["merkleRoot"]), line, index, signed["files"] + signed["records"], beside
    ):
        raise JobFailure("The proof does not hold: its record does not lead to the signed Merkle root.")
    return Proved(path, number, fields, delivery)
