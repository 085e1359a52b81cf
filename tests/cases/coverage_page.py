"""Writes the tables of docs/coverage.md from the matrix.

python -m tests.cases.coverage_page
"""

from collections import Counter
from pathlib import Path

from deid_engine.report.coverage import matrix

PAGE = Path(__file__).parents[2] / "docs/coverage.md"
_MARKER = "<!-- The rest is written by: python -m tests.cases.coverage_page -->\n"


def page():
    loaded = matrix()
    lines = [
        PAGE.read_text(encoding="utf-8").partition(_MARKER)[0] + _MARKER,
        f"The matrix is version {loaded['version']}.",
    ]
    for framework in loaded["frameworks"]:
        counts = Counter(row["status"] for row in framework["rows"])
        totals = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
        lines += ["", f"## {framework['title']}", "", f"{totals}. {framework['note']}", ""]
        lines += ["| Row | Class | Status | What it misses | Rules |", "| --- | --- | --- | --- | --- |"]
        lines += map(_line, framework["rows"])
    return "\n".join(lines) + "\n"


def _line(row):
    rules = ", ".join(f"`{rule}`" for rule in row["rules"])
    return f"| `{row['id']}` | {row['title']} | {row['status']} | {row.get('note', '')} | {rules} |"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
