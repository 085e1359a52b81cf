"""Works on several files at once, and reports how far it has come."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from scrubgate.orchestrator.items import Item, SourceFile
from scrubgate.sandbox.process import cores
from scrubgate.submitting import submitted

Result = TypeVar("Result")

FILES_IN_FLIGHT = max(4, cores(most=8))
_FILES_AHEAD = 1024  # So many may finish while an earlier, larger one is still at work.
_SECONDS_BETWEEN_REPORTS = 0.1


def each_file(
    files: Sequence[SourceFile],
    work: Callable[[SourceFile], Result],
    report: Callable[[int, int], None],
    share_done: Callable[[Item], float] = lambda item: 0,
) -> Iterator[tuple[SourceFile, Result]]:
    """In order. `report` is given the bytes that are done, and those of all the files."""
    done, total = 0, sum(file.item.size for file in files)
    report(done, total)
    reported_at = time.monotonic()
    pool = ThreadPoolExecutor(FILES_IN_FLIGHT)
    try:
        for file, result in submitted(pool, work, files, _FILES_AHEAD):
            partly = 0
            while wait([result], _SECONDS_BETWEEN_REPORTS).not_done:
                if partly < (now := int(share_done(file.item) * file.item.size)) < file.item.size:
                    report(done + (partly := now), total)
            yield file, result.result()
            done += file.item.size
            if file is files[-1] or time.monotonic() - reported_at > _SECONDS_BETWEEN_REPORTS:
                report(done, total)
                reported_at = time.monotonic()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
