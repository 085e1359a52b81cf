"""Labels a text as a job would redact it: both large models, the rules, and values found elsewhere in it."""

from collections.abc import Sequence

from deid_engine import ensemble
from deid_engine.ensemble import Span
from deid_engine.evidence import Evidence
from deid_engine.guesses import Judge
from deid_engine.hits import Hit
from deid_engine.kinds import Kind
from deid_engine.known import Collector
from deid_engine.passage import Passage
from deid_engine.survey import Settings
from scrubgate.detector.models.small import KINDS
from training.examples import Example, Piece
from training.texts import Text

_LIKE_AN_ACCOUNT = (Kind.CARD, Kind.IBAN, Kind.SSN, Kind.GOV_ID, Kind.MRN, Kind.ROUTING)
_TAUGHT_AS = {**{kind: kind for kind in KINDS}, **dict.fromkeys(_LIKE_AN_ACCOUNT, Kind.ACCOUNT)}
_NOT_TAUGHT = (Kind.USERNAME, Kind.ID, Kind.POSTCODE, Kind.DOMAIN)  # Half a name, or half an address.
_evidence = Evidence(Settings().countries, (), None)


def labelled(source: Text, guessed: Sequence[Hit]) -> Example:
    text, passage = source.text, Passage(source.text)
    judge = Judge(passage)
    believed = [each for hit in guessed for each in judge.believed(hit, source.language)]
    spans, near_misses = ensemble.merge(text, _evidence.find(passage) + believed)
    collector = Collector()
    for span in spans:
        collector.learn(span.kind, span.value, sure=not span.is_guess)
    spans = ensemble.unite(text, [*spans, *map(ensemble.span_of, collector.freeze((), (), ()).find(passage))])
    unsure = [
        ensemble.span_of(hit)
        for hit in near_misses
        if hit.kind is Kind.NAME and not any(ensemble.overlapping(spans, hit.start, hit.end))
    ]
    marked = [(span, _piece(text, span)) for span in spans]
    marked += [
        (span, Piece(text[span.start : span.end], counts=False)) for span in ensemble.unite(text, unsure)
    ]
    example, position = [], 0
    for span, piece in sorted(marked, key=lambda each: each[0].start):
        example += [Piece(text[position : span.start]), piece]
        position = span.end
    return _with_whole_names([*example, Piece(text[position:])])


def _piece(text: str, span: Span) -> Piece:
    return Piece(text[span.start : span.end], _TAUGHT_AS.get(span.kind), span.kind not in _NOT_TAUGHT)


def _with_whole_names(example: Example) -> Example:
    """A first name and a surname that were found apart are one name."""
    joined: Example = []
    for piece in filter(lambda each: each.text, example):
        if (
            piece.kind
            and len(joined) > 1
            and joined[-2].kind is piece.kind
            and joined[-1].text in (" ", ". ")
        ):
            joined[-2:] = [Piece(joined[-2].text + joined[-1].text + piece.text, piece.kind)]
        else:
            joined.append(piece)
    return joined
