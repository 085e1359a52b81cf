"""What a job would do, with the values themselves. It goes to the operator's terminal and nowhere else."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from deid_engine import companies
from deid_engine.ensemble import Span
from deid_engine.hits import Detector
from deid_engine.kinds import Kind
from deid_engine.lexicon import fused, words_of
from deid_engine.normal import registered_domain
from scrubgate.orchestrator import one_pagers
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Item, SourceFile, holds_in
from scrubgate.orchestrator.path_names import as_text
from scrubgate.orchestrator.pipeline import Pipeline
from scrubgate.orchestrator.planning import Planner
from scrubgate.orchestrator.plans import Change
from scrubgate.orchestrator.surveyed import batches_of
from scrubgate.orchestrator.workers import holding
from scrubgate.spans import stretches_of
from scrubgate.v1.detector_pb2 import Found, ResolveRequest
from scrubgate.v1.orchestrator_pb2 import Explained, Removal
from scrubgate.wire import Segment

_SHOWN, _OWNER_TERMS_SHOWN, _MOST_TRACKED, _HOLDS_SHOWN = 30, 8, 500_000, 1000
_CONTEXT_CHARS = 40
_NOT_VALUES = (Kind.DATE, Kind.AGE)


def explain(context: Context, pipeline: Pipeline, show: Callable[[Explained], None]) -> dict[str, object]:
    """A file that is held is shown too, as far as it could be read."""
    items = [item for file in pipeline.files for item in file.item.family()]
    sensitive = list(itertools.islice(_sensitive(context, items), _SHOWN))
    for item, segment, changes in _planned(context, items, Counter()):
        removals = [
            Removal(
                start=span.start,
                end=span.end,
                kind=span.kind,
                sources=" ".join(span.sources),
                replacement=new,
            )
            for span, new in changes
        ]
        place = ".".join(map(str, item.place))
        show(Explained(place=place, label=segment.hint.label, text=segment.text, removals=removals))
    shipped = [file.clean_path for file, _ in pipeline.cleaned()]
    return {
        "shipped_as": shipped,
        "holds": _holds(pipeline),
        "sensitive": sensitive,
        "gate_hits": list(_gate_hits(items)),
    }


def dry_run(context: Context, pipeline: Pipeline) -> dict[str, object]:
    spread = _Spread()
    kinds: Counter[str] = Counter()
    columns: Counter[tuple[str, str, str]] = Counter()
    planned = (
        (file, *each) for file in pipeline.files for each in _planned(context, file.item.live_family(), kinds)
    )
    for file, _, segment, changes in planned:
        for span, _ in changes:
            if span.value:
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
        **one_pagers.summary_of(context, one_pagers.passing_one_pagers(context)),
    }


def _planned(
    context: Context, items: Iterable[Item], removed: Counter[str]
) -> Iterator[tuple[Item, Segment, list[Change]]]:
    """Adds to `removed` as the report would count."""
    for item in list(items):
        with holding(item):
            planner = Planner(context, item)
            yield from ((item, *planned) for planned in planner.changes())
            if item.hold is None:
                removed.update(planner.outcome.tally.removed)


def _sensitive(context: Context, items: Iterable[Item]) -> Iterator[dict[str, object]]:
    """The words that make a record sensitive."""
    store, workers = context.store, context.workers
    for item in items:
        batches = batches_of(store, item)
        with holding(item):
            for batch, found in zip(batches, store.read(item.stream("found")), strict=False):
                request = ResolveRequest(segments=batch, found=Found.FromString(found))
                texts, reply = list(batch.texts), workers.ask(workers.detector.Resolve, request)
                for index, start, end, category in stretches_of(reply.sensitive, texts):
                    yield {
                        "category": category,
                        "record": batch.records[index],
                        **_quoted(texts[index], start, end),
                    }


def _quoted(text: str, start: int, end: int) -> dict[str, str]:
    around = text[max(0, start - _CONTEXT_CHARS) : end + _CONTEXT_CHARS]
    return {"value": text[start:end], "context": " ".join(around.split())}


def _holds(pipeline: Pipeline) -> list[dict[str, object]]:
    holds = ((file, hold) for file in pipeline.files for hold in holds_in(file.item))
    return [
        {
            "file": as_text(file.path),
            "reason": hold.code,
            "unit": hold.unit,
            "part": hold.place,
            "record": hold.record,
        }
        for (file, hold), _ in zip(holds, range(_HOLDS_SHOWN), strict=False)
    ]


def _gate_hits(items: Iterable[Item]) -> Iterator[dict[str, str]]:
    for item in items:
        if hit := item.first_gate_hit:
            yield {"reason": hit.reason, "kind": hit.kind, **_quoted(hit.reading.text, hit.start, hit.end)}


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
            elif (
                kind in (Kind.EMAIL, Kind.DOMAIN) and "." in domain and not companies.is_shared_domain(domain)
            ):
                weights[domain] += value.files
        return [term for term, files in weights.most_common(_OWNER_TERMS_SHOWN) if files > 1]
