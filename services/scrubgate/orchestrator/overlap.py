"""Keeps another service busy while the orchestrator works on its last answer."""

import itertools
import queue
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from scrubgate.orchestrator.store import Store
from scrubgate.submitting import submitted

Question = TypeVar("Question")
Answer = TypeVar("Answer")


def answered(
    ask: Callable[[Question], Answer], questions: Iterable[Question], at_once: int = 1
) -> Iterator[tuple[Question, Answer]]:
    """In order. The next questions are already out when an answer is given."""
    questions = iter(questions)
    opening = list(itertools.islice(questions, 2))
    if len(opening) < 2:  # Most files are one batch, which is not worth a thread.
        yield from ((question, ask(question)) for question in opening)
        return
    with ThreadPoolExecutor(at_once) as pool:
        for question, answer in submitted(pool, ask, itertools.chain(opening, questions), at_once):
            yield question, answer.result()


def buffered(store: Store, stream: str, chunks: Iterable[bytes]) -> Generator[bytes, None, None]:
    """The chunks by way of the store, so that their maker never waits for their reader.

    Close it: the garbage collector could do so in a thread that holds the store's lock, and hang.
    """
    chunks = iter(chunks)
    for _ in range(2):  # Most files are one chunk, which is not worth a thread.
        if (chunk := next(chunks, None)) is None:
            return
        yield chunk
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
