"""When a message was sent, and whether that is sure enough to split a data set by."""

from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from scrubgate.corpus.preparing.schemas import Date

_FIRST, _END = datetime(1990, 1, 1, tzinfo=UTC), datetime(2011, 1, 1, tzinfo=UTC)

POLICY = ("ISO 8601", "RFC 2822", "a time without a zone is ambiguous", _FIRST.isoformat(), _END.isoformat())


def date_of(text: str) -> Date:
    if not text:
        return Date(status="missing", utc=None, temporal_eligible=False)
    try:
        moment = _parsed(text)
        if moment.tzinfo is None:
            return Date(status="ambiguous_timezone", utc=None, temporal_eligible=False)
        moment = moment.astimezone(UTC)
    except (ValueError, OverflowError, IndexError):
        return Date(status="invalid", utc=None, temporal_eligible=False)
    is_eligible = _FIRST <= moment < _END
    return Date(
        status="valid" if is_eligible else "out_of_range",
        utc=moment.isoformat(timespec="seconds").replace("+00:00", "Z"),
        temporal_eligible=is_eligible,
    )


def _parsed(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return parsedate_to_datetime(text)
