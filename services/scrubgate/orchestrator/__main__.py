import sys
from pathlib import Path

from scrubgate.sandbox.process import enter


def main(home: Path, source: Path, out: Path | None = None) -> None:
    enter(home, read=[source], write=[out] if out else [])
    from scrubgate.orchestrator.job import Places
    from scrubgate.orchestrator.service import serve

    serve(Places(home, source, out or home))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
