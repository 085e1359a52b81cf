"""The score's exact figures. Only `private.section` of them may leave."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Range(NamedTuple):
    """By nearest rank."""

    median: int = 0
    p90: int = 0
    sample: int = 0


class JoinCounts(NamedTuple):
    joined: int = 0  # Business objects that are in two records or more.
    multi_system: int = 0


class LinkageKept(NamedTuple):
    raw: JoinCounts = JoinCounts()
    clean: JoinCounts = JoinCounts()
    is_sampled: bool = False

    @property
    def basis(self) -> str:
        return "multiSystem" if self.raw.multi_system else "joined"

    @property
    def before(self) -> int:
        return self.raw.multi_system or self.raw.joined

    @property
    def after(self) -> int:
        return min(self.before, self.clean.multi_system if self.raw.multi_system else self.clean.joined)


class SystemFacts(NamedTuple):
    function: str
    records: int


@dataclass(frozen=True, kw_only=True)
class WorkflowFacts:
    is_confidential: bool = False
    log: str = "empty"  # written, held (by a gate) or empty
    is_metrics_file_held: bool = False
    is_truncated: bool = False
    records: int = 0
    objects: int = 0
    events: int = 0
    cases: int = 0
    variants: int = 0
    systems: Sequence[SystemFacts] = ()  # The one with the most records is first.
    linkage: LinkageKept = field(default_factory=LinkageKept)

    # Counts of cases.
    joined: int = 0
    multi_system: int = 0
    with_outcome: int = 0
    checkable_outcome: int = 0
    with_exception: int = 0
    episodes: int = 0
    system_pairs: Mapping[tuple[int, int], int] = field(default_factory=dict)  # By places in `systems`.
    functions: Mapping[str, int] = field(default_factory=dict)
    outcomes: Mapping[str, int] = field(default_factory=dict)
    activities: Mapping[str, int] = field(default_factory=dict)
    follows: Mapping[tuple[str, str], int] = field(default_factory=dict)

    # Over the cases.
    steps: Range = field(default_factory=Range)
    systems_per_case: Range = field(default_factory=Range)
    objects_per_case: Range = field(default_factory=Range)
    seconds: Range = field(default_factory=Range)
    seconds_to_outcome: Range = field(default_factory=Range)
