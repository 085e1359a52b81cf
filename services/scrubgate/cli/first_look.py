"""A command's first request to a bucket. A failure then is most likely a wrong URL or setting."""

import contextlib
from collections.abc import Iterator

from scrubgate import storage
from scrubgate.errors import JobFailure, TransientFailure, UsageProblem
from scrubgate.storage import Place

_FIRST_LOOK_SECONDS = 3  # A mistyped endpoint looks like an outage, and should not take a minute to tell.


@contextlib.contextmanager
def first_look(place: Place) -> Iterator[Place]:
    try:
        yield storage.place_at(str(place), patience_seconds=_FIRST_LOOK_SECONDS)
    except TransientFailure:
        raise
    except JobFailure as failure:
        raise UsageProblem(failure.message) from None


def readable_bucket(source: Place) -> Place:
    with first_look(source) as place:
        if not any(place.entries()):
            raise UsageProblem(f"There is nothing at {source}.")
    return source
