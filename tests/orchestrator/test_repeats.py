from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from scrubgate.orchestrator.items import Held
from scrubgate.orchestrator.repeats import Repeats
from scrubgate.orchestrator.store import Store
from scrubgate.v1.media_pb2 import CleanResponse


def test_a_call_is_made_once_for_a_key_and_its_hold_is_shared():
    repeats, calls = Repeats(Store(Path(":memory:"))), []

    def ask(key):
        def call():
            calls.append(key)
            yield CleanResponse(chunk=key.encode())
            if key == "bad":
                raise Held("malformed")

        return [reply.chunk for reply in repeats.once(key, call, CleanResponse)]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, "abab")) == [[b"a"], [b"b"], [b"a"], [b"b"]]
    for _ in range(2):
        with pytest.raises(Held, match="malformed"):
            ask("bad")
    assert sorted(calls) == ["a", "b", "bad"]
