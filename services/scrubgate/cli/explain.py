from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from rich.text import Text

from scrubgate.cli.options import ANY_PATH, claim_options, json_option
from scrubgate.cli.places import readable_source
from scrubgate.cli.summary import print_holds
from scrubgate.cli.terminal import console, counted, one_line, print_json, printable
from scrubgate.errors import UsageProblem

if TYPE_CHECKING:
    from scrubgate.v1.orchestrator_pb2 import Explained

_DETECTORS = {
    "detector_a": "rule",
    "detector_b": "library",
    "detector_c": "span model",
    "ner-a": "name model",
    "ner-b": "small model",
    "structure": "field",
    "known": "found elsewhere",
    "owner": "owner",
}


@click.command()
@click.argument("file", type=ANY_PATH)
@claim_options
@json_option
def explain(file: Path, as_json: bool, **claim_flags: Any) -> None:
    """Show what would be removed from FILE, and by which detector.

    This prints the file's real values. A whole job may remove more, since it learns from every file.
    """
    from scrubgate.cli.buckets import Source, as_place
    from scrubgate.cli.claim_files import build_claim
    from scrubgate.cli.running import run_job
    from scrubgate.custody import ephemeral_deal
    from scrubgate.v1.orchestrator_pb2 import MODE_EXPLAIN

    source = readable_source(file)
    if source.is_dir():
        raise UsageProblem(f"{file} is a folder: explain takes one file, and `scrub --dry-run` a folder.")
    segments: list[Explained] = []
    result = run_job(
        MODE_EXPLAIN,
        build_claim(**claim_flags),
        ephemeral_deal(),
        Source(source, as_place(source)),
        None,
        segments.append,
    )
    if as_json:
        print_json(result | {"removals": [removal for each in segments for removal in _removals(each)]})
        return
    say = console().print
    for segment in segments:
        say(_highlighted(segment))
    if segments:
        replaced = counted(sum(len(each.removals) for each in segments), "value")
        say(f"\n{replaced} would be replaced.", style="bold")
    for name in result["shipped_as"]:
        say(f"The file would ship as {one_line(name)}")
    if not result["shipped_as"]:
        say("The file would be held.", style="bold")
    print_holds(result["holds"])
    for mention in result["sensitive"]:
        record = f", record {mention['record']}" if mention["record"] else ""
        say(f"Sensitive ({mention['category']}{record}): {_quoted(mention)}")
    for hit in result["gate_hits"]:
        say(f"Still there after cleaning ({hit['reason']}, {hit['kind']}): {_quoted(hit)}")


def _quoted(found: dict[str, str]) -> str:
    return one_line(f"«{found['value']}» in: {found['context']}")


def _highlighted(segment: "Explained") -> Text:
    line, position = Text(), 0
    for prefix in filter(None, (segment.place and f"part {segment.place}", segment.label)):
        line.append(f"{one_line(prefix)}: ", style="dim")
    for removal in segment.removals:
        line.append(printable(segment.text[position : removal.start]))
        line.append(f"«{printable(segment.text[removal.start : removal.end])}»", style="bold red")
        line.append(f"({removal.kind}: {', '.join(_finders(removal.sources))})", style="cyan")
        position = removal.end
    return line.append(printable(segment.text[position:].rstrip("\r\n")))


def _removals(segment: "Explained") -> list[dict[str, object]]:
    return [
        {
            "part": segment.place,
            "label": segment.label,
            "value": segment.text[removal.start : removal.end],
            "kind": removal.kind,
            "found_by": removal.sources.split(),
            "replacement": removal.replacement,
        }
        for removal in segment.removals
    ]


def _finders(sources: str) -> list[str]:
    named = [source.partition(":") for source in sources.split()]
    found = [f"{_DETECTORS[detector]} {rule}".strip() for detector, _, rule in named]
    return [finder for finder in found if finder != _DETECTORS["known"]] or found
