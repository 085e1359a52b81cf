"""Scrubgate and Presidio on the same text, one after the other: recall, words kept, speed and memory.

python -m tests.benchmarks.versus PRESIDIO [--data FOLDER] [--only recall|speed] [--modes A,B] [--sets A,B]
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

from tests.benchmarks.versus import recall, speed
from tests.benchmarks.versus.runs import Presidio


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presidio", type=Path, help="a virtual environment with Presidio and its model")
    parser.add_argument("--data", type=Path, help="labelled sets, and the folders clean, enron_raw and cuad")
    parser.add_argument("--only", choices=["recall", "speed"])
    parser.add_argument("--modes", default="ensemble,ner", help="for recall; `full` is the full read")
    parser.add_argument("--sets", default="", help="for recall: only these, by name")
    parser.add_argument("--save", type=Path, help="write the figures as JSON, for the chart")
    arguments = parser.parse_args()
    presidio, figures = Presidio(arguments.presidio), {}
    print(f"{len(os.sched_getaffinity(0))} cores, --profile standard\n")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.data and arguments.only != "speed":
            figures["recall"] = recall.measure(
                arguments.data, arguments.modes.split(","), arguments.sets, presidio, Path(folder)
            )
        if arguments.only != "recall":
            figures["speed"] = speed.measure(arguments.data, presidio, Path(folder))
    if not arguments.data:
        print("Recall, and speed on prose and mail, need labelled text: make bench DATA=folder")
    if arguments.save:
        arguments.save.write_text(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
