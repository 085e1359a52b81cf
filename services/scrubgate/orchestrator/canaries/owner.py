"""An invented owner, planted in several spellings. It runs in every job that has owner terms."""

import dataclasses
import secrets
from random import Random

from deid_engine.hits import Detector
from scrubgate.errors import JobFailure
from scrubgate.holds import Reason
from scrubgate.orchestrator.canaries.trial import throwaway_context
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.gates import gate_hits
from scrubgate.orchestrator.items import Held, Item, SourceFile
from scrubgate.orchestrator.lookalikes import Lookalikes
from scrubgate.orchestrator.pipeline import Pipeline


def run_owner_canary(job: Context) -> None:
    """Raises JobFailure. It leaves the detector configured for the canary, not for the job."""
    random = Random(secrets.token_bytes(32))
    name = "".join(random.choice("kvzqxj") + random.choice("aeou") for _ in range(5))
    spellings = [
        name.upper(),
        f"my{name}db",
        name[:4] + name[5] + name[4] + name[6:],
        f"%{ord(name[0]):x}{name[1:]}",
    ]
    content = "".join(f"# {spelling}\n" for spelling in spellings).encode()
    context = throwaway_context(job)
    context = dataclasses.replace(context, claim=context.claim.model_copy(update={"owner_terms": (name,)}))
    file = SourceFile(
        f"{name}.ini", Item(name=f"{name}.ini", read=lambda: iter([content]), size=len(content))
    )
    pipeline = Pipeline(context, [file])
    pipeline.read()
    pipeline.survey()
    try:
        hits = [
            hit
            for hit in gate_hits(context, file.item, [content], Lookalikes())
            if hit.reason == Reason.OWNER_IDENTITY
        ]
    except Held as held:
        raise _failure(f"the gates could not read it ({held.code})") from None
    if not {hit.reading.text[hit.start : hit.end] for hit in hits}.issuperset(spellings):
        raise _failure("the re-check is blind to a spelling")
    shipped = [file.clean_path + b"".join(chunks).decode() for _, chunks in pipeline.cleaned()]
    if not shipped or name[6:] in shipped[0].lower():
        raise _failure("a spelling survived the scrub")
    if context.tally.hits[Detector.OWNER] <= len(spellings):  # One more is in the file's name.
        raise _failure("only a model found a spelling")


def _failure(what: str) -> JobFailure:
    return JobFailure(f"The owner canary failed: {what}.")
