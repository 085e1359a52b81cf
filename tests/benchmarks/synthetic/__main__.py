"""The synthetic benchmark.

python -m tests.benchmarks.synthetic record    measure, and write the baseline that the report quotes
python -m tests.benchmarks.synthetic check     measure, and exit 1 if a gated figure has got worse
python -m tests.benchmarks.synthetic table     print the baseline as Markdown
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from scrubgate import __version__
from tests.benchmarks.synthetic import baseline, corpus, scoring, tables
from tests.jobs.running import User


def measured(parts, options):
    """Counts, by mode and part."""
    modes = {mode: {} for mode in options.detectors}
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        for part in options.parts:
            source = corpus.write(parts[part], folder / part / "source")
            for mode in modes:
                started, home = time.monotonic(), folder / part / mode
                home.mkdir()
                score = scoring.score(parts[part], scoring.scrubbed(User(home), source, mode))
                modes[mode][part] = score.counts()
                notes = score.notes if options.faults else []
                print(
                    *notes, f"{part}, {mode}: {time.monotonic() - started:.0f} s", sep="\n", file=sys.stderr
                )
    print(tables.by_mode(modes))
    return modes


def record(options):
    """What is not measured again is kept, if it is of the same corpus."""
    parts, old = corpus.corpus(), baseline.load()
    digest = corpus.corpus_hash(parts)
    modes = old["modes"] if old["corpus"] == digest else {}
    for mode, counts in measured(parts, options).items():
        modes[mode] = dict(sorted((modes.get(mode, {}) | counts).items()))
    facts = {"corpus": digest, "seed": corpus.SEED, "profile": scoring.PROFILE, "engine": __version__}
    baseline.save({"version": baseline.VERSION, **facts, "modes": modes})


def check(options):
    parts, recorded = corpus.corpus(), baseline.load()
    if recorded["corpus"] != corpus.corpus_hash(parts):
        sys.exit("The baseline is of another corpus: record it again.")
    worse = [
        f"{mode}, {line}"
        for mode, counts in measured(parts, options).items()
        if baseline.GATED in counts
        for line in baseline.regressions(
            recorded["modes"][mode][baseline.GATED], counts[baseline.GATED], mode
        )
    ]
    sys.exit("\n".join(worse) or 0)


def table(options):
    recorded = baseline.load()["modes"]
    modes = {mode: {part: recorded[mode][part] for part in options.parts} for mode in options.detectors}
    if not options.by:
        print(tables.by_mode(modes))
        return
    for mode, parts in modes.items():
        print(f"`--detectors {mode}`\n\n{tables.by_row(parts, options.by)}\n")


def main():
    actions = {action.__name__: action for action in (record, check, table)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=actions)
    parser.add_argument("--detectors", nargs="+", choices=baseline.MODES, default=baseline.MODES)
    parser.add_argument("--parts", nargs="+", choices=corpus.PARTS, default=list(corpus.PARTS))
    parser.add_argument("--by", choices=("modalities", "kinds"), help="for table: one for each mode")
    parser.add_argument("--faults", action="store_true", help="name each leak, hold and needless removal")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the corpus and the outputs there")
    options = parser.parse_args()
    os.environ["SCRUBGATE_CLAMD"] = "off"
    actions[options.action](options)


if __name__ == "__main__":
    main()
