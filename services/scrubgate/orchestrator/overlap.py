"""Keeps another service busy while the orchestrator works on its last answer."""

import queue
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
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


def buffered(store: Store, stream: str, chunks: Iterable[bytes]) -> Generator[bytes, None, None]:
    """The chunks by way of the store, so that their maker never waits for their reader.

    Close it: the garbage collector could do so in a thread that holds the store's lock, and hang.
    """
    is_unwanted = threading.Event()
    arrivals: queue.SimpleQueue[bool] = queue.SimpleQueue()

    def fill() -> None:
        try:
            for chunk in chunks:
                if is_unwanted.is_set():
                    return
                store.append(stream, chunk)
                arrivals.put(True)
        finally:
            arrivals.put(False)

    try:
        with ThreadPoolExecutor(1) as pool:
            filling, stored = pool.submit(fill), store.read(stream)
            try:
                while arrivals.get():
                    yield next(stored)
            finally:
                is_unwanted.set()
            filling.result()
    finally:
        store.drop(stream)
