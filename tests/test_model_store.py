import hashlib
import subprocess
import sys
from pathlib import Path

import pytest

from scrubgate import model_store
from scrubgate.model_store import LockedFile, LockedModel, ModelError

FILES = {"weights.bin": b"pinned weights", "config.json": b"{}"}
TINY = ["tiny"]


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class Hub:
    def __init__(self):
        self.files = dict(FILES)
        self.asked = []
        self.failure = None

    def download(self, repository, name, *, revision, local_dir):
        self.asked.append((repository, revision, name))
        path = Path(local_dir) / name
        path.write_bytes(self.files[name])
        if self.failure:
            raise self.failure
        return str(path)


@pytest.fixture
def hub(monkeypatch):
    pins = tuple(LockedFile(name, len(content), sha256(content)) for name, content in FILES.items())
    monkeypatch.setitem(model_store.LOCKED, "tiny", LockedModel("example/tiny", "abc123", "MIT", {}, pins))
    hub = Hub()
    monkeypatch.setattr("huggingface_hub.hf_hub_download", hub.download)
    return hub


def test_fetch_stores_the_pinned_revision_and_verify_names_it(hub, tmp_path):
    assert model_store.missing(tmp_path, TINY) == TINY
    model_store.fetch(tmp_path, TINY)
    assert hub.asked == [("example/tiny", "abc123", name) for name in FILES]
    assert {path.name: path.read_bytes() for path in (tmp_path / "tiny").glob("[!.]*")} == FILES
    assert model_store.missing(tmp_path, TINY) == []
    listing = "".join(f"{sha256(FILES[name])}  {name}\n" for name in sorted(FILES))
    assert model_store.verify(tmp_path, "tiny") == sha256(listing.encode())


def test_a_folder_filled_elsewhere_is_neither_fetched_nor_written_to(hub, tmp_path):
    (tmp_path / "tiny").mkdir()
    for name, content in FILES.items():
        (tmp_path / "tiny" / name).write_bytes(content)
    before = set(tmp_path.rglob("*"))
    model_store.fetch(tmp_path, TINY)
    model_store.verify(tmp_path, "tiny")
    assert (hub.asked, set(tmp_path.rglob("*"))) == ([], before)


def test_only_a_truncated_file_is_fetched_again(hub, tmp_path):
    model_store.fetch(tmp_path, TINY)
    hub.asked.clear()
    (tmp_path / "tiny/weights.bin").write_bytes(b"pin")
    model_store.fetch(tmp_path, TINY)
    assert [name for *_, name in hub.asked] == ["weights.bin"]
    assert (tmp_path / "tiny/weights.bin").read_bytes() == FILES["weights.bin"]


@pytest.mark.parametrize(
    ("failure", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (ConnectionError(), ModelError)]
)
def test_a_broken_download_leaves_nothing_and_the_next_one_works(hub, tmp_path, failure, raised):
    hub.failure = failure
    with pytest.raises(raised):
        model_store.fetch(tmp_path, TINY)
    assert not list(tmp_path.rglob("weights.bin"))
    hub.failure = None
    model_store.fetch(tmp_path, TINY)
    assert model_store.missing(tmp_path, TINY) == []


def test_a_download_of_other_content_is_refused(hub, tmp_path):
    hub.files["weights.bin"] = b"pinned weightZ"
    with pytest.raises(ModelError, match="not the pinned file"):
        model_store.fetch(tmp_path, TINY)
    assert not list(tmp_path.rglob("weights.bin"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [(lambda path: path.write_bytes(b"pinned weightZ"), "not the pinned one"), (Path.unlink, "Cannot read")],
)
def test_verify_refuses_a_damaged_model(hub, tmp_path, damage, message):
    model_store.fetch(tmp_path, TINY)
    damage(tmp_path / "tiny/weights.bin")
    with pytest.raises(ModelError, match=f"{message}.*scrubgate models fetch"):
        model_store.verify(tmp_path, "tiny")


def test_an_unusable_folder_gets_a_remedy(hub, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ModelError, match="set SCRUBGATE_MODELS"):
        model_store.fetch(tmp_path / "file", TINY)


def test_a_model_too_big_for_the_disk_is_refused_before_downloading(hub, tmp_path, monkeypatch):
    huge = LockedModel("example/huge", "abc123", "MIT", {}, (LockedFile("weights.bin", 10**18, ""),))
    monkeypatch.setitem(model_store.LOCKED, "huge", huge)
    with pytest.raises(ModelError, match="free some space"):
        model_store.fetch(tmp_path, ["huge"])
    assert hub.asked == []


def test_the_default_folder_follows_the_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("SCRUBGATE_MODELS", str(tmp_path / "chosen"))
    assert model_store.default_folder() == tmp_path / "chosen"
    monkeypatch.delenv("SCRUBGATE_MODELS")
    assert model_store.default_folder() == tmp_path / "scrubgate/models"


def test_the_store_needs_none_of_the_detectors_libraries():
    probe = "import sys, scrubgate.model_store; print({'torch', 'huggingface_hub'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"
