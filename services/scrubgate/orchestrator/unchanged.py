"""The gates pass what the rewrite wrote. A value that it replaced by itself must not pass that way."""

from collections.abc import Iterable, Iterator

from deid_engine import dates
from deid_engine.cut_dates import has_fields
from deid_engine.ensemble import Span
from deid_engine.kinds import Kind
from deid_engine.replacements import is_constant

# `90+`, a postcode's district and whole degrees are already what they would become.
_MAY_BE_COARSE = (Kind.AGE, Kind.POSTCODE, Kind.GEO)


def left_as_written(text: str, changes: Iterable[tuple[Span, str]]) -> Iterator[str]:
    for span, replacement in changes:
        if replacement == text[span.start : span.end] and _had_to_change(span, replacement):
            yield " ".join(replacement.split())


def _had_to_change(span: Span, value: str) -> bool:
    if span.kind in (Kind.DATE, Kind.DOB) and has_fields(span):
        if (span.kind is Kind.DATE and is_constant(span)) or dates.cut(value) == value:
            return False
        # A month, a year or a placeholder can stay as it is. A day differs with every week that it moves.
        return len({dates.shift(value, weeks, dates.Order.MONTH_FIRST, None) for weeks in (1, 2, 3)}) == 3
    return span.kind not in _MAY_BE_COARSE
