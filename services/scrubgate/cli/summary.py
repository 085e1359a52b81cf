"""What `scrub` prints when it ends."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.filesize import decimal

from scrubgate import holds
from scrubgate.cli.terminal import console, counted, one_line, table, warn

Result = Mapping[str, Any]

_PROTECTIONS = {"no_new_privs": "no_new_privs", "seccomp": "seccomp", "landlock_abi": "Landlock"}
_HOLDS_SHOWN = 30
_MEDIA = (
    ("pictures", "picture", "cleaned"),
    ("sounds", "recording", "cleaned"),
    ("videos", "video", "cleaned"),
    ("faces_blurred", "face", "blurred"),
    ("codes_covered", "machine-readable code", "covered"),
)
_LINKAGE = {
    "written": "{listed:,} people listed, {cut:,} left out as too rare",
    "too_risky": "no table, since {cut:,} of {people:,} people have too few alike (see `k_anonymity`)",
    "held": "no table, since a gate objected to it",
    "off": "no table, since the profile forbids one",
}
_CONCEALED = {
    "Cleaned, and still hidden": {"hidden_sheet": "sheet", "hidden_slide": "slide"},
    "Deleted outright": {
        "tracked_deletion": "tracked deletion",
        "cropped_picture": "cropped picture margin",
        "covered_text": "covered text",
    },
}


def print_summary(result: Result, source: object) -> None:
    say, out = console().print, result["out"]
    shipped = result["shipped"]
    total = counted(result["source"]["files"], "file")
    say(
        f"Shipped {shipped['files']:,} of {total} ({decimal(shipped['bytes'])}) to {out}/clean",
        style="bold",
    )
    say(f"Removed: {_by_kind(result['removed'])}")
    if (text := result.get("characters")) and text["reused"]:
        say(f"Reused: earlier jobs had detected in {text['reused'] * 100 // text['read']}% of the text")
    if (owner := result.get("owner")) and owner["terms"]:
        say(f"Owner: {counted(owner['removed'], 'mention')} of {counted(owner['terms'], 'term')} removed")
    if media := _media(result.get("media", {})):
        say(f"Media: {media}")
    for heading, names in _CONCEALED.items():
        if found := [
            counted(count, names[key]) for key, count in result["concealed"].items() if key in names
        ]:
            say(f"{heading}: {', '.join(found)}")
    if result["sensitive_flagged"]:
        say(f"Shipped, but flagged as sensitive: {_by_kind(result['sensitive_flagged'])}")
    for line in (*_on_people(result), *_on_the_workflow(result.get("workflow"))):
        say(line)
    if result["credentials"]:
        say(f"Credentials in the source, so rotate these: {_by_kind(result['credentials'])}", style="yellow")
    say(f"Malware scan: {_scan(result['malware_scan'])}")
    _print_held(result["holds"], out, source)
    say(
        f"Deal: {result['deal']} (keep it private)"
        if result["deal"]
        else "Deal: ephemeral, and now forgotten"
    )
    say(f"Report: {out}/clean/__report__/deid_report.html")
    if result["deal"]:
        say(f"Check a sample, and release it: scrubgate review {shlex.quote(str(out))}")
    say(f"Send clean/ and, by another route, {result['public_key'] or 'the signing.pub of the cluster'}")
    say("The recipient runs: scrubgate verify clean --public-key signing.pub")


def _print_held(held: Mapping[str, Mapping[str, int]], out: str, source: object) -> None:
    say = console().print
    if not any(held.values()):
        say("Held: nothing")
        return
    say("Held:", style="yellow")
    for unit, counts in held.items():
        for code, count in counts.items():
            say(f"  {counted(count, unit.removesuffix('s'))}, {code}: {holds.describe(code).cause}")
    say(f"  Which, and what to do: {shlex.join(['scrubgate', 'held', out, str(source)])}")


def _on_people(result: Result) -> Iterator[str]:
    earlier, anonymity = result["earlier_runs"], result["k_anonymity"]
    if earlier["recalled"]:
        yield f"Removed again, as earlier runs of this deal did: {counted(earlier['recalled'], 'value')}"
    if earlier["lifted"]:
        yield f"Removed by earlier runs, but now kept by the policy: {counted(earlier['lifted'], 'value')}"
    if linkage := result["linkage"]:
        yield "Linkage: " + _LINKAGE[linkage["status"]].format(
            **linkage, listed=linkage["people"] - linkage["cut"]
        )
    if cost := anonymity["enforced"]:
        yield (
            f"k = {anonymity['k']} in {counted(anonymity['tables'], 'table')}: "
            f"{counted(cost['generalised_cells'], 'cell')} generalised, "
            f"{counted(cost['suppressed_rows'], 'row')} without quasi-identifiers"
        )
    elif (spread := anonymity["spread"]) and spread["rows_under_k"]:
        yield (
            f"Rare rows: {spread['rows_under_k']:,} of {spread['rows']:,} "
            f"have fewer than {anonymity['k']} alike (`k_anonymity` in --policy mends that)"
        )
    if result["phi"]["over"]:
        yield (
            "The source looks like health records"
            + ", some under 42 CFR Part 2" * result["phi"]["part2_over"]
        )
    elif result["phi"]["part2_over"]:
        yield "The source may hold records under 42 CFR Part 2"


def warn_of_held_one_pagers(result: Result) -> None:
    if held := result.get("one_pagers", {}).get("held"):
        warn(f"The gates held {counted(held, 'one-pager')}, for a value that the source has too.")


def warn_of_weaknesses(result: Result) -> None:
    warn_of_held_one_pagers(result)
    services = result["confinement"].values()
    if lacking := [name for key, name in _PROTECTIONS.items() if not all(each[key] for each in services)]:
        remedy = " `--launcher docker` keeps them from your files." if result["launcher"] == "process" else ""
        warn(
            f"The services ran without {' and '.join(lacking)}, which this kernel lacks; "
            f"the report says so.{remedy}"
        )
    if result["failed_detectors"]:
        warn("A model failed on some text, which only the other detectors read; the report says so.")
    if result["detectors"] == "rules":
        warn("Rules alone miss a name that no header, column or label gives away.")


def warn_of_unused_rules(result: Result) -> None:
    if result["unused_rules"]:
        warn(f"These rules of the policy matched nothing: {one_line(', '.join(result['unused_rules']))}")


def print_preview(result: Result) -> None:
    screen = console()
    screen.print(f"Dry run over {counted(result['files'], 'file')}. Nothing was written.", style="bold")
    screen.print(f"Would remove: {_by_kind(result['removed'])}")
    if result["columns"]:
        columns = table("File", "Column", "Kind", "Count")
        for row in result["columns"]:
            columns.add_row(one_line(row["file"]), one_line(row["column"]), row["kind"], f"{row['count']:,}")
        screen.print("\nBy column:", columns, sep="\n", soft_wrap=False)
    if result["most_spread"]:
        values = table("Value", "Kind", "Files", "Count", "First found")
        for row in result["most_spread"]:
            values.add_row(
                one_line(row["value"]), row["kind"], str(row["files"]), str(row["count"]), _origin(row)
            )
        heading = "\nMost widely spread (list a false one under allow_terms in --policy):"
        screen.print(heading, values, sep="\n", soft_wrap=False)
    if result["likely_owner_terms"]:
        screen.print(
            f"\nLikely to name the data's owner: {one_line(', '.join(result['likely_owner_terms']))}"
        )
    screen.print(
        "\nWould hold, before the gates:" if result["holds"] else "\nWould hold nothing before the gates."
    )
    print_holds(result["holds"][:_HOLDS_SHOWN])
    if len(result["holds"]) > _HOLDS_SHOWN:
        screen.print("  and more; --json lists up to 1,000.")


def print_holds(listed: Sequence[Result]) -> None:
    """Grouped by reason, so that each cause and remedy is said once."""
    say = console().print
    for code in dict.fromkeys(hold["reason"] for hold in listed):
        cause, remedy = holds.describe(code)
        say(f"{one_line(code)}: {cause}", style="yellow")
        for hold in listed:
            if hold["reason"] == code:
                say(f"  {one_line(hold['file'] or '(name unknown)')}{_place(hold)}")
        say(f"  Remedy: {remedy}")


def _place(hold: Result) -> str:
    steps = [f"part {'.'.join(map(str, hold['part']))}"] if hold["part"] else []
    if hold["unit"] == "record":
        steps.append(f"record {hold['record']}" if hold["record"] else "a line")
    return f" ({', '.join(steps)})" if steps else ""


def _origin(row: Result) -> str:
    if not (origin := row["origin"]):
        return "the policy, a name or a login"
    spelling = f" as {origin['as']}" if origin["as"] != row["value"] else ""
    return one_line(f"{origin['file']}{spelling} ({origin['found_by']})")


def _on_the_workflow(score: Result | None) -> Iterator[str]:
    if not score:
        return
    before, after = score["joins"]["before"], score["joins"]["after"]
    band = "not measured" if score["band"] == "Not measured" else f"band {score['band']}"
    log = (
        "a gate held the log" if score["log"] == "held" else f"{counted(score['events'], 'event')} in the log"
    )
    yield (
        f"Workflow: {band}; {counted(score['cases'], 'case')}, {score['multi_system']:,} across systems, "
        f"{score['with_outcome']:,} with an outcome; {after:,} of {counted(before, 'join')} kept; {log}"
    )
    if score["metrics"] == "held":
        yield "A gate held metrics.json, but the report has the same figures"


def _media(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{counted(counts[key], noun)} {done}" for key, noun, done in _MEDIA if counts.get(key))


def _scan(scan: Result) -> str:
    if not scan["ran"]:
        return "none ran (`scrubgate doctor` says how to get one)"
    return ", ".join(["ran", *(f"{name} {scan[name]}" for name in ("engine", "signatures") if name in scan)])


def _by_kind(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items()) or "nothing"
