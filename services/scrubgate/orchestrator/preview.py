"""What a job would do, with the values themselves. It goes to the operator's terminal and nowhere else."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from deid_engine import companies
from deid_engine.ensemble import Span
from deid_engine.hits import Detector
from deid_engine.kinds import Kind
from deid_engine.lexicon import fused, words_of
from deid_engine.normal import registered_domain
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Item, SourceFile, holds_in
from scrubgate.orchestrator.paths import as_text
from scrubgate.orchestrator.pipeline import Pipeline
from scrubgate.orchestrator.planning import Change, Planner
from scrubgate.orchestrator.workers import holding
from scrubgate.v1.orchestrator_pb2 import Explained, Removal
from scrubgate.wire import Segment

_SHOWN, _OWNER_TERMS_SHOWN, _MOST_TRACKED, _HOLDS_SHOWN = 30, 8, 500_000, 1000
_NOT_VALUES = (Kind.DATE, Kind.AGE)


def explain(context: Context, pipeline: Pipeline, show: Callable[[Explained], None]) -> dict[str, object]:
    for _, item, segment, changes in _planned(context, pipeline):
        removals = [
            Removal(start=span.start, end=span.end, kind=span.kind, sources=" ".join(span.sources), replacement=new)
            for span, new in changes
        ]
        place = ".".join(map(str, item.place))
        show(Explained(place=place, label=segment.hint.label, text=segment.text, removals=removals))
    shipped = [file.clean_path for file, _ in pipeline.cleaned()]
    return {"shipped_as": shipped, "holds": _holds(pipeline), "gate_hits": list(_gate_hits(pipeline))}


def dry_run(context: Context, pipeline: Pipeline) -> dict[str, object]:
    spread = _Spread()
    kinds: Counter[str] = Counter()
    columns: Counter[tuple[str, str, str]] = Counter()
    for file, _, segment, changes in _planned(context, pipeline):
        for span, _ in changes:
            if span.value:
                kinds[span.kind] += 1
                spread.note(span, file, segment.text[span.start : span.end])
                if segment.hint.path and segment.record and file.item.format not in ("eml", "mbox"):
                    columns[as_text(file.path), segment.hint.path, span.kind] += 1
    return {
        "files": len(pipeline.files),
        "removed": dict(kinds.most_common()),
        "columns": [
            {"file": path, "column": column, "kind": kind, "count": count}
            for (path, column, kind), count in columns.most_common(_SHOWN)
        ],
        "most_spread": spread.widest(),
        "likely_owner_terms": spread.owner_terms(),
        "holds": _holds(pipeline),
    }


def _planned(context: Context, pipeline: Pipeline) -> Iterator[tuple[SourceFile, Item, Segment, list[Change]]]:
    for file in pipeline.files:
        for item in list(file.item.live_family()):
            with holding(item):
                yield from ((file, item, *planned) for planned in Planner(context, item).changes())


def _holds(pipeline: Pipeline) -> list[dict[str, object]]:
    holds = ((file, hold) for file in pipeline.files for hold in holds_in(file.item))
    return [
        {"file": as_text(file.path), "reason": hold.code, "unit": hold.unit, "part": hold.place, "record": hold.record}
        for (file, hold), _ in zip(holds, range(_HOLDS_SHOWN), strict=False)
    ]


def _gate_hits(pipeline: Pipeline) -> Iterator[dict[str, str]]:
    for item in (item for file in pipeline.files for item in file.item.family()):
        if hit := item.first_gate_hit:
            yield {"reason": hit.reason, "kind": hit.kind, "value": hit.reading.text[hit.start : hit.end]}


@dataclass
class _Value:
    spelling: str
    count: int = 0
    files: int = 0
    last_file: SourceFile | None = None


@dataclass
class _Spread:
    values: dict[tuple[Kind, str], _Value] = field(default_factory=dict)
    origins: dict[str, dict[str, str]] = field(default_factory=dict)

    def note(self, span: Span, file: SourceFile, spelling: str) -> None:
        key = (span.kind, fused(spelling))
        if span.kind in _NOT_VALUES or (key not in self.values and len(self.values) >= _MOST_TRACKED):
            return
        value = self.values.setdefault(key, _Value(spelling))
        value.count += 1
        value.files += value.last_file is not file
        value.last_file = file
        if finders := sorted(span.detectors - {Detector.KNOWN}):
            origin = {"file": as_text(file.path), "found_by": ", ".join(finders), "as": spelling}
            # A surname or a domain spreads from the name or the address that it is part of.
            domain = registered_domain(spelling.rpartition("@")[2])
            for part in (key[1], fused(span.value), fused(domain), *words_of(spelling)):
                self.origins.setdefault(part, origin)

    def widest(self) -> list[dict[str, object]]:
        ranked = sorted(self.values.items(), key=lambda entry: (-entry[1].files, -entry[1].count))
        return [
            {
                "value": value.spelling,
                "kind": kind,
                "files": value.files,
                "count": value.count,
                "origin": self.origins.get(key) or self.origins.get(next(iter(words_of(value.spelling)), "")),
            }
            for (kind, key), value in ranked[:_SHOWN]
        ]

    def owner_terms(self) -> list[str]:
        """The companies and mail domains that turn up in the most places."""
        weights: Counter[str] = Counter()
        for (kind, _), value in self.values.items():
            domain = registered_domain(value.spelling.rpartition("@")[2])
            if kind is Kind.ORG:
                weights[value.spelling] += value.files
            elif kind in (Kind.EMAIL, Kind.DOMAIN) and "." in domain and not companies.is_shared_domain(domain):
                weights[domain] += value.files
        return [term for term, files in weights.most_common(_OWNER_TERMS_SHOWN) if files > 1]
