"""The real weights, which are fetched on first use."""

import numpy as np
import pytest

from scrubgate import model_store
from scrubgate.detector.models import load

LETTER = (
    "Dear Marta Okonkwo,\nYour order ships to 48 Larch Avenue, Dayton, OH 45402 on 12 March 2031. "
    "Call Tobias Lindqvist on (937) 555-0142 or write to tobias.lindqvist@example.com.\n"
)
FILLER = "The quarterly figures were reviewed and no changes were needed. "
# Short texts around one that spans several attention blocks and more than one chunk.
TEXTS = ["Ines Valcourt", LETTER, (LETTER + FILLER * 9) * 4, "ok", "Señora Núñez vive en Cádiz. 😀"]


@pytest.fixture(scope="module")
def folder():
    model_store.fetch(model_store.default_folder(), model_store.TEXT_MODELS)
    return model_store.default_folder()


@pytest.fixture(scope="module")
def models(folder):
    return {alias: load(folder, alias) for alias in model_store.TEXT_MODELS}


@pytest.fixture(params=model_store.TEXT_MODELS)
def model(request, models):
    return models[request.param]


def strong(hits):
    return [(hit.value, hit.kind) for hit in hits if hit.score >= 0.5]


@pytest.mark.parametrize("alias", ["ner-a", "detector_c"])
def test_the_fast_path_gives_the_stock_answers(folder, alias):
    # Here, since every worker collects this file and these take seconds.
    import torch
    from transformers import AutoModelForTokenClassification, BertTokenizer

    from scrubgate.detector.models.bert import Bert
    from scrubgate.detector.models.compute import Compute
    from scrubgate.detector.models.privacy_filter import PrivacyFilter

    best, network_type = Compute.best(), Bert if alias == "ner-a" else PrivacyFilter
    exact = network_type(folder / alias, Compute(best.device, torch.float32))
    windows = [exact.tokenizer.encode(text).ids[: exact.window] for text in TEXTS]

    stock = AutoModelForTokenClassification.from_pretrained(folder / alias)
    for name, weight in stock.named_parameters():
        if ".experts." not in name:  # The stock pass widens the experts itself, one at a time.
            weight.data = weight.data.float()
    with torch.inference_mode():
        if alias == "ner-a":
            tokenizer = BertTokenizer.from_pretrained(folder / alias, do_lower_case=False)
            inputs = [tokenizer.encode(text, truncation=True, max_length=exact.window + 2) for text in TEXTS]
            logits = [stock(torch.tensor([ids])).logits[0, 1:-1] for ids in inputs]
        else:
            logits = [stock(torch.tensor([ids])).logits[0] for ids in windows]
    expected = torch.cat(logits).softmax(-1).numpy()
    assert np.count_nonzero(expected.argmax(1)) > 40

    np.testing.assert_allclose(np.concatenate(exact.classify(windows)), expected, atol=0.002)
    quick = np.concatenate(network_type(folder / alias, best).classify(windows))
    assert np.mean(quick.argmax(1) == expected.argmax(1)) >= 0.99


def test_labels_become_kinds(models):
    [names] = models["ner-a"].find(["Marta Okonkwo, who is Dutch, joined Acme Corp in Dayton."])
    assert strong(names) == [("Marta Okonkwo", "name"), ("Acme Corp", "org"), ("Dayton", "location")]
    [spans] = models["detector_c"].find([LETTER])
    assert strong(spans) == [
        ("Marta Okonkwo", "name"),
        ("48 Larch Avenue, Dayton, OH 45402", "address"),
        ("12 March 2031", "date"),
        ("Tobias Lindqvist", "name"),
        ("(937) 555-0142", "phone"),
        ("tobias.lindqvist@example.com", "email"),
    ]
    assert ({hit.detector for hit in names}, {hit.detector for hit in spans}) == ({"ner-a"}, {"detector_c"})


@pytest.mark.parametrize(("alias", "sentences"), [("ner-a", 60), ("detector_c", 800)])
def test_a_text_longer_than_a_window_is_read_to_its_end(models, alias, sentences):
    text = FILLER * sentences + "Please send the signed contract to my colleague Marta Okonkwo"
    assert len(models[alias]._network.tokenizer.encode(text)) > models[alias]._network.window
    [hits] = models[alias].find([text])
    assert [(hit.start, hit.end) for hit in hits if hit.score >= 0.5] == [(len(text) - 13, len(text))]


def test_neighbours_do_not_change_a_texts_hits(model):
    texts = ["My name is", "Grace", "", "and the password is", "tulip", " \n", LETTER, "Grace"]
    together = model.find(texts)
    alone = [model.find([text])[0] for text in texts]
    assert [strong(hits) for hits in together] == [strong(hits) for hits in alone]
    assert strong(together[6])
    assert model.find([]) == []


@pytest.mark.parametrize(
    "noise",
    ["[SEP] [PAD] <|endoftext|>", "👩‍👩‍👧 🇳🇴 𝔘", "e\u0301\u0301 İß ﬁ 漢字", "\0\ud800\ufeff\u202e\x85"],
)
def test_odd_text_keeps_offsets_right(model, noise):
    text = f"{noise}\nHello, my name is Marta Okonkwo and I live here."
    [hits] = model.find([text])
    assert (text.index("Marta"), text.index(" and")) in [(hit.start, hit.end) for hit in hits]


def test_special_tokens_are_read_as_text(model):
    tokens = model._network.tokenizer.encode("[CLS] [SEP] [PAD] <|endoftext|>").tokens
    assert not {"[CLS]", "[SEP]", "[PAD]", "<|endoftext|>"} & set(tokens)


@pytest.mark.parametrize("changed", ["config.json", "model.safetensors", "vocab.txt"])
def test_a_changed_byte_is_refused(folder, models, tmp_path, changed):
    assert models["ner-a"].digest == model_store.LOCKED["ner-a"].digest
    (tmp_path / "ner-a").mkdir()
    for file in model_store.LOCKED["ner-a"].files:
        if file.name != changed:
            (tmp_path / "ner-a" / file.name).symlink_to(folder / "ner-a" / file.name)
    content = bytearray((folder / "ner-a" / changed).read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "ner-a" / changed).write_bytes(content)
    with pytest.raises(model_store.ModelError, match=f"{changed} is not the pinned one"):
        load(tmp_path, "ner-a")
    (tmp_path / "ner-a" / changed).unlink()  # pytest keeps its folders, and this file is large.
