import json
import tempfile
from pathlib import Path

from tests.benchmarks.throughput import watched


class Presidio:
    def __init__(self, environment):
        self._environment = environment.absolute()

    def anonymise(self, batches):
        """For each list of texts, their clean copies and the seconds taken. Then the peak memory."""
        with tempfile.NamedTemporaryFile("w") as given:
            json.dump(batches, given)
            given.flush()
            command = [
                self._environment / "bin/python",
                Path(__file__).with_name("presidio_program.py"),
                given.name,
            ]
            results, _, peak = watched(
                command, {"PYTHONPATH": str(self._environment / "model"), "OMP_NUM_THREADS": "1"}
            )
        return results, peak


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_header(*cells):
    print_row(*cells)
    print_row(*["---"] * len(cells))
