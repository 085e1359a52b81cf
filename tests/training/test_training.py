"""The recipe's steps on a few invented texts. A whole run takes too long for a test."""

import gzip
import json
import random

import numpy as np
import pytest

from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from scrubgate import model_store
from scrubgate.detector.models.small import LABELS, NETWORK_FILE, VOCABULARY_FILE, Encoder, Small
from training import labels, texts, windows
from training.examples import Piece, text_of
from training.inventions import Inventor

VOCABULARY = model_store.SMALL_HOME / VOCABULARY_FILE
NOTE = "Ask Orla Vantreese on 212-555-0142. Vantreese has the key."


@pytest.fixture(scope="module")
def example():
    guess = Hit(4, 18, Kind.NAME, "Orla Vantreese", Detector.NAME_MODEL, 0.99)
    return labels.labelled(texts.Text(NOTE, "en", "mail", "test"), [guess])


def test_a_text_that_shares_a_passage_with_the_benchmark_is_left_out(tmp_path):
    shared = " ".join(f"word{number}" for number in range(20))
    (tmp_path / "held-out").mkdir()
    (tmp_path / "held-out/set.jsonl").write_text(json.dumps({"text": f"Before.\n{shared}"}))
    rows = [{"text": text, "lang": "en", "source": "test"} for text in (f"{shared.upper()} after", NOTE)]
    for genre in texts.GENRES:
        (tmp_path / f"{genre}.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    assert {each.text for each in texts.selected(tmp_path, tmp_path / "held-out")} == {NOTE}


def test_labels_come_from_the_teachers_the_rules_and_the_rest_of_the_text(example):
    assert text_of(example) == NOTE
    assert [each for each in example if each.kind] == [
        Piece("Orla Vantreese", Kind.NAME),
        Piece("212-555-0142", Kind.PHONE),
        Piece("Vantreese", Kind.NAME),
    ]


def one_pass(example, seed):
    return windows.one_pass([(example, "en")] * 40, Encoder(VOCABULARY), Inventor(random.Random(seed)))


def test_a_seed_fixes_the_variations(example):
    first, again, other = ([tokens.tolist() for tokens, _ in one_pass(example, seed)] for seed in (1, 1, 2))
    assert first == again != other


def test_what_is_fitted_and_exported_finds_what_it_was_shown(example, tmp_path, monkeypatch):
    # Here, since every worker collects this file and these take seconds.
    import torch
    from transformers import BertConfig, BertForTokenClassification

    from training import export, fit

    torch.manual_seed(1)
    config = BertConfig(
        hidden_size=64, num_attention_heads=2, intermediate_size=128, num_hidden_layers=fit.LAYERS
    )
    BertForTokenClassification(config).bert.save_pretrained(tmp_path)
    monkeypatch.setattr(torch, "set_num_threads", lambda count: None)
    encoder, shown = Encoder(VOCABULARY), one_pass(example, 1)
    weights = fit.fitted(tmp_path, encoder, [shown] * 240, seed=1)
    (tmp_path / NETWORK_FILE).write_bytes(export.exported(weights, fit.LAYERS, heads=2))
    (tmp_path / VOCABULARY_FILE).symlink_to(VOCABULARY)
    answers = np.concatenate(Small(tmp_path).classify([tokens for tokens, _ in shown])).argmax(1)
    wanted = np.concatenate([each for _, each in shown])
    assert np.mean(answers == wanted) > 0.85
    assert np.mean(answers[wanted == LABELS.index("B-name")] > 0) > 0.85
