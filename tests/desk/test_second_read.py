import hashlib
import json

import numpy as np
import pytest
from safetensors.numpy import save

from scrubgate.detector.verifier import Verifier
from scrubgate.model_store import ModelError
from tests.desk.reviewing import Copy


def verifier_files():
    """A BERT with no layers, which takes the word "pallets" for a person."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "pallets"]
    weights = {
        "bert.embeddings.word_embeddings.weight": [[1, -1]] * 5 + [[-1, 1]],
        "bert.embeddings.position_embeddings.weight": np.zeros((512, 2)),
        "bert.embeddings.token_type_embeddings.weight": np.zeros((2, 2)),
        "bert.embeddings.LayerNorm.weight": [1, 1],
        "bert.embeddings.LayerNorm.bias": [0, 0],
        "classifier.weight": 5 * np.eye(2),
        "classifier.bias": [0, 0],
    }
    config = {"model_type": "bert", "vocab_size": 6, "hidden_size": 2, "num_hidden_layers": 0}
    files = {
        "model.safetensors": save({name: np.array(each, np.float32) for name, each in weights.items()}),
        "config.json": json.dumps(
            config | {"num_attention_heads": 1, "id2label": {0: "O", 1: "B-PER"}}
        ).encode(),
        "vocab.txt": "\n".join(words).encode(),
    }
    pins = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    return files | {"verifier.json": json.dumps({"labels": {"PER": "name"}, "sha256": pins})}


def test_a_verifiers_hit_is_a_review_item_and_holds_nothing(user):
    user.environment["SCRUBGATE_MODELS"] = str(user.write(verifier_files(), "models/verifier-a").parent)
    source = user.write({"a.txt": "The pallets were sent by road. Call 415-555-0134.\n"})
    output = user.scrub(source, "--profile", "standard", "--detectors", "ner")
    assert "The pallets were sent by road. Call [PHONE_" in output.text("a.txt")
    [item] = Copy(user).sample("second_read")
    assert (item["before"] + item["text"])[slice(*item["doubted"])] == "pallets"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"vocab.txt": "x"}, "not the pinned one"),
        ({"more.json": "{}"}, "not pinned"),
        ({"verifier.json": "{}"}, "must map"),
    ],
)
def test_only_a_pinned_verifier_is_loaded(user, changes, cause):
    with pytest.raises(ModelError, match=cause):
        Verifier(user.write(verifier_files() | changes))
