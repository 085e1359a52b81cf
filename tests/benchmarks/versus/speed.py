"""Throughput and peak memory of whole jobs, beside Presidio's on the same text."""

from itertools import islice
from statistics import median

from tests.benchmarks.throughput import timed_job, working_seconds
from tests.benchmarks.versus import bulk
from tests.benchmarks.versus.runs import print_header, print_row

# Presidio would take a quarter of an hour over a whole log, so it reads the start, in pieces that suit it.
SAMPLE_LINES, LINES_AT_ONCE = 3000, 30
RUNS = 3  # Of whatever takes only seconds, and so depends on the moment.


def measure(data, presidio, work):
    bulk.write(work / "log/app.log", bulk.log_lines(), 30_000_000)
    bulk.write(work / "table/people.csv", bulk.table_lines(), 20_000_000)
    loads = {
        "30 MB log": (work / "log", _pieces(bulk.log_lines()), ["rules"]),
        "20 MB table": (work / "table", _pieces(bulk.table_lines()), ["rules"]),
    }
    for name, folder in (("Mail", "enron_raw"), ("Contracts", "cuad")):
        if data and (data / folder).is_dir():
            texts = [path.read_text(errors="replace") for path in sorted((data / folder).iterdir())]
            loads[name] = (
                data / folder,
                [part for text in texts for part in _parts(text)],
                ["ner", "ensemble"],
            )
    results, their_peak = presidio.anonymise([texts for _, texts, _ in loads.values()] * RUNS)
    theirs = [median(each["seconds"] for each in results[at :: len(loads)]) for at in range(len(loads))]
    figures = []
    print_header("Work", "`--detectors`", "KB/s", "Presidio's", "Ratio", "Peak memory", "Shipped")
    for (name, (source, texts, modes)), seconds in zip(loads.items(), theirs, strict=True):
        their_rate = len("".join(texts).encode()) / seconds / 1000
        for mode in modes:
            runs = [timed_job(source, "--detectors", mode) for _ in range(RUNS if mode == "ner" else 1)]
            report, _, peak = sorted(runs, key=lambda run: working_seconds(run[0]))[len(runs) // 2]
            rate = report["source"]["bytes"] / working_seconds(report) / 1000
            shipped = f"{report['shipped']['files']} of {report['source']['files']}"
            print_row(
                name,
                f"`{mode}`",
                f"{rate:,.1f}",
                f"{their_rate:.1f}",
                f"{rate / their_rate:.2f}",
                f"{peak / 1e9:.1f} GB",
                shipped,
            )
            figures.append({"work": name, "mode": mode, "ratio": rate / their_rate})
    print(f"\nPresidio's peak memory: {their_peak / 1e9:.1f} GB")
    (work / "note.txt").write_text("Please ring Orla Vantreese on 212-555-0142 about the order.\n")
    for mode in ("rules", "ner", "ensemble"):
        seconds = median(timed_job(work / "note.txt", "--detectors", mode)[1] for _ in range(RUNS))
        print(f"A one-file job with {mode}: {seconds:.1f} s")
    return figures


def _pieces(lines):
    return ["".join(islice(lines, LINES_AT_ONCE)) for _ in range(SAMPLE_LINES // LINES_AT_ONCE)]


def _parts(text):
    """A few long files would leave one of Presidio's processes idle."""
    lines = text.splitlines(keepends=True)
    return [
        "".join(lines[start : start + 2 * LINES_AT_ONCE]) for start in range(0, len(lines), 2 * LINES_AT_ONCE)
    ]
