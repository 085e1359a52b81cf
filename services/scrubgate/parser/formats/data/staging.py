"""Holds cleaned rows on disk until all are known: the last row may widen a column or change a key."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")


@contextmanager
def staged(items: Iterable[Item]) -> Iterator[Iterator[Item]]:
    """Draws every item on entry, and then gives them again."""
    with tempfile.TemporaryFile() as file:
        total = sum(file.write(pickle.dumps(item)) > 0 for item in items)
        file.seek(0)
        yield (pickle.load(file) for _ in range(total))
