import pickle
import random
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

from scipy.stats import chisquare

from scrubgate.desk.judgement import judged
from scrubgate.desk.review import Mark, Review
from scrubgate.desk.sample import Entry, Queue, Sample
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.lookalikes import Lookalikes
from scrubgate.orchestrator.plans import Outcome
from scrubgate.orchestrator.sampling.draws import Drawn, Draws
from scrubgate.orchestrator.sampling.sampler import Sampler
from scrubgate.orchestrator.sampling.sheet import replacements_in
from scrubgate.v1.common_pb2 import ROLE_PROSE
from scrubgate.v1.recheck_pb2 import CheckResponse
from scrubgate.wire import Hint, Segment, pack
from tests.report.sample import FACTS, report_with


def shard():
    return SimpleNamespace(claim=SimpleNamespace(sample_windows=10), draws=Draws())


def ship(context, path, texts, outcome=None, **facts):
    outcome = outcome or Outcome()
    sampler = Sampler(context, Item(name="", read=list, clean_path=path, **facts), outcome)
    for text in texts:
        sampler.read(CheckResponse(readings=pack([Segment(text, Hint(ROLE_PROSE))])))
    sampler.passed()
    context.draws.add(outcome.draws)


def test_shards_merge_to_a_sample_in_proportion_to_size():
    random.seed(1)
    batches = {"a": 1, "b": 12, "c": 2, "d": 5}  # Of 50 windows each.
    counts = Counter()
    for _ in range(100):
        shards, merged = [shard(), shard()], Draws()
        for path, count in batches.items():
            ship(shards[path == "d"], path, ["x" * (50 * 240 - 2)] * count)
        for each in shards:
            merged.add(pickle.loads(pickle.dumps(each.draws)))
        assert merged.population == 1000
        counts.update(entry.path for entry in merged.entries(Queue.SAMPLE)[:10])
    assert (
        chisquare([counts[path] for path in batches], [50 * each for each in batches.values()]).pvalue > 0.01
    )


def test_doubts_are_queued_only_where_they_ship():
    context, outcome = shard(), Outcome(disputed={"[NAME_0123456789abcdef]"})
    texts = ["Parkside is near.", "Ask Park or [NAME_0123456789abcdef].", "Park again."]
    ship(context, "a", texts, outcome, near_misses={"Park", "Removed Later"})
    shown = {
        queue: [(each.text, each.whole[slice(*each.doubted)]) for each in context.draws.entries(queue)]
        for queue in (Queue.NEAR_MISS, Queue.DISPUTED)
    }
    assert shown == {
        Queue.NEAR_MISS: [(texts[1], "Park")],
        Queue.DISPUTED: [(texts[1], "[NAME_0123456789abcdef]")],
    }


def test_what_would_pass_for_real_is_highlighted_too():
    text, written = (
        "Mar  3 10:00 from 240.1.2.3, not 240.1.2.33, by Ann Lee",
        {"Mar 3", "240.1.2.3", "Ann Lee", ""},
    )
    found = replacements_in(text, Lookalikes(written))
    assert [text[start:end] for start, end in found] == ["Mar  3", "240.1.2.3", "Ann Lee"]


def test_more_owner_items_than_the_desk_shows_block_the_release():
    for items, blocks in ((2000, False), (2001, True), (6000, True)):
        whole, shards = Draws(), [Draws(), Draws()]
        for number in range(items):
            entry = Entry(id=str(number), queue=Queue.OWNER)
            shards[number % 2].put(entry.id, Drawn(random.random(), entry))
        for each in shards:
            whole.add(each)
        entries = [Entry(id="w", queue=Queue.SAMPLE), *whole.entries(Queue.OWNER)]
        sample = Sample(report_sha256="", merkle_root="", population=1, entries=entries)
        review = Review(marks={entry.id: Mark(verdict="clean") for entry in entries})
        report = report_with(profile=replace(FACTS.profile, name="strict"))
        assert bool(judged(report, sample, review).shortfalls) == blocks
