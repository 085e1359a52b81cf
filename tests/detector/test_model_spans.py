"""Windows and span decoding, with scripted networks in place of the real ones."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers

from deid_engine.hits import Detector
from deid_engine.kinds import Kind
from scrubgate.detector.models import Model
from scrubgate.detector.models.model import StockNetwork
from scrubgate.detector.models.spans import _ASCII_PIECE, _PIECE, SpanDecoder

LABELS = ["O", "B-PER", "I-PER", "I-ORG", "I-TEL", "I-KEY", "I-MISC"]
KINDS = {"PER": Kind.NAME, "ORG": Kind.ORG, "TEL": Kind.PHONE, "KEY": Kind.SECRET}
FIRST, NEXT = {"B-PER": 0.9}, {"I-PER": 0.9}


def decode(tokens):
    text, offsets, rows = "", [], []
    for token, chances in tokens:
        offsets.append((len(text), len(text) + len(token)))
        text += token
        rows.append([1 - sum(chances.values()), *(chances.get(label, 0) for label in LABELS[1:])])
    hits = SpanDecoder(LABELS, KINDS, Detector.SPAN_MODEL, StockNetwork.bands).hits(
        text, offsets, np.array(rows, np.float32)
    )
    assert all(hit.value == text[hit.start : hit.end] for hit in hits)
    return [(hit.value, hit.kind, round(hit.score, 2)) for hit in hits]


def names(*values):
    return [(value, "name", 0.9) for value in values]


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        ([("Hi", {}), (" Ada", FIRST), (" Quill", NEXT), (" ", NEXT)], names("Ada Quill")),
        ([("Ada", FIRST), (" Bo", FIRST)], names("Ada", "Bo")),
        ([("Ada", FIRST), ("-", NEXT), ("Bo", FIRST)], names("Ada-Bo")),
        ([("Ada", FIRST), ("\r\n", {}), ("Quill", NEXT)], names("Ada\r\nQuill")),
        ([("Ada", FIRST), ("\r\n\r\n", NEXT), ("Bo", NEXT), ("\tCy", NEXT)], names("Ada", "Bo", "Cy")),
        ([("Mc", {}), ("Quil", FIRST), ("len", {}), ("_cv", {})], names("McQuillen")),
        ([("Jose", FIRST), ("\u0301", {}), (" left", {})], names("Jose\u0301")),
        ([("Quil", FIRST), ("\u00adlen", {})], names("Quil\u00adlen")),
        ([("昨日", {}), ("田中", FIRST), ("さんが", {})], names("田中")),
        ([(' "Ada', FIRST), ('",', NEXT), (" x", {}), (" --", FIRST)], names("Ada")),
        ([(":(", {"I-TEL": 0.9}), ("555)1.", {"I-TEL": 0.9})], [("(555)1", "phone", 0.9)]),
        ([(" !hunter2#", {"I-KEY": 0.9})], [("!hunter2#", "secret", 0.9)]),
        ([("Ada", {"B-PER": 0.4, "I-PER": 0.5})], names("Ada")),
        ([("Ada", FIRST), (" said", {"I-PER": 0.2})], [*names("Ada"), ("said", "name", 0.2)]),
        ([("Ada", {"B-PER": 0.3, "I-ORG": 0.6})], [("Ada", "name", 0.3), ("Ada", "org", 0.6)]),
        ([("Ada", {"B-PER": 0.14}), (" Dutch", {"I-MISC": 0.9})], []),
    ],
)
def test_decoding(tokens, expected):
    assert decode(tokens) == expected


class NeighbourNetwork(StockNetwork):
    """Calls a word a name when it stands between `<` and `>`, so it needs context on both sides."""

    labels = LABELS
    window, margin = 7, 1

    def __init__(self):
        self.tokenizer = Tokenizer(models.WordLevel({"?": 0, "<": 1, ">": 2}, unk_token="?"))
        self.tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()

    def classify(self, windows):
        assert all(0 < len(window) <= self.window for window in windows)
        one_hot = np.eye(len(LABELS), dtype=np.float32)
        return [one_hot[[int(w[max(0, n - 1) : n + 2] == [1, 0, 2]) for n in range(len(w))]] for w in windows]


@given(st.lists(st.lists(st.sampled_from(["< Ada >", "word", "<", "😀", "\ud800"]), max_size=30), max_size=4))
def test_every_token_is_read_with_its_own_context(phrases):
    texts = [" ".join(words) for words in phrases]
    found = Model(NeighbourNetwork(), Detector.NAME_MODEL, KINDS, "", "cpu").find(texts)
    expected = [[(n, n + 3) for n in range(len(text)) if text.startswith("Ada", n)] for text in texts]
    assert [[(hit.start, hit.end) for hit in hits] for hits in found] == expected


def test_ascii_text_has_the_same_pieces_by_the_quick_pattern():
    every_pair = "".join(chr(first) + chr(second) for first in range(128) for second in range(128))
    assert _ASCII_PIECE.findall(every_pair) == _PIECE.findall(every_pair)
