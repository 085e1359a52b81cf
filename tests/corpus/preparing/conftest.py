import pytest

from tests.corpus.preparing.samples import ROWS, jsonl, prepared


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """For reading only. Its source has a blank and a broken line too."""
    folder = tmp_path_factory.mktemp("prepared")
    (folder / "source").write_bytes(jsonl(ROWS) + b'\n{"body": "cut sh\n')
    prepared("jsonl", folder / "source", folder / "run")
    return folder / "run"


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").write_bytes(jsonl(ROWS))
    return tmp_path / "source"
