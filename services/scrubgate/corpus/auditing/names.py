"""The few values that a summary shows: those of strata, sources, span kinds and regimes."""

from collections.abc import Iterable

from scrubgate.corpus.scrubbing import Scrubber

NONE = "(none)"
_LONGEST = 80


def shown_names(values: Iterable[str]) -> dict[str, str]:
    """A value that holds an identifier, or is too long to be a category, is given a number instead."""
    scrubber, shown, withheld = Scrubber(), {}, 0
    for value in sorted(set(values)):
        if len(value) > _LONGEST or scrubber.count(value):
            withheld += 1
            shown[value] = f"(withheld {withheld})"
        else:
            shown[value] = value.encode(errors="replace").decode() or NONE
    return shown
