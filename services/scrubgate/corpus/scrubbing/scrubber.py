from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from deid_engine.rows.fields import Field
from deid_engine.rows.finding import Finder, Findings
from deid_engine.rows.numbering import Numbering
from deid_engine.rows.walking import TooDeep, Walk
from deid_engine.rules.shape import with_spaces_for_stand_ins
from deid_engine.stand_ins import is_reserved_address

TOO_DEEP = "too_deep"


@dataclass(frozen=True, slots=True)
class Result:
    """`scrubbed` is None for a dropped row, and `dropped_reason` is None for any other."""

    scrubbed: Any = field(repr=False)
    match_counts: dict[str, int]
    unresolved: int
    dropped_reason: str | None = None


class Scrubber:
    """Gives each distinct value one token, such as `<REDACTED-EMAIL-1>`. Names in text are not removed.

    Make one for each export, and use it from one thread. `keep` has RE2 patterns whose matches stay,
    credentials aside. `redact` has labels, each with an RE2 pattern whose matches go.
    """

    def __init__(
        self,
        *,
        keep: Iterable[str] = (),
        redact: Mapping[str, str] | Iterable[tuple[str, str]] = (),
        unresolved_threshold: int = 3,
    ) -> None:
        if isinstance(keep, str):  # Each of its characters would be a pattern.
            raise TypeError("keep must be a list of patterns.")
        if unresolved_threshold < 0:
            raise ValueError("unresolved_threshold cannot be negative.")
        self._finder = Finder(keep, redact.items() if isinstance(redact, Mapping) else redact)
        self._threshold = unresolved_threshold
        self._numbering = Numbering()
        self._plain_keys: set[str] = set()

    def scrub_string(self, text: str) -> Result:
        """Scrubs one text, and never drops it."""
        return self.scrub_value(text)

    def scrub_value(self, value: Any) -> Result:
        """Scrubs a copy of a JSON value, keys included. Raises ValueError if it is nested too deep."""
        scrubbed, walk = self._scrub(value)
        self._numbering.commit()
        return Result(scrubbed, walk.counts, len(walk.doubts))

    def scrub_row(self, row: Any, *, drop_on_doubt: bool = True) -> Result:
        """Like `scrub_value`, but drops a row that is too deep or has too many unresolved values."""
        try:
            scrubbed, walk = self._scrub(row)
        except TooDeep:
            return Result(None, {}, 0, TOO_DEEP)
        unresolved = len(walk.doubts)
        if drop_on_doubt and unresolved > self._threshold:
            return Result(
                None, walk.counts, unresolved, f"unresolved={unresolved} > threshold={self._threshold}"
            )
        self._numbering.commit()
        return Result(scrubbed, walk.counts, unresolved)

    def count(self, value: Any) -> dict[str, int]:
        """The identifiers in a JSON value, by label. Skips tokens and stand-ins, and numbers nothing."""
        walk = Walk(self._beside_stand_ins, Numbering(), set())
        walk.value(value)
        return walk.counts

    def _expect(self, rows: Iterable[Any]) -> None:
        self._finder.expect(rows)

    def _beside_stand_ins(self, text: str, field: Field) -> Findings:
        spans = self._finder.find(with_spaces_for_stand_ins(text), field).spans
        return Findings(tuple(span for span in spans if not is_reserved_address(span.value)))

    def _scrub(self, value: Any) -> tuple[Any, Walk]:
        scrubbed, walk = self._walk(value, self._finder.find, self._plain_keys)
        if known := walk.left_elsewhere():
            return self._walk(value, partial(self._finder.find_with, known=known), set())
        return scrubbed, walk

    def _walk(
        self, value: Any, find: Callable[[str, Field], Findings], plain_keys: set[str]
    ) -> tuple[Any, Walk]:
        self._numbering.roll_back()  # Whatever was not committed was never shown.
        walk = Walk(find, self._numbering, plain_keys)
        return walk.value(value), walk
