"""Writes clean/__linkage__, through the gates like any file."""

import time
from collections.abc import Iterable, Iterator
from itertools import filterfalse, islice
from pathlib import Path

from deid_engine import stand_ins
from deid_engine.anonymity.classes import K
from deid_engine.identity.digests import DigestTable
from deid_engine.identity.graph import Graph
from deid_engine.identity.linkage import Linkage, Traits
from deid_engine.identity.threads import Message
from deid_engine.report.facts import LinkageFacts
from deid_engine.report.manifest import LINKAGE_FOLDER, ManifestEntry
from scrubgate.orchestrator import generated, output
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.exclusion import may_name_one
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.lookalikes import Lookalikes
from scrubgate.orchestrator.sightings import notes_on

_LINES_IN_A_CHUNK = 2000


def write_linkage(
    context: Context, graph: Graph, ids: DigestTable, shipped: Iterable[Item], clean: Path
) -> tuple[LinkageFacts, list[ManifestEntry]]:
    linkage = Linkage(graph, ids, time.time_ns())
    lookalikes = Lookalikes()
    messages = [message for item in shipped for message in _read_notes(context, item, linkage, lookalikes)]
    counts = linkage.check_risk(max(K, context.policy.k_anonymity or K))
    facts = LinkageFacts(status="too_risky", people=counts.people, cut=counts.cut, spread=counts.spread)
    if counts.is_too_risky:
        return facts, []
    mentions = linkage.mention_lines(messages)
    files = [
        generated.in_the_store(context, name, _in_chunks(lines))
        for name, lines in (("people.jsonl", linkage.people_lines()), ("mentions.jsonl", iter(mentions)))
    ]
    # A person id's digits may happen to read as a number of some kind.
    person_ids = linkage.person_ids()
    del linkage
    context.invented.update(person_ids)
    lookalikes.update(person_ids)
    if not all(generated.passes_the_gates(context, file, lookalikes) for file in files):
        return facts._replace(status="held"), []
    entries = [
        output.write_file(clean, f"{LINKAGE_FOLDER}/{file.name}", file.read(), output.NO_TIME)
        for file in files
    ]
    return facts._replace(status="written", mentions=len(mentions)), entries


def _read_notes(context: Context, item: Item, linkage: Linkage, lookalikes: Lookalikes) -> Iterator[Message]:
    subjects: dict[int, bytes | str] = {}
    traits: dict[int, Traits] = {}
    for notes in notes_on(context.store, item):
        excluded = context.exclusions
        linkage.add_stand_ins(
            each for each in notes.written if not (excluded and may_name_one(excluded, *each[:2]))
        )
        lookalikes.update(filterfalse(stand_ins.SHAPE.match, (new for _, _, new in notes.written)))
        subjects |= notes.subjects
        traits |= notes.traits
        for record in (*notes.subjects, *notes.traits):  # Either may be complete first.
            if record in subjects and record in traits:
                linkage.add_row(subjects.pop(record), traits.pop(record))
        yield from (each for record, each in notes.messages.items() if record not in item.held_records)
    context.store.drop(item.stream("notes"))


def _in_chunks(lines: Iterator[str]) -> Iterator[bytes]:
    return iter(lambda: "".join(islice(lines, _LINES_IN_A_CHUNK)).encode(), b"")
