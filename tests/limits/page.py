"""The table in docs/limits.md, and the settings that its last column names."""

import functools
import importlib
import pkgutil
import re
from pathlib import Path
from typing import NamedTuple

from deid_engine.workflow.vocabulary import LIMITS
from scrubgate.claim import Claim, IdFormat
from scrubgate.policy import Policy

ROOT = Path(__file__).parents[2]
_FACTORS = {"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "hour": 3600}
_MODELS = {model.__name__: model for model in (Claim, IdFormat, Policy)}
_COMMANDS = {"serve": "scrubgate.cli.serve:serve", "corpus prepare": "scrubgate.cli.corpus.prepare:prepare"}


class Row(NamedTuple):
    value: int
    past_it: str


def _rows():
    lines = (ROOT / "docs/limits.md").read_text(encoding="utf-8").splitlines()
    for line in [line for line in lines if line.startswith("|")][2:]:
        *_, value, past_it, names, _ = map(str.strip, line.split("|"))
        number, _, unit = value.partition(" ")
        factor = next((factor for prefix, factor in _FACTORS.items() if unit.startswith(prefix)), 1)
        for name in names.split(", "):
            yield name.strip("`"), Row(int(number.replace(",", "")) * factor, past_it)


ROWS = dict(_rows())


def place_of(name):
    """A constant's module, and its name there."""
    module, _, constant = name.rpartition(".")
    return pkgutil.resolve_name(module if "deid_engine" in module else f"scrubgate.{module}"), constant


def value_of(name):
    owner, _, key = name.rpartition(" ")
    if owner == "workflow.json":
        return LIMITS[key]
    if owner == "clamd.conf":
        settings = (ROOT / "deploy/clamd/clamd.conf").read_text()
        number, unit = re.search(rf"^{key} (\d+)(M?)$", settings, re.MULTILINE).groups()
        return int(number) << (20 if unit else 0)
    if owner in _MODELS:
        return _MODELS[owner].model_fields[key].metadata[-1].max_length
    if owner in _COMMANDS:
        [option] = [each for each in pkgutil.resolve_name(_COMMANDS[owner]).params if key in each.opts]
        return option.default << (30 if key.endswith("-gib") else 0)
    return getattr(*place_of(name)) if "." in name else Claim.model_fields[name].default


def lower(monkeypatch, name, value):
    """Also in every module that imports it. One that did so only later would keep the lowered value."""
    module, constant = place_of(name)
    before = getattr(module, constant)
    for each in [module, *map(importlib.import_module, _modules_that_name(constant, module.__name__))]:
        if vars(each).get(constant) is before:
            monkeypatch.setattr(each, constant, value)


def _modules_that_name(constant, home):
    importing = re.compile(rf"^from {re.escape(home)} import (?:\([^)]*|.*)\b{constant}\b", re.MULTILINE)
    return [name for name, source in _sources().items() if importing.search(source)]


@functools.cache
def _sources():
    return {
        ".".join(path.relative_to(ROOT / top).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path.read_text()
        for top in ("engine", "services")
        for path in (ROOT / top).rglob("*.py")
    }
