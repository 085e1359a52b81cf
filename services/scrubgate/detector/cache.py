"""Spares a model the texts that it has already read: cells, lines and quoted replies repeat themselves."""

from collections.abc import Sequence

from deid_engine.guesses import Model
from deid_engine.hits import Hit

_MOST_CHARS = 32 << 20
_CHARS_OF_AN_ENTRY = 200  # What keeping even a short text costs.


def cached(model: Model) -> Model:
    kept: dict[str, list[Hit]] = {}
    size = 0

    def find(texts: Sequence[str]) -> list[list[Hit]]:
        nonlocal size
        if size > _MOST_CHARS:
            kept.clear()
            size = 0
        # Another call may clear what is kept while the model works.
        found = {text: kept[text] for text in texts if text in kept}
        if new := [text for text in dict.fromkeys(texts) if text not in found]:
            found.update(zip(new, model(new), strict=True))
            kept.update(found)
            size += sum(map(len, new)) + _CHARS_OF_AN_ENTRY * len(new)
        return [found[text] for text in texts]

    return find
