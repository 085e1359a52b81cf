"""Keeps a pool busy with a long row of work, without taking all of it on at once."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

Question = TypeVar("Question")
Answer = TypeVar("Answer")


def submitted(
    pool: Executor, ask: Callable[[Question], Answer], questions: Iterable[Question], ahead: int
) -> Iterator[tuple[Question, Future[Answer]]]:
    """`pool.map` would put every question at once, and keep each answer until its turn."""
    waiting: deque[tuple[Question, Future[Answer]]] = deque()
    for question in questions:
        waiting.append((question, pool.submit(ask, question)))
        if len(waiting) > ahead:
            yield waiting.popleft()
    yield from waiting
