"""The detector's work that needs neither a model nor the known values, and so can go to its crew."""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache

from deid_engine import phi
from deid_engine.kinds import Kind
from deid_engine.known import Lessons
from deid_engine.survey import Detected, Settings, Survey
from scrubgate.spans import KINDS, pack_found, pack_stretches, passages_of
from scrubgate.v1 import detector_pb2 as pb


def settings_of(request: pb.ConfigureRequest) -> Settings:
    return Settings(
        countries=tuple(request.countries),
        kept_kinds=tuple(map(Kind, request.kept_kinds)),
        age_cap=request.age_cap or None,
        this_year=datetime.now(UTC).year,
        rule_groups=tuple(request.rule_groups),
        fallback_allowed=request.fallback_allowed,
        full_read=request.full_read,
        deny_terms=tuple(request.deny_terms),
        marked_misses=tuple(request.marked_misses),
        allow_terms=tuple(request.allow_terms),
        owner_terms=tuple(request.owner_terms),
        keep_patterns=tuple(request.keep_patterns),
        extra_patterns=[(extra.pattern, Kind(extra.kind)) for extra in request.extra_patterns],
    )


def answer(question: bytes) -> bytes:
    """What a hand of the crew does with a serialized Chore."""
    chore = pb.Chore.FromString(question)
    return done(_survey_without_models(chore.settings), chore).SerializeToString()


def done(survey: Survey, chore: pb.Chore) -> pb.ChoreResult:
    if chore.HasField("residual"):
        hits = survey.residual_of_rules(passages_of(chore.residual.readings))
        return pb.ChoreResult(residual=pack_stretches(hits))
    batches = [passages_of(work.segments, work.column_kinds) for work in chore.detect.work]
    findings = map(_finding, chore.detect.work, survey.examine(batches))
    return pb.ChoreResult(detected=pb.DetectResponse(findings=findings))


def _finding(work: pb.Work, detected: Detected) -> pb.Finding:
    return pb.Finding(
        found=pack_found(detected.spans),
        near_misses=pack_stretches(detected.near_misses),
        failed=detected.failed,
        languages=detected.languages,
        health_signs=phi.count(work.segments.texts[:], (hint.label for hint in work.segments.hint_table)),
        lessons=_packed(detected.lessons),
    )


def lessons_of(several: Iterable[pb.Lessons]) -> Lessons:
    """As one, so that a value that many texts share is learned once."""
    lessons = Lessons()
    for packed in several:
        values = zip(map(KINDS.__getitem__, packed.kinds), packed.values, packed.sure, strict=True)
        lessons.values.update(dict(zip(values, packed.times, strict=True)))
        lessons.aliases += ((each.term, each.meaning) for each in packed.aliases)
        lessons.parties.update(packed.parties)
        lessons.meanings.update((each.term, each.meaning) for each in packed.meanings)
    return lessons


def _packed(lessons: Lessons) -> pb.Lessons:
    return pb.Lessons(
        kinds=[kind for kind, _, _ in lessons.values],
        values=[value for _, value, _ in lessons.values],
        sure=[sure for _, _, sure in lessons.values],
        times=lessons.values.values(),
        aliases=[pb.Definition(term=term, meaning=meaning) for term, meaning in lessons.aliases],
        parties=lessons.parties,
        meanings=[pb.Definition(term=term, meaning=meaning) for term, meaning in lessons.meanings],
    )


@lru_cache(1)
def _survey_without_models(settings: bytes) -> Survey:
    return Survey(settings_of(pb.ConfigureRequest.FromString(settings)), {}, lambda text: None)
