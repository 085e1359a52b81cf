"""Keeps another service busy while the orchestrator works on its last answer."""

import queue
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from scrubgate.orchestrator.store import Store

Question = TypeVar("Question")
Answer = TypeVar("Answer")


def answered(
    ask: Callable[[Question], Answer], questions: Iterable[Question]
) -> Iterator[tuple[Question, Answer]]:
    """In order, and one at a time. The next question is already out when an answer is given."""
    with ThreadPoolExecutor(1) as pool:
        waiting: tuple[Question, Future[Answer]] | None = None
        for question in questions:
            earlier, waiting = waiting, (question, pool.submit(ask, question))
            if earlier:
                yield earlier[0], earlier[1].result()
        if waiting:
            yield waiting[0], waiting[1].result()


def buffered(store: Store, stream: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The chunks by way of the store, so that their maker never waits for their reader."""
    arrivals: queue.SimpleQueue[bool] = queue.SimpleQueue()

    def fill() -> None:
        try:
            for chunk in chunks:
                store.append(stream, chunk)
                arrivals.put(True)
        finally:
            arrivals.put(False)

    try:
        with ThreadPoolExecutor(1) as pool:
            filling, stored = pool.submit(fill), store.read(stream)
            while arrivals.get():
                yield next(stored)
            filling.result()
    finally:
        store.drop(stream)
