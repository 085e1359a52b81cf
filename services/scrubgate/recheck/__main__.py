import sys
from pathlib import Path

from scrubgate.sandbox.child import Task
from scrubgate.sandbox.nursery import Nursery
from scrubgate.sandbox.process import enter
from scrubgate.v1.recheck_pb2 import CheckRequest


def main(home: Path) -> None:
    enter(home)
    from scrubgate.recheck.task import check, rules_hash

    nursery = Nursery({"check": Task(check, CheckRequest)})
    from scrubgate.recheck.service import serve

    serve(home, nursery, rules_hash())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
