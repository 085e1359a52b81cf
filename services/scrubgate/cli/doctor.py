import importlib.util
import os
import platform
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click
from rich.filesize import decimal

from scrubgate import model_store, programs, signing_key
from scrubgate.cli.options import json_option
from scrubgate.cli.system import USE_DOCKER, is_linux
from scrubgate.cli.terminal import console, print_json
from scrubgate.errors import JobFailure, UsageProblem

_PACKAGES = (
    "grpc",
    "py_landlock",
    "pyseccomp",
    "re2",
    "pydantic",
    "filetype",
    "clamd",
    "torch",
    "transformers",
)
_PICTURE_PACKAGES = (
    *("PIL", "ai_edge_litert", "cv2", "onnxruntime", "pillow_heif", "rapidocr", "resvg_py", "tesserocr"),
    "zxingcpp",
)
_SOUND_PACKAGES = ("av", "faster_whisper", "soundfile")
_APT = "sudo apt-get install --no-install-recommends"
_WITHOUT_LANDLOCK = "Use Linux 5.13 or later, with landlock in lsm=, or give jobs --launcher docker."
_MEMORY_BYTES = 8 * 10**9
_SCRATCH_BYTES = 10**9
_STYLES = {"ok": "green", "warn": "yellow", "fail": "red"}


