import pytest
from hypothesis import given
from hypothesis import strategies as st

from deid_engine.kinds import Kind
from deid_engine.known import packed, table
from deid_engine.known.collector import Collector
from deid_engine.passage import Passage

KEYS = st.text("aþÿ1\0", max_size=3)


@pytest.fixture(autouse=True, scope="module")
def long_chains():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(packed, "_CHAINS", 3)
        yield


@given(st.lists(st.tuples(KEYS, st.none() | st.integers(0, 256**packed.NUMBER_BYTES - 1))), KEYS)
def test_it_behaves_as_a_dict(steps, other):
    ours, theirs = packed.PackedNumbers(), {}
    for key, number in steps:
        if number is None:
            assert ours.pop(key, None) == theirs.pop(key, None)
        else:
            ours[key] = theirs[key] = number
    assert (len(ours), dict(ours), other in ours) == (len(theirs), theirs, other in theirs)


def frozen():
    collector = Collector()
    for kind, value, sure in [
        (Kind.NAME, "Ilse Varnhagen", True),
        (Kind.NAME, "Zoë Müllerby", False),
        (Kind.ORG, "Varnhagen", False),
        (Kind.LOCATION, "Müllerby", True),
        (Kind.LOCATION, "Fernhollow", True),
        (Kind.EMAIL, "orla.vantreese@northfork.example", True),
        (Kind.USERNAME, "ivarnhagen", True),
        (Kind.PHONE, "+1 415 555 0134", True),
    ]:
        collector.learn(kind, value, sure=sure)
    return collector.freeze([Kind.LOCATION], deny=["Project Heron"], allow=["Northfork"])


@pytest.mark.parametrize("most", [0, 5, 20])
def test_a_large_job_knows_what_a_small_one_does(monkeypatch, most):
    text = Passage("Orla Vantreese and zoë müllerby of Fernhollow called 4155550134. " * 20)
    small = frozen()
    monkeypatch.setattr(table, "MOST_IN_A_DICT", most)
    large = frozen()
    assert isinstance(large._forms.entries, packed.PackedNumbers)
    assert sorted(large) == sorted(small)
    assert large.find(text) == small.find(text) != []
