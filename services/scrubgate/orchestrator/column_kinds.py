"""Has the detector say what each column holds, from a sample of its values."""

import json
from collections.abc import Iterator, Sequence

from scrubgate.orchestrator.calls import Batch, in_calls, stored
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.findings import Findings
from scrubgate.orchestrator.items import Held, Item
from scrubgate.orchestrator.shelf import Slot
from scrubgate.step_names import Step
from scrubgate.v1.detector_pb2 import ClassifyRequest
from scrubgate.wire import pack, unpack

_ITEMS_AT_ONCE = 256


def classify(context: Context, items: Sequence[Item], findings: Findings | None) -> None:
    for first in range(0, len(items), _ITEMS_AT_ONCE):
        some = items[first : first + _ITEMS_AT_ONCE]
        slots = dict(_without_an_earlier_answer(context, some, findings)) if findings else {}
        # The survey has had the last word. A column that was classified anew would miss its findings.
        if context.step is Step.REWRITE:
            continue
        calls = in_calls(context, stored(context, slots if findings else some, "samples"))
        is_final = True
        for columns in calls:
            is_final &= _ask(context, columns)
        if findings:
            answers = {
                slot: json.dumps([is_final, item.column_kinds]).encode() for item, slot in slots.items()
            }
            findings.shelf.put(answers)


def _without_an_earlier_answer(
    context: Context, items: Sequence[Item], findings: Findings
) -> Iterator[tuple[Item, Slot]]:
    samples = {item: b"".join(context.store.read(item.stream("samples"))) for item in items}
    if not (slots := {item: findings.slot(each) for item, each in samples.items() if each}):
        return
    for (item, slot), answer in zip(slots.items(), findings.shelf.get([*slots.values()]), strict=True):
        is_final, kinds = json.loads(answer) if answer else (False, {})
        if is_final or context.step is Step.REWRITE:
            item.column_kinds = kinds
        else:
            yield item, slot


def _ask(context: Context, columns: list[Batch]) -> bool:
    """False if a later job should ask again."""
    samples = pack(
        sample._replace(record=number)
        for number, column in enumerate(columns)
        for sample in unpack(column.segments)
    )
    try:
        reply = context.workers.ask(context.workers.detector.Classify, ClassifyRequest(samples=samples))
    except Held:  # The same text comes round again in the survey, where it can be held.
        return False
    for number, column in enumerate(columns):
        if number in reply.kinds:
            column.item.column_kinds[column.segments.hint_table[0].path] = reply.kinds[number]
    return not reply.has_a_model_failed
