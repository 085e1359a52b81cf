"""One file through the parser, the rules and both gates, in this process and with no other file's help."""

from functools import cache

from deid_engine.profiles import PROFILES
from deid_engine.replacements import DateHabits, Replacer
from deid_engine.stand_ins import StandIns
from deid_engine.survey import Settings, Survey
from scrubgate.spans import passages_of
from scrubgate.wire import pack
from tests.parser.running import apply, extract
from tests.recheck.checking import findings, readings

PROFILE = PROFILES["standard"]


@cache
def _survey():
    return Survey(Settings(kept_kinds=PROFILE.kept_kinds), {}, lambda text: "en")


def cleaned(data, name):
    """The output and its replacements. It fails if a gate would hold the file."""
    survey, replacer = _survey(), Replacer(StandIns(b"k" * 32), PROFILE, 2026)
    extracted = extract(data, name)
    passages = passages_of(pack(extracted.segments))
    found = survey.detect(passages).spans
    survey.freeze()
    edits = [
        (number, span.start, span.end, replacer.replacement(passage.text, span, passage.role, DateHabits()))
        for number, passage in enumerate(passages)
        for span in survey.resolve(passage, found[number]).spans
    ]
    clean, written = apply(data, name, edits, known=extracted.format), [edit[3] for edit in edits]
    left = [value for _, value in findings(clean, name)]
    left += [hit.value for each in passages_of(pack(readings(clean, name))) for hit in survey.residual(each)]
    assert [value for value in left if not any(value in each for each in written)] == []
    return clean, written
