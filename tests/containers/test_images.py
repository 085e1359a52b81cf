"""What each built image holds, seen from inside a container with a read-only root."""

import functools
import json
import re
import subprocess
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from images import bundle
from images.build import NAMES, SBOMS, tag
from scrubgate import __version__
from scrubgate.programs import FONT_FOLDERS

ROOT = Path(__file__).parents[2]
JOB_SERVICES = ("orchestrator", "parser", "detector", "recheck", "media", "signer")
PYTHON_SERVICES = (*JOB_SERVICES, "gateway", "launcher", "fetcher", "courier")
USER_IDS = {
    name: 10001 + index
    for index, name in enumerate((*JOB_SERVICES, "gateway", "launcher", "clamd", "fetcher", "courier"))
}
ONLY_IN = {
    "torch": {"detector"},
    "transformers": {"detector"},
    "filetype": {"parser"},
    # The client's extra brings it to the gateway, and `requests` to the last two.
    "charset-normalizer": {"parser", "recheck", "gateway", "media", "launcher"},
    "av": {"media", "recheck"},
    "opencv-python-headless": {"media", "recheck"},
    "pillow": {"parser", "media", "recheck"},
    "faster-whisper": {"media", "recheck"},
    "rapidocr": {"media"},
    "tesserocr": {"recheck"},
    "docker": {"launcher"},
    "psycopg": {"fetcher"},
    "lightkube": {"launcher"},
    "pip": set(),
    "pytest": set(),
}
INSPECT = """
import importlib, importlib.metadata, importlib.util, json, pathlib, sys
import scrubgate
site = pathlib.Path(scrubgate.__file__).parents[1]
ours = [path for top in ("scrubgate", "deid_engine") for path in (site / top).rglob("*.py")]
modules = [".".join(path.relative_to(site).with_suffix("").parts).removesuffix(".__init__") for path in ours]
for module in modules:
    if module.split(".")[:2] == ["scrubgate", sys.argv[1]]:
        importlib.import_module(module)
files = (getattr(module, "__dict__", {}).get("__cached__") for module in list(sys.modules.values()))
print(json.dumps({
    "modules": modules,
    "packages": {each.name: each.version for each in importlib.metadata.distributions()},
    "installers": [name for name in ("pip", "ensurepip") if importlib.util.find_spec(name)],
    "uncompiled": [file for file in files if file and not pathlib.Path(file).exists()],
}))
"""


def canonical(name):
    return re.sub(r"[-_.]+", "-", name).lower()


@pytest.fixture(scope="module")
def run(docker_client):
    def run(name, *command):
        return docker_client.containers.run(
            tag(name),
            entrypoint=list(command),
            network_mode="none",
            read_only=True,
            tmpfs={"/tmp": ""},
            remove=True,
        ).decode()

    return run


@pytest.fixture(scope="module")
def inside(run):
    """Fails if a module of the service cannot be imported there."""

    @functools.cache
    def inside(name):
        found = json.loads(run(name, "python", "-P", "-c", INSPECT, name))
        return found | {"packages": {canonical(key): value for key, value in found["packages"].items()}}

    return inside


@pytest.mark.parametrize(("name", "user_id"), USER_IDS.items())
def test_a_service_has_a_user_of_its_own_who_owns_no_code(run, name, user_id):
    script = "id -u; id -G; find /opt /usr /etc ! -type l -writable; find / -xdev -type f -perm /6000; true"
    assert run(name, "sh", "-c", script).split() == [str(user_id)] * 2


@pytest.mark.parametrize("name", JOB_SERVICES)
def test_a_job_service_owns_its_socket_folder_and_scratch(docker_client, run, name):
    home = f"/run/scrubgate/{name}"
    assert run(name, "stat", "--format=%u", home, "/scratch").split() == [str(USER_IDS[name])] * 2
    assert docker_client.images.get(tag(name)).attrs["Config"]["Entrypoint"][-2:] == [
        f"scrubgate.{name}",
        home,
    ]


