"""Writes the claim's one-pagers beside the report, through the gates like any file."""

import unicodedata
from collections.abc import Sized
from pathlib import Path

from deid_engine.report.manifest import REPORT_FOLDER, ManifestEntry
from scrubgate import one_pagers
from scrubgate.errors import JobFailure
from scrubgate.holds import Reason
from scrubgate.orchestrator import detection, generated, output
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.gates import gate_hits
from scrubgate.orchestrator.items import Held
from scrubgate.orchestrator.lookalikes import Lookalikes
from scrubgate.v1.detector_pb2 import FreezeRequest


def check_one_pagers(context: Context) -> None:
    """Raises JobFailure, before any of the source is read. It leaves the detector with no known values."""
    if not context.claim.one_pagers:
        return
    detection.configure(context)
    context.workers.insist(context.workers.detector.Freeze, FreezeRequest())
    for name, text in context.claim.one_pagers.items():
        if fault := _fault_in_name(context, name):
            raise JobFailure(f"The name of a one-pager {fault}, so change it in the claim.")
        if fault := _first_fault(context, text, files_of(context, name, text)):
            raise JobFailure(f"The one-pager `{name}` {fault}, so change its text in the claim.")


def write_one_pagers(context: Context, clean: Path) -> tuple[list[ManifestEntry], dict[str, object]]:
    """With what `scrub-report.json` says of them."""
    passing = passing_one_pagers(context)
    entries = [
        output.write_file(clean, f"{REPORT_FOLDER}/{file}", [content], output.NO_TIME)
        for files in passing
        for file, content in files.items()
    ]
    return entries, summary_of(context, passing)


def passing_one_pagers(context: Context) -> list[dict[str, bytes]]:
    """Each one's files. The gates know the source's values by now, and a hit costs only the one-pager."""
    passing = []
    for name, text in context.claim.one_pagers.items():
        files = files_of(context, name, text)
        if not (_fault_in_name(context, name) or _first_fault(context, text, files)):
            passing.append(files)
    return passing


def summary_of(context: Context, passing: Sized) -> dict[str, object]:
    asked = len(context.claim.one_pagers)
    return {"one_pagers": {"written": len(passing), "held": asked - len(passing)}} if asked else {}


def files_of(context: Context, name: str, text: str) -> dict[str, bytes]:
    try:
        untrusted = context.workers.lay_out(one_pagers.blocks(text))
    except Held as held:
        raise JobFailure(f"The one-pager `{name}` could not be laid out ({held.code}).") from None
    if untrusted.pdf:
        return {f"{name}.md": one_pagers.markdown(text).encode(), f"{name}.pdf": untrusted.pdf}
    lacking = next((each for each in text if ord(each) == untrusted.unshowable), None)
    if untrusted.is_too_long or lacking is None:
        raise JobFailure(f"The one-pager `{name}` does not fit one page, so shorten it or its longest word.")
    character = f"U+{ord(lacking):04X} {unicodedata.name(lacking, '')}".strip()
    raise JobFailure(f"The one-pager `{name}` has a character that its font cannot show: {character}.")


def _fault_in_name(context: Context, name: str) -> str | None:
    return _fault(context, "", name.encode(), media_type="text/x-path")


def _first_fault(context: Context, text: str, files: dict[str, bytes]) -> str | None:
    """The bare words are read too, since an escape or the end of a line may lie inside a value."""
    words = "\n".join(block.text for block in one_pagers.blocks(text))
    forms = {"words.txt": words.encode(), **files}
    return next(filter(None, (_fault(context, name, content) for name, content in forms.items())), None)


def _fault(context: Context, name: str, content: bytes, media_type: str = "") -> str | None:
    item = generated.in_memory(name, content, media_type)
    try:
        hits = list(gate_hits(context, item, item.read(), Lookalikes()))
    except Held as held:
        return f"cannot be read by the gates ({held.code})"
    if any(hit.reason == Reason.OWNER_IDENTITY for hit in hits):
        return "has one of the owner's terms"
    return f"has a value of kind {hits[0].kind}" if hits else None
