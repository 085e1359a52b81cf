"""No text, and no thread, is on two sides of the split."""

import numpy as np
from numpy.typing import NDArray

from scrubgate.corpus.auditing.checks.verdict import Findings, NotSetUp, require
from scrubgate.corpus.auditing.grouping import Grouping, Numbers
from scrubgate.corpus.auditing.layouts import UNASSIGNED
from scrubgate.corpus.auditing.records import Records

_LINKS = (
    ("duplicate", "The same text is in another split."),
    ("near_duplicate", "A near duplicate of the text is in another split."),
    ("thread", "A row of the same thread is in another split."),
)


def check(records: Records, grouping: Grouping, findings: Findings) -> str:
    columns = records.columns
    require(records, [columns.split, columns.thread])
    names, sides = np.unique(np.array(grouping.splits, object), return_inverse=True)
    is_assigned = (names != UNASSIGNED)[sides]
    links = (grouping.duplicates, grouping.near_duplicates, grouping.threads)
    others = [_across(firsts, sides, is_assigned) for firsts in links]
    # In a part of the rows, a group may lack the row that decided its side.
    knows_the_rule = columns.follows_the_rule and (records.is_whole or not columns.keep_together)
    for row, record in enumerate(records):
        place = record.truth.place
        if not is_assigned[row]:
            findings.add("no_split", columns.split or "", "The row is in no split.", place, record.id)
        elif knows_the_rule and grouping.splits[row] != grouping.by_the_rule[row]:
            findings.add("against_the_rule", "", "The MD5 rule gives another split.", place, record.id)
        for (code, message), other in zip(_LINKS, others, strict=True):
            if other[row] >= 0:
                file, number = records.place_of(grouping.id_of(other[row]))
                findings.add(code, "", message, place, record.id, other_file=file, other_row=number)
                break
    if len(names) < 2 and not findings.largest_first():
        raise NotSetUp("Every row is in the same split, so nothing can cross it.")
    if findings.largest_first() and not (columns.states_its_split or columns.keep_together):
        findings.notes.append("`keep_together: true` puts each group on one side.")
    threads = ", near duplicates and threads" if columns.thread else " and near duplicates"
    return f"Looked for duplicates{threads} among {len(records):,} rows."


def _across(firsts: Numbers, sides: Numbers, is_assigned: NDArray[np.bool_]) -> Numbers:
    """For each row, one of its group that is on another side, or -1."""
    rows = np.flatnonzero(is_assigned)
    leaders, dissenters, others = np.full((3, len(firsts)), len(firsts))
    np.minimum.at(leaders, firsts[rows], rows)
    differs = sides[rows] != sides[leaders[firsts[rows]]]
    np.minimum.at(dissenters, firsts[rows[differs]], rows[differs])
    others[rows] = np.where(differs, leaders[firsts[rows]], dissenters[firsts[rows]])
    return np.where(others < len(firsts), others, -1)
