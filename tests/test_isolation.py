"""The part of the engine's isolation that import-linter cannot see. The rest is in pyproject.toml."""

import ast
from pathlib import Path

import pytest

ENGINE = Path(__file__).parents[1] / "engine" / "deid_engine"
DATA_READER = ENGINE / "data" / "__init__.py"

FILES = {"open", "read_text", "read_bytes", "write_text", "write_bytes", "resources", "pkgutil", "__file__"}
ENVIRONMENT = {"environ", "environb", "getenv", "getenvb", "expanduser", "expandvars"}
CLOCK = {"now", "utcnow", "today"}


def breaches(source):
    """Names through which code reaches the outside, whether called, passed on or imported."""
    used, methods = set(), set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
                used.update(name.split("."))
            case ast.ImportFrom(module=str(name)):
                used.update(name.split("."))
            case ast.Call(func=ast.Attribute(attr=name)):
                methods.add(name)
    return used & (FILES | ENVIRONMENT | {"print"}) | methods & CLOCK


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("open(name)", {"open"}),
        ("texts = map(codecs.open, names)", {"open"}),
        ("from os import environ as settings", {"environ"}),
        ("key = os.getenv('KEY')", {"getenv"}),
        ("from importlib.resources import files", {"resources"}),
        ("year = date.today().year", {"today"}),
        ("def age(born, today): return today - born  # open(environ)", set()),
    ],
)
def test_a_breach_is_seen(source, expected):
    assert breaches(source) == expected


def test_only_the_data_reader_reaches_outside_and_only_for_its_own_files():
    found = {path: names for path in ENGINE.rglob("*.py") if (names := breaches(path.read_bytes()))}
    assert found == {DATA_READER: {"resources", "read_bytes"}}


def test_the_engine_never_names_the_product():
    files = [path for path in ENGINE.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    assert DATA_READER in files
    assert [path for path in files if b"scrubgate" in path.read_bytes().lower()] == []
