"""Gathers from a finished job the facts that its signed report is built from."""

import dataclasses
import secrets
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from deid_engine import phi
from deid_engine.anonymity.classes import K
from deid_engine.hits import Detector
from deid_engine.report import facts
from deid_engine.surrogates import Surrogates, intruder
from deid_engine.workflow.facts import WorkflowFacts
from scrubgate import __version__, file_formats
from scrubgate.claim import CERTIFIED_PROFILE, MODELS_BY_MODE, Claim
from scrubgate.holds import Reason
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import SourceFile, holds_in
from scrubgate.orchestrator.logbook import Logbook
from scrubgate.orchestrator.pipeline import Pipeline
from scrubgate.orchestrator.workers import SERVICES
from scrubgate.policy import Policy
from scrubgate.source_tree import keyed_hash
from scrubgate.v1.orchestrator_pb2 import RunRequest
from scrubgate.v1.worker_pb2 import Confinement

_ALWAYS_ON = (Detector.RULES, Detector.LIBRARIES)


def facts_of(
    context: Context,
    pipeline: Pipeline,
    request: RunRequest,
    log: Logbook,
    linkage: facts.LinkageFacts | None,
    workflow: WorkflowFacts | None,
) -> facts.Facts:
    claim, tally, files = context.claim, context.tally, pipeline.files
    described = {service: context.workers.describe(service) for service in SERVICES}
    mode = next(mode for mode, models in MODELS_BY_MODE.items() if set(models) <= set(pipeline.model_hashes))
    held = _holds_by_unit(files)
    all_holds = sum(held.values(), Counter())
    media = _media_facts(context, pipeline, described["media"].has_classifier)
    return facts.Facts(
        job_id=request.job_id or secrets.token_hex(16),
        started=log.started,
        finished=datetime.now(UTC),
        engine=facts.EngineFacts(
            version=__version__,
            mode=mode,
            fell_back=mode != claim.detectors,
            full_read=mode == "ensemble" and context.policy.full_read,
            detectors=[*_ALWAYS_ON, *pipeline.model_hashes],
            failed_detectors=sorted(tally.failed_detectors),
            rule_hashes=dict(described["detector"].rule_hashes),
            model_hashes={**pipeline.model_hashes, **_media_models(media, described["media"].model_hashes)},
            recheck_rules_hash=described["recheck"].rule_hashes["recheck"],
        ),
        profile=facts.ProfileFacts(**dataclasses.asdict(context.profile), overridden=sorted(claim.overrides)),
        policy=_policy_facts(claim.policy, request.policy_sha256) if claim.policy else None,
        certificate=_certificate_facts(claim),
        owner_terms=len(claim.owner_terms),
        released_reasons=sorted(set(claim.release)),
        stand_in_digits=request.stand_in_digits,
        ephemeral=request.ephemeral,
        source=_volume(files),
        # A repository is one file here, as it is in the source's count.
        shipped=facts.Volume(
            files=sum(not file.item.hold for file in files), bytes=sum(entry.size for entry in log.shipped)
        ),
        held=_volume([file for file in files if file.item.hold]),
        formats=Counter(file.item.format for file in files if not file.item.hold),
        held_files=held["file"],
        held_parts=held["part"],
        held_records=held["record"],
        removed=tally.removed,
        hits=tally.hits,
        disputed=tally.figures["disputed"],
        near_misses=tally.figures["near_misses"],
        evasions=tally.figures["evasions"],
        allowed=tally.figures["allowed"],
        media=media,
        people=_people_facts(context, files, request, linkage),
        workflow=workflow,
        phi=_phi_signal(context, files),
        sensitive_flagged=tally.sensitive_flagged,
        sensitive_held={
            code.partition(":")[2]: count
            for code, count in all_holds.items()
            if code.startswith(Reason.SENSITIVE_HELD)
        },
        sensitive_released=tally.sensitive_released,
        languages=sorted(tally.languages),
        card=tally.census.facts(keeps_only_years=context.profile.dates == "year"),
        canaries=log.canaries,
        gate_checked=tally.figures["gate_checked"],
        gate_hits=tally.gate_hits,
        malware_scan=context.scanner.versions if context.scanner else None,
        launcher=request.launcher,
        confinement={
            service: facts.Confinement(
                **_weakest([each.confinement, *context.confinements_elsewhere[service]]),
                # The lock lies outside the orchestrator, where only the launcher can see it.
                egress_pinned=service == "orchestrator" and request.egress_pinned,
            )
            for service, each in described.items()
        },
        image_digests=dict(sorted(request.image_digests.items())),
    )


