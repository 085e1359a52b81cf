"""An invented job, and a signed copy made from it."""

import hashlib
from dataclasses import replace
from datetime import UTC, datetime

from deid_engine.phi import signal
from deid_engine.report import envelope
from deid_engine.report.facts import (
    CanaryCount,
    Confinement,
    EngineFacts,
    Facts,
    MalwareScan,
    ProfileFacts,
    Volume,
)
from deid_engine.report.manifest import ManifestDigest, ManifestEntry
from deid_engine.report.payload import build
from scrubgate.orchestrator.proof import write_proof

SEED = bytes(range(32))
PUBLIC_KEY = envelope.public_key_of(SEED)
HASH = hashlib.sha256(b"sample").hexdigest()
CONFINED = Confinement(no_new_privs=True, seccomp=True, landlock_abi=4, rlimits=True, network_denied=True)

# A folder sorts as if its name ended in a slash: after "mail.txt", before "mail0.txt".
FILES = {"mail.txt": b"Hi\n", "mail/1.eml": b"To: x\n", "mail0.txt": b"", "été/__report__": b"a,b\n"}

FACTS = Facts(
    job_id="0123456789abcdef",
    started=datetime(2031, 3, 4, 9, 0, tzinfo=UTC),
    finished=datetime(2031, 3, 4, 9, 12, tzinfo=UTC),
    engine=EngineFacts(
        version="0.1.0",
        mode="ensemble",
        detectors=["detector_a", "detector_b", "detector_c", "ner-a"],
        rule_hashes={"patterns": HASH},
        model_hashes={"ner-a": HASH, "detector_c": HASH},
        recheck_rules_hash=HASH,
    ),
    profile=ProfileFacts(
        name="strict",
        dates="deal_offset",
        zip3=True,
        age_cap=90,
        places="tokenize",
        stand_ins="keyed",
        third_party_companies="tokenize",
        special_categories="hold",
        minors="hold",
        fallback_allowed=False,
    ),
    source=Volume(files=7, bytes=900),
    shipped=Volume(files=4, bytes=13),
    held=Volume(files=3, bytes=887),
    formats={"text": 2, "eml": 1, "csv": 1},
    held_files={"encrypted": 3},
    held_records={"sensitive_held:health": 14},
    removed={"name": 1520, "email": 311, "ssn": 2},
    languages=["en"],
    phi=signal({}),
    canaries={
        "email": CanaryCount(planted=30, removed=30, caught=30),
        "ssn": CanaryCount(planted=29, removed=29, caught=29),
        "name": CanaryCount(planted=6, removed=6),
    },
    gate_checked=4,
    malware_scan=MalwareScan(engine="1.4.3", signatures=27800),
    launcher="process",
    confinement={"orchestrator": Confinement(), "parser": CONFINED, "signer": CONFINED},
)


def report_with(**changes):
    return build(replace(FACTS, **changes), ManifestDigest(), HASH)


def sign(payload):
    return envelope.seal(payload, SEED)


def write_copy(clean, files=FILES, sign=sign):
    entries = []
    for path, content in files.items():
        (clean / path).parent.mkdir(parents=True, exist_ok=True)
        (clean / path).write_bytes(content)
        entries.append(ManifestEntry(path, len(content), hashlib.sha256(content).hexdigest()))
    return write_proof(clean, sorted(entries, key=lambda entry: entry.path_bytes), FACTS, sign)
