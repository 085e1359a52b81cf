"""The replacements written into a file that look like real values: shifted dates, addresses and numbers."""

import re
import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, filterfalse, islice

from scrubgate.orchestrator.hash_set import HashSet

PAGE_VALUES = 8192
_EARLIEST_VALUES = 1 << 16  # More than the days of a lifetime, which a table repeats.
_DIGIT = re.compile(r"\d")
# The last digit of an escape such as `%20` does not count.
_NO_DIGIT_BEFORE = re.compile(r"(?<!\d)|(?<=%20)|(?<=%2520)|(?<=\\u00[2aA]0)")


class Lookalikes:
    """A log has a new one on every line, so all but the latest are kept as hashes and compressed pages."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self.lengths: set[int] = set()
        self._latest: set[str] = set()
        self._earliest: set[str] = set()  # Any other may be on several pages.
        self._pages: list[bytes] = []
        self._open: tuple[int, str] | None = None  # The page of the last find, and its text.
        self.update(values)

    def __contains__(self, value: object) -> bool:
        return value in self._latest or bool(self._pages and value in self._hashes)

    def __iter__(self) -> Iterator[str]:
        pages = (zlib.decompress(page).decode().split("\n") for page in self._pages)
        return chain(chain.from_iterable(pages), self._latest)

    def update(self, values: Iterable[str]) -> None:
        """Each run of white space in them becomes one space."""
        squeezed = map(" ".join, map(str.split, values))
        while some := set(islice(squeezed, PAGE_VALUES)):
            self.lengths.update(map(len, some))
            self._latest |= some
            self._open = None
            if len(self._latest) >= PAGE_VALUES:
                self._turn_the_page()

    def without(self, values: set[str]) -> "Lookalikes":
        if not any(map(self.__contains__, values)):
            return self
        return Lookalikes(filterfalse(values.__contains__, self))

    def has_a_part(self, part: str) -> bool:
        """Whether one of them contains it, with no digit on either side."""
        # A file is read in the order in which it was written, so the search spreads from the last find.
        last, text = self._open = self._open or (0, self._text_of(0))
        if _contains(text, part):
            return True
        count = len(self._pages) + 1
        for number in (each for far in range(1, count) for each in (last + far, last - far)):
            if 0 <= number < count and _contains(text := self._text_of(number), part):
                self._open = number, text
                return True
        return False

    def _text_of(self, number: int) -> str:
        is_latest = number == len(self._pages)
        return "\n".join(self._latest) if is_latest else zlib.decompress(self._pages[number]).decode()

    def _turn_the_page(self) -> None:
        if new := self._latest - self._earliest:
            self._hashes.update(new)
            self._pages.append(zlib.compress("\n".join(sorted(new)).encode(), 1))
        if len(self._earliest) < _EARLIEST_VALUES:
            self._earliest |= new
        self._latest = set()

    @cached_property
    def _hashes(self) -> HashSet:
        """Most files never fill a page."""
        return HashSet()


def _contains(text: str, part: str) -> bool:
    start = -1
    while (start := text.find(part, start + 1)) >= 0:
        if _NO_DIGIT_BEFORE.match(text, start) and not _DIGIT.match(text, start + len(part)):
            return True
    return False
