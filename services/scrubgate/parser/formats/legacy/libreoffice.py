"""LibreOffice as a library, inside the child's own process: it starts no program and opens no socket."""

import ctypes
import functools
import os
import signal
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from importlib import resources
from pathlib import Path
from typing import Any

from scrubgate.full_disk import require_scratch_space
from scrubgate.programs import Program
from scrubgate.v1.common_pb2 import FAILURE_CRASHED, FAILURE_MALFORMED, FAILURE_MISSING_PROGRAM
from scrubgate.wire import FileFailure

_LIBRARIES = ("libmergedlo.so", "libsofficeapp.so")
_EXTENSION_FOLDERS = ("BUNDLED_EXTENSIONS", "UNO_SHARED_PACKAGES", "UNO_SHARED_PACKAGES_CACHE")
# Places in the two tables of functions of LibreOfficeKit.h, which only ever grow at their ends.
_LOAD_WITH_OPTIONS, _SAVE_AS = 4, 2
_LOAD_OPTIONS = b"Batch=true,Language=en-US,MacroSecurityLevel=3,EnableMacrosExecution=false"


def convert(
    program: Program, chunks: Iterable[bytes], old_extension: str, new_extension: str, options: str = ""
) -> Path:
    """Only for a child: LibreOffice cannot be unloaded, and takes over the process's signals."""
    if (command := program.find()) is None:
        raise FileFailure(FAILURE_MISSING_PROGRAM)
    require_scratch_space()
    office = _started(command.parent)
    folder = Path(tempfile.mkdtemp())
    old, new = folder / f"document.{old_extension}", folder / f"converted.{new_extension}"
    with old.open("wb") as file:
        file.writelines(chunks)

    def load_and_save() -> bool:
        document = _method(office, _LOAD_WITH_OPTIONS, ctypes.c_void_p)(old.as_uri().encode(), _LOAD_OPTIONS)
        save = document and _method(document, _SAVE_AS, ctypes.c_int)
        return bool(save and save(new.as_uri().encode(), new_extension.encode(), options.encode() or None))

    # Python handles a signal only in its main thread, and the limit on CPU time comes as one.
    is_saved = ThreadPoolExecutor(1).submit(load_and_save).result()
    require_scratch_space()
    if not is_saved:
        raise FileFailure(FAILURE_MALFORMED)
    old.unlink()
    return new


@functools.cache
def _started(folder: Path) -> int:
    home = Path(tempfile.mkdtemp())
    (home / "user").mkdir()
    settings = resources.files(__package__).joinpath("libreoffice.xcu").read_bytes()
    (home / "user/registrymodifications.xcu").write_bytes(settings)
    os.environ.update(HOME=str(home), TMPDIR=str(home), TZ="UTC", LC_ALL="C.UTF-8")
    # No extension that the machine has is loaded.
    os.environ.update({name: (home / name).as_uri() for name in _EXTENSION_FOLDERS})
    # The same file gives the same ids. A thread for each core would exhaust a large machine's child.
    os.environ.update(SAL_RAND_REPEATABLE="1", MAX_CONCURRENCY="1", SAL_DISABLE_OPENCL="1")
    try:
        library = ctypes.CDLL(next(str(folder / name) for name in _LIBRARIES if (folder / name).exists()))
    except (StopIteration, OSError):
        raise FileFailure(FAILURE_MISSING_PROGRAM) from None
    library.libreofficekit_hook_2.restype = ctypes.c_void_p
    out_of_time = signal.getsignal(signal.SIGXCPU)
    if not (office := library.libreofficekit_hook_2(bytes(folder), home.as_uri().encode())):
        raise FileFailure(FAILURE_CRASHED)
    signal.signal(signal.SIGXCPU, out_of_time)
    return int(office)


def _method(instance: int, place: int, result_type: type[Any]) -> Callable[..., Any]:
    table = ctypes.cast(instance, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
    return functools.partial(ctypes.CFUNCTYPE(result_type, ctypes.c_void_p)(table[place]), instance)
