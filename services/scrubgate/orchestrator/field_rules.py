"""The policy's rules for a `table.column`, a JSON path or a header."""

from collections.abc import Iterator, Mapping, Sequence

from scrubgate.policy import KEEP, steps_of
from scrubgate.v1.common_pb2 import ROLE_IDENTIFIER, ROLE_KEY
from scrubgate.wire import Hint

Steps = tuple[str, ...]


class FieldRules:
    def __init__(self, actions: Mapping[str, str]) -> None:
        self._actions = actions
        self._fields = {steps_of(field): field for field in actions}
        self.unused = set(actions)

    def action(self, hint: Hint, file_names: Sequence[str]) -> str | None:
        """`keep`, `drop` or a kind. The rule that names the most of a field's place wins."""
        if not self._actions or hint.role in (ROLE_KEY, ROLE_IDENTIFIER):
            return None
        place = steps_of(hint.path or hint.label)
        own = [*_names_of(place, file_names), steps_of(hint.label)]
        if field := next(filter(None, map(self._fields.get, own)), None):
            return self._used(field)
        # A rule on an object covers what is inside it, unless it would keep it.
        for depth in reversed(range(len(place))):
            for field in filter(None, map(self._fields.get, _names_of(place[:depth], file_names))):
                if self._actions[field] != KEEP:
                    return self._used(field)
        return None

    def _used(self, field: str) -> str:
        self.unused.discard(field)
        return self._actions[field]


def _names_of(place: Steps, file_names: Sequence[str]) -> Iterator[Steps]:
    """Fullest first. Text outside any field has none, even in a file that is named like a field."""
    for name in map(steps_of, file_names if place else ()):
        yield from ((*table, *place) for table in (name, name[:-1], name[:1]))
    yield from (place[first:] for first in range(len(place)))
