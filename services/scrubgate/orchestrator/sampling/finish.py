"""Has the models read a slice of the shipped text again, and seals the sample."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from deid_engine.report.manifest import ENVELOPE_FILE, REPORT_FOLDER
from deid_engine.report.schema import Report
from scrubgate.desk import sample
from scrubgate.desk.sample import Entry, Queue, Sample
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Held
from scrubgate.orchestrator.sampling.draws import QUEUE_SIZES, SECOND_READ_WINDOWS
from scrubgate.orchestrator.sampling.sheet import new_id
from scrubgate.spans import stretches_of
from scrubgate.v1.detector_pb2 import RereadRequest, RereadResponse
from scrubgate.wire import FileFailure

_SHARE_READ_AGAIN = 0.02


def write_sample(context: Context, out: Path, report: Report, data_key: bytes) -> None:
    draws = context.draws
    windows = draws.entries(Queue.SAMPLE)
    # From the far end, which in a large copy is text that the sample does not show.
    hits, verifier = _read_again(context, windows[::-1][: _windows_to_read_again(context)])
    context.tally.figures.update(windows=draws.population, second_read_hits=len(hits))
    queued = [entry for queue in QUEUE_SIZES for entry in draws.entries(queue)]
    drawn = Sample(
        report_sha256=hashlib.sha256(
            (out / "clean" / REPORT_FOLDER / ENVELOPE_FILE).read_bytes()
        ).hexdigest(),
        merkle_root=report["provenance"]["manifest"]["merkleRoot"],
        population=draws.population,
        entries=[*windows[: draws.size], *hits[: QUEUE_SIZES[Queue.SECOND_READ]], *queued],
        verifier=verifier,
    )
    (out / sample.FILE).write_bytes(drawn.sealed(data_key))


def _windows_to_read_again(context: Context) -> int:
    """In step with what the models read in this run, so that a refresh stays cheap."""
    reused = context.tally.figures["reused_characters"] / sample.WINDOW_CHARS
    share = int((context.draws.population - reused) * _SHARE_READ_AGAIN)
    return min(max(share, 0 if reused else 1), SECOND_READ_WINDOWS)


def _read_again(context: Context, windows: list[Entry]) -> tuple[list[Entry], str]:
    """It can hold nothing, so a detector that fails here costs only these items."""
    texts = list(map(_without_replacements, windows))
    try:
        untrusted: RereadResponse = context.workers.ask(
            context.workers.detector.Reread, RereadRequest(texts=texts)
        )
        stretches = stretches_of(untrusted.hits, texts)
    except (Held, FileFailure):
        context.tally.figures["second_read_failed"] = 1
        return [], ""
    by_value = {
        texts[index][start:end]: windows[index].model_copy(
            update={"id": new_id(), "queue": Queue.SECOND_READ, "doubted": (start, end)}
        )
        for index, start, end, _ in stretches
        if _is_news(context, windows[index], start, end)
    }
    return list(by_value.values()), untrusted.verifier


def _without_replacements(window: Entry) -> str:
    def pieces() -> Iterator[str]:
        position = 0
        for start, end in window.replaced:
            yield text[position:start] + " " * (end - start)
            position = end
        yield text[position:]

    text = window.whole
    return "".join(pieces())


def _is_news(context: Context, window: Entry, start: int, end: int) -> bool:
    """At the ends of the context lie pieces of words and of stand-ins."""
    first = len(window.before)
    is_inside = start < first + len(window.text) and end > first
    return is_inside and not context.exemptions.within(window.whole)(start, end)
