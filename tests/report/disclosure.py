"""Looks for what a report, its page and the metrics must never show."""

import json
import re

FEW = range(1, 11)
# Numbers that are settings, versions or the engine's own figures. `bytes` is in the manifest for all to see.
NOT_COUNTS_OF_THE_DATA = re.compile(
    r"/privacy/(canaries|benchmark)/.*|/privacy/coverage/open|/privacy/kAnonymity/k"
    r"|/privacy/intruder/surrogates/folds|/profile/standInDigits|/dataCard/bytes"
    r"|/workflow/\w+/(median|p90)"  # These measure a usual case. Their sample is the count.
    r"|/provenance/(manifest/version|confinement/\w+/landlockAbi)"
)
SHARE = re.compile(r".*/(share|shareUnderK|kept|shares/\w+)")
OF_THE_CASES = re.compile(r"/workflow/(.*/(count|sample|cases)|(functions|outcomes|activities)/\w+)")
COUNT_ON_THE_PAGE = re.compile(
    r'(?:class="number">|<strong>|<text[^>]*>)(?:10|[1-9])\+?(?:<| cases)'
    r"|(?<![\d,.–])(?<!1 to )(?:10|[1-9]) (?:files|times|cases|rows|people|cells|values|terms|names)\b"
)


def leaves(tree, path=""):
    if not isinstance(tree, dict | list):
        yield path, tree
        return
    for key, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
        yield from leaves(child, f"{path}/{key}")


def small_counts(report):
    """The places that state one, or give one as a share of a whole or as the rest of it."""
    found = dict(leaves(report))
    floors = {"kMin": (1, report["privacy"]["kAnonymity"]["k"]), "score": (1,)}
    for path, value in found.items():
        parent, _, key = path.rpartition("/")
        if isinstance(value, bool | str | None) or NOT_COUNTS_OF_THE_DATA.fullmatch(path):
            continue
        if SHARE.fullmatch(path):
            if whole := found.get(f"{parent}/of") or found.get(f"{parent}/joins"):
                yield from (path for part in (value, 1 - value) if round(part * whole) in FEW)
        elif (value in FEW and value not in floors.get(key, ())) or (
            OF_THE_CASES.fullmatch(path) and value and (found["/workflow/cases"] or 0) - value in FEW
        ):
            yield path
    workflow = report.get("workflow", {})
    listed = sum(each["records"] or 0 for each in workflow.get("systems", ()))
    if isinstance(workflow.get("records"), int) and workflow["records"] - listed in FEW:
        yield "/workflow/records"


def disclosures(report, page, values=()):
    texts = {"report": json.dumps(report, ensure_ascii=False), "page": page}
    # The benchmark is of invented files.
    about_the_data = re.sub(r'(?s)<section id="benchmark".*?</section>', "", page)
    return [
        *(f"{value} in the {name}" for name, text in texts.items() for value in values if _has(text, value)),
        *small_counts(report),
        *COUNT_ON_THE_PAGE.findall(about_the_data),
    ]


def _has(text, value):
    return value.casefold() in text.casefold()


def places_that_follow(reports):
    """Of reports that differ in one small count. A rounded figure may take one step, and no more."""
    flat = [dict(leaves(report)) for report in reports]
    return sorted(path for path in set().union(*flat) if len({repr(each.get(path)) for each in flat}) > 2)
