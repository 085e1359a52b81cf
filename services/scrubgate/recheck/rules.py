"""Compiles rules.json. Patterns run over Latin-1, one byte for each code point."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

import re2

from scrubgate.recheck.checks import CHECKS

_CONTEXT_CHARS = 48

_Pattern = Any  # RE2 ships no type information.


@dataclass(frozen=True)
class Rule:
    kind: str
    pattern: _Pattern
    check: Callable[[str], bool] | None
    not_value: _Pattern | None
    not_after: _Pattern | None
    not_before: _Pattern | None
    label: _Pattern | None
    not_label: _Pattern | None

    def spans(self, text: bytes) -> Iterator[tuple[int, int]]:
        """Where the values are: a match's first group, or all of it if the pattern has none."""
        group = min(self.pattern.groups, 1)
        for match in self.pattern.finditer(text):
            start, end = match.span(group)
            value = text[start:end]
            if (self.check is None or self.check(value.decode("latin-1"))) and not (
                _occurs(self.not_value, value)
                or _occurs(self.not_after, text[max(0, start - _CONTEXT_CHARS) : start])
                or _occurs(self.not_before, text[end : end + _CONTEXT_CHARS])
            ):
                yield start, end

    def applies_under(self, label: str) -> bool:
        name = one_byte_each(label)
        return (self.label is None or _occurs(self.label, name)) and not _occurs(self.not_label, name)


def one_byte_each(text: str) -> bytes:
    return text.encode("latin-1", "replace")


def rule_file() -> bytes:
    return resources.files("scrubgate.recheck").joinpath("rules.json").read_bytes()


@cache
def all_rules() -> tuple[Rule, ...]:
    document = json.loads(rule_file())
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.log_errors = False

    def compiled(pattern: str | None) -> _Pattern | None:
        if pattern is None:
            return None
        # Backwards, because a part may use the parts above it.
        for name, part in reversed(document["parts"].items()):
            pattern = pattern.replace(f"<{name}>", f"(?:{part})")
        return re2.compile(pattern.encode("latin-1"), options)

    return tuple(
        Rule(
            kind=rule["kind"],
            check=CHECKS[rule["check"]] if "check" in rule else None,
            **{
                key: compiled(rule.get(key))
                for key in ("pattern", "not_value", "not_after", "not_before", "label", "not_label")
            },
        )
        for rule in document["rules"]
    )


def _occurs(pattern: _Pattern | None, text: bytes) -> bool:
    return pattern is not None and pattern.search(text) is not None