def _weakest(measured: Sequence[Confinement]) -> dict[str, Any]:
    """A sharded job's steps may run on different kernels."""
    return {
        name: min(getattr(each, name) for each in measured) for name in Confinement.DESCRIPTOR.fields_by_name
    }


def _certificate_facts(claim: Claim) -> facts.CertificateFacts | None:
    certificate = claim.expert_cert if claim.profile == CERTIFIED_PROFILE else None
    return facts.CertificateFacts(certificate.sha256, certificate.expires_at) if certificate else None


def _people_facts(
    context: Context, files: Sequence[SourceFile], request: RunRequest, linkage: facts.LinkageFacts | None
) -> facts.PeopleFacts:
    figures, stand_ins = context.tally.figures, context.stand_ins
    return facts.PeopleFacts(
        has_map=request.keeps_map,
        recalled=figures["recalled"],
        lifted=figures["lifted"],
        linkage=linkage,
        tables=[
            table._replace(path_hash=keyed_hash(request.path_key, file.path))
            for file in files
            for item in file.item.live_family()
            for table in item.tables
        ],
        k=context.policy.k_anonymity or K,
        is_k_enforced=context.policy.k_anonymity is not None,
        generalised_cells=figures["k_generalised_cells"],
        suppressed_rows=figures["k_suppressed_rows"],
        surrogates=intruder.measure(stand_ins.pairs) if isinstance(stand_ins, Surrogates) else None,
    )


def _phi_signal(context: Context, files: Sequence[SourceFile]) -> phi.Signal:
    """A healthcare file counts even if it is held."""
    in_their_formats = sum(
        item.format in file_formats.HEALTH for file in files for item in file.item.family()
    )
    return phi.signal({**context.tally.health_signs, "files": in_their_formats})


def _media_facts(context: Context, pipeline: Pipeline, has_classifier: bool) -> facts.MediaFacts:
    formats = Counter(item.format for item in pipeline.live_items())
    return facts.MediaFacts(
        pictures=formats["picture"],
        sounds=formats["sound"],
        videos=formats["video"],
        faces_blurred=context.tally.figures["faces_blurred"],
        codes_covered=context.tally.figures["codes_covered"],
        has_classifier=has_classifier,
    )


def _media_models(media: facts.MediaFacts, described: Mapping[str, str]) -> dict[str, str]:
    """Only those that had a say in what shipped."""
    shipped = {"faces": media.pictures + media.videos, "speech": media.sounds + media.videos}
    return {alias: described[alias] for alias, count in shipped.items() if count and alias in described}


def _holds_by_unit(files: Sequence[SourceFile]) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = {"file": Counter(), "part": Counter(), "record": Counter()}
    for file in files:
        for hold in holds_in(file.item):
            counts[hold.unit][hold.code] += 1
    return counts


def _volume(files: Sequence[SourceFile]) -> facts.Volume:
    return facts.Volume(files=len(files), bytes=sum(file.item.size for file in files))


def _policy_facts(policy: Policy, file_hash: str) -> facts.PolicyFacts:
    return facts.PolicyFacts(
        sha256=file_hash or policy.sha256,
        deny_terms=len(policy.deny_terms),
        allow_terms=len(policy.allow_terms),
        keep_patterns=len(policy.keep_patterns),
        extra_patterns=len(policy.extra_patterns),
        never_share_paths=len(policy.never_share),
        field_rules=len(policy.fields),
    )
