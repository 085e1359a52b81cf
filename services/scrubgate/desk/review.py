"""What a reviewer has said of a sample."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from deid_engine import stand_ins
from deid_engine.report.gate import SEVERITIES
from scrubgate.desk.sample import Private, Sealable
from scrubgate.policy import checked_term

Answer = Literal["no", "unsure", "identified"]
Consent = Literal["part2", "consumer_health"]


def _checked_value(value: str) -> str:
    if stand_ins.SHAPE.search(value):
        raise ValueError("a missed value cannot have a stand-in in it")
    return checked_term(" ".join(value.split()))


class Mark(Private):
    verdict: Literal["clean", "miss", "over_redacted"]
    severity: Literal["high", "medium", "low"] | None = None
    values: list[Annotated[str, AfterValidator(_checked_value)]] = Field(default_factory=list)

    @model_validator(mode="after")
    def _fits_its_verdict(self) -> Self:
        if self.verdict == "miss":
            self.severity = self.severity or "high"
        elif self.values or self.severity:
            raise ValueError("only a miss has a severity or a value")
        return self

    def spell_as_in(self, text: str) -> None:
        """A single word is sought as it is capitalised, and a reviewer may type it in any case."""
        for index, value in enumerate(self.values):
            shown = re.findall(rf"(?i)(?<![^\W_]){re.escape(value)}(?![^\W_])", text)
            if value.isalpha() and shown and value not in shown:
                self.values[index] = min(shown)  # The one with most capitals spares the ordinary word.

    def weakens(self, earlier: "Mark") -> bool:
        if earlier.verdict != "miss" or self.verdict != "miss":
            return earlier.verdict == "miss"
        is_milder = SEVERITIES.index(str(self.severity)) > SEVERITIES.index(str(earlier.severity))
        return is_milder or not {*map(str.casefold, earlier.values)} <= {*map(str.casefold, self.values)}


class Review(Sealable):
    noun = "review"

    marks: dict[str, Mark] = Field(default_factory=dict)  # By entry.
    answers: dict[str, Answer] = Field(default_factory=dict)  # To the motivated intruder's question.
    consent: list[Consent] = Field(default_factory=list)
    failed: list[str] = Field(default_factory=list)  # Entries that were misses when the gate was applied.

    @property
    def misses(self) -> dict[str, Mark]:
        return {entry: mark for entry, mark in self.marks.items() if mark.verdict == "miss"}
