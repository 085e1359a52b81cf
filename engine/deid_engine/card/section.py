"""The card as a recipient sees it: whole percents, rounded sizes, and no count from 1 to 10."""

from typing import Any

from deid_engine import data
from deid_engine.card.facts import CardFacts, Portion
from deid_engine.small_cells import SMALL_CELL, SMALLEST_SHOWN, cell

NOT_MEASURED, NOT_APPLICABLE = "not measured", "not applicable"
UNDETERMINED = "und"  # A text with too few words to tell its language.
ALL_BUT_A_FEW = f"all but {SMALL_CELL}"
_SPAN = data.load("card")["time_span"]


def quality(facts: CardFacts) -> dict[str, Any]:
    has_no_text = facts.exact_duplicates.among >= SMALLEST_SHOWN and not facts.near_duplicates.among
    return {
        "exactDuplicates": _figure(facts.exact_duplicates),
        "nearDuplicates": {"basis": NOT_APPLICABLE} if has_no_text else _figure(facts.near_duplicates),
        "machineGenerated": _figure(facts.machine_generated),
        "padding": _figure(facts.padding),
    }


def contents(facts: CardFacts) -> dict[str, Any]:
    """For `dataCard`. Normalized tables are not counted: the number of files would give the source's."""
    return {
        "languageShares": _languages(facts),
        "estimatedTokens": at_least(facts.tokens, digits=2),
        "redactionDensity": _figure(facts.redacted),
        "timeSpan": _span(facts),
        **({"normalizedTables": True} if facts.has_normalized_tables else {}),
    }


def at_least(count: int, digits: int = 1) -> int | str:
    """Rounded down, so that no two counts can be subtracted."""
    if count < SMALLEST_SHOWN:
        return cell(count)
    step = int(10 ** max(1, len(str(count)) - digits))
    return max(SMALLEST_SHOWN, count // step * step)


def share(portion: Portion) -> float | str:
    """Where ten things would round to nothing, a share cannot tell a few from none."""
    having, among, weight, _ = portion
    exact = having / max(among, 1) if weight is None else weight
    hides_a_few = round((SMALLEST_SHOWN - 1) / max(among, 1), 2) == 0
    if 0 < having < SMALLEST_SHOWN and not (hides_a_few and round(exact, 2) == 0):
        return SMALL_CELL
    if 0 < among - having < SMALLEST_SHOWN and not (hides_a_few and round(exact, 2) == 1):
        return ALL_BUT_A_FEW
    return round(min(exact, 1), 2)


def _figure(portion: Portion) -> dict[str, Any]:
    if portion.among < SMALLEST_SHOWN:
        return {"basis": NOT_MEASURED}
    return {
        "basis": "sampled" if portion.sample else "measured",
        "share": share(portion),
        "n": at_least(portion.sample or portion.among),
    }


def _languages(facts: CardFacts) -> dict[str, Any]:
    """A rare language is left out of the total too, or the others' shares would give its count."""
    shown = {code: count for code, count in facts.languages.items() if count >= SMALLEST_SHOWN}
    if not (total := sum(shown.values())):
        return {"basis": NOT_MEASURED}
    return {
        "basis": "sampled" if facts.are_languages_sampled else "measured",
        "n": at_least(total),
        "shares": {code: round(count / total, 2) for code, count in shown.items()},
    }


def _span(facts: CardFacts) -> str:
    """A length is the same before and after a shift, so it tells nothing of the offset."""
    if (days := facts.span_days) is None:
        return NOT_MEASURED
    if facts.keeps_only_years and not days:
        return "under a year"
    return str(next((name for name, bound in _SPAN["days_under"].items() if days < bound), _SPAN["longest"]))
