"""The policy's rules for a `table.column`, a JSON path or a header."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from deid_engine.lexicon import fused
from scrubgate.v1.common_pb2 import ROLE_IDENTIFIER, ROLE_KEY
from scrubgate.wire import Hint

_JSONPATH_NOISE = re.compile(r"^\$\.?|\[[\d*]*\]")


class FieldRules:
    def __init__(self, actions: Mapping[str, str]) -> None:
        self._actions = {_steps(_JSONPATH_NOISE.sub("", field)): action for field, action in actions.items()}

    def action(self, hint: Hint, file_names: Iterable[str]) -> str | None:
        """`keep`, `drop` or a kind. The rule that names the most of a field's place wins."""
        if not self._actions or hint.role in (ROLE_KEY, ROLE_IDENTIFIER):
            return None
        place = _steps(hint.path or hint.label)
        for name in file_names:
            for table in (_steps(name), _steps(name)[:-1], _steps(name)[:1]):
                if action := self._actions.get((*table, *place)):
                    return action
        endings = (place[first:] for first in range(len(place)))
        return next(filter(None, map(self._actions.get, [*endings, _steps(hint.label)])), None)


@lru_cache(4096)
def _steps(place: str) -> tuple[str, ...]:
    return tuple(filter(None, map(fused, place.split("."))))
