"""Text that knows when it was said."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

Range = tuple[float, float]  # In seconds.


class Word(NamedTuple):
    text: str  # With the space before it and the punctuation after it.
    times: list[Range]  # More than one if it was said with pauses. Never empty.
    # Set when the way it was said is reason enough to remove it.
    kind: str = ""

    @property
    def start(self) -> float:
        return self.times[0][0]

    @property
    def end(self) -> float:
        return self.times[-1][1]

    @property
    def seconds(self) -> float:
        return sum(end - start for start, end in self.times)

    def __repr__(self) -> str:
        return f"Word({len(self.text)} characters, {self.times})"


class Change(NamedTuple):
    start: int
    end: int
    text: str
    kind: str = ""


def text_of(words: Iterable[Word]) -> str:
    return "".join(word.text for word in words)


def rewritten(words: Sequence[Word], changes: Iterable[Change]) -> list[Word]:
    """The words under each change become one. Changes are in order; one that shares a word joins the last."""
    text = text_of(words)
    starts = list(accumulate((len(word.text) for word in words), initial=0))
    result: list[Word] = []
    done = 0
    for change in changes:
        first, after = bisect_right(starts, change.start) - 1, bisect_left(starts, change.end)
        rest = change.text + text[change.end : starts[after]]
        if first < done:
            joined = [result.pop(), *words[done:after]]
            new = joined[0].text[: len(joined[0].text) - (starts[done] - change.start)] + rest
        else:
            result += words[done:first]
            joined = list(words[first:after])
            new = text[starts[first] : change.start] + rest
        kind = change.kind or next((word.kind for word in joined if word.kind), "")
        result.append(Word(new, merged(time for word in joined for time in word.times), kind))
        done = after
    return [*result, *words[done:]]


def merged(ranges: Iterable[Range], gap: float = 0) -> list[Range]:
    result: list[Range] = []
    for start, end in sorted(ranges):
        if result and start <= result[-1][1] + gap:
            result[-1] = result[-1][0], max(end, result[-1][1])
        else:
            result.append((start, end))
    return result


def overlap(one: Range, other: Range) -> float:
    """Negative for ranges that lie apart."""
    return min(one[1], other[1]) - max(one[0], other[0])
