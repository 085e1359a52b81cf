"""What a recipient should not assume about this copy, as fixed codes."""

from deid_engine.kinds import Kind
from deid_engine.report.facts import Confinement, Facts

_MULTILINGUAL = frozenset({"en", "de", "fr", "es", "it", "pt", "nl"})


def limitations(facts: Facts) -> list[str]:
    profile, engine = facts.profile, facts.engine
    names = facts.canaries.get(Kind.NAME)
    workers = [measured for service, measured in facts.confinement.items() if service != "orchestrator"]
    orchestrator = facts.confinement.get("orchestrator", Confinement())
    is_seen = bool(facts.media.pictures or facts.media.videos)
    is_heard = bool(facts.media.sounds or facts.media.videos)
    applies = {
        "detection_can_miss": True,
        "context_can_identify": True,
        "not_reviewed": True,
        "stand_ins_linkable": not facts.ephemeral,
        "date_offset_recoverable": profile.dates == "deal_offset",
        "dates_kept": profile.dates == "keep",
        "places_kept": profile.places == "keep",
        "companies_kept": profile.third_party_companies == "keep",
        "handwriting_unread": is_seen,
        "faces_kept": is_seen and profile.faces == "keep",
        "no_picture_classifier": is_seen and not facts.media.has_classifier,
        "video_sampled": facts.media.videos > 0,
        "speech_can_be_misheard": is_heard,
        "voices_kept": is_heard and profile.voices == "keep",
        "sensitive_shipped": any([*facts.sensitive_flagged.values(), *facts.sensitive_released.values()]),
        "policy_kept_values": facts.allowed > 0,
        "surrogates_recognisable": profile.surrogates == "realistic",
        "rare_rows": any(table.spread.rows_under_k for table in facts.people.tables),
        "people_linked": facts.people.linkage is not None and facts.people.linkage.status == "written",
        "no_name_model": engine.mode == "rules",
        "names_english_only": engine.mode == "ner",
        "untested_language": not _MULTILINGUAL.issuperset(facts.languages),
        "detectors_fell_back": engine.fell_back,
        "detector_failed": bool(engine.failed_detectors),
        "canary_names_missed": names is not None and names.removed < names.planted,
        "confinement_partial": not workers or not all(map(_is_confined, workers)),
        "egress_unpinned": not (orchestrator.egress_pinned or orchestrator.network_denied),
        "no_malware_scan": facts.malware_scan is None,
    }
    return [code for code, is_true in applies.items() if is_true]


def _is_confined(worker: Confinement) -> bool:
    return all(
        (worker.no_new_privs, worker.seccomp, worker.landlock_abi, worker.rlimits, worker.network_denied)
    )
