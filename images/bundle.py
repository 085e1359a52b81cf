"""python -m images.bundle: pack what a site with no network needs. See docs/deployment.md."""

import hashlib
import subprocess
import tarfile
import tempfile
from pathlib import Path

from images.build import NAMES, SBOMS, tag
from scrubgate import __version__, model_store

_TOP = f"scrubgate-{__version__}"
_FROM_THE_CLONE = (
    "NOTICE",
    "compose.yaml",
    "deploy/compose/setup.sh",
    "docs/deployment.md",
    "docs/gateway.md",
    "docs/licences.md",
)


def pack(bundle: Path, files: dict[str, Path]) -> None:
    """`files` goes by name in the bundle, beside a SHA256SUMS of them. The bundle appears whole."""
    with tempfile.TemporaryDirectory(dir=bundle.parent) as scratch:
        sums, partial = Path(scratch, "SHA256SUMS"), Path(scratch, bundle.name)
        sums.write_text("".join(f"{_sha256(path)}  {name}\n" for name, path in files.items()))
        with tarfile.open(partial, "w", dereference=True) as archive:
            for name, path in {sums.name: sums, **files}.items():
                archive.add(path, f"{_TOP}/{name}", filter=_without_owner)
        partial.replace(bundle)


def main() -> None:
    models = model_store.default_folder()
    files = {name: Path(name) for name in _FROM_THE_CLONE}
    files |= {f"sbom/{name}.cdx.json": SBOMS / f"{name}.cdx.json" for name in NAMES}
    for alias, model in model_store.LOCKED.items():
        model_store.verify(models, alias)
        files |= {f"models/{alias}/{file.name}": models / alias / file.name for file in model.files}
    bundle = Path("build", f"{_TOP}-bundle.tar")
    with tempfile.TemporaryDirectory(dir=bundle.parent) as scratch:
        files["images.tar"] = Path(scratch, "images.tar")
        subprocess.run(["docker", "save", "--output", files["images.tar"], *map(tag, NAMES)], check=True)
        pack(bundle, files)
    print(f"{_sha256(bundle)}  {bundle}")


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    return member


def _sha256(path: Path) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


if __name__ == "__main__":
    main()
