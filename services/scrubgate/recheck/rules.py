"""Compiles rules.json. Patterns run over Latin-1, one byte for each code point."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib import resources
from typing import Any

import re2

from scrubgate.recheck.checks import CHECKS

_CONTEXT_CHARS = 48
_RULES_IN_A_SET = 10  # A larger automaton takes longer to build than to use, and each child builds its own.
_VALUES_REMEMBERED = 4096

_Pattern = Any  # RE2 ships no type information.


@dataclass(frozen=True)
class Rule:
    kind: str
    pattern: _Pattern
    check: Callable[[str], bool] | None
    # Sets of one, which say yes or no in a third of a search's time. If one gives up, the finding stands.
    not_value: _Pattern | None
    not_after: _Pattern | None
    not_before: _Pattern | None
    label: _Pattern | None
    not_label: _Pattern | None

    def spans(
        self, text: bytes, starting_in: Iterable[tuple[int, int]] | None = None
    ) -> Iterator[tuple[int, int]]:
        """Where the values are: a match's first group, or all of it if the pattern has none."""
        group, is_value = min(self.pattern.groups, 1), self._is_value
        not_after, not_before = self.not_after, self.not_before
        for match in self.pattern.finditer(text) if starting_in is None else self._matches(text, starting_in):
            start, end = match.span(group)
            if is_value(text[start:end]) and not (
                (not_after and not_after.Match(text[max(0, start - _CONTEXT_CHARS) : start]))
                or (not_before and not_before.Match(text[end : end + _CONTEXT_CHARS]))
            ):
                yield start, end

    def _matches(self, text: bytes, stretches: Iterable[tuple[int, int]]) -> Iterator[Any]:
        match = None
        for start, end in stretches:
            if match is None or match.start() < start:
                matches = self.pattern.finditer(text, start)
                match = next(matches, None)
            while match and match.start() < end:
                yield match
                match = next(matches, None)
            if match is None:
                return

    @cached_property
    def _is_value(self) -> Callable[[bytes], bool]:
        """A log names the same day on every line."""

        @lru_cache(_VALUES_REMEMBERED)
        def is_value(value: bytes) -> bool:
            is_checked = self.check is None or self.check(value.decode("latin-1"))
            return is_checked and not (self.not_value and self.not_value.Match(value))

        return is_value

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

    def expanded(pattern: str) -> bytes:
        # Backwards, because a part may use the parts above it.
        for name, part in reversed(document["parts"].items()):
            pattern = pattern.replace(f"<{name}>", f"(?:{part})")
        return pattern.encode("latin-1")

    return tuple(
        Rule(
            kind=rule["kind"],
            check=CHECKS[rule["check"]] if "check" in rule else None,
            **{
                key: re2.compile(expanded(rule[key]), _options()) if key in rule else None
                for key in ("pattern", "label", "not_label")
            },
            **{
                key: _set_of([expanded(rule[key])]) if key in rule else None
                for key in ("not_value", "not_after", "not_before")
            },
        )
        for rule in document["rules"]
    )


def rules_that_match(text: bytes) -> set[int]:
    """By number. It includes any on which RE2 gave up."""
    numbers: set[int] = set()
    for members, patterns in _sets():
        found = patterns.Match(text)
        numbers.update(members if found is None else (members[at] for at in found if at < len(members)))
    return numbers


@cache
def _sets() -> list[tuple[range, Any]]:
    rules, numbers = all_rules(), range(len(all_rules()))
    groups = (numbers[first : first + _RULES_IN_A_SET] for first in numbers[::_RULES_IN_A_SET])
    # The last pattern always matches, so no match at all is a search that failed.
    return [(group, _set_of([*(rules[each].pattern.pattern for each in group), b"^"])) for group in groups]


def _set_of(patterns: list[bytes]) -> Any:
    automaton = re2.Set.SearchSet(_options())
    for pattern in patterns:
        automaton.Add(pattern)
    automaton.Compile()
    return automaton


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.log_errors = False
    return options


def _occurs(pattern: _Pattern | None, text: bytes) -> bool:
    return pattern is not None and pattern.search(text) is not None
