import functools
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from deid_engine.business_ids import BusinessIds, Format, Learned, Scope
from deid_engine.dates import Order
from deid_engine.deletion.exclusions import Exclusions
from deid_engine.exemptions import Exemptions
from deid_engine.identity.graph import Graph
from deid_engine.identity.redactions import Redactions
from deid_engine.kinds import Kind
from deid_engine.owner.spellings import sought
from deid_engine.profiles import Profile
from deid_engine.replacements import Replacer
from deid_engine.stand_ins import StandIns
from deid_engine.surrogates.originals import Originals
from scrubgate.claim import Claim
from scrubgate.errors import JobFailure
from scrubgate.orchestrator.field_rules import FieldRules
from scrubgate.orchestrator.findings import Findings
from scrubgate.orchestrator.malware import Scanner
from scrubgate.orchestrator.never_share import NeverShare
from scrubgate.orchestrator.repeats import Repeats
from scrubgate.orchestrator.sampling.draws import Draws
from scrubgate.orchestrator.store import Store
from scrubgate.orchestrator.tally import Tally
from scrubgate.orchestrator.workers import Workers
from scrubgate.policy import Policy
from scrubgate.step_names import Step
from scrubgate.v1.recheck_pb2 import OwnerTerms
from scrubgate.v1.worker_pb2 import Confinement


@dataclass(repr=False)
class Context:
    """What every step of one job works with."""

    claim: Claim
    stand_ins: StandIns
    workers: Workers
    store: Store
    progress: Callable[[str, int, int], None] = lambda phase, done, total: None
    scanner: Scanner | None = None
    redactions: Redactions | None = None  # None if the job is to be forgotten.
    graph: Graph | None = None  # Only in a job that links people.
    originals: Originals | None = None  # Only with realistic surrogates.
    invented: set[str] = field(default_factory=set)  # Surrogates and person ids.
    exclusions: Exclusions | None = None
    findings: Findings | None = None  # None if nothing is kept.
    step: Step = Step.WHOLE
    # By service, as measured in the other steps of a sharded job.
    confinements_elsewhere: dict[str, list[Confinement]] = field(default_factory=lambda: defaultdict(list))
    tally: Tally = field(default_factory=Tally)
    draws: Draws = field(default_factory=Draws)
    date_orders: Counter[Order] = field(default_factory=Counter)
    learned_ids: Learned = field(default_factory=Learned)

    @functools.cached_property
    def profile(self) -> Profile:
        return self.claim.resolved_profile

    @functools.cached_property
    def policy(self) -> Policy:
        return self.claim.policy or Policy()

    @functools.cached_property
    def replacer(self) -> Replacer:
        return Replacer(self.stand_ins, self.profile, datetime.now(UTC).year)

    @functools.cached_property
    def id_scopes(self) -> frozenset[Scope]:
        """Of the business ids that this job replaces."""
        scopes = {*Scope} - {Scope.PRODUCT} if self.claim.wants_workflow else set()
        return frozenset(scopes | {Scope.PRODUCT} if self.profile.skus == "tokenize" else scopes)

    @functools.cached_property
    def id_formats(self) -> dict[str, Format]:
        return {name: Format(**each.model_dump()) for name, each in self.claim.id_formats.items()}

    @functools.cached_property
    def business_ids(self) -> BusinessIds:
        """Only after the freeze."""
        return BusinessIds(self.id_formats, self.learned_ids, self.id_scopes)

    @functools.cached_property
    def exemptions(self) -> Exemptions:
        return Exemptions(self.policy.allow_terms, self.policy.keep_patterns)

    @functools.cached_property
    def field_rules(self) -> FieldRules:
        return FieldRules(self.policy.fields)

    @functools.cached_property
    def quasi_rules(self) -> FieldRules:
        return FieldRules(
            {name: "yes" if is_one else "no" for name, is_one in self.policy.quasi_identifiers.items()}
        )

    @functools.cached_property
    def owner_terms(self) -> OwnerTerms | None:
        """As the re-check is given them."""
        names, common_words = sought(self.claim.owner_terms)
        return OwnerTerms(names=names, common_words=common_words) if names else None

    @functools.cached_property
    def never_share(self) -> NeverShare:
        return NeverShare(self.policy.never_share)

    @functools.cached_property
    def media_findings(self) -> Findings | None:
        if self.findings is None:
            return None
        media = self.workers.describe("media", wants_code_hash=True)
        return self.findings.under(media.code_hash, sorted(media.model_hashes.items()), media.has_classifier)

    def __post_init__(self) -> None:
        if problem := self.claim.certificate_problem():  # It may have expired in a queue.
            raise JobFailure(problem)
        self.repeats = Repeats(self.store)

    def forget_the_survey(self) -> None:
        self.tally = Tally()

    @property
    def file_time_weeks(self) -> int | None:
        """None where only the year stays."""
        if self.profile.dates == "year":
            return None
        return 0 if Kind.DATE in self.profile.kept_kinds else self.stand_ins.weeks
