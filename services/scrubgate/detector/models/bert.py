"""The name model: the stock BERT forward pass over batches of windows of like length."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import BertForTokenClassification

from scrubgate.detector.models.compute import Compute, FastLinear, load_stock
from scrubgate.detector.models.model import StockNetwork
from scrubgate.detector.models.spans import Probabilities

_BATCH_TOKENS = 512


class Bert(StockNetwork):
    window = 126  # It learned from sentences: windows of 510 tokens find fewer names.
    margin = 8

    def __init__(self, home: Path, compute: Compute) -> None:
        # No token is registered as special, so a text that spells `[SEP]` stays text.
        self.tokenizer = Tokenizer(models.WordPiece.from_file(str(home / "vocab.txt"), unk_token="[UNK]"))
        self.tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
        self.tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        self._first, self._last, self._pad = map(self.tokenizer.token_to_id, ("[CLS]", "[SEP]", "[PAD]"))
        self._compute = compute
        self._stock = load_stock(BertForTokenClassification, home, compute, compute.dtype)
        self.labels: Sequence[str] = [label for _, label in sorted(self._stock.config.id2label.items())]
        for name, layer in list(self._stock.named_modules()):
            if isinstance(layer, torch.nn.Linear):
                self._stock.set_submodule(name, FastLinear(layer))

    def classify(self, windows: Sequence[Sequence[int]]) -> list[Probabilities]:
        batches = list(_batches([len(window) + 2 for window in windows]))
        results = self._compute.map(self._forward, ([windows[n] for n in batch] for batch in batches))
        answers = dict(zip(chain.from_iterable(batches), chain.from_iterable(results), strict=True))
        return [answers[n] for n in range(len(windows))]

    def _forward(self, batch: Sequence[Sequence[int]]) -> list[Probabilities]:
        longest = len(batch[0])
        rows = [
            [self._first, *window, self._last] + [self._pad] * (longest - len(window)) for window in batch
        ]
        ids = torch.tensor(rows, device=self._compute.device)
        logits = self._stock(input_ids=ids, attention_mask=ids != self._pad).logits
        answers = logits.float().softmax(-1).cpu().numpy()
        return [answer[1 : len(window) + 1] for window, answer in zip(batch, answers, strict=True)]


def _batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Indexes, longest first, so that a batch holds little padding."""
    order = sorted(range(len(lengths)), key=lambda n: -lengths[n])
    start = 0
    while start < len(order):
        end = start + _BATCH_TOKENS // lengths[order[start]]
        yield order[start:end]
        start = end
