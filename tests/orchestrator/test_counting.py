from types import SimpleNamespace

from deid_engine.ensemble import Span
from deid_engine.kinds import Kind
from scrubgate.orchestrator.counting import Replacements
from scrubgate.orchestrator.tally import Tally


def test_a_record_that_a_later_batch_holds_is_a_sign_of_health_records_and_no_removal():
    item, tally = SimpleNamespace(held_records={}), Tally()
    counter, span = Replacements(item, tally), Span(0, 7, Kind.MRN, "4410293")

    def add(*records):
        counter.add(
            [span.value] * len(records), list(records), list(range(len(records))), [span] * len(records)
        )

    add(1, 2)
    add(2, 2)
    item.held_records[2] = "excluded"
    add(2, 3)
    counter.finish()
    assert (tally.removed, tally.health_signs) == ({"mrn": 2}, {"mrn": 6})
