import sys
from pathlib import Path

from scrubgate.sandbox.process import enter


def main(home: Path, source: Path | None = None, out: Path | None = None) -> None:
    """Without a source, the files come and go by stream."""
    scratch = enter(
        home, read=[source] if source else [], write=[out] if out else [], reads_any_file=bool(source)
    )
    from scrubgate.orchestrator.service import serve

    serve(home, scratch, source, out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