class Check(NamedTuple):
    name: str
    status: str
    found: str
    remedy: str = ""


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Say what this machine can do, and how to mend what it cannot."""
    if is_linux():
        checks = [*_services(), *_programs(), *_models(), *_media(), *_hardware(), _signing_key()]
    else:
        remedy = f"Jobs need Linux's confinement: {USE_DOCKER}. `verify` works here."
        checks = [Check("system", "fail", platform.system(), remedy)]
    is_fit = all(check.status != "fail" for check in checks)
    if as_json:
        print_json({"version": 1, "ok": is_fit, "checks": [check._asdict() for check in checks]})
    else:
        screen = console()
        for name, status, found, remedy in checks:
            screen.print(f"{status:<5}", style=_STYLES[status], end="")
            screen.print(f"{name}: {found}" + (f"\n     {remedy}" if remedy else ""))
    if not is_fit:
        raise click.exceptions.Exit(1)


def _check(name: str, is_good: bool, found: str, remedy: str, otherwise: str = "warn") -> Check:
    return Check(name, "ok", found) if is_good else Check(name, otherwise, found, remedy)


def _services() -> Iterator[Check]:
    absent = [name for name in _PACKAGES if importlib.util.find_spec(name) is None]
    found = f"{', '.join(absent)} missing" if absent else "all installed"
    yield _check("packages", not absent, found, "In a clone of Scrubgate, run: make setup", "fail")
    if not absent:
        yield from _confinement()
        yield _malware_scan()


def _confinement() -> Iterator[Check]:
    from scrubgate import rpc
    from scrubgate.launcher.process import launched
    from scrubgate.v1.worker_pb2 import DescribeRequest
    from scrubgate.v1.worker_pb2_grpc import WorkerServiceStub

    try:
        with launched({"parser": []}) as homes, rpc.connect(homes / "parser") as channel:
            measured = WorkerServiceStub(channel).Describe(DescribeRequest(), timeout=30).confinement
    except JobFailure as failure:
        remedy = "A job needs a kernel with seccomp filters, libseccomp2, and a TMPDIR that you can write to."
        yield Check("services", "fail", failure.message.partition(";")[0], remedy)
        return
    is_filtered = measured.seccomp and measured.no_new_privs and measured.network_denied
    found = "a worker has no network and no new privileges" if is_filtered else "not in force"
    yield _check("seccomp", is_filtered, found, "Use a kernel with seccomp filters.")
    found = f"ABI {measured.landlock_abi}" if measured.landlock_abi else "a worker can read this user's files"
    yield _check("Landlock", measured.landlock_abi > 0, found, _WITHOUT_LANDLOCK)


def _malware_scan() -> Check:
    from scrubgate.clamd_client import PASSES_UNREAD_FILES, Clamd
    from scrubgate.launcher import clamd
    from scrubgate.launcher.process import launched

    name, scanner = "malware scan", clamd.find()
    if isinstance(scanner, clamd.Absent):
        remedy = (
            "To get one, install clamav-daemon and run freshclam, "
            "or set SCRUBGATE_CLAMD to a running clamd's socket."
        )
        return Check(name, "warn", f"none: {scanner.why}", remedy)
    try:
        with launched({}, scanner=scanner) as homes:
            client = Clamd(homes / "clamd")
            is_lax, versions = client.passes_unread_files(), client.versions()
    except JobFailure as failure:
        return Check(name, "fail", "no answer", failure.message)
    where = f"at {scanner.socket}" if isinstance(scanner, clamd.Running) else f"on {scanner.signatures}"
    found = " ".join(filter(None, ("clamd", versions.engine, where)))
    return _check(name, not is_lax, found, PASSES_UNREAD_FILES, "fail")


def _programs() -> Iterator[Check]:
    for program in programs.ALL:
        if path := program.find():
            yield Check(program.name, "ok", str(path))
        else:
            remedy = f"Run: {_APT} {program.package}"
            yield Check(program.name, "warn", f"missing, so {program.formats} files are held", remedy)


def _models() -> Iterator[Check]:
    try:
        model_store.verify_small()
    except model_store.ModelError as error:
        yield Check("The small model", "fail", "not as pinned", str(error))
    else:
        yield Check("The small model", "ok", "as pinned, in the package")
    folder = model_store.default_folder()
    for alias, model in model_store.LOCKED.items():
        if model_store.missing(folder, [alias]):
            remedy = f"Run: scrubgate models fetch ({decimal(model.size)}), or let a job download it"
            yield Check(model.repository, "warn", f"not in {folder}", remedy)
            continue
        try:
            model_store.verify(folder, alias)
        except model_store.ModelError as error:
            yield Check(model.repository, "fail", "not as pinned", str(error))
        else:
            yield Check(model.repository, "ok", f"as pinned, in {folder}")


def _media() -> Iterator[Check]:
    to_see = _lacking_packages(_PICTURE_PACKAGES)
    if not programs.TESSERACT.find():
        to_see[programs.TESSERACT.name] = f"{_APT} {programs.TESSERACT.package}"
    to_hear = _lacking_packages(_SOUND_PACKAGES)
    if model_store.missing(model_store.default_folder(), [model_store.SPEECH]):
        to_hear["the speech model"] = "scrubgate models fetch"
    for name, lacking in (("pictures and scans", to_see), ("sound", to_hear), ("video", to_see | to_hear)):
        found = f"held without {', '.join(lacking)}" if lacking else "can be cleaned"
        yield _check(name, not lacking, found, f"Run: {' && '.join(dict.fromkeys(lacking.values()))}")
    has_font = any(any(folder.rglob("*.[ot]tf")) for folder in programs.FONT_FOLDERS)
    found = "installed" if has_font else "none, so the text of a drawing cannot be shown"
    yield _check("fonts", has_font, found, f"Run: {_APT} fonts-liberation2")


def _lacking_packages(names: Sequence[str]) -> dict[str, str]:
    """Each with the command that mends it."""
    return {name: "make setup" for name in names if importlib.util.find_spec(name) is None}


def _hardware() -> Iterator[Check]:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    remedy = "The large models want 8 GB; with less, use --profile standard --detectors ner."
    yield _check("memory", memory >= _MEMORY_BYTES, decimal(memory), remedy)
    has_gpu = any(Path("/dev").glob("nvidia[0-9]*"))
    gpu = "an NVIDIA GPU, used if torch is a CUDA build" if has_gpu else "no GPU"
    yield Check("processors", "ok", f"{len(os.sched_getaffinity(0))} cores, {gpu}")
    free = shutil.disk_usage(scratch := tempfile.gettempdir()).free
    remedy = "A job needs about three times its source's size there; set TMPDIR to a larger disk."
    yield _check("scratch space", free >= _SCRATCH_BYTES, f"{decimal(free)} free in {scratch}", remedy)


def _signing_key() -> Check:
    path = signing_key.private_key_path()
    if not os.path.lexists(path):
        return Check("signing key", "ok", f"the first job makes {path}")
    try:
        signing_key.read_seed(path)
    except UsageProblem as problem:
        return Check(
            "signing key", "fail", problem.message, "Restore it, or move it away and run `scrubgate keygen`."
        )
    return _check(
        "signing key", not path.stat().st_mode & 0o077, str(path), f"Others can read it: chmod 600 {path}"
    )
