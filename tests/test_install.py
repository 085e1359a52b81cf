"""The built wheel, its extras and the lock. Nothing here uses the network."""

import os
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib import metadata
from itertools import chain
from pathlib import Path

import grimp
import pytest
from packaging import markers
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from images import wheelhouse

ROOT = Path(__file__).parents[1]
COMPANY = ROOT / "docs" / "example" / "company"
SIGNED = ROOT / "tests" / "report" / "stored"
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
BASE = PYPROJECT["project"]["dependencies"]
EXTRAS = PYPROJECT["project"]["optional-dependencies"]
PACKAGES = ("deid_engine", "scrubgate")
STANDARD_LIBRARY = {*sys.stdlib_module_names, "compression"}  # Imported only from Python 3.14 on.
# Imported only on use, for work that another extra is for: serving, fetching models, another launcher.
LEFT_TO_OTHERS = {
    "cli": {"fsspec", "grpc_reflection", "prometheus_client", "numpy", "pyarrow"},
    "courier": {"fsspec"},
    "fetcher": {"fsspec"},
    "gateway": {"fsspec", "clamd", "docker", "filelock", "huggingface_hub"},
    "launcher": {"clamd", "filelock", "huggingface_hub"},
    "media": {"filelock", "huggingface_hub"},
    "recheck": {"filelock", "huggingface_hub"},
}


def expanded(lines):
    for requirement in map(Requirement, lines):
        if requirement.name == "scrubgate":
            yield from expanded(line for extra in requirement.extras for line in EXTRAS[extra])
        elif requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            yield requirement


def with_dependencies(lines):
    for requirement in expanded(lines):
        distribution = metadata.distribution(requirement.name)
        yield distribution
        yield from with_dependencies(distribution.requires or [])


def install(wheel, prefix):
    """A fresh environment that holds the wheel alone. Gives its site-packages."""
    venv.create(prefix, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", prefix / "bin" / "python"]
    subprocess.run([*pip, "install", "--quiet", "--no-index", "--no-deps", "--no-compile", wheel], check=True)
    return Path(sysconfig.get_path("purelib", "venv", {"base": prefix}))


def run(folder, *command):
    environment = {"PATH": os.defpath, "HOME": str(folder), "XDG_CONFIG_HOME": str(folder / "config")}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)


def output_of(folder, *command):
    result = run(folder, *command)
    assert result.returncode == 0, result.stderr
    return result.stdout


def contents(folder, skipping):
    files = (path for path in folder.rglob("*") if path.is_file() and skipping not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source archive, so that what is missing from either shows."""
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def imports():
    return grimp.build_graph(
        *PACKAGES, include_external_packages=True, exclude_type_checking_imports=True, cache_dir=None
    )


def test_the_wheel_holds_every_source_file_and_the_notice(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    sources = {*contents(ROOT / "engine", "__pycache__"), *contents(ROOT / "services", "__pycache__")}
    assert {name for name in names if ".dist-info/" not in name} == sources
    assert any(name.endswith(".dist-info/licenses/NOTICE") for name in names)


def test_the_installed_wheel_does_the_same_job_as_the_checkout(wheel, tmp_path):
    site = install(wheel, tmp_path / "venv")
    # Lends the dependencies but not the checkout, since .pth files in a lent folder are not read.
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python, scrubgate = tmp_path / "venv/bin/python", tmp_path / "venv/bin/scrubgate"
    assert str(ROOT / "services") not in output_of(tmp_path, python, "-c", "import sys; print(sys.path)")

    flags = ["--profile", "standard", "--detectors", "rules", "--deal", "deal"]
    output_of(tmp_path, scrubgate, "scrub", COMPANY, "installed", *flags)
    output_of(tmp_path, scrubgate, "verify", "installed")
    output_of(tmp_path, sys.executable, "-m", "scrubgate", "scrub", COMPANY, "checkout", *flags)

    shipped = contents(tmp_path / "installed" / "clean", "__report__")
    assert b"[NAME_" in shipped["sales/customers.csv"]
    assert shipped == contents(tmp_path / "checkout" / "clean", "__report__")


def test_a_recipient_needs_no_extra(wheel, tmp_path):
    site = install(wheel, tmp_path / "venv")
    entries = {file.parts[0] for distribution in with_dependencies(BASE) for file in distribution.files}
    for entry in entries - {"..", "__pycache__"}:
        (site / entry).symlink_to(Path(sysconfig.get_path("purelib"), entry))
    scrubgate = tmp_path / "venv/bin/scrubgate"

    assert "verify" in output_of(tmp_path, scrubgate, "--help")
    verify = [scrubgate, "verify", SIGNED / "1.0.0", "--public-key", SIGNED / "signing.pub"]
    assert "Verified" in output_of(tmp_path, *verify)
    output_of(tmp_path, scrubgate, "keygen")
    assert (tmp_path / "config/scrubgate/signing.pub").exists()

    refusal = run(tmp_path, scrubgate, "scrub", COMPANY, "out")
    assert refusal.returncode == 2
    assert "`all` extra" in refusal.stderr


@pytest.mark.parametrize("extra", sorted(EXTRAS.keys() - {"service", "all", "s3", "gcs", "azure"}))
def test_an_extra_names_all_that_its_package_imports(imports, extra):
    provided = {
        file.parts[0].removesuffix(".py")
        for requirement in expanded([*BASE, *EXTRAS[extra]])
        for file in metadata.files(requirement.name)
    }
    # pydantic pins its core exactly, and documents it as part of its interface.
    provided |= {"pydantic_core"} if "pydantic" in provided else set()
    # Importing a module also runs the __init__ of each package above it.
    package = "scrubgate.corpus.scrubbing" if extra == "corpus" else f"scrubgate.{extra}"
    reached, queue = set(), {package, *imports.find_descendants(package)}
    while queue:
        reached.add(module := queue.pop())
        queue |= {module.rpartition(".")[0] or module, *imports.find_modules_directly_imported_by(module)}
        queue -= reached
    needed = {module.partition(".")[0] for module in reached} - {*PACKAGES, *STANDARD_LIBRARY}
    assert ("grpc" in needed) is (extra != "corpus")
    assert needed - provided == LEFT_TO_OTHERS.get(extra, set())


def test_the_lock_pins_every_requirement():
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if line[0] != "#"]
    pins = {pin.name: str(pin.specifier).removeprefix("==") for pin in map(Requirement, lines)}
    wanted = expanded([*BASE, *chain(*EXTRAS.values()), *chain(*PYPROJECT["dependency-groups"].values())])
    unmet = [
        str(requirement)
        for requirement in wanted
        if (pin := pins.get(canonicalize_name(requirement.name))) is None or pin not in requirement.specifier
    ]
    assert unmet == [], "Run: make lock"


@pytest.mark.parametrize("builder", ["3.11.9", "3.13.1"])
def test_the_images_get_the_pins_of_their_own_python(builder, monkeypatch, tmp_path):
    here = {**markers.default_environment(), "python_full_version": builder}
    monkeypatch.setattr(markers, "default_environment", lambda: dict(here))
    monkeypatch.chdir(tmp_path)
    Path("constraints.txt").write_text(
        "# Generated\nav==18 ; python_full_version < '3.11.5'\n"
        "av==19 ; python_full_version >= '3.11.5'\nlxml==6\n"
    )
    assert wheelhouse.pins() == ["av==18", "lxml==6"]
