import itertools
from types import SimpleNamespace

import pytest

from scrubgate.holds import Reason
from scrubgate.orchestrator.gates import gate_hits
from scrubgate.orchestrator.items import Held
from scrubgate.orchestrator.lookalikes import Lookalikes
from scrubgate.orchestrator.overlap import answered, buffered
from scrubgate.orchestrator.store import Store
from scrubgate.v1.recheck_pb2 import CheckResponse


@pytest.mark.parametrize("count", [0, 1, 2, 5])
def test_the_makers_error_follows_its_chunks(tmp_path, count):
    made = [b"%d" % number for number in range(count)]

    def chunks():
        yield from made
        raise Held(Reason.LIMIT_TIME)

    reading = buffered(Store(tmp_path / "store"), "stream", chunks())
    assert list(itertools.islice(reading, count)) == made
    with pytest.raises(Held):
        next(reading)


def test_an_error_in_the_last_answer_is_raised():
    with pytest.raises(ZeroDivisionError):
        list(answered(lambda number: 1 / number, [1, 0]))


def test_a_failed_gate_stops_the_recheck_and_leaves_nothing_stored(tmp_path):
    def fail(*_):
        raise Held(Reason.DETECTOR_FAILED)

    made = itertools.count()
    workers = SimpleNamespace(
        check=lambda *_: (CheckResponse() for _ in itertools.islice(made, 100_000)),
        ask=fail,
        detector_calls=3,
        detector=SimpleNamespace(Residual=None),
    )
    store = Store(tmp_path / "store")
    context = SimpleNamespace(
        workers=workers,
        store=store,
        owner_terms=None,
        profile=SimpleNamespace(dates="deal_offset"),
        policy=SimpleNamespace(fields=()),
    )
    with pytest.raises(Held):
        list(gate_hits(context, SimpleNamespace(stream=str, clean_digest=b""), [], Lookalikes()))
    assert list(store.read("readings")) == []
    assert next(made) < 100_000
