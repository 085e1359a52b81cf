"""python -m images.build [NAME...]: build the images, and write a bill of materials for each."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import grimp
from hatchling.build import build_wheel

from images import code, sbom, wheelhouse
from scrubgate import __version__

SBOMS = Path("build/sbom")
_JOB_SERVICES = ("orchestrator", "parser", "detector", "recheck", "media", "signer", "fetcher")
# The modules from which a service starts. Its libraries are those of the extra of the same name.
_ENTRY_MODULES = {
    **{name: [f"scrubgate.{name}"] for name in _JOB_SERVICES},
    "gateway": ["scrubgate.__main__", "scrubgate.cli", "scrubgate.gateway"],
    "launcher": ["scrubgate.launcher.__main__", "scrubgate.launcher.kubernetes"],
    "courier": ["scrubgate.courier"],
    "clamd": ["scrubgate.launcher.clamd"],
}
_OTHER_EXTRAS = {"clamd": "service"}
# These hold Debian's programs and their folder of deploy/.
_DEBIAN_SERVICES = ("egress", "clamd")
# Each needs Debian packages that the others do not, so it has its own variable for BASE.
_OWN_BASES = {name: f"{name.upper()}_BASE" for name in ("egress", "clamd", "parser", "media", "recheck")}
NAMES = (*_ENTRY_MODULES, "egress")
PREFIX = os.environ.get("SCRUBGATE_IMAGE_PREFIX", "scrubgate/")


def tag(name: str) -> str:
    return f"{PREFIX}{name}:{__version__}"


def main(names: list[str]) -> None:
    if not set(names) <= set(NAMES):
        sys.exit(f"The images are: {' '.join(NAMES)}.")
    require_docker()
    SBOMS.mkdir(parents=True, exist_ok=True)
    # Beside the wheelhouse, whose files are linked into each context.
    with tempfile.TemporaryDirectory(dir="build", prefix="context-") as scratch:
        wheel = Path(scratch, build_wheel(scratch))
        graph = grimp.build_graph(
            "deid_engine", "scrubgate", cache_dir=None, exclude_type_checking_imports=True
        )
        for name in names or NAMES:
            print(f"Building {tag(name)}", flush=True)
            context = Path(scratch, name)
            _stage(name, context, wheel, graph)
            _build(name, context)
            sbom.write(tag(name), SBOMS / f"{name}.cdx.json")


def require_docker() -> None:
    if not shutil.which("docker") or subprocess.run(["docker", "version"], capture_output=True).returncode:
        sys.exit("No Docker daemon answers: install and start Docker, join its group, or set DOCKER_HOST.")


def _stage(name: str, context: Path, wheel: Path, graph: grimp.ImportGraph) -> None:
    """A context holds what its image gets and no more, so nothing else can slip in."""
    shutil.copytree(Path("images", name), context)
    for script in Path("images").glob("*.sh"):
        shutil.copy(script, context)
    if name in _DEBIAN_SERVICES:
        shutil.copytree(Path("deploy", name), context / "deploy")
    if name in _ENTRY_MODULES:
        code.extract(wheel, code.modules_of(graph, _ENTRY_MODULES[name]), context / "code")
        installer = wheelhouse.download("installer", ["pip"])
        libraries = wheelhouse.download(name, wheelhouse.requirements(wheel, _OTHER_EXTRAS.get(name, name)))
        shutil.copytree(installer, context / "installer", copy_function=os.link)
        shutil.copytree(libraries, context / "wheels", copy_function=os.link)
    # COPY keeps modes, and a service must be able to read its files whatever the builder's umask.
    for path in context.rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o644)


def _build(name: str, context: Path) -> None:
    base = os.environ.get(_OWN_BASES.get(name, "BASE")) or os.environ.get("BASE")
    arguments = ["--force-rm", f"--tag={tag(name)}", *([f"--build-arg=BASE={base}"] if base else [])]
    build = subprocess.run(
        ["docker", "build", *arguments, context], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if build.returncode:
        sys.exit(f"{build.stdout}\nCannot build {tag(name)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
