"""Holds cleaned rows on disk until all are known: the last row may widen a column or change a key."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


@contextmanager
def staged(items: Iterable[Item]) -> Iterator[Callable[[], Iterator[Item]]]:
    """Draws every item on entry. Each call then gives them again."""
    with tempfile.TemporaryFile() as file:
        total = sum(file.write(pickle.dumps(item)) > 0 for item in items)

        def replay() -> Iterator[Item]:
            file.seek(0)
            return (pickle.load(file) for _ in range(total))

        yield replay
