import os
import sys
from functools import partial
from pathlib import Path

from scrubgate import speech
from scrubgate.programs import tessdata_folder
from scrubgate.sandbox.child import Task
from scrubgate.sandbox.nursery import Nursery
from scrubgate.sandbox.process import HARDWARE, cores, enter
from scrubgate.v1.recheck_pb2 import CheckRequest


def main(home: Path, model_folder: Path | None = None) -> None:
    os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENBLAS_NUM_THREADS="1")
    os.environ["OMP_WAIT_POLICY"] = "PASSIVE"  # Children share the cores, so none may spin on one.
    tessdata = [folder] if (folder := tessdata_folder()) else []
    needed = [*tessdata, *speech.use_models_in(model_folder)]
    enter(home, read=needed)
    from scrubgate.recheck.task import check, rules_hash, warm

    task = Task(check, CheckRequest, read=(*needed, *HARDWARE), warm=warm, cores=cores())
    nursery = Nursery({"check": task._replace(on_plain_text=partial(check, only_text=True))})
    from scrubgate.recheck.service import serve

    serve(home, nursery, rules_hash())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
