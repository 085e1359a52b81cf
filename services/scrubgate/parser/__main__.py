import os
import sys
from functools import partial
from pathlib import Path

from scrubgate.programs import READPST, libreoffice_folders
from scrubgate.sandbox.child import Task
from scrubgate.sandbox.nursery import Nursery
from scrubgate.sandbox.process import enter
from scrubgate.sandbox.program import executables
from scrubgate.v1.parser_pb2 import (
    ApplyRequest,
    ExtractRequest,
    LayOutRequest,
    NormalizeRequest,
    PlantRequest,
)


def main(home: Path) -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # The fork server may import numpy, and must start no thread.
    libreoffice = libreoffice_folders()
    enter(home, read=libreoffice, run=executables(READPST.command))
    from scrubgate.parser.formats import dicom
    from scrubgate.parser.tasks import apply, extract, lay_out, normalize, plant, warm

    nursery = Nursery(
        {
            "extract": Task(
                extract,
                ExtractRequest,
                libreoffice,
                warm=warm,
                on_plain_text=partial(extract, only_text=True),
            ),
            "extract_pst": Task(extract, ExtractRequest, program=READPST.command),
            "extract_dicom": Task(extract, ExtractRequest, warm=dicom.warm),
            "apply": Task(apply, ApplyRequest, on_plain_text=partial(apply, only_text=True)),
            "normalize": Task(normalize, NormalizeRequest),
            "plant": Task(plant, PlantRequest, libreoffice),
            "lay_out": Task(lay_out, LayOutRequest),
        }
    )
    from scrubgate.parser.service import serve

    serve(home, nursery)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
