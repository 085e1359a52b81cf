"""One canary for each rule. Rules overlap, so removal proves nothing: the rule must sign the span."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from deid_engine.ensemble import Span
from deid_engine.hits import Detector
from scrubgate.errors import JobFailure
from scrubgate.orchestrator import detection
from scrubgate.orchestrator.canaries.templates import draw, names_in
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Held
from scrubgate.spans import unpack_found
from scrubgate.v1.common_pb2 import ROLE_NUMBER
from scrubgate.v1.detector_pb2 import DetectRequest, Work
from scrubgate.wire import FileFailure, Hint, Segment, pack


class Probe(NamedTuple):
    name: str  # `detector:rule`, then a remark if the rule has several probes.
    segment: Segment
    start: int
    end: int

    def is_answered_by(self, spans: Sequence[Span]) -> bool:
        source = self.name.partition(" ")[0]
        return any(
            source in span.sources and span.start <= self.start < self.end <= span.end for span in spans
        )


def fresh_probes(random: Random, rule_groups: Sequence[str] = ()) -> list[Probe]:
    probes = []
    for section in (Detector.RULES, Detector.LIBRARIES, *rule_groups):
        detector = Detector.RULES if section in rule_groups else section
        for name in names_in(section):
            before, value, after, label = draw(section, name, random)
            # The rules read a number as they read any text, and the models, which are slow, never see one.
            segment = Segment(before + value + after, Hint(ROLE_NUMBER, label))
            probes.append(Probe(f"{detector}:{name}", segment, len(before), len(before + value)))
    return probes


def require_every_rule(context: Context, random: Random) -> None:
    probes = fresh_probes(random, context.profile.rule_groups)
    batch = pack(probe.segment for probe in probes)
    detection.configure(context)
    try:
        reply = context.workers.ask(
            context.workers.detector.Detect, DetectRequest(work=[Work(segments=batch)])
        )
        found = unpack_found(reply.findings[0].found, batch.texts)
    except (Held, FileFailure):
        raise JobFailure("The canaries failed: the detector could not read them.") from None
    silent = [
        probe.name for probe, spans in zip(probes, found, strict=True) if not probe.is_answered_by(spans)
    ]
    if silent:
        others = f" and {len(silent) - 1} more" if len(silent) > 1 else ""
        raise JobFailure(f"The canaries failed: the rule {silent[0]}{others} did not fire.")
