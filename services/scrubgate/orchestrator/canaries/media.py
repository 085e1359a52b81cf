"""The picture, scan, call and video canaries. Only those run whose kind the source holds."""

import functools
import secrets
from collections.abc import Iterable
from random import Random

from deid_engine.report.facts import CanaryCount
from scrubgate.orchestrator.canaries.shadows import MEDIA_KINDS, planted_shadow
from scrubgate.orchestrator.canaries.trial import (
    BlindGate,
    Unequipped,
    added,
    planted,
    scrub,
    throwaway_context,
)
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Item

# OCR and speech models misread a value now and then. A gate that is blind misses fresh ones too.
_TRIES = 3


def run_media_canaries(
    context: Context, items: Iterable[Item], earlier: dict[str, CanaryCount]
) -> dict[str, CanaryCount]:
    """Holds the items of a kind whose canary cannot run for lack of a model or a program."""
    by_kind: dict[str, list[Item]] = {}
    for item in items:
        if item.format in MEDIA_KINDS:
            by_kind.setdefault("scan" if item.is_page else item.format, []).append(item)
    random, tries = Random(secrets.token_bytes(32)), 0
    while by_kind:
        try:
            shadows = [
                planted_shadow(name, functools.partial(planted, context, name), random) for name in by_kind
            ]
            return added(earlier, scrub(throwaway_context(context), shadows))
        except Unequipped as lack:
            for item in by_kind.pop(lack.modality):
                item.hold = lack.code
        except BlindGate:
            if (tries := tries + 1) == _TRIES:
                raise
    return earlier
