import shutil
import subprocess
import sys

import pytest

from scrubgate import model_store
from scrubgate.detector.models import load

LETTER = (
    "Dear Marta Okonkwo,\n\nThe parcel from Fernhollow Freight went to "
    "48 Larch Avenue, Dayton, OH 45402 by mistake.\n"
    "My password is Maple!502tree if you need it.\n\nThanks,\nTobias"
)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return load(tmp_path_factory.mktemp("no-models"), model_store.SMALL)


def strong(model, text):
    """Neighbouring hits differ only in how sure the model is."""
    [hits] = model.find([text])
    return {(word.strip(","), hit.kind) for hit in hits if hit.score >= 0.5 for word in hit.value.split()}


def test_it_is_at_most_25_mb():
    assert sum(each.stat().st_size for each in model_store.SMALL_HOME.iterdir()) <= 25_000_000


def test_it_finds_each_kind_in_a_letter(model):
    found = strong(model, LETTER)
    assert {("Okonkwo", "name"), ("Tobias", "name"), ("Fernhollow", "org"), ("Larch", "address")} <= found
    assert ("Maple!502tree", "secret") in found
    assert not {"parcel", "mistake", "Dear", "Thanks"} & {word for word, _ in found}


@pytest.mark.parametrize("spell", [str, str.lower, str.upper])
def test_it_finds_a_name_in_any_case(model, spell):
    assert (spell("Okonkwo"), "name") in strong(model, spell("Please ask Marta Okonkwo to sign the form."))


def test_a_long_text_is_read_to_its_end(model):
    text = "The totals were found to agree with the order. " * 80 + "Please ask Marta Okonkwo."
    assert strong(model, text) == {("Marta", "name"), ("Okonkwo", "name")}


def test_a_text_gets_the_same_scores_beside_any_other(model):
    assert model.find(["ok", LETTER, "[SEP] \ud800 😀", ""])[1] == model.find([LETTER])[0] != []


def test_a_changed_byte_is_refused(tmp_path, monkeypatch):
    home = shutil.copytree(model_store.SMALL_HOME, tmp_path / "weights")
    monkeypatch.setattr(model_store, "SMALL_HOME", home)
    with (home / "model.onnx").open("r+b") as file:
        file.seek(1_000_000)
        file.write(b"changed")
    with pytest.raises(model_store.ModelError, match=r"model\.onnx is not the pinned one"):
        load(tmp_path, model_store.SMALL)


def test_it_runs_without_torch():
    program = (
        "import sys, scrubgate.detector.models as m; m.load(None, 'ner-b'); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
