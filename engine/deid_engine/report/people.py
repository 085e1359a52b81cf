"""What the report says of how far people can be told apart, and of what the deal remembers."""

import math

from deid_engine.anonymity.classes import Spread
from deid_engine.report.cells import cell
from deid_engine.report.facts import Facts, PeopleFacts
from deid_engine.report.schema import Report
from deid_engine.surrogates.intruder import FOLDS

_TABLES_LISTED = 20


def sections(facts: Facts) -> Report:
    people, phi = facts.people, facts.phi
    report = {
        "kAnonymity": _k_anonymity(people),
        "intruder": {"basis": "not yet measured", "surrogates": _surrogates(facts)},
        "phi": {"score": phi.score, "over": phi.over, "part2": cell(phi.part2), "part2Over": phi.part2_over},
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


def _k_anonymity(people: PeopleFacts) -> Report:
    linked = people.linkage.spread if people.linkage else None
    spread = linked or overall(people)
    worst_first = sorted(
        people.tables, key=lambda table: (table.spread.smallest, -table.spread.rows, table.path_hash)
    )
    cost = {
        "generalisedCells": cell(people.generalised_cells),
        "suppressedRows": cell(people.suppressed_rows),
    }
    return {
        "k": people.k,
        "basis": "linked view" if linked else "tables" if spread else "not applicable",
        **(_spread(spread) if spread else {}),
        "tables": [
            {
                "pathHash": table.path_hash,
                "quasiIdentifiers": table.quasi_identifiers,
                **_spread(table.spread),
            }
            for table in worst_first[:_TABLES_LISTED]
        ],
        **({"enforced": cost} if people.is_k_enforced else {}),
    }


def _spread(spread: Spread) -> Report:
    # Rounded up to a whole percent, so that it is never taken for none.
    share = math.ceil(100 * spread.rows_under_k / spread.rows) / 100
    return {"kMin": spread.smallest, "shareUnderK": share}


def _surrogates(facts: Facts) -> Report:
    if facts.profile.surrogates == "tags":
        return {"basis": "not applicable"}
    if not (measured := facts.people.surrogates):
        return {"basis": "not yet measured"}
    figures = {"auc": round(measured.auc, 3), "listAuc": round(measured.list_auc, 3)}
    return {"basis": "measured", "n": measured.pairs, "folds": FOLDS, **figures}
