"""A claim is all that a job is asked to do. Flags only build one."""

import dataclasses
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from deid_engine.hits import Detector
from deid_engine.profiles import PROFILES, Profile
from scrubgate import holds
from scrubgate.policy import Closed, Lowered, Policy, Term, Version

MAX_OWNER_TERMS = 2000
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


class Claim(Closed):
    version: Version = 1
    profile: Annotated[str, Lowered, AfterValidator(_checked_profile)] = "strict"
    detectors: Annotated[Literal["ensemble", "ner", "rules"], Lowered] = "ensemble"
    release: tuple[Annotated[str, Lowered, AfterValidator(_checked_release)], ...] = ()
    seconds_per_file: Annotated[int, Field(ge=1, le=86_400)] = 900
    linkage: bool = False
    policy: Policy | None = None
    owner_terms: Annotated[tuple[Term, ...], Field(max_length=MAX_OWNER_TERMS, repr=False)] = ()

    @property
    def overrides(self) -> dict[str, object]:
        return self.policy.profile.model_dump(exclude_unset=True) if self.policy else {}

    @property
    def resolved_profile(self) -> Profile:
        return dataclasses.replace(PROFILES[self.profile], **self.overrides)  # type: ignore[arg-type]

    @model_validator(mode="after")
    def _needs_the_ensemble(self) -> Self:
        if self.detectors != "ensemble" and not self.resolved_profile.fallback_allowed:
            allowing = " or ".join(name for name, profile in PROFILES.items() if profile.fallback_allowed)
            raise ValueError(
                f"the {self.profile} profile needs every detector, "
                f"so --detectors {self.detectors} works only with --profile {allowing}"
            )
        return self
