"""Everything that can be found without a model: rules, libraries, dates and the file's own structure."""

import re
from collections.abc import Collection, Iterator, Sequence
from datetime import MAXYEAR
from functools import cache, lru_cache
from itertools import compress
from operator import not_
from typing import NamedTuple

from deid_engine import columns, companies, dates, libraries, view
from deid_engine.ensemble import RANK
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from deid_engine.lexicon import (
    BUSINESS_OBJECTS,
    PARTICLES,
    THING_LABELS,
    is_a_given_name,
    is_ordinary,
    is_proper,
    is_region,
    words_of,
)
from deid_engine.normal import name_words
from deid_engine.passage import Passage, Role
from deid_engine.rules import RuleSet

_NUMBER = re.compile(r"\d{1,3}")
_YEAR = re.compile(r"\d{4}")
_DATE_KINDS = (Kind.DATE, Kind.DOB)
_TELLING_AN_AGE = frozenset({Kind.AGE, Kind.DOB})
_CELL_ROLES = (Role.FIELD, Role.NUMBER)
_LISTED = (Kind.EMAIL, Kind.PHONE, Kind.IP)
_OPAQUE = (Kind.EMAIL, Kind.MESSAGE_ID, Kind.ID)  # Where a format says so, no rule has more to say.
_MAY_BE_KEPT = (Kind.ORG, Kind.LOCATION, Kind.POSTCODE)
_FEWEST_FOR_A_COLUMN = 16  # For fewer cells, testing them together saves nothing.
_CELLS_BEFORE_COLUMNS = 1000  # The search by column has patterns of its own to compile.
_MONTHS_REMEMBERED = 4096
# A month's first and last days may be placeholders, or not exist.
_PLAIN_DAY = re.compile(r"[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[2-9]|1[0-9]|2[0-8])")
# A column with gaps is often saved as floats, phone numbers and all.
_WHOLE_AS_A_FLOAT = re.compile(r"[0-9]{4,}\.0")
_READ_AS_WRITTEN = (Kind.GEO, Kind.SECRET, Kind.ID, Kind.ADDRESS, *_DATE_KINDS)
_FULL_NAME = re.compile(r"[^\W\d_][^\W\d_'’.-]*+(?:(?:,? |['’-]|\. ?)[^\W\d_]++){1,5}\.?")
_PLAIN_VALUES = {
    Kind.NAME: re.compile(r"[^\d@]++"),
    Kind.EMAIL: re.compile(r"[\w.+-]++@[\w.-]++", re.ASCII),
    Kind.PHONE: re.compile(r"(?![0-9]++\.0\Z)(?:[ +().-]*+\d|(?!)){7,13}+"),
    Kind.ADDRESS: re.compile(r"[\w ,.#'-]++", re.ASCII),
    Kind.SSN: re.compile(r"[0-9]{3}-[0-9]{2}-[0-9]{4}"),
    Kind.POSTCODE: re.compile(r"[0-9]{5}"),
}
_suggests_person = lru_cache(4096)(columns.suggests_person)
_kind_of_label = lru_cache(4096)(columns.kind_of_label)


class Suspicion(NamedTuple):
    """What a look at a whole column could not rule out for one cell."""

    rules: bool
    dates: bool


_ANYTHING = Suspicion(rules=True, dates=True)


