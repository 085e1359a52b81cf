"""The baseline as Markdown."""

from deid_engine.report.benchmark import fractions, summed

_HEADINGS = {
    "recallOverlap": "Recall, overlap",
    "recallExact": "Recall, exact",
    "precision": "Precision",
    "removed": "Removed",
    "leaked": "Leaked",
    "held": "Held",
    "fileLeakRate": "Files that leak",
}


def by_mode(modes):
    rows = {
        f"`{mode}`, {part}": summed(counts["modalities"].values())
        for mode, parts in modes.items()
        for part, counts in parts.items()
    }
    return _table("Detectors", rows)


def by_row(parts, table):
    """`table` is `modalities` or `kinds`."""
    names = dict.fromkeys(name for counts in parts.values() for name in counts[table])
    rows = {name: summed(counts[table].get(name, {}) for counts in parts.values()) for name in names}
    return _table("Modality" if table == "modalities" else "Kind", rows)


def _table(heading, rows):
    shares = {name: fractions(counts) for name, counts in rows.items()}
    metrics = [metric for metric in _HEADINGS if any(metric in each for each in shares.values())]
    lines = [[heading, "Values", *(_HEADINGS[metric] for metric in metrics)], ["---"] * (len(metrics) + 2)]
    for name, each in shares.items():
        cells = [f"{each[metric][0] / each[metric][1]:.3f}" if metric in each else "" for metric in metrics]
        lines.append([name, str(rows[name]["values"]), *cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
