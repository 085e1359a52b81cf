"""Recall and words kept on labelled sets. Each set is a job of its own, so that none teaches another."""

import json

from tests.benchmarks.throughput import timed_job
from tests.benchmarks.versus.runs import print_header, print_row
from tests.benchmarks.versus.scoring import score


def measure(data, modes, wanted, presidio, work):
    sets = {path.stem: _rows(path) for path in sorted(data.glob("*.jsonl"))}
    harmless = sorted((data / "clean").glob("*"))
    if harmless:
        sets["clean"] = [{"text": path.read_text(), "spans": []} for path in harmless]
    sets = {name: each for name, each in sets.items() if not wanted or name in wanted.split(",")}
    theirs, _ = presidio.anonymise([[each["text"] for each in documents] for documents in sets.values()])
    (work / "full.json").write_text('{"full_read": true}')
    figures = {}
    print("Recall / words kept\n")
    print_header("Set", *modes, "Presidio", "Least delivered")
    for (name, documents), result in zip(sets.items(), theirs, strict=True):
        scores = {}
        for mode in modes:
            flags = ["--policy", work / "full.json"] if mode == "full" else ["--detectors", mode]
            out = work / f"{name}-{mode}"
            outputs = (
                _of_files(harmless, flags, out) if name == "clean" else _of_records(documents, flags, out)
            )
            scores[mode] = score(documents, outputs)
        scores["presidio"] = score(documents, result["texts"])
        cells = [
            f"{'-' if each.recall is None else f'{each.recall:.3f}'} / {each.kept:.3f}"
            for each in scores.values()
        ]
        print_row(name, *cells, f"{min(each.delivered for each in scores.values()):.3f}")
        figures[name] = {mode: each._asdict() for mode, each in scores.items()}
    print()
    return figures


def _rows(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line] if path.exists() else []


def _of_records(documents, flags, out):
    source = out.with_suffix(".source") / "records.jsonl"
    source.parent.mkdir()
    rows = ({"n": number, "text": each["text"]} for number, each in enumerate(documents))
    source.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
    timed_job(source.parent, *flags, out=out)
    delivered = {row["n"]: row["text"] for row in _rows(out / "clean" / source.name)}
    return [delivered.get(number) for number in range(len(documents))]


def _of_files(paths, flags, out):
    """Under numbers, since a job may change a file's name."""
    source = out.with_suffix(".source")
    source.mkdir()
    names = [f"{number}{path.suffix}" for number, path in enumerate(paths)]
    for name, path in zip(names, paths, strict=True):
        (source / name).write_bytes(path.read_bytes())
    timed_job(source, *flags, out=out)
    return [path.read_text() if path.exists() else None for path in (out / "clean" / name for name in names)]
