"""The few values that a summary shows: those of strata, sources, splits and span kinds."""

from collections.abc import Collection, Iterable, Sequence

from deid_engine.rows.walking import TooDeep
from scrubgate.corpus.auditing.fields import parsed
from scrubgate.corpus.scrubbing import Scrubber

NONE = "(none)"
_LONGEST = 80
_MOST_PARENTS = 8


def identifiers_in(value: str, column: str, scrubber: Scrubber) -> list[str]:
    """The kinds. The keys above a value tell the rules what a bare number is, as in `account.id`."""

    def kinds_in(content: object) -> list[str]:
        for key in reversed(column.rsplit(".", _MOST_PARENTS)) if column else ():
            content = {key: content}
        return sorted(kind.lower() for kind in scrubber.count(content))

    try:
        return kinds_in(parsed(value))
    except TooDeep:
        return kinds_in(value)


def shown_names(values: Iterable[str], column: str = "") -> dict[str, str]:
    """A value that holds an identifier, or is too long to be a category, is given a number instead."""
    scrubber, shown, withheld = Scrubber(), {}, 0
    for value in sorted(set(values)):
        if len(value) > _LONGEST or identifiers_in(value, column, scrubber):
            withheld += 1
            shown[value] = f"(withheld {withheld})"
        else:
            shown[value] = value.encode(errors="replace").decode() or NONE
    return shown


def shown_strata(
    strata: Collection[tuple[str, ...]], columns: Sequence[str]
) -> dict[tuple[str, ...], list[str]]:
    shown = [shown_names((each[at] for each in strata), column) for at, column in enumerate(columns)]
    return {each: [names[value] for names, value in zip(shown, each, strict=True)] for each in strata}
