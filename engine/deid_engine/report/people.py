"""What the report says of how far people can be told apart, and of what the deal remembers."""

import math
from operator import itemgetter

from deid_engine import data
from deid_engine.anonymity.classes import Spread
from deid_engine.report.facts import Facts, PeopleFacts
from deid_engine.report.schema import Report
from deid_engine.small_cells import SMALLEST_SHOWN, cell
from deid_engine.surrogates.intruder import FOLDS

_TABLES_LISTED = 20
# By the least number of rows, the percentage that ten of them stay within.
_PERCENT_OF_A_FEW = {1000: 1, 200: 5, 100: 10, 50: 20, 20: 50, 0: 100}


def sections(facts: Facts) -> Report:
    people, phi = facts.people, facts.phi
    report = {
        "kAnonymity": _k_anonymity(people),
        "intruder": {"basis": "not yet measured", "surrogates": _surrogates(facts)},
        "phi": {
            "score": _score_floor(phi.score),
            "over": phi.over,
            "part2": cell(phi.part2),
            "part2Over": phi.part2_over,
        },
    }
    if people.has_map:
        report["earlierRuns"] = {"recalled": cell(people.recalled), "lifted": cell(people.lifted)}
    if linkage := people.linkage:
        report["linkage"] = {
            "status": linkage.status,
            "people": cell(linkage.people - linkage.cut if linkage.status == "written" else 0),
            "cut": cell(linkage.cut),
            "mentions": cell(linkage.mentions),
        }
    return report


def overall(people: PeopleFacts) -> Spread | None:
    """Of all the tables together."""
    if not people.tables:
        return None
    rows, smallest, under_k = zip(*(table.spread for table in people.tables), strict=True)
    return Spread(sum(rows), min(smallest), sum(under_k))


def _score_floor(score: int) -> int:
    """The score adds up a few points for each of a few values, so it would give their number away."""
    threshold: int = data.load("phi")["threshold"]
    return threshold if score >= threshold else min(score, 1)


def _k_anonymity(people: PeopleFacts) -> Report:
    linked, k = people.linkage.spread if people.linkage else None, people.k
    tables = [
        {
            "pathHash": table.path_hash,
            "quasiIdentifiers": table.quasi_identifiers,
            "kMin": _k_floor(table.spread, k),
            "shareUnderK": _percent_under_k(table.spread, table.spread.rows) / 100,
        }
        for table in people.tables
    ]
    # By what is shown, since an order by the exact figures would rank them.
    worst_first = sorted(tables, key=itemgetter("pathHash"))
    worst_first.sort(key=itemgetter("shareUnderK"), reverse=True)
    worst_first.sort(key=itemgetter("kMin"))
    cost = {
        "generalisedCells": cell(people.generalised_cells),
        "suppressedRows": cell(people.suppressed_rows),
    }
    spread = linked or overall(people)
    return {
        "k": k,
        "basis": "linked view" if linked else "tables" if spread else "not applicable",
        **({"kMin": _k_floor(spread, k), "shareUnderK": _percent_of_all(people) / 100} if spread else {}),
        "tables": worst_first[:_TABLES_LISTED],
        **({"enforced": cost} if people.is_k_enforced else {}),
    }


def _k_floor(spread: Spread, k: int) -> int:
    """Under 11, it says only whether k is met."""
    if spread.smallest >= SMALLEST_SHOWN:
        return spread.smallest
    return k if spread.smallest >= k else 1


def _percent_under_k(spread: Spread, known_rows: int) -> int:
    """An upper bound. Where few rows are under k, or few are not, it does not depend on how few."""
    if 0 < spread.rows_under_k < SMALLEST_SHOWN:
        return next(percent for rows, percent in _PERCENT_OF_A_FEW.items() if known_rows >= rows)
    if spread.rows_under_k and spread.rows - spread.rows_under_k < SMALLEST_SHOWN:
        return 100
    return math.ceil(100 * spread.rows_under_k / spread.rows)


def _percent_of_all(people: PeopleFacts) -> int:
    if people.linkage and (linked := people.linkage.spread):
        # Those under k are cut from the linkage table, so a reader can count only the others.
        return _percent_under_k(linked, linked.rows - linked.rows_under_k)
    # From the tables' figures as they are shown, so that subtraction gives nothing. A few rows count as ten.
    spreads = [table.spread for table in people.tables]
    weighed = [(_percent_under_k(each, each.rows), max(each.rows, SMALLEST_SHOWN - 1)) for each in spreads]
    padded = sum(percent * rows for percent, rows in weighed)
    counted = sum(rows for percent, rows in weighed if percent or rows >= SMALLEST_SHOWN)
    return math.ceil(padded / counted) if padded else 0


def _surrogates(facts: Facts) -> Report:
    if facts.profile.surrogates == "tags":
        return {"basis": "not applicable"}
    if not (measured := facts.people.surrogates):
        return {"basis": "not yet measured"}
    figures = {"auc": round(measured.auc, 3), "listAuc": round(measured.list_auc, 3)}
    return {"basis": "measured", "n": measured.pairs, "folds": FOLDS, **figures}