@pytest.mark.parametrize("name", PYTHON_SERVICES)
def test_an_image_holds_no_other_service(inside, name):
    packages = {module.split(".")[1] for module in inside(name)["modules"] if module.startswith("scrubgate.")}
    assert packages & set(JOB_SERVICES) == {name} & set(JOB_SERVICES)
    assert ("cli" in packages) == ("gateway" in packages) == (name == "gateway")


def test_the_recheck_has_no_engine(inside):
    assert "deid_engine" in inside("detector")["modules"]
    assert "deid_engine" not in inside("recheck")["modules"]


def test_fonts_and_tesseracts_data_are_where_the_services_look_and_no_speech_model_is_inside(run):
    assert (
        run("recheck", "python", "-c", "from scrubgate.programs import *; print(tessdata_folder())")[0] == "/"
    )
    assert "LiberationSans-Regular.ttf" in run("media", "find", *map(str, FONT_FOLDERS))
    for name in ("media", "recheck"):
        assert run(name, "find", "/opt", "-name", "*.safetensors") == ""


@pytest.mark.parametrize(("package", "names"), ONLY_IN.items())
def test_a_library_is_only_where_it_is_needed(inside, package, names):
    assert {name for name in PYTHON_SERVICES if package in inside(name)["packages"]} == names


@pytest.mark.parametrize("name", PYTHON_SERVICES)
def test_libraries_are_the_locked_ones_compiled_and_without_an_installer(inside, name):
    pins = map(Requirement, re.findall(r"^\w.*", (ROOT / "constraints.txt").read_text(), re.MULTILINE))
    locked = {
        pin.name: str(pin.specifier).removeprefix("==")
        for pin in pins
        if not pin.marker or pin.marker.evaluate({"python_full_version": "3.11.2"})
    }
    locked |= {"scrubgate": __version__, "torch": locked["torch"] + "+cpu"}
    assert set(inside(name)["packages"].items()) <= set(locked.items())
    assert inside(name)["uncompiled"] == inside(name)["installers"] == []


@pytest.mark.parametrize("name", NAMES)
def test_the_bill_of_materials_describes_the_image(docker_client, inside, name):
    bill = json.loads((ROOT / SBOMS / f"{name}.cdx.json").read_text())
    assert bill["bomFormat"] == "CycloneDX"
    assert bill["metadata"]["component"]["bom-ref"] == docker_client.images.get(tag(name)).id

    def listed(ecosystem):
        found = (each for each in bill["components"] if each["purl"].startswith(f"pkg:{ecosystem}/"))
        return {canonical(each["name"]): each["version"] for each in found}

    assert {"libc6", {"egress": "nftables", "clamd": "clamav-daemon"}.get(name, "libseccomp2")} <= {
        *listed("deb")
    }
    if name in PYTHON_SERVICES:
        assert listed("pypi") == inside(name)["packages"]


def test_a_bundle_unpacks_into_files_that_its_checksums_cover(tmp_path):
    (tmp_path / "blob").write_bytes(b"weights")
    (tmp_path / "blob").chmod(0o600)
    (tmp_path / "link").symlink_to("blob")
    files = {"models/a/model": tmp_path / "link", "setup.sh": ROOT / "deploy/compose/setup.sh"}
    bundle.pack(tmp_path / "bundle.tar", files)

    subprocess.run(["tar", "-xpf", "bundle.tar"], cwd=tmp_path, check=True)
    top = tmp_path / f"scrubgate-{__version__}"
    assert [(top / name).lstat().st_mode for name in files] == [0o100644, 0o100755]
    check = ["sha256sum", "--check", "--quiet", "SHA256SUMS"]
    assert subprocess.run(check, cwd=top).returncode == 0
    (top / "models/a/model").write_bytes(b"altered")
    assert subprocess.run(check, cwd=top).returncode == 1