class Evidence:
    def __init__(
        self,
        countries: Collection[str],
        extra_patterns: Sequence[tuple[str, Kind]],
        age_cap: int | None,
        rule_groups: Collection[str] = (),
        this_year: int = MAXYEAR,
    ) -> None:
        self._countries = frozenset(countries)
        self._rules = RuleSet(countries, extra_patterns, groups=rule_groups)
        self._rival_rules = cache(lambda kind: RuleSet(countries, extra_patterns, _rivals_of(kind)))
        self._of_a_month = lru_cache(_MONTHS_REMEMBERED)(self.find)
        self._age_cap = age_cap
        self._this_year = this_year
        self._cells = 0

    def of_rules(self, passage: Passage, suspicion: Suspicion = _ANYTHING) -> list[Hit]:
        text, role = passage.text, passage.role
        if role is Role.FIELD and columns.is_placeholder(text):
            return []
        label = passage.label if role is not Role.KEY else ""
        hits = self._rules.find(text, label) if suspicion.rules else []
        hits += dates.find(text, label) if suspicion.dates else []
        if role is Role.PATH and "_" in text:
            hits += self._rules.find(text.replace("_", " "))
        if hits and role is Role.NUMBER and passage.path:
            # A format's vocabulary is read as a number, and names its code systems and extensions by URL.
            hits = [hit for hit in hits if not hit.rule.startswith("web_address")]
        return hits and [hit for hit in hits if self._is_identifying(hit)]

    def find(self, passage: Passage, suspicion: Suspicion = _ANYTHING) -> list[Hit]:
        whole = self._whole_text(passage)
        if whole and whole.kind not in _READ_AS_WRITTEN and _WHOLE_AS_A_FLOAT.fullmatch(whole.value):
            return [whole._replace(value=whole.value.removesuffix(".0"))]
        if whole and passage.declared in _OPAQUE and not view.may_be_encoded(passage.text):
            return [whole]
        is_open_to_rivals = passage.role is Role.FIELD and passage.declared in (None, Kind.NAME)
        if whole and is_open_to_rivals and _is_one_plain_value(whole):
            # It goes whole, so a rule matters only if it can change the kind.
            return [whole, *self._rival_rules(whole.kind).find(passage.text, passage.label)]
        if passage.sampled is Kind.DATE and not whole and (serial := _serial_in(passage)):
            return [serial]
        hits = self.of_rules(passage, suspicion)
        if whole and not passage.declared and _lists_several(whole.kind, hits):
            whole = None
        if whole and whole.kind in _DATE_KINDS and any(hit.kind in _DATE_KINDS for hit in hits):
            return [hit._replace(kind=whole.kind) if hit.kind is Kind.DATE else hit for hit in hits]
        if whole and passage.declared and whole.kind is not Kind.NAME:
            return [whole, *(hit for hit in hits if hit.kind is whole.kind)]
        if whole and whole.kind not in _MAY_BE_KEPT:
            return [whole, *hits]
        if hits and any(hit.kind is Kind.DATE and hit.value == passage.text for hit in hits):
            return hits  # phonenumbers is at its slowest on a date.
        hits += libraries.find(passage.text, passage.label, self._countries)
        return [whole, *hits] if whole else hits

    def of_rules_in_column(self, cells: Sequence[Passage]) -> list[list[Hit]]:
        """`of_rules` for passages that differ only in their text."""
        if not self._is_a_column(cells):
            return list(map(self.of_rules, cells))
        suspects = zip(cells, self._suspicions(cells), strict=True)
        return [self.of_rules(cell, suspicion) if any(suspicion) else [] for cell, suspicion in suspects]

    def find_in_column(self, cells: Sequence[Passage]) -> list[list[Hit]]:
        """`find` for passages that differ only in their text."""
        _, role, label, path, declared, sampled = cells[0]
        if declared or not self._is_a_column(cells):
            return list(map(self.find, cells))
        kind = _kind_of_label(label, path) or sampled
        if kind is Kind.DATE:
            found = zip(
                map(_serial_in, cells), self._in_mixed_column(cells, _suggests_person(label)), strict=True
            )
            return [[serial] if serial else hits for serial, hits in found]
        if kind in _PLAIN_VALUES and role is Role.FIELD:
            plain = zip(cells, self._in_plain_column(cells, kind), strict=True)
            return [hits or self.find(cell) for cell, hits in plain]
        if kind is None and role is Role.FIELD and _suggests_person(label):
            are_names = [_is_shaped_like_a_name(cell.text) for cell in cells]
            names = iter(self._in_plain_column(list(compress(cells, are_names)), Kind.NAME))
            others = iter(self._in_mixed_column(list(compress(cells, map(not_, are_names))), True))
            return [
                (next(names) or self.find(cell)) if is_name else next(others)
                for cell, is_name in zip(cells, are_names, strict=True)
            ]
        if kind is Kind.DOB and role is Role.FIELD:
            return list(map(self._in_birth_column, cells, self._suspicions(cells)))
        return self._in_mixed_column(cells, kind is not None or _suggests_person(label))

    def _in_birth_column(self, cell: Passage, suspicion: Suspicion) -> list[Hit]:
        """One day is read in full for each month, and that reading serves the rest."""
        if not suspicion.rules and _PLAIN_DAY.fullmatch(cell.text):
            match self._of_a_month(Passage(cell.text[:-2] + "15", *cell[1:]), suspicion):
                case [Hit(0, 10, Kind.DOB, _, detector, score, rule)]:
                    return [Hit(0, 10, Kind.DOB, cell.text, detector, score, rule)]
        return self.find(cell, suspicion)

    def _in_mixed_column(self, cells: Sequence[Passage], may_go_whole: bool) -> list[list[Hit]]:
        return [
            self.find(cell, suspicion)
            if may_go_whole or any(suspicion) or libraries.may_find(cell.text)
            else []
            for cell, suspicion in zip(cells, self._suspicions(cells) if cells else (), strict=True)
        ]

    def _is_a_column(self, cells: Sequence[Passage]) -> bool:
        if len(cells) < _FEWEST_FOR_A_COLUMN or cells[0].role not in _CELL_ROLES:
            return False
        self._cells += len(cells)
        return self._cells > _CELLS_BEFORE_COLUMNS

    def _suspicions(self, cells: Sequence[Passage]) -> Iterator[Suspicion]:
        texts, label = [cell.text for cell in cells], cells[0].label
        return map(Suspicion, self._rules.may_find(texts, label), dates.may_find(texts, label))

    def _in_plain_column(self, cells: Sequence[Passage], kind: Kind) -> list[list[Hit]]:
        """Nothing for a cell that needs a closer look."""
        if not cells:
            return []
        texts, is_plain, structure = (
            [cell.text for cell in cells],
            _PLAIN_VALUES[kind].fullmatch,
            Detector.STRUCTURE,
        )
        suspects = self._rival_rules(kind).may_find(texts, cells[0].label)
        return [
            [Hit(0, len(text), kind, text, structure)]
            if not is_suspect and text == text.strip() and is_plain(text) and columns.fits(kind, text)
            else []
            for text, is_suspect in zip(texts, suspects, strict=True)
        ]

    def are_all_phone_numbers(self, column: Sequence[Passage]) -> bool:
        """One run of digits may be anything. A whole column that could be dialled is no chance."""
        words = columns.label_words(column[0].label)
        if "id" in words or not BUSINESS_OBJECTS.isdisjoint(words):
            return False
        values = [cell.text.strip() for cell in column if not columns.is_placeholder(cell.text)]
        return len(values) >= 3 and all(libraries.is_phone_number(each, self._countries) for each in values)

    def _whole_text(self, passage: Passage) -> Hit | None:
        kind, value = passage.declared, passage.text.strip()
        if kind is None and passage.role in _CELL_ROLES:
            sampled = None if passage.sampled is Kind.DATE else passage.sampled  # No date goes whole.
            kind = _kind_of_label(passage.label, passage.path) or sampled
            if kind is None and _suggests_person(passage.label) and _is_shaped_like_a_name(value):
                kind = Kind.NAME
            if kind is None or not columns.fits(kind, value):
                return None
        if kind is None or not value or (kind is Kind.DOB and _YEAR.fullmatch(value)):
            return None
        start = passage.text.index(value)
        hit = Hit(start, start + len(value), kind, value, Detector.STRUCTURE)
        return hit if self._is_identifying(hit) else None

    def _is_identifying(self, hit: Hit) -> bool:
        if hit.kind not in _TELLING_AN_AGE:
            return True
        if hit.kind is Kind.AGE:
            return self._age_cap is not None and _years_in(hit.value) >= self._age_cap
        if not _YEAR.fullmatch(hit.value):
            return True
        return self._age_cap is not None and int(hit.value) < self._this_year - self._age_cap


