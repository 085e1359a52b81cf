import pytest

from tests.docs.walkthrough.reader import SOURCE, Reader
from tests.pull.conftest import certs, postgres  # noqa: F401


@pytest.fixture
def reader(tmp_path):
    """Has a small source under each name that the docs give one."""
    reader = Reader(tmp_path)
    for name in ("SOURCE", "exports", "charts"):
        reader.write(SOURCE, name)
    yield reader
    reader.close_terminals()
