"""Our own model: a few layers of 8-bit weights, run by onnxruntime. `training/` makes it."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from deid_engine.kinds import Kind
from scrubgate.detector.models.model import Offsets
from scrubgate.detector.models.spans import Probabilities

NETWORK_FILE, VOCABULARY_FILE = "model.onnx", "vocab.txt"
KINDS = (
    Kind.NAME, Kind.ORG, Kind.LOCATION, Kind.ADDRESS, Kind.PHONE, Kind.ACCOUNT, Kind.SECRET, Kind.EMAIL,
    Kind.URL_PARAM,
)  # fmt: skip
LABELS = ("O", *(f"{place}-{kind}" for kind in KINDS for place in "BI"))

# The vocabulary has no capitals, accents or line breaks, so the network is told how each token looks.
_CASES, _ACCENTS, _GAPS = 3, 2, 3
LOOKS = _CASES * _ACCENTS * _GAPS
# Each mark of `-----` is a token, and a few say as much as all.
_MARKS_READ = 5
_RULED_LINE = re.compile(rf"([-_=*~#.])\1{{{_MARKS_READ},}}")


class Encoder:
    def __init__(self, vocabulary: Path) -> None:
        # No token is registered as special, so a text that spells `[SEP]` stays text.
        self._tokenizer = Tokenizer(models.WordPiece.from_file(str(vocabulary), unk_token="[UNK]"))
        self._tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True)
        self._tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        self._first, self._last = (
            (self._tokenizer.token_to_id(mark) or 0) * LOOKS for mark in ("[CLS]", "[SEP]")
        )

    def encode(self, text: str) -> tuple[list[int], Offsets]:
        """Each token is one number, made of its id and its look."""
        text = _RULED_LINE.sub(lambda line: line[0][:_MARKS_READ].ljust(len(line[0])), text)
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        offsets = encoding.offsets
        ends = [0, *(end for _, end in offsets)]
        rows = zip(encoding.ids, offsets, ends, strict=False)
        return [
            each * LOOKS + _look(text[before:start], text[start:end]) for each, (start, end), before in rows
        ], offsets

    def inputs(
        self, window: Sequence[int] | NDArray[np.int64]
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The ids and the looks."""
        return np.divmod(np.array([self._first, *window, self._last], np.int64), LOOKS)


@lru_cache(1 << 16)
def _look(gap: str, token: str) -> int:
    case = 2 if len(token) > 1 and token.isupper() else token[:1].isupper()
    is_accented = not token.isascii() and token.isalpha()
    spacing = 2 if "\n" in gap or "\t" in gap else bool(gap)
    return (spacing * _ACCENTS + is_accented) * _CASES + case


class Small:
    labels: Sequence[str] = LABELS
    window = 126
    margin = 8
    bands: Sequence[float] = (0.02, 0.15, 0.4)  # Its faintest doubts are what the cascade follows up.

    def __init__(self, home: Path) -> None:
        import onnxruntime

        self._encoder = Encoder(home / VOCABULARY_FILE)
        self.encode = self._encoder.encode
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # It would plan anew for each length of window.
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(
            str(home / NETWORK_FILE),
            options,
            ["CPUExecutionProvider"],
            disabled_optimizers=["SkipLayerNormFusion"],  # Slower than the two steps that it replaces.
        )
        self._pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))

    def classify(self, windows: Sequence[Sequence[int]]) -> list[Probabilities]:
        return list(self._pool.map(self._forward, windows))

    def _forward(self, window: Sequence[int]) -> Probabilities:
        """Alone: activations are rounded on one scale, which in a batch would depend on the other texts."""
        ids, looks = self._encoder.inputs(window)
        inputs = {"ids": ids[None], "looks": looks[None], "places": np.arange(len(ids))[None]}
        answer: Probabilities = self._session.run(None, inputs)[0][0, 1:-1]
        return answer
