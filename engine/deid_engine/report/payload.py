"""From the operator's exact facts to what a recipient may see.

Counts from 1 to 10 read "<11". So that subtraction cannot bring one back, each thing is counted in
one table only, with no total. That leaves out the source's size, hits by detector, sensitive holds
by category and the gates' counts: each would be a second sum over cells that are already here.
The coverage matrix adds up only the cells as they are shown.
"""

import math
import re
from collections.abc import Collection
from dataclasses import asdict
from datetime import UTC, datetime

from deid_engine.card import section as card
from deid_engine.kinds import Kind
from deid_engine.report import benchmark, coverage, people, schema
from deid_engine.report.bands import bands
from deid_engine.report.bounds import miss_upper_bound
from deid_engine.report.facts import (
    CanaryCount,
    CertificateFacts,
    Confinement,
    Counts,
    Facts,
    MalwareScan,
    MediaFacts,
    PolicyFacts,
)
from deid_engine.report.limitations import limitations
from deid_engine.report.manifest import ManifestDigest
from deid_engine.report.schema import Report
from deid_engine.small_cells import cell
from deid_engine.workflow import private

_GATE_HOLDS = ("residual", "recheck_hit", "owner_identity")


def build(facts: Facts, manifest: ManifestDigest, page_sha256: str) -> Report:
    """The report's payload. Raises `InvalidReport` if a fact does not fit the closed schema."""
    definition = schema.definition()
    known_formats = definition["properties"]["dataCard"]["properties"]["formats"]["items"]["enum"]
    report = {
        "schema": definition["title"],
        "schemaVersion": definition["version"],
        "subject": {
            "jobId": facts.job_id,
            "startedAt": _time(facts.started),
            "finishedAt": _time(facts.finished),
        },
        "profile": _profile(facts),
        "engine": _engine(facts),
        "privacy": _privacy(facts),
        "quality": card.quality(facts.card),
        "dataCard": {
            "files": cell(manifest.files),
            "bytes": manifest.bytes,
            "formats": sorted({name if name in known_formats else "other" for name in facts.formats}),
            "languages": _languages({*facts.languages, *facts.card.languages} - {card.UNDETERMINED}),
            **card.contents(facts.card),
            "limitations": limitations(facts),
        },
        **({"workflow": private.section(facts.workflow)} if facts.workflow else {}),
        "provenance": {
            "manifest": manifest.section(),
            "pageSha256": page_sha256,
            "launcher": facts.launcher,
            "images": dict(facts.image_digests),
            "confinement": {name: _confinement(measured) for name, measured in facts.confinement.items()},
            "malwareScan": malware_scan(facts.malware_scan),
        },
    }
    return schema.parse(schema.serialize({**report, "bands": bands(report)}))


def malware_scan(scan: MalwareScan | None) -> Report:
    versions = asdict(scan) if scan else {}
    return {"ran": scan is not None, **{name: version for name, version in versions.items() if version}}


def _cells(counts: Counts) -> dict[str, int | str]:
    return {code: cell(count) for code, count in counts.items() if count}


def _time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _languages(codes: Collection[str]) -> list[str]:
    return sorted({code if re.fullmatch("[a-z]{2}", code) else "other" for code in codes})


def _profile(facts: Facts) -> Report:
    fields = asdict(facts.profile)
    return {
        "id": fields.pop("name"),
        "overridden": sorted(set(fields.pop("overridden"))),
        "fields": fields,
        "released": sorted(set(facts.released_reasons)),
        "standInDigits": facts.stand_in_digits,
        "ephemeral": facts.ephemeral,
        **({"policy": _policy(facts.policy)} if facts.policy else {}),
        **({"expertCert": _certificate(facts.certificate)} if facts.certificate else {}),
        **({"ownerTerms": cell(facts.owner_terms)} if facts.owner_terms else {}),
    }


def _certificate(certificate: CertificateFacts) -> Report:
    return {"sha256": certificate.sha256, "expiresAt": _time(certificate.expires)}


def _policy(policy: PolicyFacts) -> Report:
    return {
        "sha256": policy.sha256,
        "denyTerms": cell(policy.deny_terms),
        "allowTerms": cell(policy.allow_terms),
        "keepPatterns": cell(policy.keep_patterns),
        "extraPatterns": cell(policy.extra_patterns),
        "neverSharePaths": cell(policy.never_share_paths),
        "fieldRules": cell(policy.field_rules),
    }


def _engine(facts: Facts) -> Report:
    engine = facts.engine
    return {
        "version": engine.version,
        "mode": engine.mode,
        "fellBack": engine.fell_back,
        **({"fullRead": True} if engine.full_read else {}),
        "detectors": sorted(set(engine.detectors)),
        "failedDetectors": sorted(set(engine.failed_detectors)),
        "rules": dict(engine.rule_hashes),
        "models": dict(engine.model_hashes),
        "recheckRules": engine.recheck_rules_hash,
    }


def _privacy(facts: Facts) -> Report:
    held = {"files": facts.held_files, "parts": facts.held_parts, "records": facts.held_records}
    removed, figures = _cells(facts.removed), benchmark.quoted(facts.engine.mode)
    return {
        "removed": removed,
        "disputed": cell(facts.disputed),
        "nearMisses": cell(facts.near_misses),
        "evasions": cell(facts.evasions),
        "allowed": cell(facts.allowed),
        **_media(facts.media),
        **people.sections(facts),
        "held": {unit: _cells(counts) for unit, counts in held.items()},
        "sensitive": {
            "flagged": _cells(facts.sensitive_flagged),
            "released": _cells(facts.sensitive_released),
        },
        "gates": {
            "everyFileChecked": facts.gate_checked >= facts.shipped.files,
            "rescanClean": not any(counts.get(code) for counts in held.values() for code in _GATE_HOLDS),
        },
        "canaries": _canaries(facts),
        "coverage": coverage.quoted({**removed, coverage.FACE: cell(facts.media.faces_blurred)}),
        **({"benchmark": figures} if figures else {}),
    }


def _media(media: MediaFacts) -> Report:
    if not (media.pictures or media.videos):
        return {}
    return {"media": {"facesBlurred": cell(media.faces_blurred), "codesCovered": cell(media.codes_covered)}}


def _canaries(facts: Facts) -> Report:
    by_kind = dict(facts.canaries)
    names = by_kind.pop(Kind.NAME, CanaryCount(planted=0, removed=0))
    planted = sum(count.planted for count in by_kind.values())
    removed = sum(count.removed for count in by_kind.values())
    return {
        "planted": planted,
        "removed": removed,
        "caught": sum(count.caught for count in by_kind.values()),
        # Rounded up, so that it is still a bound.
        "missUpper95": math.ceil(miss_upper_bound(planted - removed, planted) * 10_000) / 10_000,
        "byKind": {kind: asdict(count) for kind, count in by_kind.items()},
        "names": asdict(names),
    }


def _confinement(measured: Confinement) -> Report:
    return {
        "noNewPrivs": measured.no_new_privs,
        "seccomp": measured.seccomp,
        "landlockAbi": measured.landlock_abi,
        "rlimits": measured.rlimits,
        "networkDenied": measured.network_denied,
        "egressPinned": measured.egress_pinned,
    }
