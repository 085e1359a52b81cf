"""Spares a model the texts that it has already read: tables and mail headers repeat themselves."""

from collections.abc import Sequence

from deid_engine.hits import Hit
from deid_engine.survey import Model

_LONGEST_KEPT = 256
_MOST_KEPT = 200_000


def cached(model: Model) -> Model:
    kept: dict[str, list[Hit]] = {}

    def find(texts: Sequence[str]) -> list[list[Hit]]:
        if len(kept) > _MOST_KEPT:
            kept.clear()
        new = [text for text in dict.fromkeys(texts) if text not in kept]
        found = dict(zip(new, model(new), strict=True)) if new else {}
        kept.update((text, hits) for text, hits in found.items() if len(text) <= _LONGEST_KEPT)
        return [found[text] if text in found else kept[text] for text in texts]

    return find
