"""A CycloneDX bill of materials, read from the built image."""

import json
import subprocess
from pathlib import Path

from cyclonedx.model.bom import Bom
from cyclonedx.model.component import Component, ComponentType
from cyclonedx.output.json import JsonV1Dot6
from packageurl import PackageURL

# Prints a line a package: its ecosystem, name, version and architecture.
_INVENTORY = """
set -e
dpkg-query --show --showformat 'deb ${Package} ${Version} ${Architecture}\\n'
command -v python3 >/dev/null || exit 0
python3 -c '
import importlib.metadata, platform
print("generic python", platform.python_version())
for each in importlib.metadata.distributions():
    print("pypi", each.name, each.version)'
"""


def write(tag: str, path: Path) -> None:
    """The file names the image's id, and is kept for as long as the tag does."""
    image_id = _docker("image", "inspect", "--format={{.Id}}", tag).strip()
    if path.exists() and json.loads(path.read_bytes())["metadata"]["component"]["bom-ref"] == image_id:
        return
    name, _, version = tag.rpartition(":")
    image = Component(name=name, version=version, type=ComponentType.CONTAINER, bom_ref=image_id)
    inventory = _docker("run", "--rm", "--network=none", "--entrypoint=sh", image_id, "-c", _INVENTORY)
    bom = Bom(components=[_package(*line.split()) for line in inventory.splitlines()])
    bom.metadata.component = image
    bom.register_dependency(image, bom.components)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(JsonV1Dot6(bom).output_as_string(indent=1))


def _package(ecosystem: str, name: str, version: str, architecture: str = "") -> Component:
    if ecosystem == "deb":
        url = PackageURL("deb", "debian", name, version, {"arch": architecture, "distro": "debian-12"})
    else:
        url = PackageURL(ecosystem, None, name, version)
    return Component(name=name, version=version, purl=url, bom_ref=str(url))


def _docker(*arguments: str) -> str:
    return subprocess.run(["docker", *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout
