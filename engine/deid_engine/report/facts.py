"""What is known at the end of a job: exact counts, codes and hashes, and never a value.

These are the operator's figures. `build` decides which of them a recipient may see.
Hashes are SHA-256 in lower-case hex.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from deid_engine.anonymity.classes import K, Spread
from deid_engine.card.facts import CardFacts

if TYPE_CHECKING:  # The launchers use this module, and have none of the detectors' libraries.
    from deid_engine.phi import Signal
    from deid_engine.surrogates.intruder import Distinguishability
    from deid_engine.workflow.facts import WorkflowFacts

Counts = Mapping[str, int]


@dataclass(frozen=True, kw_only=True)
class ProfileFacts:
    """The profile as it ran, overrides applied."""

    name: str
    dates: str  # deal_offset, year or keep
    zip3: bool
    age_cap: int | None
    places: str  # tokenize or keep
    stand_ins: str  # keyed or random
    third_party_companies: str  # tokenize or keep
    special_categories: str  # hold, flag or flag_clinical
    minors: str  # hold or flag
    fallback_allowed: bool
    faces: str = "blur"  # blur or keep
    voices: str = "hold"  # hold or keep
    linkage_table: str = "risk_checked"  # risk_checked or off
    surrogates: str = "tags"  # tags or realistic
    skus: str = "keep"  # keep or tokenize
    overridden: Collection[str] = ()  # Names of the fields above.


@dataclass(frozen=True, kw_only=True)
class PolicyFacts:
    sha256: str
    deny_terms: int = 0
    allow_terms: int = 0
    keep_patterns: int = 0
    extra_patterns: int = 0
    never_share_paths: int = 0
    field_rules: int = 0


@dataclass(frozen=True, kw_only=True)
class EngineFacts:
    version: str
    mode: str  # ensemble, ner or rules: what really ran
    fell_back: bool = False  # A stronger mode was asked for.
    full_read: bool = False  # The large models read all text, with no cascade.
    detectors: Collection[str]  # Aliases, from `Detector`.
    failed_detectors: Collection[str] = ()  # Those that failed on some text which still shipped.
    rule_hashes: Mapping[str, str]  # `data.hashes()`
    model_hashes: Mapping[str, str] = field(default_factory=dict)  # By alias.
    recheck_rules_hash: str


@dataclass(frozen=True, kw_only=True)
class Volume:
    files: int = 0
    bytes: int = 0


@dataclass(frozen=True, kw_only=True)
class CanaryCount:
    planted: int
    removed: int  # Gone from the scrubbed copy.
    caught: int = 0  # Seen by the re-check in the raw copy.


@dataclass(frozen=True, kw_only=True)
class Confinement:
    """What one service measured about itself."""

    no_new_privs: bool = False
    seccomp: bool = False
    landlock_abi: int = 0  # 0: not in force.
    rlimits: bool = False
    network_denied: bool = False
    egress_pinned: bool = False


@dataclass(frozen=True, kw_only=True)
class MalwareScan:
    """The scanner's versions when the job began, where it told them."""

    engine: str = ""
    signatures: int = 0


@dataclass(frozen=True, kw_only=True)
class MediaFacts:
    """Of what shipped, alone or inside another file."""

    pictures: int = 0
    sounds: int = 0
    videos: int = 0
    faces_blurred: int = 0
    codes_covered: int = 0  # QR codes, barcodes and machine-readable zones.
    has_classifier: bool = False


class CertificateFacts(NamedTuple):
    """An expert's, by its hash: its words name a person."""

    sha256: str
    expires: datetime


class TableFacts(NamedTuple):
    quasi_identifiers: Sequence[str]
    spread: Spread
    path_hash: str = ""


class LinkageFacts(NamedTuple):
    status: str  # written, too_risky, held (by a gate) or off (by the profile)
    people: int = 0
    cut: int = 0
    mentions: int = 0
    spread: Spread | None = None  # Of the people who have a quasi-identifier.


@dataclass(frozen=True, kw_only=True)
class PeopleFacts:
    has_map: bool = False
    recalled: int = 0  # Values that only earlier runs knew.
    lifted: int = 0  # Values that earlier runs removed, and the policy now keeps.
    linkage: LinkageFacts | None = None
    tables: Sequence[TableFacts] = ()
    k: int = K
    is_k_enforced: bool = False
    generalised_cells: int = 0
    suppressed_rows: int = 0
    surrogates: "Distinguishability | None" = None


@dataclass(frozen=True, kw_only=True)
class Facts:
    job_id: str  # 16 to 64 hex digits, or a UUID.
    started: datetime  # With a time zone.
    finished: datetime
    engine: EngineFacts
    profile: ProfileFacts
    policy: PolicyFacts | None = None
    certificate: CertificateFacts | None = None
    owner_terms: int = 0  # How many were given. Not their hash, since a name can be guessed.
    released_reasons: Collection[str] = ()  # Hold codes given to --release.
    stand_in_digits: int = 16
    ephemeral: bool = False

    source: Volume
    shipped: Volume
    held: Volume
    formats: Counts = field(default_factory=dict)  # Shipped files, by the parser's name for the format.

    # By hold code, such as `encrypted` or `sensitive_held:health`.
    held_files: Counts = field(default_factory=dict)
    held_parts: Counts = field(default_factory=dict)
    held_records: Counts = field(default_factory=dict)

    removed: Counts = field(default_factory=dict)  # Replacements, by `Kind`.
    hits: Counts = field(default_factory=dict)  # By `Detector`.
    disputed: int = 0
    near_misses: int = 0
    evasions: int = 0
    allowed: int = 0  # Hits that the policy kept.
    media: MediaFacts = MediaFacts()
    people: PeopleFacts = PeopleFacts()
    phi: "Signal"
    workflow: "WorkflowFacts | None" = None

    # Files and records by category. Each is counted under one of the three.
    sensitive_flagged: Counts = field(default_factory=dict)
    sensitive_held: Counts = field(default_factory=dict)
    sensitive_released: Counts = field(default_factory=dict)
    languages: Collection[str] = ()  # Two-letter ISO 639-1 codes.
    card: CardFacts = field(default_factory=CardFacts)

    canaries: Mapping[str, CanaryCount]  # By `Kind`. Names are reported apart from the rest.
    gate_checked: int  # Files that the re-check and the residual rules read to the end.
    gate_hits: Counts = field(default_factory=dict)  # By `Kind`.
    malware_scan: MalwareScan | None = None  # None: no scan ran.

    launcher: str  # process, docker or kubernetes
    confinement: Mapping[str, Confinement]  # orchestrator, parser, detector, recheck, media, signer
    image_digests: Mapping[str, str] = field(default_factory=dict)  # `sha256:...`, by service.
