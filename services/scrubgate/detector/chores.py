"""The detector's work that needs neither a model nor the known values, and so can go to its crew."""

import itertools
from collections import Counter
from datetime import UTC, datetime
from functools import lru_cache

from deid_engine import phi
from deid_engine.kinds import Kind
from deid_engine.known import Lessons
from deid_engine.survey import Settings, Survey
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
    detected = survey.examine(list(itertools.chain.from_iterable(batches)))
    bounds = itertools.pairwise(itertools.accumulate(map(len, batches), initial=0))
    slices = list(itertools.starmap(slice, bounds))
    response = pb.DetectResponse(
        found=[pack_found(detected.spans[each]) for each in slices],
        near_misses=[pack_stretches(detected.near_misses[each]) for each in slices],
        failed=detected.failed,
        languages=detected.languages,
        health_signs=sum(map(_health_signs, chore.detect.work), Counter()),
    )
    return pb.ChoreResult(detected=response, lessons=_packed(detected.lessons))


def _health_signs(work: pb.Work) -> Counter[str]:
    return phi.count(work.segments.texts[:], (hint.label for hint in work.segments.hint_table))


def lessons_of(packed: pb.Lessons) -> Lessons:
    values = zip(map(KINDS.__getitem__, packed.kinds), packed.values, packed.sure, strict=True)
    return Lessons(
        Counter(dict(zip(values, packed.times, strict=True))),
        [(each.term, each.meaning) for each in packed.aliases],
        set(packed.parties),
        {(each.term, each.meaning) for each in packed.meanings},
    )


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
