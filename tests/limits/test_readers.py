"""A reader refuses a file past each limit with the code that the docs give, and not one within it.

A limit that is costly to reach is lowered. With FULL_SIZE=1 it is not, unless it is over 512 MiB.
"""

import os

import pytest

from scrubgate.sandbox.child import MEMORY_BYTES
from scrubgate.v1.common_pb2 import Failure
from scrubgate.wire import FileFailure
from tests.capped import capped
from tests.limits.page import ROWS, lower
from tests.limits.readers import CASES

_LARGEST_FULL_SIZE = 512 << 20 if os.environ.get("FULL_SIZE") else 0


def hold_of(case, size):
    file = case.make(size)
    try:
        with capped(cpu_seconds=60, more_bytes=MEMORY_BYTES):
            case.read(file)
    except FileFailure as failure:
        return Failure.Name(failure.code).removeprefix("FAILURE_").lower()
    return None


@pytest.mark.parametrize("name", CASES)
def test_a_file_past_the_limit_is_held(name, monkeypatch):
    case, (limit, past_it) = CASES[name], ROWS[name]
    code = past_it.split("`")[1] if past_it else "limit_size"
    if case.lowered and limit > _LARGEST_FULL_SIZE:
        lower(monkeypatch, name, limit := case.lowered)
    assert hold_of(case, int(limit * case.past) + 1) == code
    if limit == case.lowered or not case.lowered:
        assert hold_of(case, limit // 2) != code
