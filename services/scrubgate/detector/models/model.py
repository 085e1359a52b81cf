"""Reads texts of any length with a network that takes windows of tokens."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from tokenizers import Tokenizer

from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from scrubgate.detector.models.spans import Probabilities, SpanDecoder

_SURROGATE = re.compile("[\ud800-\udfff]")

Offsets = Sequence[tuple[int, int]]


class Network(Protocol):
    labels: Sequence[str]
    window: int  # The most tokens read at once.
    margin: int  # Tokens at a cut edge that serve only as context.
    bands: Sequence[float]  # Words whose scores lie on two sides of one of these are in two hits.

    def encode(self, text: str) -> tuple[Sequence[int], Offsets]: ...

    def classify(self, windows: Sequence[Sequence[int]]) -> list[Probabilities]:
        """A row of label probabilities for each token. No window sees another."""
        ...


class StockNetwork:
    """One that reads the tokens of its own tokenizer, as they are."""

    tokenizer: Tokenizer
    bands: Sequence[float] = (0.15, 0.5)

    def encode(self, text: str) -> tuple[Sequence[int], Offsets]:
        encoding = self.tokenizer.encode(text, add_special_tokens=False)
        return encoding.ids, encoding.offsets


class _Window(NamedTuple):
    read: slice  # Of the text's tokens.
    keep: slice  # Of the tokens read.


class Model:
    def __init__(
        self, network: Network, detector: Detector, kinds: Mapping[str, Kind], digest: str, device: str
    ) -> None:
        self.digest = digest
        self.device = device
        self._network = network
        self._decoder = SpanDecoder(network.labels, kinds, detector, network.bands)

    def find(self, texts: Sequence[str]) -> list[list[Hit]]:
        """Each text's hits in order, weak ones included. Hits of different kinds may overlap."""
        network = self._network
        distinct = list(dict.fromkeys(texts))
        # The tokenizer refuses a lone surrogate; one character in its place keeps the offsets.
        encodings = [network.encode(_SURROGATE.sub("\ufffd", text)) for text in distinct]
        tokens = [ids for ids, _ in encodings]
        plans = [list(_windows(len(ids), network.window, network.margin)) for ids in tokens]
        answers = iter(
            network.classify([ids[w.read] for ids, plan in zip(tokens, plans, strict=True) for w in plan])
        )
        found: dict[str, list[Hit]] = {}
        for text, (_, offsets), plan in zip(distinct, encodings, plans, strict=True):
            if plan:
                probabilities = np.concatenate([next(answers)[window.keep] for window in plan])
                found[text] = self._decoder.hits(text, offsets, probabilities)
        return [list(found.get(text, ())) for text in texts]


def _windows(length: int, size: int, margin: int) -> Iterator[_Window]:
    """As few windows as will do, of even size, that between them keep every token exactly once."""
    if not length:
        return
    inner = length - 2 * margin
    count = max(1, -(-inner // (size - 2 * margin)))
    cuts = [0, *(margin + inner * n // count for n in range(1, count)), length]
    for n in range(count):
        start = max(0, cuts[n] - margin)
        yield _Window(slice(start, cuts[n + 1] + margin), slice(cuts[n] - start, cuts[n + 1] - start))
