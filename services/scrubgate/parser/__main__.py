import sys
from pathlib import Path

from scrubgate.sandbox.child import Task
from scrubgate.sandbox.nursery import Nursery
from scrubgate.sandbox.process import enter
from scrubgate.v1.parser_pb2 import ApplyRequest, ExtractRequest, PlantRequest


def main(home: Path) -> None:
    enter(home)
    from scrubgate.parser.tasks import apply, extract, plant

    nursery = Nursery(
        {
            "extract": Task(extract, ExtractRequest),
            "apply": Task(apply, ApplyRequest),
            "plant": Task(plant, PlantRequest),
        }
    )
    from scrubgate.parser.service import serve

    serve(home, nursery)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
