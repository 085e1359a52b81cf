"""Scrubs batches in forked processes. Each batch is numbered alone, and numbered again here in order."""

import functools
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import islice

from deid_engine.rows.numbering import Numbering
from scrubgate.corpus.scrubbing.batches import Batch, Counts, scrub_batch
from scrubgate.corpus.scrubbing.scrubber import Scrubber
from scrubgate.submitting import submitted

_BATCHES_FOR_A_WORKER = 2  # One in hand and one waiting. It bounds the memory.

_workers_own: Scrubber


def scrub_batches(
    batches: Iterator[Batch], scrubber: Scrubber, drop_on_doubt: bool, workers: int
) -> Iterator[tuple[bytes, Counts]]:
    """The same, whatever the number of workers. With one, or with one batch, no process is started."""
    # The workers inherit the automata that the first batch builds.
    for batch in islice(batches, 1 if workers > 1 else None):
        yield scrub_batch(batch, scrubber, drop_on_doubt)
    if workers < 2:
        return
    scrub = functools.partial(_scrub_alone, drop_on_doubt=drop_on_doubt)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (scrubber,)) as pool:
        try:
            for _, scrubbed in submitted(pool, scrub, batches, workers * _BATCHES_FOR_A_WORKER):
                lines, counts, numbering = scrubbed.result()
                yield scrubber._numbering.renumbered(lines, numbering), counts
        except BrokenProcessPool:
            # Debian 12's pool would wait for ever to hand a batch to its dead workers (CPython gh-94777).
            if sys.version_info < (3, 11, 5):
                pool._call_queue._reader.close()  # type: ignore[attr-defined]
            raise


def _start(scrubber: Scrubber) -> None:
    global _workers_own
    _workers_own = scrubber
    for from_the_terminal in (signal.SIGINT, signal.SIGHUP):  # The parent answers these.
        signal.signal(from_the_terminal, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_the_parent, daemon=True).start()


def _exit_with_the_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _scrub_alone(batch: Batch, drop_on_doubt: bool) -> tuple[bytes, Counts, Numbering]:
    numbering = _workers_own._numbering = Numbering()
    lines, counts = scrub_batch(batch, _workers_own, drop_on_doubt)
    numbering.roll_back()  # The last row may have been dropped.
    return lines, counts, numbering
