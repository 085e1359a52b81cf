"""From a file's segments to its records, wherever the batches end."""

from collections import Counter
from types import SimpleNamespace

import pytest

from deid_engine.card.census import Census
from deid_engine.card.facts import Portion
from scrubgate.orchestrator.census import Enumerator
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.plans import Planned
from scrubgate.policy import Policy
from scrubgate.wire import pack
from tests.card.writing import sentence
from tests.parser.running import extract

CONTEXT = SimpleNamespace(
    policy=Policy(), date_orders=Counter(), profile=SimpleNamespace(dates="deal_offset")
)


def mail(sender, body):
    return (
        f"From a@b.example Fri Mar 15 10:00:00 2024\nFrom: {sender}@b.example\nSubject: Pallets\n\n{body}\n\n"
    )


@pytest.mark.parametrize("batch_size", [1, 2, 100])
def test_a_robots_mail_counts_and_one_that_is_held_by_its_last_segment_does_not(batch_size):
    mails = [mail("orla", sentence(1))] * 2 + [mail("no-reply", sentence(2)), mail("orla", sentence(3))]
    segments = extract("".join(mails), "box.mbox").segments
    item = Item(name="box.mbox", read=iter, format="mbox")
    enumerator = Enumerator(CONTEXT, item, census := Census())
    for first in range(0, len(segments), batch_size):
        batch = pack(segments[first : first + batch_size])
        if first + batch_size >= len(segments):
            item.held_records[4] = "excluded"
        enumerator.add(Planned(batch, batch.texts[:], [], [], []))
    enumerator.finish()
    sizes = [sum(len(each.text) for each in segments if each.record == number) for number in (1, 2, 3)]
    assert census.facts().exact_duplicates == Portion(1, 3)
    assert census.facts().machine_generated == Portion(sizes[2], sum(sizes))
