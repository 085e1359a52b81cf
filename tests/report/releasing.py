"""Releases a copy with no review, for the tests of what comes after one."""

import hashlib
import json

from deid_engine.report import envelope, schema
from scrubgate.desk.records import record_of


def write_release(clean, seed, deal=None, **changes):
    folder, page = clean / "__report__", b"<p>Released.</p>"
    parent = (folder / "deid_report.json").read_bytes()
    report = json.loads(json.loads(parent)["payload"])
    none = {"high": 0, "medium": 0, "low": 0}
    release = {
        "schema": "deid_release",
        "schemaVersion": "1.0.0",
        "releasedAt": report["subject"]["finishedAt"],
        "parent": hashlib.sha256(parent).hexdigest(),
        "merkleRoot": report["provenance"]["manifest"]["merkleRoot"],
        "pageSha256": hashlib.sha256(page).hexdigest(),
        "profile": report["profile"]["id"],
        "gate": {
            "version": 1,
            "confidence": 0.95,
            "minWindows": 300,
            "maxUpper": 0.01,
            "forbidden": ["high"],
        },
        "missBound": {"n": 300, "census": False, "misses": none, "withdrawn": 0, "upper": 0.00993609},
        "precision": {"n": 100, "overRedacted": 0, "value": 1},
        "queue": {"items": 0, "reviewed": 0, "misses": none},
        "intruder": {"basis": "not yet measured"},
        "consent": [],
        "bands": {
            "version": "1.0.0",
            **{area: {"band": "A"} for area in ("privacy", "quality", "provenance")},
        },
    } | changes
    signed = envelope.seal(schema.serialize(release), seed)
    (folder / "release.html").write_bytes(page)
    (folder / "release.json").write_text(signed)
    if deal:
        (record := record_of(deal, release["parent"])).parent.mkdir(exist_ok=True)
        record.write_text(signed)
