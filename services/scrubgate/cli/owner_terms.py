"""Reads a file of owner terms. A complaint names a line, never what is on it."""

import csv
import re
from pathlib import Path

from deid_engine.lexicon import fused
from scrubgate.claim import MAX_OWNER_TERMS
from scrubgate.errors import UsageProblem
from scrubgate.policy import checked_term

_COMMENT = re.compile(r"(?:^|\s)#+(?:\s.*|$)|^(?i:sep)=.$")
# A comma that is part of a name has a space, a digit or a legal form after it.
_DELIMITER = re.compile(r"[;|]|,(?![\s\d]|(?i:inc|llc|llp|lp|ltd|co)\b)")
_BULLET = re.compile(r"^(?:[-*•]|\d{1,4}[.)])\s+")


def owner_terms_in(text: str, path: Path) -> list[str]:
    terms = []
    for number, line in enumerate(text.splitlines(), 1):
        # A spreadsheet quotes its cells, and may have more than one in a row.
        cells = next(
            csv.reader([_DELIMITER.sub("\t", _COMMENT.sub("", line).strip())[: 1 << 16]], delimiter="\t"), []
        )
        for term in filter(fused, (_BULLET.sub("", cell).strip(", ") for cell in cells)):
            try:
                terms.append(checked_term(" ".join(term.split())))
            except ValueError as error:
                raise UsageProblem(
                    f"The owner terms {path} have a problem in line {number}: {error}."
                ) from None
    terms = list(dict.fromkeys(terms))
    if not 0 < len(terms) <= MAX_OWNER_TERMS:
        raise UsageProblem(f"{path} must list 1 to {MAX_OWNER_TERMS:,} owner terms, one a line.")
    return terms
