"""Runs a case of the coverage matrix or of the evasion set through the engine, with no model.

A case has an `id` and a `text`, in which «...» marks what must go. It may have a `label`, which makes the
text a cell under that header; other texts of the same job, under `beside`; a `sensitive` category that must
be flagged at the mark, which then need not go; the `profile` whose own rules it needs; and the reason why it
is a `gap`.
"""

import json
import re
from pathlib import Path
from typing import NamedTuple

from deid_engine.passage import Passage, Role
from deid_engine.profiles import PROFILES
from deid_engine.survey import Settings, Survey


class Outcome(NamedTuple):
    is_caught: bool
    rules: set[str]  # As the matrix names them.


def load(name):
    return json.loads(Path(__file__).with_name(f"{name}.json").read_bytes())["cases"]


def unmarked(case):
    """The text, and the offset of each marked letter or digit."""
    pieces = re.split("[«»]", case["text"])
    characters = [(each, number % 2) for number, piece in enumerate(pieces) for each in piece]
    return "".join(pieces), {
        at for at, (each, is_marked) in enumerate(characters) if is_marked and each.isalnum()
    }


def run(case):
    text, marked = unmarked(case)
    label = case.get("label", "")
    passage = Passage(text, Role.FIELD if label else Role.PROSE, label, label)
    rule_groups = PROFILES[case.get("profile", "strict")].rule_groups
    survey = Survey(Settings(rule_groups=rule_groups), {}, lambda text: "en")
    detected = survey.detect([passage, *map(Passage, case.get("beside", ()))])
    survey.freeze()
    resolved = survey.resolve(passage, detected.spans[0])
    if category := case.get("sensitive"):
        mentions = [each for each in resolved.sensitive if each.category == category]
        return Outcome(any(marked & _offsets(each) for each in mentions), {f"sensitive:{category}"})
    spans = [span for span in resolved.spans if marked & _offsets(span)]
    rules = {_rule(source, span.kind) for span in spans for source in span.sources}
    return Outcome(not marked.difference(*map(_offsets, spans)), rules)


def _offsets(span):
    return set(range(span.start, span.end))


def _rule(source, kind):
    detector, _, rule = source.partition(":")
    if detector == "structure":
        return f"column:{kind}"
    if detector == "detector_b":
        return f"library:{rule}"
    return "dates" if rule.startswith("date.") else rule.removesuffix("+decoded") or detector
