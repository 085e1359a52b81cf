import sys
from pathlib import Path

from scrubgate.sandbox.process import enter


def main(home: Path) -> None:
    enter(home)
    from scrubgate.media.service import serve

    serve(home)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
