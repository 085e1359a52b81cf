"""The mark is the end of each stand-in's digits, drawn afresh for one buyer.

The start stays, since some formats cut a stand-in short, and those must still match the whole.
"""

import hmac
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping

from deid_engine.business_classes import LABELS
from deid_engine.keys import checked_key
from deid_engine.kinds import Kind
from deid_engine.stand_ins import SHAPE

MARKED_DIGITS = {16: 6, 10: 4}
_TAGS = "|".join(name.upper() for name in (*Kind, *LABELS))


class Finder:
    """Finds the digits of one deal's stand-ins. It gives them in lower case."""

    def __init__(self, digits: int) -> None:
        self.digits = digits
        self.kept = digits - MARKED_DIGITS[digits]
        lower = f"[0-9a-f]{{{digits}}}"
        self.shape = re.compile(
            rf"(?:{_TAGS})(?:[_-]|%5[Ff])({lower}|[0-9A-F]{{{digits}}})(?![0-9a-fA-F])"
            rf"|({lower})(?=(?:(?:@|%40)(?:{lower}\.)?{lower}|\.{lower})?\.invalid)"
        )
        self._runs = re.compile(f"[0-9a-f]{{{digits},}}")

    def stand_ins(self, text: str) -> set[str]:
        """Those in a shape that can be marked. `TRACKING-1234567890` may well be the source's own."""
        found = (tagged.lower() or in_address for tagged, in_address in self.shape.findall(text))
        return {digits for digits in found if not digits.isdecimal()}

    def anywhere(self, text: str) -> set[str]:
        """All that could be one, whatever stands around it."""
        runs = self._runs.findall(text.lower())
        return {run[: self.digits] for run in runs} | {run[-self.digits :] for run in runs}

    def without_marks(self, text: str) -> str:
        """The same for every buyer."""
        return self.shape.sub(lambda found: found[0][: self.kept - self.digits], text)


class Watermark:
    def __init__(
        self, key: bytes, finder: Finder, stand_ins: Iterable[str], earlier: Mapping[str, str]
    ) -> None:
        """`key` is of one deal, buyer and version. What the buyer was given `earlier` keeps its spelling."""
        self._key = checked_key(key)
        self._finder = finder
        self._earlier = earlier
        self.spellings = dict.fromkeys(sorted(stand_ins), "")
        self.split: set[str] = set()  # Those that the copy has in both spellings.
        taken = {*self.spellings, *earlier, *earlier.values()}
        for digits in self.spellings:
            spelling = earlier.get(digits) or next(each for each in self._draws(digits) if each not in taken)
            self.spellings[digits] = spelling
            taken.add(spelling)

    def is_marked(self, digits: str) -> bool:
        return self.spellings.get(digits, digits) != digits

    def leave_unmarked(self, stand_ins: Iterable[str]) -> set[str]:
        """For those that stand where they cannot be rewritten. Gives the ones whose spelling this changes."""
        marked = set(filter(self.is_marked, stand_ins))
        self.split |= (delivered := {each for each in marked if each in self._earlier})
        self.spellings.update((each, each) for each in marked - delivered)
        return marked - delivered

    def edits(self, text: str, *, whole: bool = False) -> Iterator[tuple[int, int, str]]:
        """With `whole`, each takes in its brackets or all of its address, as the scrub's edit did."""
        for found in (SHAPE if whole else self._finder.shape).finditer(text):
            if (written := self.marked(found[0]) if whole else self._respelled(found)) != found[0]:
                yield found.start(), found.end(), written

    def marked(self, text: str) -> str:
        return self._finder.shape.sub(self._respelled, text)

    def _respelled(self, found: re.Match[str]) -> str:
        written = found[1] or found[2]
        spelling = self.spellings.get(written.lower(), written)
        return found[0].removesuffix(written) + (spelling.upper() if written.isupper() else spelling)

    def _draws(self, digits: str) -> Iterator[str]:
        for attempt in itertools.count():
            drawn = hmac.digest(self._key, f"{digits}:{attempt}".encode(), "sha256").hex()
            spelling = digits[: self._finder.kept] + drawn[self._finder.kept : len(digits)]
            if not spelling.isdecimal():
                yield spelling
