"""What the policy keeps, whoever finds it."""

from collections.abc import Callable, Iterable

import re2

from deid_engine.lexicon import fused, words_of


class Exemptions:
    def __init__(self, allow_terms: Iterable[str], keep_patterns: Iterable[str]) -> None:
        """Raises ValueError for a pattern that RE2 does not accept."""
        self._terms = {fused(term) for term in allow_terms}
        # Whatever is found inside an allowed phrase stays with it.
        phrases = [words for words in map(words_of, allow_terms) if len(words) > 1]
        spelled = ["(?i)" + r"[^\pL\pN]{1,3}".join(words) for words in phrases]
        self._patterns = [compile_pattern(pattern) for pattern in (*keep_patterns, *spelled)]

    def __bool__(self) -> bool:
        return bool(self._terms or self._patterns)

    def within(self, text: str) -> Callable[[int, int], bool]:
        """Tells whether a stretch of this text is kept."""
        if not self:
            return _never
        kept = [found.span() for pattern in self._patterns for found in pattern.finditer(text)]

        def is_kept(start: int, end: int) -> bool:
            if self._terms and fused(text[start:end]) in self._terms:
                return True
            return any(first <= start and end <= last for first, last in kept)

        return is_kept


def _never(start: int, end: int) -> bool:
    return False


def compile_pattern(pattern: str) -> "re2._Regexp":
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error:
        raise ValueError("not a valid RE2 pattern (it has no look-arounds or back-references)") from None
