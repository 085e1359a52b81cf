import sys
from pathlib import Path

from scrubgate.programs import tessdata_folder
from scrubgate.sandbox.child import Task
from scrubgate.sandbox.nursery import Nursery
from scrubgate.sandbox.process import HARDWARE, enter
from scrubgate.v1.recheck_pb2 import CheckRequest


def main(home: Path) -> None:
    tessdata = [folder] if (folder := tessdata_folder()) else []
    enter(home, read=tessdata)
    from scrubgate.recheck.task import check, rules_hash

    nursery = Nursery({"check": Task(check, CheckRequest, read=(*tessdata, *HARDWARE))})
    from scrubgate.recheck.service import serve

    serve(home, nursery, rules_hash())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
