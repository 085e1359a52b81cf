"""Counts and samples of the records that ship. Those of two files, or two shards, add up to one."""

import hashlib
from array import array
from collections import Counter
from dataclasses import dataclass, field, fields
from datetime import date
from functools import partial

from deid_engine import data
from deid_engine.card import days, texts
from deid_engine.card.facts import CardFacts, Portion
from deid_engine.card.samples import DIGEST_BYTES, Distinct, Lowest, digest_of
from deid_engine.card.section import UNDETERMINED
from deid_engine.guesses.languages import language_of

_TABLES = data.load("card")
SHORTEST_TEXT: int = _TABLES["text"]["shortest"]
_KEPT_CHARS = _TABLES["text"]["kept"]
_RECORDS, _SKETCHES, _OPENINGS = (
    _TABLES[name]["sample"] for name in ("exact_duplicates", "near_duplicates", "languages")
)


class Record:
    """A row, a message or a whole document, as it ships. It may come in any number of pieces."""

    __slots__ = (
        "_hash",
        "beside",
        "days",
        "is_a_machines",
        "is_code",
        "redacted",
        "redactions",
        "size",
        "text",
    )

    def __init__(self, *, is_code: bool = False) -> None:
        self._hash = hashlib.blake2b(digest_size=DIGEST_BYTES)
        self.size = self.redacted = self.redactions = 0  # The first two in bytes.
        self.text = self.beside = ""  # Its running text, and a row's other cells.
        self.days: Counter[date] | None = None
        self.is_code, self.is_a_machines = is_code, False

    def add(self, labelled: str, content: str, running_text: str, beside: str = "") -> None:
        self._hash.update(labelled.encode())
        self.size += len(content.encode())
        if running_text and len(self.text) < _KEPT_CHARS:
            self.text = (self.text + running_text)[:_KEPT_CHARS]
        if len(self.beside) < _KEPT_CHARS:
            self.beside = (self.beside + beside)[:_KEPT_CHARS]

    @property
    def digest(self) -> int:
        return int.from_bytes(self._hash.digest())


@dataclass(repr=False)
class Census:
    counts: Counter[str] = field(default_factory=Counter)
    days: Counter[date] = field(default_factory=Counter)
    distinct: Distinct = field(default_factory=partial(Distinct, _RECORDS))
    # A uniform sample finds large families of texts, but hardly ever both of a pair. The second is drawn
    # by each text's lowest shingle, which like texts mostly share.
    sketches: Lowest["array[int]"] = field(default_factory=partial(Lowest, _SKETCHES))
    paired_sketches: Lowest["array[int]"] = field(default_factory=partial(Lowest, _SKETCHES))
    openings: Lowest[str] = field(default_factory=partial(Lowest, _OPENINGS))

    def update(self, other: "Census") -> None:
        for each in fields(self):
            getattr(self, each.name).update(getattr(other, each.name))

    def add(self, record: Record) -> None:
        if not record.size:
            return
        counts, digest = self.counts, record.digest
        self.distinct.put(digest, None)
        counts["records"] += 1
        self.add_contents(record)
        reading = self._read(record, digest) if len(record.text) >= SHORTEST_TEXT else None
        if record.is_a_machines or (reading and reading.is_a_machines):
            counts["machine_bytes"] += record.size
        if reading and reading.is_padding:
            counts["padding_bytes"] += record.size

    def add_contents(self, record: Record) -> None:
        """Alone, for what lies around a file's records and is none itself."""
        self.counts["bytes"] += record.size
        self.counts["redactions"] += record.redactions
        self.counts["redacted_bytes"] += record.redacted
        if record.days:
            self.days.update(record.days)

    def add_log(self, text: str) -> None:
        """Each line is a record, and a machine's."""
        lines = [line for line in text.encode().splitlines() if line.strip()]
        self.distinct.add(map(digest_of, lines))
        size = sum(map(len, lines))
        self.counts.update(records=len(lines), bytes=size, machine_bytes=size)

    def _read(self, record: Record, digest: int) -> texts.Reading:
        reading = texts.read(record.text, record.beside)
        self.sketches.put(digest, reading.sketch)
        family = digest_of(reading.sketch[0].to_bytes(4))
        self.paired_sketches.put(family << 8 * DIGEST_BYTES | digest, reading.sketch)
        if not (record.is_code or reading.is_padding):
            self.openings.put(digest, record.text[: _TABLES["languages"]["characters"]])
        return reading

    def facts(self, *, keeps_only_years: bool = False) -> CardFacts:
        counts, records, size = self.counts, self.counts["records"], self.counts["bytes"]
        return CardFacts(
            exact_duplicates=Portion(
                max(0, records - self.distinct.count()),
                records,
                sample=0 if self.distinct.is_whole else _RECORDS,
            ),
            near_duplicates=self._near_duplicates(),
            machine_generated=Portion(counts["machine_bytes"], size),
            padding=Portion(counts["padding_bytes"], size),
            # By bytes: a number of stand-ins would be a total over the report's table of removals.
            redacted=Portion(counts["redactions"], size, counts["redacted_bytes"] / max(size, 1)),
            languages=Counter(language_of(text) or UNDETERMINED for text in self.openings.values()),
            are_languages_sampled=not self.openings.is_whole,
            tokens=-(-size // _TABLES["bytes_per_token"]),
            span_days=days.span_of(self.days),
            keeps_only_years=keeps_only_years,
            has_normalized_tables=bool(counts["normalized_tables"]),
        )

    def _near_duplicates(self) -> Portion:
        paired = self.paired_sketches.values()
        if self.sketches.is_whole:
            return Portion(texts.near_duplicates(paired), len(paired))
        found = max(map(texts.near_duplicates, (paired, self.sketches.values())))
        return Portion(found, len(paired), sample=len(paired))
