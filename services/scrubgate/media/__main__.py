import functools
import os
import sys
from pathlib import Path

from scrubgate import file_formats, speech
from scrubgate.programs import FONT_FOLDERS
from scrubgate.sandbox.child import Task
from scrubgate.sandbox.nursery import Nursery
from scrubgate.sandbox.process import HARDWARE, cores, enter
from scrubgate.v1.media_pb2 import CleanRequest, ReadRequest, ShowRequest

# Of address space. A picture at the pixel limit takes 600 MB for each copy.
_MEMORY_BYTES = 6 << 30


def main(home: Path, model_folder: Path | None = None) -> None:
    # The fork server loads these libraries, and must start no thread.
    os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENBLAS_NUM_THREADS="1")
    os.environ["OMP_WAIT_POLICY"] = "PASSIVE"  # Children share the cores, so none may spin on one.
    needed = [*FONT_FOLDERS, *speech.use_models_in(model_folder)]
    enter(home, read=needed)
    from scrubgate.media.tasks import clean, read, show, warm

    nursery = Nursery(
        {
            f"{run.__name__}_{name}": Task(
                run,
                request_type,
                read=(*needed, *HARDWARE),
                warm=functools.partial(warm, name),
                memory_bytes=_MEMORY_BYTES,
                cores=cores(),
            )
            for name in file_formats.MEDIA
            for run, request_type in ((read, ReadRequest), (clean, CleanRequest), (show, ShowRequest))
        }
    )
    from scrubgate.media.service import serve

    serve(home, nursery)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
