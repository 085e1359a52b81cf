"""A claim is all that a job is asked to do. Flags only build one."""

import dataclasses
import hashlib
import re
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field, StringConstraints, model_validator

from deid_engine.business_classes import CLASSES, FUNCTIONS
from deid_engine.hits import Detector
from deid_engine.profiles import PROFILES, Profile
from scrubgate import holds
from scrubgate.one_pagers import MAX_ONE_PAGERS, Name, Text
from scrubgate.policy import KEEP, Closed, Lowered, Pattern, Policy, Term, Version

MAX_OWNER_TERMS = 2000
CERTIFIED_PROFILE = "hipaa_expert"
CERTIFICATE_KEYS = ("expert_cert", "expertcert")  # `Closed` has put them in lower case.
MODELS_BY_MODE = {
    "ensemble": (Detector.SMALL_MODEL, Detector.NAME_MODEL, Detector.SPAN_MODEL),
    "ner": (Detector.SMALL_MODEL,),
    "rules": (),
}


def without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """For `json.loads`, which would let a second key silently replace the first. Raises KeyError."""
    if len(fields := dict(pairs)) < len(pairs):
        raise KeyError
    return fields


def _checked_profile(name: str) -> str:
    if name not in PROFILES:
        raise ValueError(f"the profiles are {', '.join(PROFILES)}")
    return name


def _checked_release(reason: str) -> str:
    for code in (reason, holds.sensitive_code(reason)):
        if code in holds.RELEASABLE:
            return code
    categories = ", ".join(sorted(code.partition(":")[2] for code in holds.RELEASABLE if ":" in code))
    raise ValueError(
        f"only {holds.Reason.IMAGE_UNCLASSIFIED} and sensitive_held holds can be released, for {categories}"
    )


def _to_its_end(moment: object) -> object:
    is_a_day = isinstance(moment, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", moment.strip())
    return f"{str(moment).strip()}T23:59:59Z" if is_a_day else moment


Stated = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Certificate(Closed):
    """Refers to an expert's determination. Only its shape and its date can be checked here."""

    id: Stated
    expert: Stated = Field(repr=False)
    scope: Stated = Field(repr=False)
    expires_at: Annotated[
        datetime,
        BeforeValidator(_to_its_end),
        AfterValidator(lambda moment: moment if moment.tzinfo else moment.replace(tzinfo=UTC)),
        Field(validation_alias=AliasChoices("expires_at", "expiresat")),
    ]

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()


def _one_of(names: Collection[str], what: str) -> BeforeValidator:
    def checked(typed: object) -> str:
        if (name := re.sub(r"[\s-]+", "_", str(typed).strip().lower())) not in names:
            raise ValueError(f"the {what} are {', '.join(names)}")
        return name

    return BeforeValidator(checked)


def _checked_prefix(typed: str) -> str:
    if not (found := re.fullmatch(r"([A-Za-z]{1,7})[-_#/]?", typed.strip())):
        raise ValueError("a prefix is 1 to 7 letters, and any other format needs a pattern")
    return found[1].upper()


class System(Closed):
    """Where the files under one path came from. The label stays on this machine."""

    label: Stated = Field(repr=False)
    function: Annotated[str, _one_of(FUNCTIONS, "functions")] | None = None


class IdFormat(Closed):
    """How the deal writes one class of business ids."""

    prefixes: tuple[Annotated[str, AfterValidator(_checked_prefix)], ...] = ()
    headers: tuple[Term, ...] = ()
    patterns: Annotated[tuple[Pattern, ...], Field(max_length=20)] = ()


ClassName = Annotated[str, _one_of(CLASSES, "classes")]
SystemOrLabel = Annotated[System, BeforeValidator(lambda v: {"label": v} if isinstance(v, str) else v)]


class Claim(Closed):
    version: Version = 1
    profile: Annotated[str, Lowered, AfterValidator(_checked_profile)] = "strict"
    detectors: Annotated[Literal["ensemble", "ner", "rules"], Lowered] = "ensemble"
    release: tuple[Annotated[str, Lowered, AfterValidator(_checked_release)], ...] = ()
    seconds_per_file: Annotated[int, Field(ge=1, le=86_400)] = 900
    linkage: bool = False
    normalize: bool = False
    workflow: bool = False
    systems: dict[Stated, SystemOrLabel] = Field(default={}, max_length=1000, repr=False)  # By path prefix.
    id_formats: dict[ClassName, IdFormat] = Field(default={}, repr=False)
    confidential: bool = False
    policy: Policy | None = None
    owner_terms: Annotated[tuple[Term, ...], Field(max_length=MAX_OWNER_TERMS, repr=False)] = ()
    sample_windows: Annotated[int, Field(ge=300, le=2000)] = 300
    marked_misses: Annotated[tuple[Term, ...], Field(repr=False)] = ()
    one_pagers: dict[Name, Text] = Field(default={}, max_length=MAX_ONE_PAGERS, repr=False)
    expert_cert: Certificate | None = Field(default=None, validation_alias=AliasChoices(*CERTIFICATE_KEYS))

    @property
    def wants_workflow(self) -> bool:
        return self.workflow or bool(self.systems)

    @property
    def overrides(self) -> dict[str, object]:
        return self.policy.profile.model_dump(exclude_unset=True) if self.policy else {}

    @property
    def resolved_profile(self) -> Profile:
        return dataclasses.replace(PROFILES[self.profile], **self.overrides)  # type: ignore[arg-type]

    def certificate_problem(self) -> str | None:
        """Not a validator: a queued claim must still be read once its certificate has expired."""
        if self.profile != CERTIFIED_PROFILE:
            return None
        if self.expert_cert is None:
            return (
                f"The {self.profile} profile needs the expert's certificate in the claim: "
                "`expertCert`, with `id`, `expert`, `scope` and `expiresAt`."
            )
        if (expiry := self.expert_cert.expires_at) <= datetime.now(UTC):
            return f"The expert's certificate expired on {expiry.date()}, so the job needs a new one."
        return None

    @model_validator(mode="after")
    def _is_not_loosened(self) -> Self:
        profile, policy = PROFILES[self.profile], self.policy or Policy()
        loosenings = {
            **{f"this `{name}`": True for name in self.resolved_profile.looser_than(profile)},
            "a `keep` rule for a field": KEEP in policy.fields.values(),
            "`keep_patterns`": policy.keep_patterns,
            "`countries` without `us`": "us" not in policy.countries,
            "a release of biometric records": holds.sensitive_code("biometric") in self.release,
        }
        if profile.is_hipaa and (what := next(filter(loosenings.get, loosenings), None)):
            raise ValueError(f"the {self.profile} profile cannot be loosened, and {what} would loosen it")
        return self

    @model_validator(mode="after")
    def _needs_the_ensemble(self) -> Self:
        if self.detectors != "ensemble" and not self.resolved_profile.fallback_allowed:
            if PROFILES[self.profile].fallback_allowed:
                raise ValueError("the policy sets fallback_allowed to false, so the job needs every detector")
            allowing = " or ".join(name for name, profile in PROFILES.items() if profile.fallback_allowed)
            raise ValueError(
                f"the {self.profile} profile needs every detector, "
                f"so --detectors {self.detectors} works only with --profile {allowing}"
            )
        return self