def holds_dates(column: Sequence[Passage], found: Sequence[Sequence[Hit]]) -> bool:
    """From its samples, and the hits in each."""
    texts = [cell.text.strip() for cell in column if not columns.is_placeholder(cell.text)]
    dated = {hit.value for hits in found for hit in hits if hit.kind is Kind.DATE}
    return bool(texts) and dates.has_days(column[0].label, texts, dated)


def _serial_in(cell: Passage) -> Hit | None:
    return dates.in_column_of_days(cell.text) if cell.role in _CELL_ROLES else None


def _years_in(age: str) -> int:
    """The rules spell out only ages from 90. In words, the most that it can be."""
    if years := _NUMBER.search(age):
        return int(years[0])
    return 99 if age.lower().startswith(("ninet", "nona")) else 120


def _rivals_of(kind: Kind) -> list[Kind]:
    """The kinds whose rules can change what becomes of a cell that is wholly of this one."""
    return [each for each in Kind if RANK[each] < RANK[kind] or (each is not kind and kind in _MAY_BE_KEPT)]


def _is_one_plain_value(whole: Hit) -> bool:
    return whole.kind in _PLAIN_VALUES and _PLAIN_VALUES[whole.kind].fullmatch(whole.value) is not None


def _lists_several(kind: Kind, hits: list[Hit]) -> bool:
    """A cell that lists several addresses or numbers gives each its own stand-in."""
    own = [hit for hit in hits if hit.kind is kind] if kind in _LISTED else []
    return bool(own) and min(hit.end for hit in own) <= max(hit.start for hit in own)


def _is_shaped_like_a_name(value: str) -> bool:
    """A header such as `name` or `owner` is also put over products, files and teams."""
    if " " not in value or value.islower() or not _FULL_NAME.fullmatch(value) or is_region(value):
        return False
    words = [word for word in words_of(value) if len(word) > 2 and word not in PARTICLES]
    things = [word for word in words if is_ordinary(word) and not is_proper(word)]
    return bool(words) and (not things or (len(things) == 1 and _is_a_surname(things[0], value)))


def _is_a_surname(ordinary_word: str, value: str) -> bool:
    """`Tobias Oak` and `Oak, Tobias`, but neither `Solid Oak` nor `Victor Services`."""
    words = [word for word in name_words(value) if len(word) > 2 and word not in PARTICLES]
    is_in_its_place = 2 <= len(words) <= 3 and words[-1] == ordinary_word and is_a_given_name(words[0])
    return is_in_its_place and ordinary_word not in THING_LABELS and not companies.is_generic(ordinary_word)
